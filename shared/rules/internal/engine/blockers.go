package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/calendar"
)

// A Reason is a stable code, which replay compares, and a sentence, which it does not.
type Reason struct{ Code, Text string }

type reasons []Reason

func (all *reasons) add(code, text string) { *all = append(*all, Reason{code, text}) }

func (all *reasons) addIf(holds bool, code, text string) {
	if holds {
		all.add(code, text)
	}
}

func (all reasons) codes() string {
	codes := ""
	for _, r := range all {
		codes += " " + r.Code
	}
	return codes[min(1, len(codes)):]
}

func (all reasons) value(codeKey string) (items []canon.Value) {
	for _, r := range all {
		items = append(items, canon.Object(codeKey, r.Code, "text", r.Text))
	}
	return items
}

// Backoff is why a question that is due is not asked.
var Backoff = Reason{"advisor_backoff", "The advisor failed lately, and is not asked again yet."}

const (
	// A wait stands until this long after the next open, or until the gap has moved this far.
	waitPastOpen = 30 * base.Minute
	waitGapBps   = 100
)

// deskBlockers stop every move, and the question for a target.
func (s *Step) deskBlockers() (all reasons) {
	all.addIf(s.market.paused, "desk_paused", "The desk is paused.")
	all.addIf(s.book.stopped, "loss_stop", "The loss stop has been passed. Nothing is traded until the owner lifts it.")
	return all
}

// marketBlockers are those that need no quote.
func (s *Step) marketBlockers(mv *move) reasons {
	all, p := s.deskBlockers(), mv.position
	if p == nil {
		return all
	}
	all.addIf(!p.allowed, "token_not_allowed", "The Desk does not allow "+p.Symbol+" with this pool and feed.")
	all.addIf(p.tokenPaused.Bool(), "token_paused", "The issuer has paused "+p.Symbol+".")
	all.addIf(p.oraclePaused.Bool(), "oracle_paused", "The issuer has paused "+p.Symbol+"'s price.")
	all.addIf(!feedLive(p.feedPrice, p.feedAt, s.now), "feed_dead", "The official price is missing, or over 6 days old.")
	if p.halfHour == nil {
		all.add("no_average", "The pool has no 30-minute average.")
	} else if off := abs(changeBps(p.spot().units(), p.average)); off >= s.mandate.Limits.MaxSpotDriftBps {
		all.add("spot_off_average", "The pool's price is "+percentText(off)+" from its 30-minute average.")
	}
	return append(all, p.priced.Blockers...)
}

// quoteBlockers are those that the quote for the whole move raises.
func (s *Step) quoteBlockers(mv *move) (all reasons) {
	mv.quoted = true
	out := s.quote(mv, mv.amount)
	if out == nil {
		all.add("no_quote", "No price could be had for this amount.")
	} else if p := mv.position; p != nil {
		all.addIf(less(out, bandFloor(mv.side, mv.amount, orZero(p.feedPrice))), "band", "The quote is over 8% worse than the official price.")
	}
	return all
}

// findBlockers finds what stands in a fresh candidate's way, short of a quote.
func (s *Step) findBlockers(mv *move) {
	mv.blockers = append(s.marketBlockers(mv), mv.blockers...)
	if h := s.carried.priorOn(mv.token); h != nil && s.ended(h, mv) == "" {
		switch {
		case h.request != nil:
			mv.delays.add("approval_pending", "An earlier request awaits the owner's answer.")
		case s.isTrade(h):
			mv.delays.add("repeat", "The same move was made minutes ago.")
		default:
			mv.delays.add("earlier_decision", "An earlier decision on this move still stands.")
		}
	}
	mv.delays.addIf(s.hadTurn(mv), "next_look", "It waits for the next look.")
	mv.delays.addIf(s.needsAdvice(mv) && s.carried.backingOff(s.now), Backoff.Code, Backoff.Text)
}

// hadTurn reports whether this look is done with the move's token, or with trades altogether.
func (s *Step) hadTurn(mv *move) bool {
	trades := 0
	for _, token := range s.carried.handled {
		if token == mv.token {
			return true
		}
		if token != s.mandate.Vault {
			trades++
		}
	}
	return mv.position != nil && trades >= tradesPerLook
}

func (s *Step) needsAdvice(mv *move) bool {
	return mv.position != nil && s.mandate.Strategy != strategyThesis
}

// isTrade reports whether a prior decision is of a move that changed the book. In shadow
// mode none does: the need never goes away, so it stands like a wait.
func (s *Step) isTrade(h *prior) bool {
	return h.outcome == Acted || h.outcome == ActedInPart || h.outcome == WouldHaveActed && s.mandate.Mode != modeShadow
}

// ended says why a prior decision no longer binds, or "" if it does. With no move, only time can end it.
func (s *Step) ended(h *prior, mv *move) string {
	switch {
	case h.request != nil:
		return ""
	case mv != nil && mv.side != h.side:
		return "other_side"
	case s.isTrade(h):
		if s.now >= h.at+base.Time(s.mandate.Limits.RepeatMinutes)*base.Minute {
			return "time_passed"
		}
	case s.now >= calendar.NextOpen(h.at)+waitPastOpen:
		return "market_reopened"
	case mv != nil && mv.position != nil && abs(mv.position.gapBps(s.now)-h.gapBps) >= waitGapBps:
		return "gap_moved"
	}
	return ""
}

// deferral tells of the earlier wait or refusal that bears on a move.
func (s *Step) deferral(mv *move) canon.Value {
	h := s.carried.priorOn(mv.token)
	if h == nil || h.request != nil || s.isTrade(h) {
		return canon.Value{}
	}
	ended := s.ended(h, mv)
	return canon.Object("decisionSeq", h.seq, "decidedAt", h.at, "stillStanding", ended == "", "endedBecause", when(ended != "", ended))
}

// costBps is how far a quote falls short of the spot price: the fee and the impact.
func (mv *move) costBps(in, out *big.Int) int64 { return -changeBps(out, mv.atSpot(in)) }
