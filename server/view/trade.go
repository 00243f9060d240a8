package view

import (
	"context"
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/forecast"
	"github.com/sealbook/sealbook/shared/record"
)

// What came of a record's trade or vault move, as its result and its row say.
const (
	pending  = "pending"
	landed   = "landed"
	reverted = "reverted"
	dead     = "dead"
)

// An entry is a record with what has come of it.
type entry struct {
	*record.Record
	body, result canon.Value
	trade        *ledger.Seal // the trade or vault move that carries it, if any
}

// entries takes consecutive records.
func (v *View) entries(ctx context.Context, records []*record.Record) ([]entry, error) {
	first, last := records[0].Seq, records[len(records)-1].Seq
	entries := make([]entry, len(records))
	for i, r := range records {
		entries[i] = entry{Record: r, body: r.Value()}
	}
	err := v.source.Results(ctx, first, last, func(seq int64, result []byte) { entries[seq-first].result, _ = canon.Parse(result) })
	if err != nil {
		return nil, err
	}
	seals, err := v.store.SealsOf(ctx, v.desk.Address, first, last)
	for _, s := range seals {
		e := &entries[s.RecordSeq-first]
		if e.trade == nil && sideMade(ledger.Sealed{Seal: s, Outcome: e.outcome(), Side: e.Side, Result: e.result.Raw()}) != "" {
			e.trade = &s
		}
	}
	return entries, err
}

func (e entry) outcome() string { return e.Label(e.body) }

// ListingOf is what the ledger would list for a record.
func ListingOf(r *record.Record) ledger.Listing {
	body := r.Value()
	follows, _ := r.Follows()
	return ledger.Listing{
		Seq: r.Seq, Linked: r.HasPrevHash, Paper: r.Mode == "paper",
		Valued: body.Get("valuation").Kind() == canon.KindObject, Advised: !body.Get("serv").IsNull(),
		Outcome: r.Label(body), Side: r.Side, Symbol: body.Get("candidate").Get("symbol").Str(), Mandate: r.Mandate,
		Forecast: r.Label(body) == "entry" && slices.ContainsFunc(r.Files(), func(f record.File) bool { return f.Name == forecast.QuestionFile && !f.Salted }),
		Follows:  follows,
	}
}

// sideMade is the trade or vault move that a seal made, or "" for a checkpoint. The
// published files do not give a seal's kind, so one that came from them is taken
// for the move that its record set out to make, unless the result says that it failed.
func sideMade(s ledger.Sealed) string {
	if s.Kind != 0 {
		return s.Kind.Side()
	}
	if result, _ := canon.Parse(s.Result); !record.LabelActed(s.Outcome, s.Side) || failed(result) {
		return ""
	}
	return s.Side
}

func failed(result canon.Value) bool {
	status := result.Get("status").Str()
	return status == reverted || status == dead
}

func isPaperTrade(paper bool, outcome string) bool { return paper && outcome == record.PaperTrade }

// status is "" for a record that set out to make no move, or of whose move nothing
// is known. Only a seal makes it landed.
func (e entry) status() string {
	switch status := e.result.Get("status").Str(); {
	case e.trade != nil:
		return landed
	case e.Acted() && (status == pending || failed(e.result)):
		return status
	}
	return ""
}

// flow is what was paid in since the record before, less what was taken out, in USDG; "" for nothing.
func (e entry) flow() string {
	var a amounts
	performance := e.body.Get("performance")
	net := new(big.Int).Sub(a.usdg(performance.Get("depositedUsdg").Str()), a.usdg(performance.Get("withdrawnUsdg").Str()))
	if a.unreadable || net.Sign() == 0 {
		return ""
	}
	return base.FormatDecimal(net, base.USDGDecimals)
}
