package rules

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

// The outcomes that the rules give.
const (
	OutcomeActed          = engine.Acted
	OutcomeActedInPart    = engine.ActedInPart
	OutcomeWouldHaveActed = engine.WouldHaveActed
	OutcomeAsked          = engine.Asked
	OutcomeWaited         = engine.Waited
	OutcomeDeclined       = engine.Declined
	OutcomeNothingToDo    = engine.NothingToDo
	OutcomeBlockedByLimit = engine.BlockedByLimit
	OutcomeNoDecision     = engine.NoDecision
	OutcomeNotExecuted    = engine.NotExecuted
	OutcomeTargetSet      = engine.TargetSet
)

// The sides of a move. A sweep puts cash into the vault, and a redemption takes it out.
const (
	SideBuy    = engine.SideBuy
	SideSell   = engine.SideSell
	SideSweep  = engine.SideSweep
	SideRedeem = engine.SideRedeem
)

// A Decision is a finished record, and the state that it leaves for the next.
type Decision struct {
	Record      []byte // canonical
	Fingerprint base.Hash
	Seq         uint64
	ChainSeq    uint64 // the Desk's seq at the record's block
	Outcome     string
	// Order is what to send once the record is appended, if anything.
	Order *Order
	// LossStopped says that nothing is traded until the owner lifts the loss stop.
	LossStopped bool
	// UnknownPrompt says that the record names a prompt that this release does not have.
	UnknownPrompt bool

	inner *engine.Decision
}

func wrap(d *engine.Decision) *Decision {
	return &Decision{d.Record, d.Fingerprint, d.Seq, d.ChainSeq, d.Outcome, (*Order)(d.Order), d.LossStopped, d.UnknownPrompt, d}
}

func (d *Decision) unwrap() *engine.Decision {
	if d == nil {
		return nil
	}
	return d.inner
}

// An Order is a call to the Desk, to carry the decision's fingerprint.
type Order struct {
	Side             string // "buy", "sell", "sweep" or "redeem"
	Token            base.Address
	AmountIn, MinOut *big.Int
	Deadline         base.Time
}

// A Request is an ASKED record that awaits the owner's answer.
type Request struct {
	Seq     uint64
	Expires base.Time
}

// Requests are those still open after this decision, oldest first.
func (d *Decision) Requests() (open []Request) {
	for _, r := range d.inner.Requests() {
		open = append(open, Request(r))
	}
	return open
}

// ActionsAfter is the Desk's seq after which the next record may need its events.
// That is ChainSeq, unless a real book is waiting for a spell on paper to end.
func (d *Decision) ActionsAfter() uint64 { return d.inner.ActionsAfter() }

// A Summary is what a record says, as typed values.
type Summary struct {
	Move    *Move    // nil if the record has no candidate
	Reasons []Reason // the blockers, and then the gate's reasons
	Settles uint64   // the seq of the request that the record settles, or 0

	Asked   bool    // whether the advisor was
	Advice  string  // the advisor's own account of an answer that was taken
	Refusal *Reason // why its answer was not taken, or nil
	// RetryAt is when the advisor may be asked again, or zero if its last question did not fail.
	RetryAt base.Time

	// The book's value, and what was paid in and taken out since the last record, in USDG's smallest unit.
	Value, Deposited, Withdrawn *big.Int
	ReturnBps                   int64
}

// A Move is a trade or a vault move, with amounts in each token's smallest unit.
type Move struct {
	Side, Symbol string
	Token        base.Address
	// Once the gate has allowed the move, these are what would be sent and its
	// quote. Until then AmountIn is the candidate's, and ExpectedOut is nil.
	AmountIn, ExpectedOut *big.Int
	Why                   string // arithmetic proposed it
}

// A Reason is a code that never changes, and words for a person, which may.
type Reason struct{ Code, Text string }

// Summary says what was decided.
func (d *Decision) Summary() Summary {
	s := Summary{Move: (*Move)(d.inner.Move()), Settles: d.inner.Settles(), RetryAt: d.inner.RetryAt()}
	s.Value, s.Deposited, s.Withdrawn, s.ReturnBps = d.inner.Performance()
	for _, r := range d.inner.Reasons() {
		s.Reasons = append(s.Reasons, Reason(r))
	}
	if advice := d.inner.Advice(); advice != nil {
		s.Asked, s.Advice, s.Refusal = true, advice.Why, refusal(advice.Fault)
	}
	return s
}

func refusal(f engine.Fault) *Reason {
	text := f.Problem
	switch {
	case f.Code == "":
		return nil
	case f.Field != "":
		text = f.Field + ": " + f.Problem
	case f.Code == "refused":
		text = "the model would not answer"
	case f.Code == "cut_off":
		text = "it reached the token limit"
	case f.Code == "no_answer":
		text = "there is none"
	case f.Code == "too_long":
		text = "it is over 32 KiB"
	case text == "":
		text = "it is not the JSON that was asked for"
	}
	return &Reason{f.Code, text}
}
