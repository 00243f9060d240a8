package backtest

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules"
)

const (
	wholeBps = 10_000
	// About as many as a wide chart can show.
	chartPoints = 400
)

// A book is cash, and the balance of each of the mandate's assets.
type book struct {
	cash     *big.Int
	balances []*big.Int
}

func (m *market) newBook() *book {
	b := &book{cash: new(big.Int).Set(m.mandate.Paper.Start)}
	for range m.pools {
		b.balances = append(b.balances, new(big.Int))
	}
	return b
}

// fill makes a trade in asset i, and gives what its fee and impact cost.
func (m *market) fill(b *book, i int, buy bool, in, out *big.Int) (cost *big.Int) {
	if buy {
		b.cash.Sub(b.cash, in)
		b.balances[i].Add(b.balances[i], out)
		return new(big.Int).Sub(in, m.pools[i].worth(out))
	}
	b.balances[i].Sub(b.balances[i], in)
	b.cash.Add(b.cash, out)
	return new(big.Int).Sub(m.pools[i].worth(in), out)
}

func (m *market) value(b *book) *big.Int {
	total := new(big.Int).Set(b.cash)
	for i, p := range m.pools {
		total.Add(total, p.worth(b.balances[i]))
	}
	return total
}

// buyOnce spends the deposit on these weights now, at the pools' quotes and under no limit.
func (m *market) buyOnce(weightBps func(symbol string) int64) *book {
	b := m.newBook()
	for i, p := range m.pools {
		in := mulDiv(m.mandate.Paper.Start, big.NewInt(weightBps(p.Symbol)), big.NewInt(wholeBps))
		m.fill(b, i, true, in, p.quote(true, in))
	}
	return b
}

// equalParts is the benchmark of the agent's own records, which pays no costs.
func (m *market) equalParts() *book {
	b := m.newBook()
	part := new(big.Int).Quo(b.cash, big.NewInt(int64(len(m.pools))))
	for i, p := range m.pools {
		m.fill(b, i, true, part, mulDiv(part, priceScale, p.latest().price))
	}
	return b
}

// values are the three books' at one time.
type values struct{ own, hold, benchmark *big.Int }

// A tally makes the report. Most looks write no record, so it follows the
// records' fills in a book of its own, which it values after every look.
type tally struct {
	market               *market
	own, hold, benchmark *book // hold is nil until a thesis has its first weights
	report               Report

	now, monthBefore values
	high, costs      *big.Int
	traded           bool // in this look
	month            Month
	counted          int // the trades that are in a month
	nextMonth        base.Time
	point            point // the chart's next
	pointEvery       base.Time
}

func newTally(m *market, end base.Time) *tally {
	start := m.mandate.Paper.Start
	t := &tally{
		market: m, own: m.newBook(), benchmark: m.equalParts(),
		now: values{start, start, start}, monthBefore: values{start, start, start}, high: start, costs: new(big.Int),
		pointEvery: ((end-m.time)/chartPoints/base.Hour + 1) * base.Hour,
		report: Report{
			Simulation: true, Desk: m.mandate.Name, Strategy: m.mandate.Strategy,
			From: base.FormatDate(m.time), To: base.FormatDate(end - 1), StartUsdg: USDG{start},
			Limits: map[string]int{}, Cuts: map[string]int{},
		},
	}
	if m.mandate.Strategy != "thesis" {
		t.hold = m.buyOnce(func(symbol string) int64 { return m.pools[t.indexOf(symbol)].TargetBps })
	}
	t.beginMonth()
	t.plot()
	return t
}

func (t *tally) indexOf(symbol string) int {
	return slices.IndexFunc(t.market.pools, func(p *pool) bool { return p.Symbol == symbol })
}

// add counts a record.
func (t *tally) add(d *rules.Decision) {
	r, summary := &t.report, d.Summary()
	if summary.Asked {
		r.Questions++
	}
	if d.LossStopped && r.LossStoppedAt == nil {
		r.LossStoppedAt = new(t.market.time)
	}
	switch d.Outcome {
	case rules.OutcomeNoDecision:
		r.FailedQuestions++
	case rules.OutcomeBlockedByLimit:
		for _, reason := range summary.Reasons {
			if !slices.Contains(delays, reason.Code) {
				r.Limits[reason.Code]++
			}
		}
	case rules.OutcomeTargetSet:
		t.addTarget(d.Target())
	case rules.OutcomeWouldHaveActed:
		t.addTrade(summary.Move)
	}
}

// delays are the reasons that a record may give beside its limits, and that only say whose turn it is.
var delays = []string{"repeat", "earlier_decision", "next_look", "advisor_backoff"}

func (t *tally) addTarget(target rules.Target) {
	var codes []string
	for _, cut := range target.Cuts {
		if !slices.Contains(codes, cut.Code) {
			codes = append(codes, cut.Code)
			t.report.Cuts[cut.Code]++
		}
	}
	if t.hold == nil {
		t.hold, t.traded = t.market.buyOnce(target.NamedBps), true
	}
}

func (t *tally) addTrade(move *rules.Move) {
	buy := move.Side == rules.SideBuy
	t.costs.Add(t.costs, t.market.fill(t.own, t.indexOf(move.Symbol), buy, move.AmountIn, move.ExpectedOut))
	t.traded = true
	t.report.Trades++
	if buy {
		t.point.Buys++
	} else {
		t.point.Sells++
	}
}

// looked values the books after a look.
func (t *tally) looked() {
	m, r := t.market, &t.report
	if m.time >= t.nextMonth {
		t.endMonth()
		t.beginMonth()
	}
	t.month.Trades += r.Trades - t.counted
	t.counted = r.Trades
	if m.moved || t.traded {
		t.now.own, t.now.benchmark, t.traded = m.value(t.own), m.value(t.benchmark), false
		if t.hold != nil {
			t.now.hold = m.value(t.hold)
		}
		if t.now.own.Cmp(t.high) > 0 {
			t.high = t.now.own
		}
		r.MaxDrawdownBps = max(r.MaxDrawdownBps, -changeBps(t.now.own, t.high))
	}
	if m.time >= r.points[len(r.points)-1].Time+t.pointEvery {
		t.plot()
	}
}

func (t *tally) plot() {
	t.point.Time, t.point.Value, t.point.Benchmark = t.market.time, USDG{t.now.own}, USDG{t.now.benchmark}
	t.report.points, t.point = append(t.report.points, t.point), point{}
}

func (t *tally) beginMonth() {
	year, month, _ := t.market.time.Date()
	t.nextMonth = base.Date(year, month+1, 1)
	t.month = Month{Month: base.FormatDate(t.market.time)[:len("2026-09")]}
}

func (t *tally) endMonth() {
	t.month.Returns = returnsBetween(t.monthBefore, t.now)
	t.report.Months, t.monthBefore = append(t.report.Months, t.month), t.now
}

func (t *tally) finish() *Report {
	r, start := &t.report, t.report.StartUsdg.Int
	t.endMonth()
	if r.points[len(r.points)-1].Time < t.market.time {
		t.plot()
	}
	r.Returns = returnsBetween(values{start, start, start}, t.now)
	r.ValueUsdg, r.CostsUsdg = USDG{t.now.own}, USDG{t.costs}
	return r
}

func returnsBetween(before, after values) Returns {
	return Returns{
		ReturnBps:          changeBps(after.own, before.own),
		HoldReturnBps:      changeBps(after.hold, before.hold),
		BenchmarkReturnBps: changeBps(after.benchmark, before.benchmark),
	}
}

// changeBps rounds to the nearest.
func changeBps(now, then *big.Int) int64 {
	if then.Sign() == 0 {
		return 0
	}
	halves := mulDiv(now, big.NewInt(2*wholeBps), then).Int64()
	return (halves+1)/2 - wholeBps
}
