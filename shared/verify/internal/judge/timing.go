package judge

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

// HindsightAfter is how soon a trade that is not sent must be sealed. Later, it
// may have been chosen once its result was known.
const HindsightAfter = 10 * base.Minute

// IsTrade reports whether a record claims a trade or a vault move, real or not.
func IsTrade(r *record.Record) bool { return r.Acted() || r.Outcome == rules.OutcomeWouldHaveActed }

// simulatedAt is when a paper or shadow trade read its prices. ok is false for any other record.
func (d *Decision) simulatedAt() (at base.Time, ok bool) {
	if at = d.Record.Date; d.Block != nil {
		at = d.Block.Time
	}
	return at, d.Record.Outcome == rules.OutcomeWouldHaveActed
}

// missedDeadline reports whether a trade that landed at a time came after the record's own deadline.
func (d *Decision) missedDeadline(landed base.Time) bool {
	deadline, ok := d.Body.Get("preview").Get("deadline").Int()
	return ok && d.Record.HasEnvelope() && landed != 0 && landed.Unix() > deadline
}

// lateAt is the last moment at which a record's seal needs no caveat. Our agent seals daily. A version 4
// record quotes no block and no price, so nothing but a prompt seal bears out its date.
func lateAt(r *record.Record) base.Time {
	if r.HasFiles() {
		return r.Date + base.Hour
	}
	return r.Date + 26*base.Hour
}

// SealDue is when a running agent will have sealed a record: ours within a day, and any other before it is late.
func SealDue(r *record.Record) base.Time { return min(r.Date+base.Day, lateAt(r)) }

// Late reports whether the seal came long after the record's date.
func (c *Checked) Late() bool {
	return c.SealedAt != 0 && c.SealedAt > lateAt(c.Decision.Record)
}

// Hindsight reports whether a paper or shadow trade was sealed too late to rule that out.
func (c *Checked) Hindsight() bool {
	at, ok := c.Decision.simulatedAt()
	return ok && c.SealedAt > at+HindsightAfter
}

// PastDeadline reports whether the record's trade landed after its own deadline.
func (c *Checked) PastDeadline() bool { return c.TradeMatched && c.Decision.missedDeadline(c.SealedAt) }

// compareTimes counts the same two for a deep audit, and holds quoted blocks against their seals. Decisions must come in order.
func (h *History) compareTimes(d *Decision) {
	deep := h.Deep
	if at, ok := d.simulatedAt(); ok {
		deep.simulated = append(deep.simulated, at)
	}
	if h.Actions == nil {
		return
	}
	if d.Block != nil && d.Block.Number > deep.highest.block {
		deep.highest = quote{d.Record.Seq, d.Block.Number}
	}
	for _, i := range h.byHash[d.Record.Fingerprint] {
		// Or a block that does not exist yet would put a record's figures beyond checking.
		if q, seal := deep.highest, h.Actions.Events[i].BlockNumber; q.block > seal {
			h.Note(Block, q.seq, Inconclusive.With(BlockAfterSeal{Seq: q.seq, Number: q.block, Seal: seal}))
		}
		deep.highest = quote{}
		landed := h.Actions.Times[i]
		for _, at := range deep.simulated {
			if landed > at+HindsightAfter {
				deep.Hindsight++
			}
		}
		deep.simulated = deep.simulated[:0]
		if h.Actions.Events[i].In != nil && d.missedDeadline(landed) {
			deep.PastDeadline++
		}
	}
}
