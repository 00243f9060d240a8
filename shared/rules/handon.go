package rules

import "github.com/sealbook/sealbook/shared/base"

const (
	remarksKept = 3
	remarkBytes = 200
)

// handOn is the state that the finished record leaves for the next.
func (s *Step) handOn(v *verdict, self ref) *state {
	c, mv := &s.carried, s.chosen
	next := &state{
		from: self, at: s.now, mandate: s.mandate.Version, chainSeq: s.market.Seq, outcome: signature(v.outcome, v.blockers),
		book: s.book, look: s.look.ScheduledFor, target: c.target, failures: c.failures, failedAt: c.failedAt, recent: c.recent,
	}
	next.handled = append(next.handled, c.handled...)
	if v.outcome == wouldHaveActed && next.book.paper {
		next.book.holdings = append([]holding(nil), s.book.holdings...)
		next.book.spends = append([]spend(nil), s.book.spends...)
		next.book.fill(v.offer, v.at)
	}

	// What concerns a token that needs no move any more is forgotten.
	wanted := func(token base.Address) bool {
		for _, other := range s.moves {
			if other.token == token {
				return true
			}
		}
		return false
	}
	made := s.holdFrom(v, self)
	for i := range c.holds {
		h := &c.holds[i]
		replaced := h == s.resolving || made != nil && made.token == h.token
		lapsed := s.ended(h, nil) != "" && (s.isTrade(h) || !wanted(h.token))
		if !replaced && !lapsed {
			next.holds = append(next.holds, *h)
		}
	}
	if made != nil {
		next.holds = append(next.holds, *made)
	}
	for _, b := range c.blocked {
		if wanted(b.token) && (mv == nil || mv.token != b.token) {
			next.blocked = append(next.blocked, b)
		}
	}
	if mv != nil {
		if len(mv.blockers) > 0 {
			next.blocked = append(next.blocked, block{mv.token, mv.blockers.codes()})
		}
		if s.resolving != nil || !s.hadTurn(mv) {
			next.handled = append(next.handled, mv.token)
		}
	}
	if v.advice != nil {
		s.remember(next, v)
	}
	return next
}

// holdFrom is the hold that a decision leaves on its token, if it leaves one.
func (s *Step) holdFrom(v *verdict, self ref) *hold {
	mv := s.chosen
	if mv == nil {
		return nil
	}
	h := &hold{ref: self, outcome: v.outcome, side: mv.side, symbol: mv.symbol, token: mv.token, at: v.at}
	if mv.position != nil {
		h.gapBps = mv.position.gapBps(s.now)
	}
	switch {
	case s.answer == answerRejected:
		h.outcome = declined
	case !mv.clear() || v.outcome == noDecision || v.outcome == notExecuted:
		return nil
	case v.outcome == asked:
		h.request = &request{v.offer.in, v.offer.out, v.ask, v.inPart, s.mandate.Version}
	}
	// The gate's refusal stands like the advisor's, or the same question would be paid for at every look.
	return h
}

// remember notes how a question went.
func (s *Step) remember(next *state, v *verdict) {
	if v.outcome == noDecision || v.target != nil && v.outcome != targetSet {
		next.failures, next.failedAt = max(next.failures, 0)+1, v.at
		return
	}
	next.failures, next.failedAt = 0, 0
	r := remark{at: v.at, why: v.advice.why}
	if mv := s.chosen; mv != nil {
		r.weights, r.why = []weight{{mv.symbol, mv.position.targetBps}}, v.outcome+" ("+mv.side+"): "+r.why
	} else {
		r.weights = v.target.weights
		next.target = &target{next.from, v.at, r.weights}
	}
	r.why = clip(r.why, remarkBytes)
	next.recent = append([]remark{r}, next.recent[:min(len(next.recent), remarksKept-1)]...)
}
