package judge

import (
	"bytes"
	"errors"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
)

// A Decision is one record with the files that it names, and what was found of its content.
type Decision struct {
	Record *record.Record
	Body   canon.Value
	Block  *evm.Header // that the record quotes, or nil

	// Rerun and Mandate are nil unless the rules could be run again.
	Rerun   *rules.Decision
	Mandate *record.Mandate

	// Assets are those whose prices the record, or else its snapshot, states.
	Assets []record.Asset
	prices []statedPrice
	// displaced are the trades that it saw, and a reorganisation has since moved past its block or dropped.
	displaced []evm.Event

	ComparedFiles
	Replay Finding
	// Balances and Feeds are a deep audit's comparisons with the chain's logs and rounds.
	Balances, Feeds Finding
	// Facts are zero until the record has been compared with the chain.
	Facts Facts
}

// A statedPrice is a pool's price, in one of two forms.
type statedPrice struct {
	sqrtPrice *big.Int    // from the record's inputs; or else
	price     canon.Value // from a snapshot alone
}

// The causes that are about running the rules again.
type (
	// NoInputs is a record of a version that does not hold the inputs of its rules.
	NoInputs struct{ Version int }
	// Replayed is the rules' outcome, or how the record differs from it.
	Replayed struct {
		Seq         int64
		Outcome     string
		Differences []rules.Difference
	}
)

// Decide judges what needs no chain: that the mandate and the snapshot, each of
// which may be nil, are the record's, and that the rules give its outcome.
func Decide(r *record.Record, mandate, snapshot []byte) *Decision {
	d := &Decision{Record: r, Body: r.Value()}
	d.SnapshotFile = compareSnapshot(r, snapshot)
	if d.SnapshotFile.Grade != Passed {
		snapshot = nil
	}
	if d.MandateFile, mandate = compareMandate(r, mandate); d.MandateFile.Grade != Passed {
		mandate = nil
	}
	if !r.HasInputs() {
		d.Replay.Cause = NoInputs{r.Version}
		return d
	}
	d.Block = quotedBlock(d.Body)
	rerun, differences, err := rules.Replay(r, mandate, snapshot)
	switch {
	case errors.Is(err, rules.ErrNoRules):
		d.Replay = Skipped.With(err)
	case err != nil:
		d.Replay = Unchecked.With(err)
	case len(differences) > 0:
		d.Replay = Failed.With(Replayed{Seq: r.Seq, Differences: differences})
	case rerun.UnknownPrompt:
		d.Replay = Unchecked.With(UnknownPrompt)
	default:
		d.Replay = Passed.With(Replayed{Seq: r.Seq, Outcome: r.Outcome})
	}
	if d.Rerun = rerun; rerun == nil {
		d.Assets, d.prices = snapshotPrices(snapshot)
		return d
	}
	d.Mandate = rerun.Mandate()
	d.Assets = d.Mandate.Assets
	for i := range d.Assets {
		d.prices = append(d.prices, statedPrice{sqrtPrice: rerun.SqrtPriceX96(i)})
	}
	return d
}

// QuotedBlock is the block at which a record says that it read the chain, or nil.
func QuotedBlock(r *record.Record) *evm.Header {
	if !r.HasInputs() {
		return nil
	}
	return quotedBlock(r.Value())
}

func quotedBlock(body canon.Value) *evm.Header {
	block := body.Get("block")
	if block.IsNull() {
		return nil
	}
	number, _ := block.Get("number").Int()
	header := &evm.Header{Number: uint64(number)}
	header.Hash, _ = base.ParseHash(block.Get("hash").Str())
	header.Time, _ = base.ParseTime(block.Get("time").Str())
	return header
}

// snapshotPrices reads the prices of a snapshot that says where each came from,
// so that leaving out the rules does not put them beyond checking.
func snapshotPrices(snapshot []byte) (assets []record.Asset, prices []statedPrice) {
	const maxAssets = 64
	v, _ := canon.Parse(snapshot)
	shown, sources := v.Get("assets").Items(), v.Get("source").Get("assets").Items()
	if version, _ := v.Get("v").Int(); version != 1 || len(shown) != len(sources) || len(shown) > maxAssets {
		return nil, nil
	}
	for i, asset := range shown {
		token, tokenErr := base.ParseAddress(sources[i].Get("token").Str())
		pool, poolErr := base.ParseAddress(sources[i].Get("pool").Str())
		fee, feeErr := base.ParseDecimal(string(asset.Get("poolFeePct").Bytes()), 4)
		if tokenErr != nil || poolErr != nil || feeErr != nil || !fee.IsInt64() || !asset.Get("sym").Equal(sources[i].Get("sym")) || asset.Get("priceUsd").Kind() != canon.KindNumber {
			return nil, nil
		}
		assets = append(assets, record.Asset{Symbol: evidence.Clip(asset.Get("sym").Str(), evidence.LongestQuote), Token: token, Pool: pool, FeeTier: fee.Int64()})
		prices = append(prices, statedPrice{price: asset.Get("priceUsd")})
	}
	return assets, prices
}

// Calls are those whose replies, at the record's block, [Decision.CompareState] takes.
func (d *Decision) Calls() (calls []evm.Call) {
	for _, asset := range d.Assets {
		calls = append(calls, evm.NewCall(asset.Pool, "slot0()"))
	}
	if d.Rerun != nil {
		calls = append(calls, d.Rerun.FactCalls()...)
	}
	return calls
}

// Cash is the token that the record's mandate prices everything in, or zero if it has none.
func (d *Decision) Cash() base.Address {
	if d.Mandate == nil {
		return base.Address{}
	}
	return d.Mandate.USDG
}

// A Trusted is a set of things that records say and nothing could check.
type Trusted uint16

// What may be left to the operator's word.
const (
	TrustedDecision Trusted = 1 << iota
	TrustedAnswer
	TrustedPrompt
	TrustedPrices
	TrustedBalances
	TrustedMarket
	TrustedCarried
	TrustedAverages
	TrustedOwner
	TrustedTiming
	TrustedSentences
	TrustedContent
)

func (d *Decision) hasTrueBalances() bool {
	return d.Facts.State.Grade == Passed || d.Balances.Grade == Passed
}

// Trusted is what was left unchecked in the record.
func (d *Decision) Trusted() Trusted {
	if d.IsEntry() {
		return TrustedContent
	} else if !d.Record.IsDecision() {
		return TrustedContent | TrustedDecision
	}
	trusted := TrustedOwner | TrustedTiming | TrustedSentences
	add := func(t Trusted, applies bool) {
		if applies {
			trusted |= t
		}
	}
	add(TrustedDecision, d.Rerun == nil)
	add(TrustedAnswer, !d.Record.HasInputs() || !d.Body.Get("serv").IsNull())
	add(TrustedPrompt, d.Rerun != nil && d.Rerun.UnknownPrompt)
	add(TrustedPrices, d.Facts.Prices.Grade != Passed)
	add(TrustedBalances, !d.hasTrueBalances())
	add(TrustedMarket, d.Facts.State.Grade != Passed)
	if d.Record.HasInputs() {
		add(TrustedAverages, bytes.Contains(d.Body.Get("rules").Get("inputs").Get("assets").Bytes(), []byte(`"storedAt":"`)))
	}
	return trusted
}
