// Package statement works out a Desk's value and return from the chain alone.
//
// It reads no record, no mandate and no old state, so nothing that an operator
// publishes can move its figures, and a public RPC can serve it. Balances come
// from Transfer logs, and prices from the past rounds of each token's feed. The
// return is time-weighted, so deposits and withdrawals are neither gain nor loss.
//
// The package opens no file or socket and reads no clock. It reaches the world
// through [Options.Transport] and [Options.Files].
package statement

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/statement/internal/judge"
)

// A Verdict says whether there is a statement.
type Verdict string

// The two verdicts.
const (
	Verified     Verdict = "verified"     // the figures follow from the chain, as read from the RPCs
	Inconclusive Verdict = "inconclusive" // there are no figures, and the summary says why
)

// A Statement is a Desk's value and return as of one block. Money is in USDG's
// smallest unit. What is not known is zero or nil here, and null in JSON.
type Statement struct {
	Verdict Verdict
	Summary string
	Caveats []Caveat

	ChainID  uint64
	Desk     base.Address
	Block    uint64
	Time     base.Time // of the block
	RPCs     []RPC
	Explorer string // of a known chain
	// OfferedRPC lists the RPCs that were offered, whole, for [CSV] to ask again. JSON leaves it out.
	OfferedRPC []string

	Owner, Operator base.Address
	// State is "live", "paused", "no_operator", "seal_only" or "closed". A closed
	// desk holds under 1 USDG, and is paused or has no operator.
	State string
	// Prices is "known" if every feed is built in, and otherwise "owner".
	Prices string
	// PricesAt is the time of the oldest answer behind Value.
	PricesAt base.Time
	// Since is when the desk first held 1 USDG.
	Since base.Time

	Value, Deposited, Withdrawn, Gain *big.Int
	// AverageValue is weighted by time, over the periods that began with 1 USDG or more.
	AverageValue *big.Int

	// Each is nil if the desk never held anything.
	ReturnBps          *int64
	BenchmarkReturnBps *int64 // of SPY's feed; also nil where there is none
	MaxDrawdownBps     *int64 // never negative
	FillGainBps        *int64 // what fills gained against the feeds' next answers

	Holdings []Holding
	Days     []Period // each New York close, with returns since the start
	Months   []Period // each month in New York, with its own returns
	Entries  []Entry

	history *judge.History
}

// A Caveat must stand beside the figures wherever a person reads them.
type Caveat struct {
	ID   string // stable
	Text string
}

// An RPC is one that was asked.
type RPC struct {
	URL      string // without any part that may be a secret
	ChosenBy string // "reader", "built-in" or "publisher"
}

// An Amount is so much of one token.
type Amount struct {
	Token base.Address
	// Symbol is the token's address unless it has a plain name of its own.
	Symbol   string
	Units    *big.Int // in the token's smallest unit
	Decimals int
}

// A Holding is what the desk has of one asset.
type Holding struct {
	Amount
	Kind      string   // "cash", "vault" or "token"
	Price     *big.Int // in USDG with 8 decimals; nil for cash
	PriceAt   base.Time
	Value     *big.Int
	WeightBps int64
}

// A Period is the desk at the end of a day or a month.
type Period struct {
	Name               string // such as 2026-09-22, or 2026-09
	Time               base.Time
	Value              *big.Int
	ReturnBps          int64
	BenchmarkReturnBps *int64
}

// An Entry is one change to what the desk holds.
type Entry struct {
	// Kind is "deposit", "withdrawal", "buy", "sell", "sweep" or "redeem"; "loss"
	// for what left with no withdrawal; or "dust" for tiny flows taken together.
	Kind   string
	Time   base.Time
	Block  uint64
	TxHash base.Hash
	Seq    uint64 // the contract's, of a trade or a vault move
	By     string // "owner", "operator" or ""

	Sent, Received *Amount
	Price          *big.Int // in USDG with 8 decimals: a fill's own, or the feed's for a flow
	Value          *big.Int
	// Deposit is how much counts as paid in, or as taken out if it is negative.
	// For a fill in another pool than the built-in one, that is its gain.
	Deposit *big.Int
	// DeskValue and ReturnBps are as of just after the entry.
	DeskValue *big.Int
	ReturnBps int64
}

// ReturnAt is the return that a statement would have given at an earlier time,
// from the prices known by then. It is nil if ReturnBps is.
func (s *Statement) ReturnAt(t base.Time) *int64 {
	if s.history == nil || s.ReturnBps == nil {
		return nil
	}
	return new(judge.ReturnAt(s.history, t))
}
