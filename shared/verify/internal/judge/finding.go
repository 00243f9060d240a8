// Package judge turns evidence into findings. It reads nothing and words nothing:
// a finding is a grade and a typed cause, which package explain puts into words.
//
// Two rules run through it. Evidence of a fault outranks everything else, and
// absence is never evidence.
package judge

// A Grade is how a step came out. Of two findings the greater is reported.
type Grade uint8

// The grades.
const (
	Skipped      Grade = iota // it does not apply
	Passed                    // it holds
	Unchecked                 // it could not be checked, and the verdict does not rest on it
	Inconclusive              // it could not be checked, and the verdict rests on it
	Failed                    // there is evidence against it
)

// A Finding is what one step found.
type Finding struct {
	Grade Grade
	Cause Cause
}

// A Cause is a value of one of this package's types, the error of a read, a
// recognise.Result, or nil if there is nothing to say.
type Cause any

// With makes a finding of this grade.
func (g Grade) With(cause Cause) Finding { return Finding{g, cause} }

// Worsen keeps the first of the gravest findings.
func (f *Finding) Worsen(other Finding) {
	if other.Grade > f.Grade {
		*f = other
	}
}

// A Step is one of a report's checks.
type Step uint8

// The steps. From Files to State they are in the order of an audit's report.
const (
	SnapshotName Step = iota
	Chain
	Seal
	Trade
	LaterTrade // in the place of Trade, where the seal is a later record's trade
	Checkpoint // and where it is none
	Code
	Finality
	Events
	Statement
	Score

	Files
	Records
	Expected
	Kept
	Links
	Seals
	Heads
	Trades
	Complete

	Date // and from here on, they look into one record at a time
	Snapshot
	Mandate
	Bodies
	Replay
	Carried
	Block
	Prices
	Balances
	Feeds
	State

	StepCount
)

// A Reason is a cause that has no particulars.
type Reason uint8

// The reasons.
const (
	NewerProof Reason = iota
	NoLinks
	UnreadableLink
	UnreadableLastRecord
	RecordsAtFault
	NoSealOffered
	OnlyCheckpoint
	NoBlock
	ChainUnread
	NoPoolPrices
	NoRulesForInputs
	NoRulesForState
	NoUSDG
	NoFactory
	UnknownPrompt
	NoReplayToFollow
	NearReplaced
	NoSealTime
	NoRecordRead
	LinksHold
	ActionsUnread
	HeadsHold
	RecordsUnread
	NothingToCheck
	DatesHold
)

// MissingFile is a published file that could not be had.
type MissingFile struct{ Err error }

// NotOnSite is a record that the site which the reader named does not publish, or Err says why
// that is not known. Seq is 0 for the record of a snapshot.
type NotOnSite struct {
	Seq int64
	Err error
}

// OnChain says that so many RPCs are all on the chain.
type OnChain struct {
	RPCs    int
	ChainID uint64
}
