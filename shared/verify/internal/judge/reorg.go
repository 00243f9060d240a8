package judge

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rules"
)

// A block that a reorganisation replaced leaves no trace, so any record can plead
// one by making up a hash. A deep audit therefore never passes such a record's
// figures. It only leaves them unchecked, in place of inconclusive, where they
// are so near the chain's that a liar would gain nothing worth having.
const (
	// maxDrift, in millionths, is a feed's own dead band.
	maxDrift = 5000
	// maxPaperDrift bounds the sum over a history's paper and shadow trades, whose gains would add up.
	maxPaperDrift = 10_000
)

// A recentOrder is a trade as its record quoted it.
type recentOrder struct {
	at    base.Time
	event evm.Event
}

// isReplaced reports whether the chain has another block, of about the same time, in the place of the record's.
func (d *Decision) isReplaced() bool {
	compared, ok := d.Facts.Block.Cause.(ComparedBlock)
	return ok && compared.State == OtherHash
}

// CountsLaterAction reports whether a record counts an action that the chain has
// in a later block than the record's. Only a reorganisation, or a lie, does that.
func (h *History) CountsLaterAction(d *Decision) bool {
	events, last := h.events(), d.Record.SeqBefore
	return d.Block != nil && last > 0 && last <= int64(len(events)) && events[last-1].BlockNumber > d.Block.Number
}

// FindDisplaced notes the actions that a record saw before its block was replaced,
// and that the chain now has later. A checkpoint in the place of a trade that was
// dropped stands for that trade, as it was quoted. Decisions must come in order.
func (h *History) FindDisplaced(d *Decision) {
	deep := h.Deep
	if d.Rerun == nil || d.Block == nil {
		return
	}
	for len(deep.orders) > 0 && deep.orders[0].at < d.Block.Time-evm.FinalAfter {
		deep.orders = deep.orders[1:]
	}
	if d.isReplaced() && h.CountsLaterAction(d) {
		seen := h.events()[:d.Record.SeqBefore]
		first := len(seen)
		for first > 0 && seen[first-1].BlockNumber > d.Block.Number {
			first--
		}
		for _, e := range seen[first:] {
			for i, order := range deep.orders {
				// A second checkpoint of the same record stands for nothing.
				if order.event.DecisionHash == e.DecisionHash && h.byHash[e.DecisionHash][0] == int(e.Seq)-1 {
					deep.orders[i].event.Seq = e.Seq
					d.displaced = append(d.displaced, deep.orders[i].event)
				}
			}
		}
	}
	if d.Rerun.Order != nil {
		deep.orders = append(deep.orders, recentOrder{d.Block.Time, d.Rerun.AsQuoted()})
	}
}

// tradedAsDisplaced reports whether the displaced trades account for what the record says was traded.
func (d *Decision) tradedAsDisplaced(events []evm.Event) bool {
	events = slices.Clone(events)
	for i := range events {
		for _, e := range d.displaced {
			if e.Seq == events[i].Seq {
				events[i] = e
			}
		}
	}
	return len(d.displaced) > 0 && d.Rerun.TradedDrift(events) <= maxDrift
}

// heldAsDisplaced reports whether the displaced trades account for a balance that is not the chain's.
func (d *Decision) heldAsDisplaced(stated rules.Balance, actual *big.Int) bool {
	// Only what a trade received can differ from its quote.
	received, unexplained := new(big.Int), new(big.Int).Sub(stated.Units, actual)
	for _, e := range d.displaced {
		paid, got := d.Mandate.USDG, e.Token
		if e.Kind == evm.Sold || e.Kind == evm.Redeemed {
			paid, got = got, paid
		}
		switch stated.Token {
		case paid:
			unexplained.Add(unexplained, e.In)
		case got:
			received.Add(received, e.Out)
		}
	}
	return rules.Drift(unexplained, received) <= maxDrift
}

// SetAsideIfNear leaves unchecked the prices and the state of a record whose block was replaced, if they are near enough.
func (h *History) SetAsideIfNear(d *Decision) {
	if !d.isReplaced() {
		return
	}
	var drift int64
	findings := [...]*Finding{&d.Facts.Prices, &d.Facts.State}
	for _, found := range findings {
		if found.Grade >= Inconclusive {
			drift = max(drift, driftOf(found.Cause))
		}
	}
	if _, simulated := d.simulatedAt(); simulated {
		if h.Deep.paperDrift += drift; h.Deep.paperDrift > maxPaperDrift {
			return
		}
	}
	for _, found := range findings {
		if found.Grade == Inconclusive && drift <= maxDrift {
			*found = Unchecked.With(NearReplaced)
		}
	}
}

// driftOf is how far an excused fault lies from the chain.
func driftOf(cause Cause) (drift int64) {
	excused, _ := cause.(Reorganised)
	switch fault := excused.Fault.(type) {
	case *ComparedState:
		return fault.drift
	case *ComparedPrices:
		for _, f := range fault.Faults {
			drift = max(drift, 2*rules.Drift(f.StatedRoot, f.ActualRoot))
		}
		return drift
	}
	return rules.FarApart
}
