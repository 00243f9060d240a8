package judge

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// An Outcome is what a verdict is made from.
type Outcome struct {
	Worst      Finding // of all the steps
	Sealed     bool    // something that was offered ties the subject to the chain
	Recognised bool    // the contract's code is known
}

// Checked is what the check of one record found.
type Checked struct {
	Decision     *Decision // nil if the record could not be read
	FromSite     bool      // its seal was looked for in its desk's published files
	SealOffered  bool
	SealedAt     base.Time // 0 if it is not sealed
	TradeMatched bool      // the seal is the record's own trade, as it describes it
}

// A Claim is what a record says of its desk's money. Nothing has checked it.
type Claim struct {
	Seq       int64
	Date      base.Time
	Mode      string
	Paper     bool
	Value     string // a decimal, or ""
	ReturnBps *int64
}

// ClaimOf gives nil for no record, and for one that has no trading words.
func ClaimOf(r *record.Record) *Claim {
	if r == nil || !r.IsDecision() {
		return nil
	}
	body, claim := r.Value(), &Claim{Seq: r.Seq, Date: r.Date, Mode: r.Mode, Paper: r.Mode == "paper"}
	if r.HasEnvelope() {
		claim.Value = body.Get("valuation").Get("totalUsdg").Str()
	}
	if bps, ok := body.Get("performance").Get("returnBps").Int(); ok && r.HasInputs() {
		claim.ReturnBps = &bps
	}
	return claim
}

// isEntry reports whether a record is of any agent's kind, and has nothing to do with trading.
func isEntry(r *record.Record) bool { return !r.IsDecision() && !r.Acted() }

// IsEntry reports whether the record has nothing to do with trading.
func (d *Decision) IsEntry() bool { return isEntry(d.Record) }

// HasUncheckedValue reports whether the record states a value that rests on figures which were not found true.
func (d *Decision) HasUncheckedValue() bool {
	return d.Record.HasEnvelope() && !d.Body.Get("valuation").IsNull() && d.Facts.State.Grade != Passed
}

// Decisions is how many of the records are about trading.
func (h *History) Decisions() int64 { return h.Records - h.Entries }

// BalancesChecked reports whether a deep audit compared the balances of every
// record that values a real Desk with the chain.
func (h *History) BalancesChecked() bool {
	d := h.Deep
	return d != nil && d.Real > 0 && d.RealChecked == d.Real && h.Passed[Replay] == h.Decisions()
}
