package judge

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/history"
)

// followerLag is how old the holdings are that the follower copies. An answer is already some seconds old when it
// lands, so an owner can see it coming.
const followerLag = base.Minute

// A follower is an imagined stranger who copies the desk's weights. It trades a token only at an answer of that
// token's feed, and pays the pool's fee. It cannot borrow or be given anything, so no move of the owner's bends it.
type follower struct {
	*History
	// cash is a value, and starts at 10^18 USDG so that rounding does not show. units has the tokens alone.
	cash  *big.Int
	units []*big.Int
	// prices are the newest that it has seen, and answers counts each feed's.
	prices, answers []int
	// sights has the desk's holdings after each step: first those that it copies, and then the newer ones.
	sights []sight

	// saved sums, over the time from savedFrom to savedTo, the part of its cash that earns as vault shares do.
	saved, sharePrice  *big.Int
	savedFrom, savedTo base.Time
}

// A sight is what the desk held from a time on. held is nil while the desk was not funded.
type sight struct {
	from base.Time
	at   history.Position
	held []*big.Int
}

func newFollower(h *History) *follower {
	f := &follower{
		History: h, cash: mul(unchanged, e18), units: h.nothing(), saved: zero, sharePrice: zero,
		prices: make([]int, len(h.Assets)), answers: make([]int, len(h.Assets)), sights: []sight{{}},
	}
	if h.hasVault() && len(h.Assets[vault].Prices) > 0 {
		first := h.Assets[vault].Prices[0]
		f.sharePrice, f.savedFrom, f.savedTo = first.Value, first.At, first.At
	}
	return f
}

func (f *follower) value() *big.Int  { return add(f.cash, f.total(f.units, f.prices)) }
func (f *follower) growth() *big.Int { return least(quo(f.value(), e18), maxGrowth) }

// see notes the desk's holdings after a step.
func (f *follower) see(t base.Time, at history.Position, held []*big.Int, funded bool) {
	next := sight{from: t, at: at}
	if funded {
		next.held = slices.Clone(held)
	}
	f.sights = append(f.sights, next)
}

// act takes each answer up to a time. Of answers that share a time, each feed's first are taken together, and so on.
func (f *follower) act(t base.Time) {
	for len(f.sights) > 1 && f.sights[1].from <= t-followerLag {
		f.sights = f.sights[1:]
	}
	for {
		var answered []int
		for i := range f.Assets {
			asset, next := &f.Assets[i], f.answers[i]
			if asset.Kind == Token && next < len(asset.Prices) && asset.Prices[next].At <= t {
				f.prices[i], f.answers[i] = next, next+1
				answered = append(answered, i)
			}
		}
		if len(answered) == 0 {
			return
		}
		f.copyWeights(answered, f.sights[0])
	}
}

// copyWeights brings its weight in some tokens to the desk's. It sells first, to have the cash for what it buys.
func (f *follower) copyWeights(tokens []int, desk sight) {
	value, deskValue := f.value(), f.total(desk.held, f.prices)
	// An owner's own feed could otherwise make numbers of any length.
	value = least(value, mul(maxGrowth, e18))
	for _, selling := range [...]bool{true, false} {
		for _, i := range tokens {
			asset := &f.Assets[i]
			price, wanted := asset.Prices[f.prices[i]].Value, zero
			if deskValue.Sign() > 0 {
				wanted = quo(mul(value, most(desk.held[i], zero)), deskValue)
			}
			switch short := sub(wanted, f.units[i]); {
			case selling && short.Sign() < 0:
				f.cash = add(f.cash, asset.lessFee(mul(neg(short), price), desk.at))
				f.units[i] = wanted
			case !selling && short.Sign() > 0:
				paid := least(mul(short, price), f.cash)
				f.cash = sub(f.cash, paid)
				f.units[i] = add(f.units[i], quo(asset.lessFee(paid, desk.at), price))
			}
		}
	}
}

// saving is the part of its cash that earns the vault's yield: the part that shares are of the desk's cash and shares.
func (f *follower) saving() *big.Int {
	held := f.sights[len(f.sights)-1].held
	if held == nil || held[vault].Sign() <= 0 {
		return zero
	}
	shares := f.worth(Amount{vault, held[vault]}, f.prices)
	both := add(shares, f.worth(Amount{cash, held[cash]}, f.prices))
	return quo(mul(f.cash, shares), most(both, e18))
}

// roundingFall is one part in so many: the most that rounding puts between two share prices of 1 USDG or more.
const roundingFall = 250_000

// earn lets time pass, and pays what its cash has earned if the vault has shown a newer share price.
//
// Prices may be months apart, so it is paid on what it saved on average in between. Otherwise an owner could have
// it hold tokens for a year, and cash just when the year's yield shows.
func (f *follower) earn(t base.Time, prices []int) {
	if !f.hasVault() {
		return
	}
	saving := f.saving()
	if t > f.savedTo {
		f.saved, f.savedTo = add(f.saved, times(saving, int64(t-f.savedTo))), t
	}
	if prices[vault] <= f.prices[vault] {
		return
	}
	if t > f.savedFrom {
		saving = quo(f.saved, big.NewInt(int64(t-f.savedFrom)))
	}
	f.prices[vault], f.saved, f.savedFrom = prices[vault], zero, f.savedTo
	price := f.Assets[vault].Prices[prices[vault]].Value
	rise := sub(price, f.sharePrice)
	// An owner could be out of the vault at each fall that is only rounding, and in it at each rise.
	if rise.Sign() < 0 && times(rise, -roundingFall).Cmp(price) < 0 {
		return
	}
	if f.sharePrice.Sign() > 0 {
		f.cash = least(most(add(f.cash, quo(mul(saving, rise), f.sharePrice)), zero), mul(maxGrowth, e18))
	}
	f.sharePrice = price
}
