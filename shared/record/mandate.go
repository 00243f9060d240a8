package record

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
)

// A Mandate is the owner's instructions to Sealbook's own agent. Its fingerprint
// is the Keccak-256 of its canonical bytes. Amounts are in USDG's smallest unit.
type Mandate struct {
	Version  int64 // from 1; every change makes the next
	ChainID  uint64
	Desk     base.Address
	Name     string
	Strategy string // "rebalance" or "thesis"
	Mode     string // "paper", "shadow", "ask_first" or "on_its_own"
	Thesis   string // the owner's own words

	USDG       base.Address
	Quoter     base.Address
	EthUsdFeed base.Address // zero when there is none
	Vault      base.Address // zero unless idle cash is to go into it
	Assets     []Asset
	Limits     Limits
	Paper      *Paper // set in paper mode only
}

// An Asset is a token that the agent may hold, and where its price comes from.
type Asset struct {
	Symbol    string
	Token     base.Address
	Pool      base.Address
	Feed      base.Address
	FeeTier   int64 // in millionths, as Uniswap states it
	TargetBps int64 // 0 under a thesis, where the model names the targets
}

// Paper is the simulated book's cash and caps. A real Desk holds its own.
type Paper struct {
	Start, PerActionCap, DailyCap *big.Int
}

// Limits are the figures that the rules decide by.
type Limits struct {
	ToleranceBps     int64    // drift that is left alone
	MaxWeightBps     int64    // the largest weight that a buy or a target may reach
	MinCashBps       int64    // the cash floor
	LossStopBps      int64    // loss at which trading stops
	MaxCostBps       int64    // a quote's cost against the spot price
	MaxGapBps        int64    // the spot price against its reference
	MaxSpotDriftBps  int64    // the spot price against the 30-minute average
	SlippageBps      int64    // allowed between the quote and the fill, or the approval
	MinTrade         *big.Int // the smallest trade
	LargeAction      *big.Int // size from which the owner is asked; nil for never
	MinSweep         *big.Int // the smallest move into the vault
	RepeatMinutes    int64    // between two like trades
	ApprovalMinutes  int64    // that a request waits for its answer
	DailyTurnoverBps int64    // thesis: value traded in 24 hours
	MaxImpactBps     int64    // thesis: how far a move may push its pool
	QuestionMinutes  int64    // thesis: the least interval between questions
}

// DefaultLimits are the limits of a mandate that sets none.
func DefaultLimits() Limits {
	return Limits{
		ToleranceBps: 300, MaxWeightBps: 3500, MinCashBps: 1000, LossStopBps: 1500,
		MaxCostBps: 100, MaxGapBps: 300, MaxSpotDriftBps: 100, SlippageBps: 50,
		MinTrade: big.NewInt(200_000), MinSweep: big.NewInt(10_000_000),
		RepeatMinutes: 10, ApprovalMinutes: 60,
		DailyTurnoverBps: 5000, MaxImpactBps: 100, QuestionMinutes: 240,
	}
}
