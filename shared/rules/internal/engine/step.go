package engine

import (
	"errors"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/calendar"
	"github.com/sealbook/sealbook/shared/record"
)

// A Look is what the agent brings to one step.
type Look struct {
	// Version is the version of the rules to follow; zero means the newest.
	// A desk never goes back: a version lower than Last's means Last's.
	Version int64
	Market  *Market

	// Seq and PrevHash are the place in the ledger that the record would take.
	Seq      uint64
	PrevHash base.Hash
	// Last is the newest record that any version of these rules made, from
	// [Step.Finish] or Replay; nil before the first.
	Last *Decision
	// Actions hold the Desk's events after Last's [Decision.ActionsAfter], in order. Earlier and later ones are ignored.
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
	// EndBackoff says that the advisor's settings have changed since it failed, so that it need not be waited for. Version 1 ignores it.
	EndBackoff bool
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
	version Version
	look    Look
	market  *Market
	mandate *record.Mandate
	now     base.Time // the block's time, which is the rules' only clock until the answer is in

	inherited
	carried state // the quoted state, less what no longer applies
	traded  legs
	lifted  bool
	crossed bool // from an earlier version of the rules

	book      Book
	valuation valuation
	moves     []*move
	quotes    []quote // on offer
	used      []quote // that the decision rests on

	// What the record is about: at most one of a move and a target.
	chosen    *move
	question  *Question
	resolving *prior // the request that chosen settles
	approval  Approval
	answer    string // the owner's, to that request
}

// Begin values the book and finds the candidates.
func Begin(version Version, look Look) (*Step, error) {
	from := inherit(version, look.Last, look.Market.mandate)
	if found := from.wentBack(look.Market); len(found) > 0 {
		return nil, errors.New("the chain is behind the last record: " + found[0].String())
	}
	k, err := look.Market.withOnly(from.unlisted)
	if err != nil {
		return nil, err
	}
	var traded legs
	if from.followsDesk() {
		if traded, err = k.tradedBetween(look.Actions, from.account.ChainSeq, k.Seq); err != nil {
			return nil, err
		}
	}
	crossed := look.Last != nil && look.Last.Version() != version
	// A step must not keep the one before it, or a whole history would stay in memory.
	look.Market, look.Last = k, nil
	s := begin(version, look, from, traded)
	s.crossed = crossed
	return s, nil
}

func begin(version Version, look Look, from inherited, traded legs) *Step {
	k := look.Market
	s := &Step{version: version, look: look, market: k, mandate: k.mandate, now: k.block.Time, inherited: from, traded: traded, lifted: look.LiftLossStop}
	if from.quoted != nil {
		s.carried = *from.quoted
	}
	c := &s.carried
	// Paper and live returns never join. Only open requests cross, to be closed on the record.
	if paper := k.funds == nil; from.quoted == nil || c.Book.Paper != paper {
		priors := c.priors
		*c = state{Account: Account{Book: newBook(paper)}, mandate: c.mandate}
		for _, h := range priors {
			if h.request != nil {
				c.priors = append(c.priors, h)
			}
		}
	}
	if from.account != nil {
		c.Account = *from.account
	}
	if c.mandate != s.mandate.Version || s.mandate.Strategy != strategyThesis {
		c.target = nil
	}
	if s.look.EndBackoff = look.EndBackoff && version.EndsBackoff() && c.backingOff(s.now); s.look.EndBackoff {
		c.failures, c.failedAt = 0, 0
	}
	if c.look != look.ScheduledFor {
		c.handled = nil
	} else {
		s.look.PausedSince = 0 // the look's first record has shown it
	}
	s.valueBook()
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
		s.question = s.ask()
		return true
	}
	for _, mv := range s.moves {
		if mv.clear() {
			mv.blockers = s.quoteBlockers(mv)
		}
		if mv.clear() || len(mv.blockers) > 0 && !s.hadTurn(mv) && mv.blockers.codes() != s.carried.blockersOn(mv.token) {
			if s.chosen = mv; mv.clear() && s.needsAdvice(mv) {
				s.question = s.ask()
			}
			return true
		}
	}
	if len(s.moves) > 0 {
		s.chosen = s.moves[0]
		return s.needsRecord()
	}
	return s.needsRecord() || s.carried.look != s.look.ScheduledFor && s.carried.outcome != signature(s.idle())
}

// needsRecord reports whether something has happened that must be on record,
// even if no decision has changed.
func (s *Step) needsRecord() bool {
	c := &s.carried
	return s.newBook() || s.crossed || c.mandate != s.mandate.Version || s.moneyMoved() || s.look.PausedSince != 0 ||
		s.lifted || s.book.stopped != c.Book.stopped || calendar.DayOf(s.now) != calendar.DayOf(c.At) || s.now >= c.At+base.Day
}

func signature(outcome string, blockers reasons) string {
	return append(reasons{{Code: outcome}}, blockers...).codes()
}

// idle is the outcome of a step that has neither a move nor a question.
func (s *Step) idle() (string, reasons) {
	if s.targetDue() && s.carried.backingOff(s.now) {
		return s.version.HeldBack()
	}
	return NothingToDo, s.deskBlockers()
}

func (s *Step) wantsTarget() bool { return s.targetDue() && !s.carried.backingOff(s.now) }

func (s *Step) targetDue() bool {
	limits, t := &s.mandate.Limits, s.carried.target
	return s.mandate.Strategy == strategyThesis && len(s.deskBlockers()) == 0 && !less(s.valuation.total, limits.MinTrade) &&
		(t == nil || s.now >= t.at+base.Time(limits.QuestionMinutes)*base.Minute)
}

// Question is what to ask the advisor, or nil if the step needs no advice.
func (s *Step) Question() *Question {
	if s.question != nil {
		s.question.Schema = s.version.Schema(s.question.Topic) // only here, since a replay needs none
	}
	return s.question
}
