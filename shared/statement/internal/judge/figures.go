package judge

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/calendar"
)

// The limits past which a figure needs a caveat.
const (
	smallBaseBps = 1000
	fillGainsBps = 100
)

// Figures are a desk's value and return. Amounts are values, which [USDG] rounds.
type Figures struct {
	// Since is when the desk first held 1 USDG, or else anything. It is 0 if it never did.
	Since, PricesAt                            base.Time
	Value, Deposited, Withdrawn, Gain, Average *big.Int
	ReturnBps, MaxDrawdownBps, FillGainBps     int64
	BenchmarkBps                               *int64
	// OnAverageBps is the gain as a share of the average value.
	OnAverageBps         int64
	SmallBase, FillGains bool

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

	growth, benchmark *big.Int
}

// CheckPrices requires a price for everything that the desk ever held.
func CheckPrices(h *History) *Fault {
	for _, step := range h.Steps {
		for _, a := range [...]Amount{step.Sent, step.Received} {
			if asset := &h.Assets[a.Asset]; asset.Kind != Cash && len(asset.Prices) == 0 {
				return &Fault{Cause: NoPrice, Token: asset.Token}
			}
		}
	}
	return nil
}

// A chart follows a walk through time, at every answer of a feed and every close.
type chart struct {
	*walk
	figures *Figures
	answers []base.Time // still to come
	close   base.Time   // the next one

	high, fall *big.Int // the highest growth so far, and the worst fall as a share of unchanged
	// The value has been so since a time. area sums it over the length of the periods that count.
	level, area *big.Int
	levelFrom   base.Time
	counting    bool
	length      base.Time
}

// Judge works out the figures of a history that has passed [CheckPrices] and [Needs] nothing.
// benchmark may be empty.
func Judge(h *History, benchmark Prices) *Figures {
	f := &Figures{}
	c := &chart{walk: newWalk(h), figures: f, high: unchanged, fall: zero, level: zero, area: zero}
	for _, asset := range h.Assets {
		for _, price := range asset.Prices {
			c.answers = append(c.answers, price.At)
		}
	}
	slices.Sort(c.answers)
	c.answers = slices.Compact(c.answers)
	c.pass, c.mark = c.passTo, c.note
	f.Value = c.run()
	c.note(c.time, f.Value)

	f.Entries, f.Deposited, f.Withdrawn = c.entries, c.deposited, c.withdrawn
	f.Gain, f.Average = sub(add(f.Value, f.Withdrawn), f.Deposited), f.Value
	if c.length > 0 {
		f.Average = quo(c.area, span(c.length))
	}
	if f.Since == 0 && len(f.Entries) > 0 {
		f.Since = f.Entries[0].Time
	}
	growth := c.grown(f.Value)
	f.ReturnBps, f.MaxDrawdownBps, f.FillGainBps = changeBps(unchanged, growth), Bps(c.fall, unchanged), Bps(c.fillGain, unchanged)
	f.OnAverageBps = Bps(f.Gain, f.Average)
	f.SmallBase = f.ReturnBps-f.OnAverageBps > smallBaseBps
	f.FillGains = f.FillGainBps > fillGainsBps
	c.listHoldings()
	if f.Since != 0 {
		c.listMonths(Point{Day: calendar.DayOf(c.time), Time: c.time, Value: f.Value, growth: growth}, benchmark)
	}
	return f
}

// passTo values the book, as it stands, at each answer and close before a time.
func (c *chart) passTo(until base.Time) {
	for {
		t := until
		if len(c.answers) > 0 {
			t = min(t, c.answers[0])
		}
		if c.close != 0 {
			t = min(t, c.close)
		}
		if t == until {
			return
		}
		if len(c.answers) > 0 && c.answers[0] == t {
			c.answers = c.answers[1:]
		}
		if len(c.entries) == 0 {
			continue
		}
		value := c.book.value(c.pricesAt(t))
		if c.note(t, value); t == c.close {
			c.figures.Days = append(c.figures.Days, Point{Day: calendar.DayOf(t), Time: t, Value: value, growth: c.grown(value)})
			c.close = nextClose(t)
		}
	}
}

func nextClose(t base.Time) base.Time {
	day := calendar.DayOf(t)
	for !day.Trades() || day.Close() <= t {
		day = day.Plus(1)
	}
	return day.Close()
}

// note takes the book's value from a time on.
func (c *chart) note(t base.Time, value *big.Int) {
	// Time spent empty would make the gain of a closed desk look ever larger beside its average.
	if c.counting {
		c.area, c.length = add(c.area, mul(c.level, span(t-c.levelFrom))), c.length+t-c.levelFrom
	}
	c.level, c.levelFrom, c.counting = value, t, c.counts()
	if c.counting && c.figures.Since == 0 {
		c.figures.Since, c.close = t, nextClose(t)
	}
	growth := c.grown(value)
	c.high = most(c.high, growth)
	c.fall = most(c.fall, quo(mul(sub(c.high, growth), unchanged), c.high))
}

func (c *chart) listHoldings() {
	f := c.figures
	for i, units := range c.held {
		if units.Sign() == 0 {
			continue
		}
		holding := Holding{Amount: Amount{i, units}}
		if holding.Value = c.worth(holding.Amount, c.prices); i != cash {
			holding.Price = c.Assets[i].Prices[c.prices[i]]
			if holding.Price.At -= holding.Price.Backdated; f.PricesAt == 0 || holding.Price.At < f.PricesAt {
				f.PricesAt = holding.Price.At
			}
		}
		f.Holdings = append(f.Holdings, holding)
	}
}

// listMonths completes the days, and sums them up by month. The benchmark is
// bought as a deposit is valued, at its feed's next answer.
func (c *chart) listMonths(now Point, benchmark Prices) {
	f := c.figures
	start, bought := Point{growth: unchanged}, benchmark.next(f.Since)
	if len(benchmark) > 0 {
		start.benchmark, now.benchmark = benchmark[bought].Value, benchmark[len(benchmark)-1].Value
	}
	for i := range f.Days {
		day := &f.Days[i]
		if len(benchmark) > 0 {
			day.benchmark = benchmark[max(benchmark.last(day.Time), bought)].Value
		}
		*day = day.since(start)
	}
	f.BenchmarkBps = now.since(start).BenchmarkBps
	points := append(slices.Clip(f.Days), now)
	for i, point := range points {
		if i == len(points)-1 || monthOf(points[i+1].Day) != monthOf(point.Day) {
			f.Months, start = append(f.Months, point.since(start)), point
		}
	}
}

func (p Point) since(start Point) Point {
	if p.ReturnBps = changeBps(start.growth, p.growth); p.benchmark != nil {
		p.BenchmarkBps = new(changeBps(start.benchmark, p.benchmark))
	}
	return p
}

func monthOf(day calendar.Day) int {
	year, month, _ := base.Time(day).Date()
	return 12*year + month
}
