package judge

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
)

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

	growths growths
}

// A valuation is the desk's holdings at two sets of prices.
type valuation struct {
	// next is at each feed's next answer, since a feed that sleeps would let a loser leave at an old price.
	next *big.Int
	// known is at each feed's last answer, and decides what is dust and whether the desk is funded. The follower
	// acts on both, so an owner who balanced either on a later answer would be telling it the future.
	known *big.Int
}

// A walk takes the desk through its steps, and keeps its own return. Its numbers are replaced, never changed.
type walk struct {
	*History
	held    []*big.Int
	entries []Entry
	// chart, if set, follows the walk between its steps.
	chart *chart

	// The last valuation.
	time          base.Time
	prices, known []int
	last          valuation

	funded bool
	// emptiedFrom is the value just before the flow that last emptied the desk.
	emptiedFrom *big.Int
	// The current period began with the value start at the prices pricedFrom, and growth is that of all before it.
	start, growth *big.Int
	pricedFrom    []int

	deposited, withdrawn *big.Int
	// unfundedChange is how the value changed, but for flows, while the desk was not funded.
	unfundedChange *big.Int
	// fillSurplus is by how much the fills did better than each feed's next answer less the pool's fee.
	fillSurplus *big.Int
	// ownerMoves sums the owner's buys and the tokens that were paid in.
	ownerMoves *big.Int

	dust      []*big.Int // net, of each asset
	dustValue *big.Int   // gross
	dustSteps []*Step

	// untimed lists the blocks whose times were needed and not known. Each was taken for the last that was.
	untimed []uint64
	// shareFlows lists the steps that began a period while the desk held more than dust of the vault's shares.
	shareFlows []*Step
}

func newWalk(h *History) *walk {
	return &walk{
		History: h, held: h.nothing(), known: h.newest(), last: valuation{zero, zero},
		emptiedFrom: zero, start: zero, growth: unchanged, pricedFrom: make([]int, len(h.Assets)),
		deposited: zero, withdrawn: zero, unfundedChange: zero, fillSurplus: zero, ownerMoves: zero,
		dust: h.nothing(), dustValue: zero,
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

// run takes every step, and ends with a valuation at the newest prices.
func (w *walk) run() {
	for i := range w.Steps {
		step := &w.Steps[i]
		if w.gather(step) {
			continue
		}
		t, timed := w.Times[step.Block]
		if !timed {
			w.untimed = append(w.untimed, step.Block)
		}
		t = max(t, w.time)
		w.value(t, w.pricesFor(step, t))
		w.take(step)
	}
	w.value(max(w.Now, w.time), w.newest())
}

// grown is the growth over the desk's whole life, if it is now worth so much.
func (w *walk) grown(value *big.Int) *big.Int {
	if !w.funded || w.start.Sign() == 0 {
		return w.growth
	}
	return least(quo(mul(w.growth, value), w.start), maxGrowth)
}

// pricesFor picks each feed's next answer after a step, and the share price near it.
func (w *walk) pricesFor(step *Step, t base.Time) []int {
	prices := make([]int, len(w.Assets))
	for i := range prices {
		if asset := &w.Assets[i]; asset.Kind == Vault {
			prices[i] = max(asset.Prices.nearby(step, t), w.pricedFrom[i])
		} else {
			prices[i] = max(asset.Prices.next(t), 0)
		}
	}
	return prices
}

// gather sets a flow aside if it and those before it are under 0.01% of the last
// value. Strangers send dust, and each block's time costs a call.
func (w *walk) gather(step *Step) bool {
	if !step.isFlow() {
		return false
	}
	together := add(w.dustValue, w.worth(step.moved(), w.known))
	if mul(together, wholeBps).Cmp(most(w.last.known, dollar)) >= 0 {
		return false
	}
	apply(w.dust, step)
	w.dustValue, w.dustSteps = together, append(w.dustSteps, step)
	return true
}

// recount values the holdings again, and gives the valuation that this replaces.
func (w *walk) recount() (before valuation) {
	before, w.last = w.last, valuation{w.total(w.held, w.prices), w.total(w.held, w.known)}
	return before
}

// change takes a change of value that no flow made. While the desk is not funded, that is no gain or loss.
func (w *walk) change(before valuation) {
	if !w.funded {
		w.unfundedChange = add(w.unfundedChange, sub(w.last.next, before.next))
	}
}

// value makes a valuation, and takes in the dust that has waited for one.
func (w *walk) value(t base.Time, prices []int) {
	if w.chart != nil {
		w.chart.passTo(t, prices)
	}
	w.time, w.prices, w.known = t, prices, w.answersAt(t, prices)
	w.change(w.recount())
	if len(w.dustSteps) > 0 {
		w.takeDust()
	}
}

func (w *walk) takeDust() {
	last := w.dustSteps[len(w.dustSteps)-1]
	entry := Entry{Step: Step{Position: last.Position, Kind: Dust}}
	if len(w.dustSteps) == 1 {
		entry.TxHash, entry.By = last.TxHash, last.By
	}
	moved := 0
	for i, units := range w.dust {
		if units.Sign() == 0 {
			continue
		}
		w.held[i] = add(w.held[i], units)
		w.countTokensPaidIn(Amount{i, most(units, zero)})
		// The entry names an asset only if no other moved.
		entry.Sent, entry.Received = Amount{}, Amount{}
		if moved++; moved == 1 && units.Sign() > 0 {
			entry.Received = Amount{i, units}
		} else if moved == 1 {
			entry.Sent = Amount{i, neg(units)}
		}
	}
	w.dust, w.dustValue, w.dustSteps = w.nothing(), zero, nil
	entry.Flow = w.flow(w.recount())
	entry.Value = new(big.Int).Abs(entry.Flow)
	w.enter(entry)
}

// take makes a step at the last valuation's prices.
func (w *walk) take(step *Step) {
	reopens := step.Action != nil && !w.funded && w.last.known.Cmp(dollar) >= 0
	if reopens {
		w.funded, w.start, w.pricedFrom = true, w.last.next, w.prices
	}
	apply(w.held, step)
	entry := Entry{Step: *step, Flow: zero}
	entry.Value, entry.Price = w.terms(step)
	if step.isFlow() {
		entry.Flow = w.flow(w.recount())
		w.countTokensPaidIn(step.Received)
	} else {
		w.change(w.recount())
		w.countFill(step)
	}
	if (reopens || step.isFlow()) && w.holdsShares(step) {
		w.shareFlows = append(w.shareFlows, step)
	}
	w.enter(entry)
}

// terms gives the value that changed hands in a step, and its price unless it moved only cash.
func (w *walk) terms(step *Step) (value, price *big.Int) {
	if step.Action != nil {
		paid, got := step.Sent, step.Received
		if paid.Asset != cash {
			paid, got = got, paid
		}
		return w.worth(paid, w.prices), exchangeRate(paid.Units, got.Units)
	}
	moved := step.moved()
	if moved.Asset != cash {
		price = w.Assets[moved.Asset].Prices[w.prices[moved.Asset]].Value
	}
	return w.worth(moved, w.prices), price
}

// countTokensPaidIn counts those of an empty desk too, since it may be funded again with them still there.
func (w *walk) countTokensPaidIn(a Amount) {
	if w.Assets[a.Asset].Kind == Token {
		w.ownerMoves = add(w.ownerMoves, w.worth(a, w.prices))
	}
}

func (w *walk) countFill(step *Step) {
	if !w.funded || step.Kind != Buy && step.Kind != Sell {
		return
	}
	token := &w.Assets[max(step.Sent.Asset, step.Received.Asset)] // cash is asset 0
	paid := w.worth(step.Sent, w.prices)
	w.fillSurplus = add(w.fillSurplus, sub(w.worth(step.Received, w.prices), token.lessFee(paid, step.Position)))
	if step.isOwnersBuy() {
		w.ownerMoves = add(w.ownerMoves, paid)
	}
}

// holdsShares reports whether the desk held more than dust of the vault's shares before a step, or after it.
func (w *walk) holdsShares(step *Step) bool {
	if !w.hasVault() {
		return false
	}
	shares := w.worth(Amount{vault, w.held[vault]}, w.prices)
	if step.Sent.Asset == vault {
		shares = add(shares, w.worth(step.Sent, w.prices))
	}
	return mul(shares, wholeBps).Cmp(dollar) >= 0
}

// flow ends the period at the value before a flow, and starts one at the value after it.
func (w *walk) flow(before valuation) *big.Int {
	w.growth, w.start, w.pricedFrom = w.grown(before.next), w.last.next, w.prices
	left := w.last.known
	enough := left.Cmp(dollar) >= 0
	if !w.funded {
		// A stranger's small gift must not reopen a closed record.
		w.funded = enough && left.Cmp(before.known) > 0 && times(left, 10).Cmp(w.emptiedFrom) >= 0
	} else if !enough || times(left, 100).Cmp(before.known) < 0 {
		w.funded, w.emptiedFrom = false, before.known
	}
	flow := sub(w.last.next, before.next)
	w.payIn(flow)
	return flow
}

func (w *walk) payIn(flow *big.Int) {
	if flow.Sign() > 0 {
		w.deposited = add(w.deposited, flow)
	} else {
		w.withdrawn = sub(w.withdrawn, flow)
	}
}

func (w *walk) enter(entry Entry) {
	if w.chart != nil {
		entry.Time, entry.DeskValue = w.time, w.last.next
		entry.growths = growths{own: w.grown(w.last.next), follower: w.chart.follower.growth()}
		w.entries = append(w.entries, entry)
		w.chart.stepped(&entry.Step)
	}
}
