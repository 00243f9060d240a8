package judge

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/snapshot"
)

// reorgSlack is how far the time of a block may be from that of the one it replaced.
const reorgSlack = 5 * base.Minute

// Facts are how a record's inputs compare with the chain.
type Facts struct {
	Block, Prices, State Finding
	// Canonical says that the chain has the very block that the record quotes.
	Canonical bool
}

func (f *Facts) all() [3]*Finding { return [...]*Finding{&f.Block, &f.Prices, &f.State} }

// UnreadFacts are those of a record that could not be compared with the chain.
func UnreadFacts(why Finding) Facts { return Facts{Block: why, Prices: why, State: why} }

// HasFault reports whether the prices or the state differ from the chain's.
func (f *Facts) HasFault() bool { return f.Prices.Grade == Failed || f.State.Grade == Failed }

// Combine takes in what another RPC showed. What one has against a record is
// evidence only if every other has too, and is otherwise this disagreement.
func (f *Facts) Combine(other Facts, disagreement error) {
	f.Canonical = f.Canonical && other.Canonical
	for i, mine := range f.all() {
		if theirs := other.all()[i]; (theirs.Grade == Failed) != (mine.Grade == Failed) && mine.Grade != Inconclusive {
			*mine = Inconclusive.With(disagreement)
		} else if mine.Grade != Inconclusive {
			mine.Worsen(*theirs)
		}
	}
}

// A BlockState is how the block that a record quotes stands with the chain's block of that number.
type BlockState uint8

// The states of a block.
const (
	SameBlock BlockState = iota
	OtherHash
	OtherHashAndTime
	OtherTime
)

// The causes that are about the block that a record quotes.
type (
	// ComparedBlock compares it with the chain's, whose time is Time.
	ComparedBlock struct {
		State  BlockState
		Seq    int64
		Quoted *evm.Header
		Time   base.Time
	}
	// UnreadBlock is one that could not be read.
	UnreadBlock struct {
		Number uint64
		Err    error
	}
	// BlockAfterSeal is one that comes after the block that seals record Seq, which is 0 for the one in question.
	BlockAfterSeal struct {
		Seq          int64
		Number, Seal uint64
	}
	// Reorganised is a fault that is no evidence, since the chain may have changed
	// under the record. Replaced says that another block was seen in the place of its own.
	Reorganised struct {
		Fault    Cause
		Replaced bool
	}
	// TakenBack is a false account of the contract in a record that quotes no block.
	// It is true if a reorganisation has taken back an action that the record saw.
	TakenBack struct{ Fault Cause }
)

// CompareBlock sets the finding about the record's block. f.Canonical must say
// whether the chain had its hash throughout.
func (d *Decision) CompareBlock(f *Facts, header evm.Header) {
	compared := func(g Grade, state BlockState) {
		f.Block = g.With(ComparedBlock{state, d.Record.Seq, d.Block, header.Time})
	}
	switch {
	case !f.Canonical && max(header.Time-d.Block.Time, d.Block.Time-header.Time) > reorgSlack:
		// Or a made-up hash would let an old block's prices pass for fresh ones.
		compared(Inconclusive, OtherHashAndTime)
	case !f.Canonical:
		compared(Unchecked, OtherHash)
	case header.Time != d.Block.Time:
		compared(Failed, OtherTime)
		f.Canonical = false
	default:
		compared(Passed, SameBlock)
	}
}

// Excuse lowers a fault that rests on a block which the chain is not known to have.
func (f *Finding) Excuse(replaced bool) {
	if f.Grade == Failed {
		*f = Inconclusive.With(Reorganised{f.Cause, replaced})
	}
}

// The causes that are about a record's state and prices.
type (
	// ComparedState is how the record's inputs differ from the chain's state, if they do.
	ComparedState struct {
		Seq         int64
		Block       uint64
		Paper       bool
		Differences []rules.Difference
		Err         error // the state makes up no market at all
		drift       int64 // of the prices, in millionths
	}
	// NoState is a block whose state the RPC does not give.
	NoState struct{ Block uint64 }
	// ComparedPrices is how Count prices compare with their pools'.
	ComparedPrices struct {
		Seq       int64
		Block     uint64
		Count     int
		FromSwaps bool // and not from slot0
		Faults    []PriceFault
		Unfound   []string // symbols
	}
	// A PriceFault is a price that is not its pool's. Stated and Actual are equal
	// if only the square roots differ. ActualRoot is zero for a pool with no price.
	PriceFault struct {
		Asset                  *record.Asset
		Stated, Actual         canon.Value
		StatedRoot, ActualRoot *big.Int
	}
)

// CompareState takes the replies to [Decision.Calls].
func (d *Decision) CompareState(usdg base.Address, replies []evm.Reply) (prices, state Finding) {
	roots := make([]*big.Int, len(d.Assets))
	for i := range roots {
		roots[i] = replies[i].Uint(0)
	}
	prices = d.comparePrices(usdg, roots, false)
	if d.Rerun == nil {
		return prices, Skipped.With(NoRulesForState)
	}
	compared := &ComparedState{Seq: d.Record.Seq, Block: d.Block.Number, Paper: d.Mandate.Paper != nil}
	if compared.Differences, compared.Err = d.Rerun.CompareFacts(replies[len(roots):]); compared.Err != nil || len(compared.Differences) > 0 {
		compared.drift = d.Rerun.PriceDrift(replies[len(roots):])
		return prices, Failed.With(compared)
	}
	return prices, Passed.With(compared)
}

// CompareSwaps is CompareState without the state: it takes the sqrtPriceX96 of
// each pool's last swap, or nil where none was found.
func (d *Decision) CompareSwaps(usdg base.Address, roots []*big.Int) (prices, state Finding) {
	if state = Unchecked.With(NoState{d.Block.Number}); d.Rerun == nil {
		state = Skipped.With(NoRulesForState)
	}
	return d.comparePrices(usdg, roots, true), state
}

func (d *Decision) comparePrices(usdg base.Address, roots []*big.Int, fromSwaps bool) Finding {
	if usdg.IsZero() {
		return Unchecked.With(NoUSDG)
	}
	compared := &ComparedPrices{Seq: d.Record.Seq, Block: d.Block.Number, Count: len(roots), FromSwaps: fromSwaps}
	for i, root := range roots {
		asset, stated := &d.Assets[i], d.prices[i]
		if root == nil {
			compared.Unfound = append(compared.Unfound, asset.Symbol)
			continue
		}
		fault := PriceFault{Asset: asset, Stated: stated.price, StatedRoot: stated.sqrtPrice, ActualRoot: root}
		if root.Sign() != 0 {
			pool := evm.Pool{Token: asset.Token, USDG: usdg}
			fault.Actual = snapshot.Price(pool.Spot(root))
			if stated.sqrtPrice == nil && stated.price.Equal(fault.Actual) || stated.sqrtPrice != nil && stated.sqrtPrice.Cmp(root) == 0 {
				continue
			} else if stated.sqrtPrice != nil {
				fault.Stated = snapshot.Price(pool.Spot(stated.sqrtPrice))
			}
		}
		compared.Faults = append(compared.Faults, fault)
	}
	switch {
	case len(compared.Faults) > 0:
		return Failed.With(compared)
	case len(compared.Unfound) > 0:
		return Unchecked.With(compared)
	}
	return Passed.With(compared)
}
