package explain

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/recognise"
	"github.com/sealbook/sealbook/shared/statement"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

func aboutStatement(cause judge.Cause) string {
	switch c := cause.(type) {
	case judge.NotOurDesk:
		return "Only Sealbook's own Desk has a statement."
	case judge.NoStatement:
		return c.Why
	case judge.StatementMade:
		return "The desk's transfers add up to its balances at block " + utoa(c.Block) + ", so it has a statement."
	case *judge.FalseBalance:
		name, decimals := "of the token "+c.Stated.Token.String(), base.TokenDecimals
		if c.Stated.Token == c.Cash() {
			name, decimals = "USDG", base.USDGDecimals
		}
		return recordName(c.Record.Seq) + " says that the desk held " + base.FormatDecimal(c.Stated.Units, decimals) + " " + name + " at block " + utoa(c.Block.Number) +
			", but its transfers add up to " + base.FormatDecimal(c.Actual, decimals) + "."
	case *judge.FalseAnswer:
		return recordName(c.Record.Seq) + " says that the feed " + c.Stated.Feed.String() + " answered " + base.FormatDecimal(c.Stated.Answer, base.PriceDecimals) +
			" at " + ToSecond(c.Stated.At) + ", but it had given no such answer by block " + utoa(c.Block.Number) + "."
	case judge.UnreadBalance:
		return "The record gives no balance of the token " + c.Token.String() + "."
	case judge.BeyondEvidence:
		return "What the RPC gives of " + c.Contract.String() + " does not reach to what the record quotes."
	}
	return ""
}

// Statement adds what a deep audit's statement, which may be nil, has against the records.
func (c *Conclusion) Statement(s *statement.Statement, r judge.ComparedReturn) {
	claim := recordName(r.Seq) + " claims a return of " + base.FormatPercent(r.Bps)
	c.caveat(r.Differs, "return_differs", claim+", but by the chain it was "+base.FormatPercent(r.TrueBps)+" at that time, "+ToSecond(r.At)+".")
	c.caveat(r.Unchecked, "unchecked_return", claim+" on real money, but the chain gave no statement of a return to compare it with.")
	for i := 0; s != nil && i < len(s.Caveats); i++ {
		c.caveat(s.Caveats[i].ID == recognise.ApprovalCaveat, recognise.ApprovalCaveat, s.Caveats[i].Text)
	}
}
