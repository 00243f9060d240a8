package engine

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

const (
	answerApproved = "approved"
	answerRejected = "rejected"
	answerExpired  = "expired"

	// An approval in the last minute of its hour still gets a look or two.
	approvalGrace = 15 * base.Minute
)

// A Request is an ASKED record that awaits the owner's answer.
type Request struct {
	Seq     uint64
	Expires base.Time
}

// Requests are those still open after this decision, oldest first.
func (d *Decision) Requests() []Request {
	var open []Request
	for i := range d.left.priors {
		if h := &d.left.priors[i]; h.request != nil {
			open = append(open, Request{uint64(h.seq), d.step.expiry(h)})
		}
	}
	return open
}

func (s *Step) expiry(h *prior) base.Time {
	return h.at + base.Time(s.mandate.Limits.ApprovalMinutes)*base.Minute
}

// findAnsweredRequest chooses the oldest request that has been answered or can no longer be.
func (s *Step) findAnsweredRequest() {
	for i := range s.carried.priors {
		h := &s.carried.priors[i]
		if h.request == nil {
			continue
		}
		expires := s.expiry(h)
		outdated := h.request.mandate != s.mandate.Version
		if s.now > expires || outdated {
			s.answer = answerExpired
		}
		for _, a := range s.look.Approvals {
			if int64(a.Seq) != h.seq || a.At > expires {
				continue
			}
			if s.approval, s.answer = a, answerRejected; a.Approved {
				s.answer = answerApproved
			}
		}
		if s.answer == "" {
			continue
		}
		mv := &move{side: h.side, symbol: h.symbol, token: h.token}
		if p := s.position(h.token); p != nil && (h.side == SideBuy || h.side == SideSell) {
			mv = s.newTrade(p, h.side)
		} else if h.token != s.mandate.Vault || h.side == SideBuy || h.side == SideSell {
			outdated = true
		}
		mv.amount, mv.why = h.request.amountIn, "The owner was asked in record "+itoa(h.seq)+"."
		switch {
		case s.answer == answerRejected:
			mv.delays.add("owner_rejected", "The owner said no.")
		case outdated:
			mv.delays.add("mandate_changed", "The mandate changed while the request was open.")
		case s.answer == answerExpired:
			mv.delays.add("approval_expired", "The owner did not answer in time.")
		case s.now > expires+approvalGrace:
			mv.delays.add("approval_stale", "The approval is too old to act on.")
		default:
			mv.blockers = s.marketBlockers(mv)
		}
		s.resolving, s.chosen = h, mv
		return
	}
}

// execute carries out an approved request that nothing blocks.
func (s *Step) execute(v *result) {
	r := s.resolving.request
	o := s.gate(s.chosen, r.amountIn)
	v.offer, v.inPart, v.movedBps = o, r.inPart, canon.Of(-changeBps(o.out, r.expectedOut))
	if len(o.refusals) == 0 && less(mul(o.out, num(wholeBps)), mul(r.expectedOut, num(wholeBps-s.mandate.Limits.SlippageBps))) {
		v.outcome = NotExecuted
		v.blockers.add("quote_moved", "The quote has worsened by over "+percentText(s.mandate.Limits.SlippageBps)+" since the owner was asked.")
		return
	}
	s.act(v)
}

func (s *Step) approvalOf(v *result) canon.Value {
	h := s.resolving
	if h == nil {
		return canon.Value{}
	}
	heard := s.answer != answerExpired
	return canon.Object("decisionSeq", h.seq, "askedBecause", h.request.because, "answer", s.answer,
		"answeredAt", when(heard, s.approval.At), "answeredVia", when(heard, s.approval.Via), "movedBps", v.movedBps)
}
