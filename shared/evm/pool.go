package evm

import (
	"bytes"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
)

// A Pool is a Uniswap v3 pool's pair: an 18-decimal token against 6-decimal USDG.
// Its prices are exact fractions, in whole USDG for one whole token.
type Pool struct{ Token, USDG base.Address }

// Uniswap orders a pair by address, and quotes the first in units of the second.
func (p Pool) usdgFirst() bool { return bytes.Compare(p.USDG[:], p.Token[:]) < 0 }

func (p Pool) price(second, first *big.Int) (num, den *big.Int) {
	if p.usdgFirst() {
		second, first = first, second
	}
	return second.Mul(second, big.NewInt(1e12)), first
}

// Spot is the price that slot0, or a Swap log, states as sqrtPriceX96.
func (p Pool) Spot(sqrtPriceX96 *big.Int) (num, den *big.Int) {
	return p.price(new(big.Int).Mul(sqrtPriceX96, sqrtPriceX96), new(big.Int).Lsh(big.NewInt(1), 192))
}

// AtTick is the price 1.0001^tick, worked to 256 binary places.
func (p Pool) AtTick(tick int32) (num, den *big.Int) {
	const places, maxTick = 256, 887272
	one := new(big.Int).Lsh(big.NewInt(1), places)
	square := new(big.Int).Mul(one, big.NewInt(10001))
	square.Quo(square, big.NewInt(10000))
	power := new(big.Int).Set(one)
	for n := min(max(int64(tick), -int64(tick)), maxTick); n > 0; n >>= 1 {
		if n&1 == 1 {
			power.Mul(power, square).Rsh(power, places)
		}
		square.Mul(square, square).Rsh(square, places)
	}
	if tick < 0 {
		return p.price(one, power)
	}
	return p.price(power, one)
}

// Depth is the USDG, in its smallest unit, that a constant-product pool would
// hold if it were as deep as this one is at its present price.
func (p Pool) Depth(sqrtPriceX96, liquidity *big.Int) *big.Int {
	depth := new(big.Int)
	switch {
	case sqrtPriceX96.Sign() == 0:
		return depth
	case p.usdgFirst():
		return depth.Lsh(liquidity, 96).Quo(depth, sqrtPriceX96)
	default:
		return depth.Mul(liquidity, sqrtPriceX96).Rsh(depth, 96)
	}
}
