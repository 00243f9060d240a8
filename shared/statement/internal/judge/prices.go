package judge

import (
	"math/big"
	"slices"
	"sort"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/history"
)

// A Price is a feed's answer, or the vault's share price at one of its events.
type Price struct {
	At        base.Time
	Value     *big.Int
	Backdated base.Time        // by how much a feed dates its answer before At
	Position  history.Position // of a vault event
}

// Prices are one asset's, oldest first.
type Prices []Price

var (
	feedScale = big.NewInt(1e10)
	oneUSDG   = big.NewInt(1e6)
)

// FeedPrices makes prices of a feed's rounds.
func FeedPrices(rounds []history.Round) (prices Prices) {
	for _, answer := range history.AnswersOf(rounds) {
		prices = append(prices, Price{At: answer.At, Value: mul(answer.Price, feedScale), Backdated: answer.Backdated})
	}
	return prices
}

// SharePrice is the price that a vault event shows. It reports false for under 1 USDG, which rounds badly.
func SharePrice(at history.Position, usdg, shares *big.Int) (Price, bool) {
	if usdg.Cmp(oneUSDG) < 0 || shares.Sign() <= 0 {
		return Price{}, false
	}
	return Price{Value: exchangeRate(usdg, shares), Position: at}, true
}

// MovePrices are the share prices that the desk's own vault moves show. They have no times yet.
func MovePrices(steps []Step) (prices Prices) {
	for _, step := range steps {
		usdg, shares := step.Sent.Units, step.Received.Units
		if step.Kind == Redeem {
			usdg, shares = shares, usdg
		} else if step.Kind != Sweep {
			continue
		}
		if price, ok := SharePrice(step.Position, usdg, shares); ok {
			prices = append(prices, price)
		}
	}
	return prices
}

// through is how many prices were given by a time.
func (p Prices) through(t base.Time) int {
	return sort.Search(len(p), func(i int) bool { return p[i].At > t })
}

// next is the index of the first price after a time, or of the newest while there is none.
func (p Prices) next(t base.Time) int { return min(p.through(t), len(p)-1) }

// last is the index of the newest price at a time, or of the first if there was none yet.
func (p Prices) last(t base.Time) int { return max(p.through(t)-1, 0) }

// Before is how many share prices stand at or before a position.
func (p Prices) Before(at history.Position) int {
	return sort.Search(len(p), func(i int) bool { return p[i].Position.Compare(at) > 0 })
}

// With gives the share prices with one more, in its place.
func (p Prices) With(price Price) Prices {
	at := p.Before(price.Position)
	if at > 0 && p[at-1].Position == price.Position {
		return p
	}
	return slices.Insert(p, at, price)
}

// freshFor is how old a share price may be for shares that are paid in. A day's yield is one or two basis points.
const freshFor = base.Day

// nearby is the index of the share price for a step: the last before it, carried
// forward. But shares that were paid in at a stale price would show the yield since
// then as a gain, so for those the next price serves if it is nearer.
func (p Prices) nearby(step *Step, t base.Time) int {
	after := p.Before(step.Position)
	if after == 0 || step.PaysInShares() && after < len(p) && t-p[after-1].At > max(freshFor, p[after].At-t) {
		return after
	}
	return after - 1
}

// Until gives the prices that were known at a time, or else the first.
func (p Prices) Until(t base.Time) Prices { return p[:min(p.last(t)+1, len(p))] }

// PaysInShares reports whether a step of a desk that has a vault is a deposit of its shares.
func (s *Step) PaysInShares() bool { return s.Kind == Deposit && s.Received.Asset == vault }
