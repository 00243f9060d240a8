package rules

import "github.com/sealbook/sealbook/shared/rules/internal/engine"

// The types are the engine's, which documents them.
type (
	Look       = engine.Look
	Approval   = engine.Approval
	Market     = engine.Market
	Average    = engine.Average
	Step       = engine.Step
	Prompt     = engine.Prompt
	Question   = engine.Question
	Answer     = engine.Answer
	Decision   = engine.Decision
	Order      = engine.Order
	Request    = engine.Request
	Summary    = engine.Summary
	Target     = engine.Target
	Move       = engine.Move
	Reason     = engine.Reason
	Difference = engine.Difference
	Balance    = engine.Balance
	FeedAnswer = engine.FeedAnswer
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

// MaxMembersBytes is as much of [Answer.Members] as a record keeps.
const MaxMembersBytes = engine.MaxNoteBytes
