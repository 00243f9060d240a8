package judge

import (
	"math/big"
)

// A price has 18 decimals, and is in USDG for one whole token or share. A value
// is a price times an amount of 18 decimals, and so is never rounded.
var (
	zero   = new(big.Int)
	e12    = big.NewInt(1e12)
	e18    = big.NewInt(1e18)
	dollar = mul(e18, e18) // as a value
	// unchanged is a growth of one. Growth is cut to 36 decimals at each flow.
	unchanged = dollar
	// maxGrowth keeps an owner's own feed from making numbers of any length.
	maxGrowth = mul(unchanged, dollar)
	wholeBps  = big.NewInt(10_000)
)

func add(a, b *big.Int) *big.Int { return new(big.Int).Add(a, b) }
func sub(a, b *big.Int) *big.Int { return new(big.Int).Sub(a, b) }
func mul(a, b *big.Int) *big.Int { return new(big.Int).Mul(a, b) }
func quo(a, b *big.Int) *big.Int { return new(big.Int).Quo(a, b) }
func neg(a *big.Int) *big.Int    { return new(big.Int).Neg(a) }

func most(a, b *big.Int) *big.Int {
	if a.Cmp(b) < 0 {
		return b
	}
	return a
}

func least(a, b *big.Int) *big.Int {
	if a.Cmp(b) > 0 {
		return b
	}
	return a
}

func times(a *big.Int, n int64) *big.Int { return mul(a, big.NewInt(n)) }

// rounded is a/b to the nearest whole number, with halves away from zero. b is positive.
func rounded(a, b *big.Int) *big.Int {
	half := new(big.Int).Rsh(b, 1)
	if a.Sign() < 0 {
		half.Neg(half)
	}
	return quo(add(a, half), b)
}

// USDG is a value in USDG's smallest unit.
func USDG(value *big.Int) *big.Int { return rounded(value, mul(e18, e12)) }

// MaxBps is the most that JSON can state exactly.
const MaxBps = 1<<53 - 1

// Bps is a share of a whole in basis points, up to MaxBps. It is 0 of nothing.
func Bps(part, whole *big.Int) int64 {
	if whole.Sign() <= 0 {
		return 0
	}
	n := rounded(mul(part, wholeBps), whole)
	if n.BitLen() > 53 {
		return int64(n.Sign()) * MaxBps
	}
	return n.Int64()
}

func changeBps(from, to *big.Int) int64 { return Bps(sub(to, from), from) }

// exchangeRate is the price at which so much USDG bought so many tokens or shares, each in its smallest unit.
func exchangeRate(usdg, units *big.Int) *big.Int { return rounded(mul(usdg, mul(e18, e12)), units) }

// Quote is a price with a feed's 8 decimals, or nil for nil.
func Quote(price *big.Int) *big.Int {
	if price == nil {
		return nil
	}
	return rounded(price, feedScale)
}
