package rules

import (
	"errors"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A Look is what the agent brings to one step.
type Look struct {
	Market *Market

	// Seq and PrevHash are the place in the ledger that the record would take.
	Seq      uint64
	PrevHash base.Hash
	// Last is the newest record that these rules made, from [Step.Finish] or
	// [Replay]; nil before the first.
	Last *Decision
	// Actions hold the Desk's events after Last.ChainSeq, in order. Earlier and later ones are ignored.
	Actions []evm.Event

	// ScheduledFor is the time slot, the same for every step of one look.
	ScheduledFor base.Time
	Trigger      string
	// PausedSince is the time of the last look, if the agent has missed looks since.
	PausedSince base.Time

	// Approvals are the owner's answers. Those to requests that are settled are ignored.
	Approvals []Approval
	// LiftLossStop is the owner's word that trading may go on.
	LiftLossStop bool
}

// An Approval is the owner's answer to the request in record Seq.
type Approval struct {
	Seq      uint64
	Approved bool
	At       base.Time
	Via      string
}

// A Step is the making of one record.
type Step struct {
	look    Look
	market  *Market
	mandate *record.Mandate
	now     base.Time // the block's time, which is the rules' only clock until the answer is in

	quoted  *state // as the last record left it
	carried state  // the same, less what no longer applies
	fresh   bool   // the book starts here
	traded  legs
	lifted  bool

	book      book
	valuation valuation
	moves     []*move
	quotes    []quote // on offer
	used      []quote // that the decision rests on

	// What the record is about: at most one of a move and a target.
	chosen    *move
	question  *Question
	resolving *hold // the request that chosen settles
	approval  Approval
	answer    string // the owner's, to that request
}

// Begin values the book and finds the candidates.
func Begin(look Look) (*Step, error) {
	var last *state
	if look.Last != nil {
		last = look.Last.left
	}
	k := look.Market
	var traded legs
	if last != nil && k.block.Time < last.at {
		return nil, errors.New("the block of " + k.block.Time.String() + " is older than the last record's, of " + last.at.String())
	}
	if followsDesk(last, k) {
		var err error
		if traded, err = tradedBetween(k.mandate, look.Actions, last.chainSeq, k.Seq); err != nil {
			return nil, err
		}
	}
	return begin(look, last, traded), nil
}

// followsDesk reports whether the book goes on from a real Desk's earlier balances.
func followsDesk(last *state, k *Market) bool {
	return last != nil && !last.book.paper && k.funds != nil
}

func begin(look Look, last *state, traded legs) *Step {
	k := look.Market
	s := &Step{look: look, market: k, mandate: k.mandate, now: k.block.Time, quoted: last, traded: traded, lifted: look.LiftLossStop}
	paper := k.funds == nil
	if last != nil {
		s.carried = *last
	}
	c := &s.carried
	// Paper and live returns never join. Only open requests cross, to be closed on the record.
	if s.fresh = last == nil || last.book.paper != paper; s.fresh {
		holds := c.holds
		*c = state{book: newBook(paper), mandate: c.mandate}
		for _, h := range holds {
			if h.request != nil {
				c.holds = append(c.holds, h)
			}
		}
	}
	if c.mandate != s.mandate.Version || s.mandate.Strategy != strategyThesis {
		c.target = nil
	}
	if c.look != look.ScheduledFor {
		c.handled = nil
	} else {
		s.look.PausedSince = 0 // the look's first record has shown it
	}
	s.appraise()
	s.moves = s.candidates()
	s.findAnsweredRequest()
	return s
}

// QuoteCalls lists the quotes that the step may need, to be sent at the market's
// block. They come before the question, which may outlast the RPC's memory of it.
func (s *Step) QuoteCalls() []evm.Call { return quoteCalls(s.mandate, s.wantedQuotes()) }

var partPercents = [...]int64{25, 50, 75}

func (s *Step) wantedQuotes() (quotes []quote) {
	moves := s.moves
	switch {
	case s.resolving != nil:
		moves = []*move{s.chosen}
	case s.wantsTarget():
		return nil
	}
	for _, mv := range moves {
		if !mv.clear() {
			continue
		}
		quotes = append(quotes, quote{side: mv.side, token: mv.token, in: mv.amount})
		if s.resolving == nil && s.needsAdvice(mv) {
			for _, part := range partPercents {
				quotes = append(quotes, quote{side: mv.side, token: mv.token, in: ofBps(mv.amount, 100*part)})
			}
		}
	}
	return quotes
}

// Choose takes the replies to [Step.QuoteCalls] and picks what the record is
// about. It returns false if the record would only repeat an earlier one.
func (s *Step) Choose(replies []evm.Reply) bool { return s.choose(answered(s.wantedQuotes(), replies)) }

func (s *Step) choose(quotes []quote) bool {
	s.quotes = quotes
	if s.resolving != nil {
		if s.chosen.clear() {
			s.chosen.blockers = s.quoteBlockers(s.chosen)
		}
		return true
	}
	if s.wantsTarget() {
		s.question = s.ask(&targetPrompt)
		return true
	}
	for _, mv := range s.moves {
		if mv.clear() {
			mv.blockers = s.quoteBlockers(mv)
		}
		if mv.clear() || len(mv.blockers) > 0 && !s.hadTurn(mv) && mv.blockers.codes() != s.carried.blockOn(mv.token) {
			if s.chosen = mv; mv.clear() && s.needsAdvice(mv) {
				s.question = s.ask(&timingPrompt)
			}
			return true
		}
	}
	if len(s.moves) > 0 {
		s.chosen = s.moves[0]
		return s.owesRecord()
	}
	return s.owesRecord() || s.carried.look != s.look.ScheduledFor && s.carried.outcome != signature(nothingToDo, s.deskBlockers())
}

// owesRecord reports whether something has happened that must be on record,
// even if no decision has changed.
func (s *Step) owesRecord() bool {
	c := &s.carried
	return s.fresh || c.mandate != s.mandate.Version || s.moneyMoved() || s.look.PausedSince != 0 ||
		s.lifted || s.book.stopped != c.book.stopped || dayOf(s.now) != dayOf(c.at) || s.now >= c.at+base.Day
}

func signature(outcome string, blockers reasons) string {
	return append(reasons{{code: outcome}}, blockers...).codes()
}

func (s *Step) wantsTarget() bool {
	limits, t := &s.mandate.Limits, s.carried.target
	return s.mandate.Strategy == strategyThesis && len(s.deskBlockers()) == 0 && !less(s.valuation.total, limits.MinTrade) &&
		!s.carried.backingOff(s.now) && (t == nil || s.now >= t.at+base.Time(limits.QuestionMinutes)*base.Minute)
}

// Question is what to ask the advisor, or nil if the step needs no advice.
func (s *Step) Question() *Question { return s.question }
