package judge

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/calendar"
)

// growths are the desk's own, its follower's and the benchmark's, since the start.
type growths struct{ own, follower, benchmark *big.Int }

// A path remembers the worst fall of a growth, as a share of unchanged.
type path struct{ high, fall *big.Int }

func (p *path) reach(growth *big.Int) {
	p.high = most(p.high, growth)
	p.fall = most(p.fall, quo(mul(sub(p.high, growth), unchanged), p.high))
}

// A purchase is what the desk has bought of a token while it waits for one answer of the feed.
type purchase struct {
	answer int
	units  *big.Int
}

// A chart follows a walk through time, at every answer of a feed and every close.
type chart struct {
	*walk
	follower *follower
	answers  []base.Time // still to come
	close    base.Time   // the next one, or 0 before the desk is first funded
	since    base.Time
	days     []Point

	ownPath, followerPath path
	purchases             []purchase // of each asset

	// The benchmark's growth up to the answers that it has taken, and whether it is held since the last of them.
	benchmark        *big.Int
	benchmarkAnswers int
	benchmarkHeld    bool

	// The value has been at level since a time. area sums it over the funded time.
	level, area           *big.Int
	levelFrom, fundedTime base.Time
	levelFunded           bool
}

func newChart(h *History) *chart {
	c := &chart{
		walk: newWalk(h), follower: newFollower(h), purchases: make([]purchase, len(h.Assets)),
		ownPath: path{unchanged, zero}, followerPath: path{unchanged, zero}, benchmark: unchanged, level: zero, area: zero,
	}
	c.chart = c
	c.expect(h.Benchmark)
	for i := range h.Assets {
		if h.Assets[i].Kind == Token {
			c.expect(h.Assets[i].Prices)
		}
	}
	slices.Sort(c.answers)
	c.answers = slices.Compact(c.answers)
	return c
}

func (c *chart) expect(prices Prices) {
	for _, price := range prices {
		c.answers = append(c.answers, price.At)
	}
}

// passTo takes each answer and close up to the time of a valuation at some prices.
// An answer comes before the steps of its own second, which are valued at the next.
func (c *chart) passTo(until base.Time, prices []int) {
	for {
		t := until + 1
		if len(c.answers) > 0 {
			t = min(t, c.answers[0])
		}
		if c.close != 0 {
			t = min(t, c.close)
		}
		if t > until {
			break
		}
		if len(c.answers) > 0 && c.answers[0] == t {
			c.answers = c.answers[1:]
		}
		c.follower.earn(t, c.follower.prices)
		c.follower.act(t)
		c.holdBenchmark(t)
		value := c.marked(t)
		c.note(t, value)
		if t == c.close {
			c.days = append(c.days, c.point(t, value))
			c.close = nextClose(t)
		}
	}
	c.follower.earn(until, prices)
}

// stepped is told of each step that the walk has taken.
func (c *chart) stepped(step *Step) {
	c.follower.see(c.time, step.Position, c.held, c.funded)
	if i := step.Received.Asset; step.Kind == Buy {
		c.purchases[i] = purchase{c.prices[i], add(c.waiting(i), step.Received.Units)}
	} else if i := step.Sent.Asset; i != cash {
		c.purchases[i] = purchase{c.prices[i], most(sub(c.waiting(i), step.Sent.Units), zero)}
	}
	c.note(c.time, c.marked(c.time))
}

// waiting is how much the desk has bought of a token since its feed last answered.
func (c *chart) waiting(token int) *big.Int {
	if p := c.purchases[token]; p.units != nil && p.answer == c.prices[token] {
		return p.units
	}
	return zero
}

// marked is the desk's value at a time, at no older prices than its last flow's. A purchase is
// marked at its next answer: at the last, a fair price on a weekend would show as a gain and then a fall.
func (c *chart) marked(t base.Time) *big.Int {
	prices := c.answersAt(t, c.follower.prices)
	for i := range prices {
		prices[i] = max(prices[i], c.pricedFrom[i])
	}
	value := c.total(c.held, prices)
	for i, p := range c.purchases {
		if answers := c.Assets[i].Prices; p.answer > prices[i] {
			value = add(value, mul(p.units, sub(answers[p.answer].Value, answers[prices[i]].Value)))
		}
	}
	return most(value, zero)
}

// holdBenchmark holds the benchmark from each answer at which the desk is funded to the next.
func (c *chart) holdBenchmark(t base.Time) {
	for ; c.benchmarkAnswers < len(c.Benchmark) && c.Benchmark[c.benchmarkAnswers].At <= t; c.benchmarkAnswers++ {
		if i := c.benchmarkAnswers; c.benchmarkHeld {
			c.benchmark = least(rounded(mul(c.benchmark, c.Benchmark[i].Value), c.Benchmark[i-1].Value), maxGrowth)
		}
		c.benchmarkHeld = c.funded
	}
}

// note takes the desk's value from a time on.
func (c *chart) note(t base.Time, value *big.Int) {
	if c.levelFunded {
		c.area = add(c.area, times(c.level, int64(t-c.levelFrom)))
		c.fundedTime += t - c.levelFrom
	}
	c.level, c.levelFrom, c.levelFunded = value, t, c.funded
	if c.funded && c.since == 0 {
		c.since, c.close = t, nextClose(t)
	}
	c.ownPath.reach(c.grown(value))
	c.followerPath.reach(c.follower.growth())
}

func (c *chart) point(t base.Time, value *big.Int) Point {
	p := Point{Day: calendar.DayOf(t), Time: t, Value: value}
	p.growths = growths{own: c.grown(value), follower: c.follower.growth()}
	if len(c.Benchmark) > 0 {
		p.growths.benchmark = c.benchmark
	}
	return p
}

func nextClose(t base.Time) base.Time {
	day := calendar.DayOf(t)
	for !day.Trades() || day.Close() <= t {
		day = day.Plus(1)
	}
	return day.Close()
}
