package judge

import (
	"math/big"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/recognise"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
)

const (
	// A record's clock may run this far ahead of the chain's.
	clockSlack = record.MaxLead
)

// The causes that are about a seal.
type (
	// Sealed is the action that carries the fingerprint of record Seq.
	Sealed struct {
		Seq   int64
		Event *evm.Event
	}
	// NotSealed is a transaction that reverted, or in which no action carries the record's fingerprint.
	NotSealed struct {
		Record *record.Record
		Seal   *evidence.Seal
	}
	// SeenAction is an action that carries the fingerprint of a record which had already seen it.
	SeenAction struct {
		Seq, SeqBefore int64
		ChainSeq       uint64
	}
	// OfferedSeal is a fault of the transaction that a proof offers, which need not be the record's only seal.
	OfferedSeal struct{ Fault Cause }
	// Dated compares a record's date with the time of the block that seals it.
	Dated struct {
		Seq            int64
		Date, SealedAt base.Time
		AfterSeal      bool
	}
	// Final is how firm the sealing block is. Level is what it has reached, or else what it has not.
	Final struct {
		Block   uint64
		Level   string
		Reached bool
	}
)

func compareOrder(r *record.Record, e *evm.Event) Finding {
	if r.SawAction(e.Seq) {
		return Failed.With(SeenAction{r.Seq, r.SeqBefore, e.Seq})
	}
	return Finding{}
}

// CompareSeal finds the action by which a transaction seals r, which is nil if
// there is none, and compares any trade or vault move with the record.
func CompareSeal(r *record.Record, s *evidence.Seal) (seal, trade Finding, action *evm.Event) {
	carrying := s.Carrying(r.Fingerprint)
	sealing := slices.IndexFunc(carrying, func(e evm.Event) bool { return !r.SawAction(e.Seq) })
	switch {
	case s.Reverted || len(carrying) == 0:
		return Failed.With(OfferedSeal{NotSealed{r, s}}), trade, nil
	case sealing < 0:
		return Failed.With(OfferedSeal{compareOrder(r, &carrying[0]).Cause}), trade, nil
	}
	for i := range carrying {
		if e := &carrying[i]; e.Kind != evm.Checkpoint {
			trade.Worsen(CompareTrade(r, e))
			if trade.Worsen(compareOrder(r, e)); action != nil {
				trade.Worsen(Failed.With(TwoTrades{r.Seq, action, e}))
			}
			action = e
		}
	}
	switch {
	case action == nil:
		trade, action = Skipped.With(OnlyCheckpoint), &carrying[sealing]
	case !r.HasEnvelope() && trade.Grade == Skipped:
		trade.Cause = Traded{Mismatch: NoFigures, Seq: r.Seq, Event: action}
	default:
		trade.Worsen(Passed.With(Traded{Seq: r.Seq, Event: action}))
	}
	return Passed.With(Sealed{r.Seq, action}), trade, action
}

// Recognition grades what is known of a desk's code.
func Recognition(result recognise.Result) Finding {
	if result.Recognised() {
		return Passed.With(result)
	}
	return Unchecked.With(result)
}

// RequireFinality compares a seal with the level that the reader asks for.
func RequireFinality(s *evidence.Seal, level string) Finding {
	if s.Finality < slices.Index(evidence.Finalities[:], level) {
		return Inconclusive.With(Final{s.Block.Number, level, false})
	}
	return Passed.With(Final{s.Block.Number, evidence.Finalities[s.Finality], true})
}

// CompareDate compares a record's date with its seal.
func CompareDate(seq int64, date, sealedAt base.Time) Finding {
	if date > sealedAt+clockSlack {
		return Failed.With(Dated{seq, date, sealedAt, true})
	}
	return Passed.With(Dated{seq, date, sealedAt, false})
}

// A Mismatch is the way in which a record does not describe its trade.
type Mismatch uint8

// The mismatches.
const (
	NoMismatch Mismatch = iota
	NoFigures           // version 0 has none, which is no fault
	OtherOutcome
	NoTrade
	NoCandidate
	OtherSide
	OtherToken
	NotVaultOrCash
	NoPreview
	OtherAmountIn
	TooLittleOut
)

// The causes that are about a trade or a vault move.
type (
	// Traded is one that carries the fingerprint of record Seq.
	Traded struct {
		Mismatch Mismatch
		Stated   string // what the record has in the place of the mismatch
		Seq      int64
		Event    *evm.Event
	}
	// TwoTrades both carry the fingerprint of record Seq.
	TwoTrades struct {
		Seq           int64
		First, Second *evm.Event
	}
)

// CompareTrade fails a trade or a vault move that its record does not describe, and finds nothing otherwise.
func CompareTrade(r *record.Record, e *evm.Event) Finding {
	if !r.HasEnvelope() || e.Kind == evm.Checkpoint {
		return Finding{}
	}
	differs := func(m Mismatch, stated string) Finding { return Failed.With(Traded{m, stated, r.Seq, e}) }
	switch in, out := e.Kind.Decimals(); {
	case !r.Acted() && r.HasFiles():
		return differs(NoTrade, "")
	case !r.Acted():
		return differs(OtherOutcome, r.Outcome)
	case r.Side == "":
		return differs(NoCandidate, "")
	case r.Side != e.Kind.Side():
		return differs(OtherSide, r.Side)
	case (e.Kind == evm.Bought || e.Kind == evm.Sold) && r.Token != e.Token:
		return differs(OtherToken, r.Token.String())
	case r.AmountIn == "":
		return differs(NoPreview, "")
	case compareAmount(e.In, in, r.AmountIn) != 0:
		return differs(OtherAmountIn, r.AmountIn)
	case compareAmount(e.Out, out, r.MinOut) < 0:
		return differs(TooLittleOut, r.MinOut)
	}
	return Finding{}
}

// compareAmount compares units with a record's decimal exactly, however many digits that has.
func compareAmount(units *big.Int, decimals int, text string) int {
	whole, fraction, _ := strings.Cut(text, ".")
	kept := min(len(fraction), decimals)
	floor, err := base.ParseDecimal(whole+"."+fraction[:kept]+"0", decimals)
	if err != nil {
		return -1 // past any amount that an event can hold
	}
	if order := units.Cmp(floor); order != 0 || strings.Trim(fraction[kept:], "0") == "" {
		return order
	}
	return -1
}
