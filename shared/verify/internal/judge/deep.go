package judge

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

// Deep is what a deep audit carries from one record to the next.
type Deep struct {
	Late                    int64 // seals
	Hindsight, PastDeadline int64 // trades
	// Of the records that quote a block, how many were compared with it, and how many a sample left out.
	Compared, Omitted int64
	// How many records value a real Desk, and of how many of those the balances were found true.
	Real, RealChecked int64
	// How many records state a value that rests on unchecked figures, and why the first does.
	UncheckedValues int64
	WhyUnchecked    Cause
	Trusted         Trusted

	// waiting holds each record since the last seal that is dated after all those before it.
	waiting   []dated
	lateAt    base.Time       // the earliest of the records since the last seal
	simulated []base.Time     // when each paper or shadow trade since the last seal read its prices
	highest   quote           // of the blocks quoted since the last seal
	last      *rules.Decision // the newest that the rules made
	lostTrack bool            // a record since then could not be replayed

	orders     []recentOrder
	paperDrift int64 // in millionths
}

type quote struct {
	seq   int64
	block uint64
}

type dated struct {
	seq  int64
	date base.Time
}

// The causes that are about a deep audit.
type (
	// NotCarried is a record whose state does not follow from the records before it, or from the desk's Actions.
	NotCarried struct {
		Seq         int64
		Actions     bool
		Differences []rules.Difference
	}
	// CutShort is an RPC that stopped answering before the audit was done.
	CutShort struct{ Err error }
)

func (d *Deep) awaitSeal(seq int64, r *record.Record, linked bool) {
	date := r.Date
	if !linked {
		d.waiting = d.waiting[:0]
	}
	if len(d.waiting) == 0 || lateAt(r) < d.lateAt {
		d.lateAt = lateAt(r)
	}
	if len(d.waiting) == 0 || date > d.waiting[len(d.waiting)-1].date {
		d.waiting = append(d.waiting, dated{seq, date})
	}
}

// compareDates judges the dates of the records that one block seals.
func (h *History) compareDates(sealedAt base.Time) {
	d := h.Deep
	for _, r := range d.waiting {
		if sealedAt == 0 {
			h.Count(Date, r.seq, Unchecked.With(NoSealTime))
		} else {
			h.Count(Date, r.seq, CompareDate(r.seq, r.date, sealedAt))
		}
	}
	if sealedAt > d.lateAt {
		d.Late++
	}
	d.waiting = d.waiting[:0]
}

// SkipDecision notes a record that could not be read, so that the next cannot be shown to follow from it.
func (h *History) SkipDecision() { h.Deep.lostTrack = true }

// Follow compares the state that a decision carries in with the records before
// it, and with the desk's actions. A fault of the second kind is evidence only
// if the chain has the decision's block. Decisions must come in order.
func (h *History) Follow(d *Decision) (records, actions Finding) {
	if d.Replay.Grade == Skipped {
		return records, actions
	}
	deep, now := h.Deep, d.Rerun
	last, lostTrack := deep.last, deep.lostTrack
	deep.last, deep.lostTrack = now, now == nil
	if now == nil || lostTrack {
		return Unchecked.With(NoReplayToFollow), actions
	}
	if differences := now.Follows(last); len(differences) > 0 {
		return Failed.With(NotCarried{d.Record.Seq, false, differences}), actions
	}
	// Only the actions since the book was last valued matter, and going through all of them for each record would be quadratic.
	events := h.events()
	events = events[:min(now.ChainSeq, uint64(len(events)))]
	if last != nil {
		events = events[min(last.ActionsAfter(), uint64(len(events))):]
	}
	switch differences, err := now.CompareActions(events); {
	case err != nil:
		actions = Unchecked.With(err)
	case len(differences) > 0 && d.tradedAsDisplaced(events):
		return Unchecked.With(NearReplaced), actions
	case len(differences) > 0:
		actions = Failed.With(NotCarried{d.Record.Seq, true, differences})
	}
	return Finding{Grade: Passed}, actions
}

// AddDecision takes in the findings about the record in place seq. omitted says
// that it quotes a block, but was left out of the sample.
func (h *History) AddDecision(d *Decision, seq int64, omitted bool) {
	h.Count(Balances, seq, d.Balances)
	h.Count(Feeds, seq, d.Feeds)
	h.Count(Replay, seq, d.Replay)
	h.Count(Block, seq, d.Facts.Block)
	h.Count(Prices, seq, d.Facts.Prices)
	h.Count(State, seq, d.Facts.State)
	h.compareTimes(d)

	deep := h.Deep
	if omitted {
		deep.Omitted++
	} else if d.Block != nil {
		deep.Compared++
	}
	if d.Mandate != nil && d.Mandate.Paper == nil {
		if deep.Real++; d.hasTrueBalances() {
			deep.RealChecked++
		}
	}
	if !omitted && d.HasUncheckedValue() {
		if deep.UncheckedValues++; deep.UncheckedValues == 1 {
			deep.WhyUnchecked = d.Facts.State.Cause
		}
	}
	deep.Trusted |= d.Trusted()
}
