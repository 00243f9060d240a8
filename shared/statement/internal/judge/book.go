package judge

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
)

// A History is all that a desk's return is worked out from.
type History struct {
	Assets []Asset
	Steps  []Step
	// Times has the time of each step's block, but for dust.
	Times map[uint64]base.Time
	Now   base.Time
}

// An Entry is a step with its valuation, or the dust that had gathered before one.
type Entry struct {
	Step
	Time  base.Time
	Price *big.Int // of a fill, or of the token in a flow; nil for cash and dust
	// Value is what changed hands, and Flow is how much of it was paid in, or taken out if negative.
	Value, Flow *big.Int
	// DeskValue and ReturnBps are as of just after it.
	DeskValue *big.Int
	ReturnBps int64
}

// A book is a desk's holdings and return as of one step. Its numbers are replaced, never changed.
type book struct {
	*History
	held []*big.Int
	// pricedFrom has the index of each asset's price at the last flow. Nothing later is valued at an older one.
	pricedFrom []int
	// The current period began with the value start, and growth is that of all before it.
	start, growth *big.Int
}

func (b *book) worth(a Amount, prices []int) *big.Int {
	switch asset := &b.Assets[a.Asset]; {
	case a.Units == nil || a.Units.Sign() == 0:
		return zero
	case asset.Kind == Cash:
		return mul(mul(a.Units, e12), e18)
	default:
		return mul(a.Units, asset.Prices[prices[a.Asset]].Value)
	}
}

func (b *book) value(prices []int) *big.Int {
	total := new(big.Int)
	for i, units := range b.held {
		total.Add(total, b.worth(Amount{i, units}, prices))
	}
	return most(total, zero)
}

// counts reports whether the current period began with enough to have a return.
func (b *book) counts() bool { return b.start.Cmp(dollar) >= 0 }

// grown is the growth over the desk's whole life, if it is now worth so much.
func (b *book) grown(value *big.Int) *big.Int {
	if !b.counts() {
		return b.growth
	}
	if grown := quo(mul(b.growth, value), b.start); grown.Cmp(maxGrowth) < 0 {
		return grown
	}
	return maxGrowth
}

// pricesAt picks each asset's newest price at a time.
func (b *book) pricesAt(t base.Time) []int {
	prices := make([]int, len(b.Assets))
	for i := range prices {
		prices[i] = max(b.Assets[i].Prices.last(t), b.pricedFrom[i])
	}
	return prices
}

// pricesFor picks the prices that value a step: each feed's next answer, since a
// feed that sleeps would let a loser leave at an old price.
func (b *book) pricesFor(step *Step, t base.Time) []int {
	prices := make([]int, len(b.Assets))
	for i := range prices {
		if asset := &b.Assets[i]; asset.Kind == Vault {
			prices[i] = max(asset.Prices.nearby(step, t), b.pricedFrom[i])
		} else {
			prices[i] = max(asset.Prices.next(t), 0)
		}
	}
	return prices
}

// newest picks each asset's newest price.
func (b *book) newest() []int {
	prices := make([]int, len(b.Assets))
	for i := range prices {
		prices[i] = max(len(b.Assets[i].Prices)-1, 0)
	}
	return prices
}

// apply changes a list of amounts by what a step sent and received.
func apply(amounts []*big.Int, step *Step) {
	if a := step.Sent; a.Units != nil {
		amounts[a.Asset] = sub(amounts[a.Asset], a.Units)
	}
	if a := step.Received; a.Units != nil {
		amounts[a.Asset] = add(amounts[a.Asset], a.Units)
	}
}

// A walk takes a book through the steps.
type walk struct {
	book
	entries              []Entry
	deposited, withdrawn *big.Int
	fillGain             *big.Int // as a share of unchanged
	// untimed lists the blocks whose times were needed and not known. Each was taken for the last that was.
	untimed []uint64
	// shareFlows lists the flows at which the desk held more than dust of the vault's shares.
	shareFlows []*Step
	// pass, if set, is told of each time that the book is about to be changed at, and mark of its value after each change.
	pass func(until base.Time)
	mark func(t base.Time, value *big.Int)

	// The last valuation.
	time      base.Time
	prices    []int
	lastValue *big.Int

	dust      []*big.Int // net, of each asset
	dustValue *big.Int   // gross, at the last valuation's prices
	dustSteps []*Step
}

func newWalk(h *History) *walk {
	nothing := slices.Repeat([]*big.Int{zero}, len(h.Assets))
	return &walk{
		book:      book{History: h, held: nothing, pricedFrom: make([]int, len(h.Assets)), start: zero, growth: unchanged},
		deposited: zero, withdrawn: zero, fillGain: zero, lastValue: zero, dust: slices.Clone(nothing), dustValue: zero,
	}
}

// run takes every step up to h.Now, and gives the value then.
func (w *walk) run() *big.Int {
	w.prices = w.newest()
	for i := range w.Steps {
		step := &w.Steps[i]
		t, timed := w.Times[step.Block]
		if t > w.Now {
			break
		}
		if w.gather(step) {
			continue
		}
		if !timed {
			w.untimed = append(w.untimed, step.Block)
		}
		t = max(t, w.time)
		w.value(t, w.pricesFor(step, t))
		w.take(step)
	}
	w.value(max(w.Now, w.time), w.newest())
	return w.lastValue
}

// gather sets a flow aside if it and those before it are under 0.01% of the last
// value. Strangers send dust, and each block's time costs a call.
func (w *walk) gather(step *Step) bool {
	if step.Kind != Deposit && step.Kind != Withdrawal {
		return false
	}
	together := add(w.dustValue, add(w.worth(step.Sent, w.prices), w.worth(step.Received, w.prices)))
	if mul(together, wholeBps).Cmp(most(w.lastValue, dollar)) >= 0 {
		return false
	}
	apply(w.dust, step)
	w.dustValue, w.dustSteps = together, append(w.dustSteps, step)
	return true
}

// value makes a valuation, and takes in the dust that has waited for one.
func (w *walk) value(t base.Time, prices []int) {
	if w.pass != nil {
		w.pass(t)
	}
	w.time, w.prices, w.lastValue = t, prices, w.book.value(prices)
	if len(w.dustSteps) == 0 {
		return
	}
	last := w.dustSteps[len(w.dustSteps)-1]
	entry := Entry{Step: Step{Position: last.Position, Kind: Dust}}
	if len(w.dustSteps) == 1 {
		entry.TxHash, entry.By = last.TxHash, last.By
	}
	before, moved := w.lastValue, 0
	for i, units := range w.dust {
		if units.Sign() != 0 {
			w.held[i], w.dust[i], moved = add(w.held[i], units), zero, moved+1
			if entry.Sent, entry.Received = (Amount{}), (Amount{}); moved == 1 && units.Sign() > 0 {
				entry.Received = Amount{i, units}
			} else if moved == 1 {
				entry.Sent = Amount{i, neg(units)}
			}
		}
	}
	w.dustValue, w.dustSteps, w.lastValue = zero, nil, w.book.value(prices)
	entry.Flow = w.flow(before)
	entry.Value = new(big.Int).Abs(entry.Flow)
	w.enter(entry)
}

// take makes a step at the last valuation's prices.
func (w *walk) take(step *Step) {
	before := w.lastValue
	apply(w.held, step)
	w.lastValue = w.book.value(w.prices)
	entry := Entry{Step: *step, Flow: zero}
	if step.Action == nil {
		moved := step.Received
		if moved.Units == nil {
			moved = step.Sent
		}
		if entry.Value = w.worth(moved, w.prices); moved.Asset != cash {
			entry.Price = w.Assets[moved.Asset].Prices[w.prices[moved.Asset]].Value
		}
	} else {
		paid, got := step.Sent, step.Received
		if paid.Asset != cash {
			paid, got = got, paid
		}
		entry.Value, entry.Price = w.worth(paid, w.prices), exchangeRate(paid.Units, got.Units)
	}
	switch gain := sub(w.lastValue, before); {
	// A gain in a pool that anyone could have made may be the owner's own money.
	case step.Kind == Deposit || step.Kind == Withdrawal || step.ForeignPool && gain.Sign() > 0:
		if entry.Flow = w.flow(before); w.holdsShares(step) {
			w.shareFlows = append(w.shareFlows, step)
		}
	case (step.Kind == Buy || step.Kind == Sell) && !step.ForeignPool:
		w.fillGain = add(w.fillGain, quo(mul(gain, unchanged), most(before, dollar)))
	}
	w.enter(entry)
}

// holdsShares reports whether the desk held more than dust of the vault's shares before a step, or after it.
func (w *walk) holdsShares(step *Step) bool {
	if len(w.Assets) <= vault || w.Assets[vault].Kind != Vault {
		return false
	}
	shares := w.worth(Amount{vault, w.held[vault]}, w.prices)
	if step.Sent.Asset == vault {
		shares = add(shares, w.worth(step.Sent, w.prices))
	}
	return mul(shares, wholeBps).Cmp(dollar) >= 0
}

// flow ends the period at the value before a flow, and starts one at the value after it.
func (w *walk) flow(before *big.Int) *big.Int {
	w.growth, w.start, w.pricedFrom = w.grown(before), w.lastValue, w.prices
	flow := sub(w.lastValue, before)
	if flow.Sign() > 0 {
		w.deposited = add(w.deposited, flow)
	} else {
		w.withdrawn = sub(w.withdrawn, flow)
	}
	return flow
}

func (w *walk) enter(entry Entry) {
	entry.Time, entry.DeskValue, entry.ReturnBps = w.time, w.lastValue, changeBps(unchanged, w.grown(w.lastValue))
	w.entries = append(w.entries, entry)
	if w.mark != nil {
		w.mark(w.time, w.book.value(w.pricesAt(w.time)))
	}
}

// Needs says what a history must still be given: the blocks whose times it lacks,
// and the flows at which the vault's share price matters. What is dust depends on
// prices, and so on times: ask again until it lacks nothing.
func Needs(h *History) (blocks []uint64, shareFlows []*Step) {
	w := newWalk(h)
	w.run()
	return w.untimed, w.shareFlows
}

// ReturnAt is the return that a statement made at a time would have given, from the prices known by then.
func ReturnAt(h *History, t base.Time) int64 {
	then := *h
	then.Now, then.Assets = min(t, h.Now), slices.Clone(h.Assets)
	for i := range then.Assets {
		then.Assets[i].Prices = h.Assets[i].Prices.Until(t)
	}
	w := newWalk(&then)
	return changeBps(unchanged, w.grown(w.run()))
}
