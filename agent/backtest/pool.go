package backtest

import (
	"bytes"
	"math"
	"math/big"
	"sort"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// priceScale is a token's smallest units times a price's, over USDG's.
var priceScale = new(big.Int).Exp(big.NewInt(10), big.NewInt(20), nil)

// A pool is a model of a Uniswap pool that always stands at its feed's last answer, with today's liquidity.
type pool struct {
	record.Asset
	pair      evm.Pool
	liquidity *big.Int
	// past holds the rounds up to the present, and future the rest. Only moveTo reads future.
	past, future []round
}

type round struct {
	at               base.Time
	price, sqrtPrice *big.Int
	tick             int64
	cumulative       int64 // the sum of the tick over each second before at, as a pool's oracle keeps it
}

func newPool(a record.Asset, usdg base.Address, h *history) *pool {
	p := &pool{Asset: a, pair: evm.Pool{Token: a.Token, USDG: usdg}, liquidity: h.Liquidity}
	for i, price := range h.Prices {
		// Uniswap orders a pair by address, and prices the first in the second.
		first, second := priceScale, price.Answer
		if bytes.Compare(usdg[:], a.Token[:]) < 0 {
			first, second = second, first
		}
		squared := new(big.Int).Lsh(second, 192)
		r := round{at: price.At, price: price.Answer, sqrtPrice: squared.Sqrt(squared.Quo(squared, first))}
		root, _ := r.sqrtPrice.Float64()
		r.tick = int64(math.Floor(2 * math.Log(math.Ldexp(root, -96)) / math.Log1p(0.0001)))
		if i > 0 {
			r.cumulative = p.future[i-1].cumulativeAt(r.at)
		}
		p.future = append(p.future, r)
	}
	return p
}

func (r round) cumulativeAt(t base.Time) int64 { return r.cumulative + r.tick*(t-r.at).Unix() }

// moveTo lets time pass, and reports whether the feed gave an answer in it.
func (p *pool) moveTo(t base.Time) (answered bool) {
	for len(p.future) > 0 && p.future[0].at <= t {
		p.past, p.future, answered = append(p.past, p.future[0]), p.future[1:], true
	}
	return answered
}

func (p *pool) latest() round { return p.past[len(p.past)-1] }

// cumulativeAt reports false for a time before the first round.
func (p *pool) cumulativeAt(t base.Time) (int64, bool) {
	known := sort.Search(len(p.past), func(i int) bool { return p.past[i].at > t })
	if known == 0 {
		return 0, false
	}
	return p.past[known-1].cumulativeAt(t), true
}

// quote is what a swap gives, after the fee, from the constant product of the reserves that the liquidity implies.
func (p *pool) quote(buy bool, in *big.Int) *big.Int {
	const wholeFee = 1_000_000
	now := p.latest()
	reserveIn := p.pair.Depth(now.sqrtPrice, p.liquidity)
	reserveOut := mulDiv(reserveIn, priceScale, now.price)
	if !buy {
		reserveIn, reserveOut = reserveOut, reserveIn
	}
	paid := mulDiv(in, big.NewInt(wholeFee-p.FeeTier), big.NewInt(wholeFee))
	if paid.Sign() == 0 {
		return paid
	}
	return mulDiv(reserveOut, paid, new(big.Int).Add(reserveIn, paid))
}

// worth is the USDG value of tokens at the feed's last answer.
func (p *pool) worth(tokens *big.Int) *big.Int { return mulDiv(tokens, p.latest().price, priceScale) }

func mulDiv(a, b, c *big.Int) *big.Int {
	product := new(big.Int).Mul(a, b)
	return product.Quo(product, c)
}
