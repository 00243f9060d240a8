// Package statement works out a Desk's value and return from the chain alone.
//
// It reads no record, no mandate and no old state, so nothing that an operator
// publishes can move its figures, and a public RPC can serve it. Balances come
// from Transfer logs, and prices from the past rounds of each token's feed. The
// return is time-weighted, so deposits and withdrawals are neither gain nor loss.
// An owner chooses every move, so the return that is shown is never more than one
// percent above that of a follower, who copies the Desk at the feeds' prices.
//
// The package opens no file or socket and reads no clock. It reaches the world
// through [Options.Transport] and [Options.Files].
package statement

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/statement/internal/explain"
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
	// UnaskedRPC is the whole URL of an RPC that only the publisher chose, and that was therefore not asked.
	UnaskedRPC string
	// UntrustedFeeds lists the feeds for want of which there is no statement. See [Options.TrustFeeds].
	UntrustedFeeds []Feed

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

	Value, Deposited, Withdrawn *big.Int
	// Gain is the value less what was paid in, and less FillSurplus: by how much the
	// fills together did better than each feed's next answer less the pool's fee.
	Gain, FillSurplus *big.Int
	// AverageValue is weighted by time, over the time that the desk was funded.
	AverageValue *big.Int

	// Each is nil if the desk never held anything.
	ReturnBps          *int64 // the desk's own, or the follower's where that is over 1% lower
	OwnReturnBps       *int64
	FollowerReturnBps  *int64
	FillGainBps        *int64 // the desk's own less the follower's
	BenchmarkReturnBps *int64 // of SPY's feed while the desk was funded; also nil where there is none
	MaxDrawdownBps     *int64 // never negative
	FundedDays         *int64 // whole ones

	Holdings []Holding
	Days     []Period // each New York close, with returns since the start
	Months   []Period // each month in New York, with its own returns
	Entries  []Entry
	// Earlier has the statement at each of [Options.At].
	Earlier []Earlier
	// Others is nil unless the caller sets it from [ReadOthers].
	Others *Others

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

// A Feed is a token's price feed, as a desk lists it.
type Feed struct {
	Token, Feed base.Address
	Symbol      string
}

// Follower explains the follower in one sentence, for wherever its return is shown.
const Follower = explain.Follower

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
	Deposit *big.Int
	// DeskValue and ReturnBps are as of just after the entry.
	DeskValue *big.Int
	ReturnBps int64
}

// A Moment is when a claim was made.
type Moment struct {
	Time base.Time
	// Block, unless 0, is the one that the claim was read from, a little before its time.
	Block uint64
}

// Earlier is what a statement would have said at a time, from the prices known by then.
type Earlier struct {
	Time                    base.Time
	Value                   *big.Int
	ReturnBps, OwnReturnBps int64
	BenchmarkReturnBps      *int64
}

// At gives a verified statement's figures at an earlier moment.
func (s *Statement) At(m Moment) Earlier {
	f := judge.Judge(s.history.Until(m.Time, m.Block))
	return Earlier{m.Time, judge.USDG(f.Value), f.ReturnBps, f.OwnBps, f.BenchmarkBps}
}
