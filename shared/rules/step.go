package rules

import (
	"errors"
	"strconv"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

// A Look is what the agent brings to one step.
type Look struct {
	// Version is the version of the rules to follow, up to [Newest]. A desk never
	// goes back: a version lower than Last's, zero included, means Last's.
	Version int64
	Market  *Market

	// Seq and PrevHash are the place in the ledger that the record would take.
	Seq      uint64
	PrevHash base.Hash
	// Last is the newest record that any version of these rules made, from
	// [Step.Finish] or [Replay]; nil before the first.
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
	inner    *engine.Step
	question *Question
}

// Begin values the book and finds the candidates.
func Begin(look Look) (*Step, error) {
	number := max(look.Version, Version)
	if look.Last != nil {
		number = max(number, look.Last.inner.Version().Number())
	}
	version := find(number)
	if version == nil {
		return nil, errors.New("this release does not have version " + strconv.FormatInt(number, 10) + " of the rules")
	}
	inner := engine.Look{
		Market: look.Market.inner, Seq: look.Seq, PrevHash: look.PrevHash, Last: look.Last.unwrap(), Actions: look.Actions,
		ScheduledFor: look.ScheduledFor, Trigger: look.Trigger, PausedSince: look.PausedSince, LiftLossStop: look.LiftLossStop, EndBackoff: look.EndBackoff,
	}
	for _, a := range look.Approvals {
		inner.Approvals = append(inner.Approvals, engine.Approval(a))
	}
	step, err := engine.Begin(version, inner)
	if err != nil {
		return nil, err
	}
	return &Step{inner: step}, nil
}

// QuoteCalls lists the quotes that the step may need, to be sent at the market's
// block. They come before the question, which may outlast the RPC's memory of it.
func (s *Step) QuoteCalls() []evm.Call { return s.inner.QuoteCalls() }

// Choose takes the replies to [Step.QuoteCalls] and picks what the record is
// about. It returns false if the record would only repeat an earlier one.
func (s *Step) Choose(replies []evm.Reply) bool {
	chosen := s.inner.Choose(replies)
	if q := s.inner.Question(); q != nil {
		s.question = &Question{Prompt(q.Prompt), q.Snapshot, s.inner.Version().Schema(q.Topic)}
	}
	return chosen
}

// A Question is all that the advisor is given.
type Question struct {
	Prompt   Prompt // the system message
	Snapshot []byte // the user message, to be committed before it is sent
	Schema   []byte // the answer's JSON Schema, to be sent with its members in this order
}

// Question is what to ask the advisor, or nil if the step needs no advice.
func (s *Step) Question() *Question { return s.question }

// An Answer is what came of asking the advisor. All of it is published.
type Answer struct {
	Model string // that answered, as its provider names it
	// Mode is "builtin" for the built-in advisor, "serv" for a model behind SERV, and "raw" for any other.
	Mode         string
	Raw          string // word for word
	Refusal      string
	Error        string // why there was no answer
	FinishReason string
	LatencyMs    int64
	TotalTokens  int64 // 0 if the provider did not say

	// The rest is recorded from version 2 on.
	RequestedModel string
	Form           string // how the answer's form was asked for: "json_schema", "json_object" or "none"
	LimitMember    string // that held the token limit: "max_completion_tokens" or "max_tokens"
	Members        string // that the owner added to the request, as a JSON object
	Reasoning      string // where the provider gives it apart from the answer
	ReasoningCut   bool   // Reasoning is only its beginning; the rules also cut what is too long
}

// MaxMembersBytes is as much of [Answer.Members] as a record keeps.
const MaxMembersBytes = engine.MaxNoteBytes

// Finish makes the record, at the agent's time now, and may be called again with a
// later one. The answer is nil if there was no [Step.Question].
func (s *Step) Finish(answer *Answer, now base.Time) *Decision {
	return wrap(s.inner.Finish((*engine.Answer)(answer), now))
}
