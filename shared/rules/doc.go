// Package rules decides what Sealbook's agent does, and decides it again for
// whoever checks. It is pure: integers in, a record out.
//
// The agent makes each record in five moves, doing the I/O between them:
//
//	market, err := rules.ReadMarket(mandate, block, send(rules.MarketCalls(mandate, block)))
//	step, err := rules.Begin(rules.Look{Market: market, Last: last, …})
//	if !step.Choose(send(step.QuoteCalls())) { /* nothing new: the look is over */ }
//	if q := step.Question(); q != nil { /* commit q.Snapshot, then ask */ }
//	last = step.Finish(answer, now)
//
// and begins again, with a fresh market after a trade, until Choose says no.
//
// A record holds every input that was used, so [Replay] can take the same moves
// from the record and its mandate alone. That includes the state carried from
// the record before, which is all the memory that an agent has.
//
// What a released version decides never changes. A new behaviour is a new
// [Version], and the old one stays for the records that name it.
package rules

// Version is the version of the rules that new records name.
const Version = 1

// Words of the record that the rules branch on.
const (
	modePaper    = "paper"
	modeShadow   = "shadow"
	modeAskFirst = "ask_first"

	strategyThesis = "thesis"

	sideBuy    = "buy"
	sideSell   = "sell"
	sideSweep  = "sweep"
	sideRedeem = "redeem"

	acted          = "ACTED"
	actedInPart    = "ACTED_IN_PART"
	wouldHaveActed = "WOULD_HAVE_ACTED"
	asked          = "ASKED"
	waited         = "WAITED"
	declined       = "DECLINED"
	nothingToDo    = "NOTHING_TO_DO"
	blockedByLimit = "BLOCKED_BY_LIMIT"
	noDecision     = "FAILED_NO_DECISION"
	notExecuted    = "NOT_EXECUTED"
	targetSet      = "TARGET_SET"
)
