package judge

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/calendar"
)

// smallBaseBps is how far the return may be above the gain on the average value without a caveat.
const smallBaseBps = 1000

// Figures are a desk's value and return. Amounts are values, which [USDG] rounds.
type Figures struct {
	// Since is when the desk was first funded, or else first held anything. It is 0 if it never did.
	Since base.Time
	// Funded and Empty divide the time since it was first funded.
	Funded, Empty base.Time
	// PricesAt is the time of the oldest answer behind the value, and OldestAnswer behind the follower's value too.
	PricesAt, OldestAnswer base.Time

	Value, Deposited, Withdrawn, Average *big.Int
	// Gain leaves out FillSurplus, which is never negative.
	Gain, FillSurplus *big.Int
	// OwnerMoves sums the owner's buys and the tokens that were paid in.
	OwnerMoves *big.Int

	// ReturnBps is the follower's if FillGains, and otherwise the desk's own.
	ReturnBps, OwnBps, FollowerBps, MaxDrawdownBps int64
	BenchmarkBps                                   *int64
	// OnAverageBps is the gain as a share of the average value.
	OnAverageBps int64

	FillGains, SmallBase, ManagedByOwner bool

	Holdings     []Holding
	Days, Months []Point
	Entries      []Entry
}

// A Holding is what the desk now has of one asset.
type Holding struct {
	Amount
	Price Price // zero for cash
	Value *big.Int
}

// A Point is the desk at a New York close, or at the end of a month. A day's
// returns are since the start, and a month's are its own.
type Point struct {
	Day          calendar.Day
	Time         base.Time
	Value        *big.Int
	ReturnBps    int64
	BenchmarkBps *int64

	growths growths
}

// Judge works out the figures of a history that has passed [CheckPrices] and [Needs] nothing.
func Judge(h *History) *Figures {
	c := newChart(h)
	c.run()
	// A feed may date its newest answer after the block that gave it.
	c.follower.prices = c.prices
	c.note(c.time, c.last.next)
	now := c.point(c.time, c.last.next)

	f := &Figures{Since: c.since, Funded: c.fundedTime, Entries: c.entries}
	if c.since != 0 {
		f.Empty = c.time - c.since - c.fundedTime
	} else if len(f.Entries) > 0 {
		f.Since = f.Entries[0].Time
	}
	f.countMoney(c)
	f.listHoldings(c)

	f.FillGains = times(now.growths.own, 100).Cmp(times(now.growths.follower, 101)) > 0
	f.OwnBps, f.FollowerBps = changeBps(unchanged, now.growths.own), changeBps(unchanged, now.growths.follower)
	f.MaxDrawdownBps = Bps(most(c.ownPath.fall, c.followerPath.fall), unchanged)
	if f.Since != 0 {
		f.listReturns(c.days, now)
	}
	f.OnAverageBps = Bps(f.Gain, f.Average)
	f.SmallBase = f.ReturnBps-f.OnAverageBps > smallBaseBps
	f.ManagedByOwner = times(f.OwnerMoves, 10).Cmp(f.Average) > 0
	return f
}

func (f *Figures) countMoney(c *chart) {
	c.payIn(c.unfundedChange)
	f.Value, f.Deposited, f.Withdrawn = c.last.next, c.deposited, c.withdrawn
	f.FillSurplus, f.OwnerMoves = most(c.fillSurplus, zero), c.ownerMoves
	f.Gain = sub(add(f.Value, f.Withdrawn), add(f.Deposited, f.FillSurplus))
	f.Average = f.Value
	if c.fundedTime > 0 {
		f.Average = quo(c.area, big.NewInt(int64(c.fundedTime)))
	}
}

func (f *Figures) listHoldings(c *chart) {
	for i, units := range c.held {
		if units.Sign() == 0 && c.follower.units[i].Sign() == 0 {
			continue
		}
		var price Price
		if i != cash {
			price = c.Assets[i].Prices[c.prices[i]]
			price.At -= price.Backdated
		}
		f.OldestAnswer = earlier(f.OldestAnswer, price.At)
		if held := (Amount{i, units}); units.Sign() != 0 {
			f.PricesAt = earlier(f.PricesAt, price.At)
			f.Holdings = append(f.Holdings, Holding{held, price, c.worth(held, c.prices)})
		}
	}
}

// earlier passes over a time of 0.
func earlier(a, b base.Time) base.Time {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

// listReturns gives the whole life, each entry, each day and each month its return.
func (f *Figures) listReturns(days []Point, now Point) {
	start := Point{growths: growths{unchanged, unchanged, unchanged}}
	whole := f.between(start, now)
	f.ReturnBps, f.BenchmarkBps = whole.ReturnBps, whole.BenchmarkBps
	for i := range f.Entries {
		f.Entries[i].ReturnBps = changeBps(unchanged, f.shown(f.Entries[i].growths))
	}
	for _, day := range days {
		f.Days = append(f.Days, f.between(start, day))
	}
	points := append(slices.Clip(days), now)
	for i, point := range points {
		if i == len(points)-1 || monthOf(points[i+1].Day) != monthOf(point.Day) {
			f.Months, start = append(f.Months, f.between(start, point)), point
		}
	}
}

// shown is the growth that the statement stands by.
func (f *Figures) shown(g growths) *big.Int {
	if f.FillGains {
		return g.follower
	}
	return g.own
}

// between gives a point with its returns since an earlier one.
func (f *Figures) between(from, to Point) Point {
	to.ReturnBps = changeBps(f.shown(from.growths), f.shown(to.growths))
	if to.growths.benchmark != nil {
		to.BenchmarkBps = new(changeBps(from.growths.benchmark, to.growths.benchmark))
	}
	return to
}

func monthOf(day calendar.Day) int {
	year, month, _ := base.Time(day).Date()
	return 12*year + month
}
