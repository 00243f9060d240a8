package judge

import "github.com/sealbook/sealbook/shared/base"

// An Outcome is what a verdict is made from.
type Outcome struct {
	Worst      Finding // of all the steps
	Sealed     bool    // something that was offered ties the subject to the chain
	Recognised bool    // the contract's code is known
}

// Checked is what the check of one record found.
type Checked struct {
	Decision     *Decision // nil if the record could not be read
	SealedAt     base.Time // 0 if it is not sealed
	TradeMatched bool      // the seal is the record's own trade, as it describes it
}

// Late reports whether the seal came long after the record's date.
func (c *Checked) Late() bool {
	return c.SealedAt != 0 && c.SealedAt > c.Decision.Record.Date+LateAfter
}

// BalancesChecked reports whether a deep audit compared the balances of every
// record that values a real Desk with the chain.
func (h *History) BalancesChecked() bool {
	d := h.Deep
	return d != nil && d.Real > 0 && min(d.Passed[Replay], d.Passed[Carried], d.Passed[Block], d.Passed[Prices], d.Passed[State]) == h.Records
}
