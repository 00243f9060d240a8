package engine

import "github.com/sealbook/sealbook/shared/base"

const (
	recentKept     = 3
	recentWhyBytes = 200
)

// nextState is the state that the finished record leaves for the next.
func (s *Step) nextState(v *result, self ref) *state {
	c, mv := &s.carried, s.chosen
	next := &state{
		Account: Account{s.book, s.now, s.market.Seq}, from: self, mandate: s.mandate.Version, outcome: signature(v.outcome, v.blockers),
		look: s.look.ScheduledFor, target: c.target, failures: c.failures, failedAt: c.failedAt, recent: c.recent,
	}
	next.handled = append(next.handled, c.handled...)
	if v.outcome == WouldHaveActed && next.Book.Paper {
		next.Book.holdings = append([]holding(nil), s.book.holdings...)
		next.Book.spends = append([]spend(nil), s.book.spends...)
		next.Book.fill(v.offer, v.at)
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
	made := s.priorFrom(v, self)
	for i := range c.priors {
		h := &c.priors[i]
		replaced := h == s.resolving || made != nil && made.token == h.token
		lapsed := s.ended(h, nil) != "" && (s.isTrade(h) || !wanted(h.token))
		if !replaced && !lapsed {
			next.priors = append(next.priors, *h)
		}
	}
	if made != nil {
		next.priors = append(next.priors, *made)
	}
	for _, b := range c.blocked {
		if wanted(b.token) && (mv == nil || mv.token != b.token) {
			next.blocked = append(next.blocked, b)
		}
	}
	if mv != nil {
		if len(mv.blockers) > 0 {
			next.blocked = append(next.blocked, blockedToken{mv.token, mv.blockers.codes()})
		}
		if s.resolving != nil || !s.hadTurn(mv) {
			next.handled = append(next.handled, mv.token)
		}
	}
	if v.advice != nil {
		s.noteAdvice(next, v)
	}
	return next
}

// priorFrom is the decision as it bears on the next one about its token, or nil if it does not.
func (s *Step) priorFrom(v *result, self ref) *prior {
	mv := s.chosen
	if mv == nil {
		return nil
	}
	h := &prior{ref: self, outcome: v.outcome, side: mv.side, symbol: mv.symbol, token: mv.token, at: v.at}
	if mv.position != nil {
		h.gapBps = mv.position.gapBps(s.now)
	}
	switch {
	case s.answer == answerRejected:
		h.outcome = Declined
	case !mv.clear() || v.outcome == NoDecision || v.outcome == NotExecuted:
		return nil
	case v.outcome == Asked:
		h.request = &request{v.offer.in, v.offer.out, v.ask, v.inPart, s.mandate.Version}
	}
	// The gate's refusal stands like the advisor's, or the same question would be paid for at every look.
	return h
}

// noteAdvice notes how a question went.
func (s *Step) noteAdvice(next *state, v *result) {
	if v.outcome == NoDecision || v.target != nil && v.outcome != TargetSet {
		next.failures, next.failedAt = max(next.failures, 0)+1, v.at
		return
	}
	next.failures, next.failedAt = 0, 0
	r := recentDecision{at: v.at, why: v.advice.Why}
	if mv := s.chosen; mv != nil {
		r.weights, r.why = []Weight{{mv.symbol, mv.position.targetBps}}, v.outcome+" ("+mv.side+"): "+r.why
	} else {
		r.weights = v.target.weights
		next.target = &target{next.from, v.at, r.weights}
	}
	r.why = Clip(r.why, recentWhyBytes)
	next.recent = append([]recentDecision{r}, next.recent[:min(len(next.recent), recentKept-1)]...)
}
