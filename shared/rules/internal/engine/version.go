// Package engine is all that the versions of the rules have in common: reading
// the market, keeping the book, sizing moves, the blockers, the gate, and
// writing and replaying a record. Where versions differ it asks a [Version]; it
// never asks which version that is.
//
// Released records rest on every line here. To change a behaviour, add a method
// to Version that keeps the old one for the released versions; the golden
// records in shared/rules/testdata show any byte that has moved.
package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A Version is what one version of the rules decides for itself.
type Version interface {
	Number() int64

	// Prompt and Schema put a question, and ReadAnswer judges the text that came back.
	Prompt(Topic) Prompt
	Schema(Topic) []byte
	ReadAnswer(raw string, topic Topic) Advice
	// KnowsPrompt reports whether a prompt had been released by this version.
	KnowsPrompt(name string) bool
	// Fit prepares a fresh answer for its record. Replay, which has only the record, does not call it.
	Fit(Answer) Answer
	// WriteInputs adds the version's own members to a record's inputs. The answer is nil if nothing was asked.
	WriteInputs(inputs canon.Value, a *Answer) canon.Value
	// ReadInputs fills in what WriteInputs kept of an answer.
	ReadInputs(inputs canon.Value, a *Answer)
	// HeldBack is the outcome of a look that would ask for a target, had the advisor not failed lately.
	HeldBack() (outcome string, blockers []Reason)
	// EndsBackoff reports whether a look may end that wait early.
	EndsBackoff() bool

	// Price says what a token is valued at.
	Price(Prices) Price
	// Remember gives the memory that a record leaves for one under the next mandate.
	// The first may be of an earlier version.
	Remember(end Ending, next *record.Mandate) Memory
	// ReadMemory is the reverse of [Memory.Write].
	ReadMemory(carried canon.Value) Memory
}

// Prices are what is known of a token's price, to 8 decimals.
type Prices struct {
	Pool     *big.Int
	Feed     *big.Int // nil unless the feed gave a positive answer
	FeedLive bool     // that answer is young enough for the Desk to trade on
}

// A Price is what a token is valued at, to 8 decimals.
type Price struct {
	Units *big.Int
	// These are empty for the pool's own price.
	Source   string   // for valuation.priceSource
	Blockers []Reason // to trading the token
}

// A Memory is what a version carries from one record to the next, besides the state that all versions carry.
type Memory interface {
	// Write adds the memory to rules.carried.
	Write(carried canon.Value) canon.Value
	// Book gives the book that goes on in paper mode or in any other, or nil if a
	// new one starts. The book values the tokens given, whether or not they are listed.
	Book(last Account, paper bool) (*Account, []record.Asset)
	// WentBack says where a block and the Desk's seq lie before those of the last record.
	WentBack(last Account, block evm.Header, chainSeq uint64) []Difference
}

// An Ending is how a record left things.
type Ending struct {
	Account
	Block uint64
	// Tokens are all that its book may hold now, cash aside. A vault is one with no pool.
	Tokens []record.Asset
	// Memory is what the record itself carried in; nil if it was the first.
	Memory Memory
}

// Outcomes and sides, as a record writes them.
const (
	Acted          = "ACTED"
	ActedInPart    = "ACTED_IN_PART"
	WouldHaveActed = "WOULD_HAVE_ACTED"
	Asked          = "ASKED"
	Waited         = "WAITED"
	Declined       = "DECLINED"
	NothingToDo    = "NOTHING_TO_DO"
	BlockedByLimit = "BLOCKED_BY_LIMIT"
	NoDecision     = "FAILED_NO_DECISION"
	NotExecuted    = "NOT_EXECUTED"
	TargetSet      = "TARGET_SET"

	SideBuy    = "buy"
	SideSell   = "sell"
	SideSweep  = "sweep"
	SideRedeem = "redeem"
)

const (
	modePaper    = "paper"
	modeShadow   = "shadow"
	modeAskFirst = "ask_first"

	strategyThesis = "thesis"

	vaultSymbol = "VAULT"
)
