package explain

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

func aboutSeal(cause judge.Cause) string {
	switch c := cause.(type) {
	case judge.Sealed:
		e := c.Event
		return "In transaction " + e.TxHash.String() + ", block " + utoa(e.BlockNumber) + ", the desk's action " + utoa(e.Seq) + " (" + e.Kind.String() +
			") carries the fingerprint of record " + itoa(c.Seq) + "."
	case judge.OfferedSeal:
		return Detail(c.Fault) + " This judges the proof offered: the record may be sealed elsewhere."
	case judge.NotSealed:
		switch subject := "Transaction " + c.Seal.TxHash.String(); {
		case c.Seal.Reverted:
			return subject + " reverted."
		case len(c.Seal.Events) > 0:
			return subject + " seals " + c.Seal.Events[0].DecisionHash.String() + ", but record " + itoa(c.Record.Seq) + " has the fingerprint " + c.Record.Fingerprint.String() + "."
		default:
			return subject + " has no seal from the desk " + c.Record.Desk.String() + "."
		}
	case judge.SeenAction:
		return recordName(c.Seq) + " says that the desk had made " + count(c.SeqBefore, "action") + " already, yet action " + utoa(c.ChainSeq) + " carries its fingerprint."
	case judge.Dated:
		if c.AfterSeal {
			return recordName(c.Seq) + " is dated " + c.Date.String() + ", more than an hour after the block that seals it, of " + ToSecond(c.SealedAt) + "."
		}
		return "It is dated " + ToSecond(c.Date) + ", and was sealed at " + ToSecond(c.SealedAt) + "."
	case judge.Final:
		if c.Reached {
			return "Block " + utoa(c.Block) + " is " + c.Level + "."
		}
		return "The RPC does not yet count block " + utoa(c.Block) + " as " + c.Level + "."
	case judge.Traded:
		return traded(c)
	case judge.VaultMove:
		return recordName(c.Seq) + " names the token " + c.Token.String() + " for a vault move, and the contract does not say what its vault and its cash are."
	case judge.TwoTrades:
		return recordName(c.Seq) + " stands behind two trades: actions " + utoa(c.First.Seq) + " and " + utoa(c.Second.Seq) + ", the second in transaction " + c.Second.TxHash.String() + "."
	}
	return ""
}

// What stands before and after the record's own figure.
var mismatches = [...][2]string{
	judge.OtherOutcome:   {"its outcome is "},
	judge.NoTrade:        {"it names no trade"},
	judge.NoCandidate:    {"it has no candidate"},
	judge.OtherSide:      {"it says "},
	judge.OtherToken:     {"it names the token "},
	judge.NotVaultOrCash: {"it names the token ", ", which is neither the vault nor the cash"},
	judge.NoPreview:      {"it has no preview"},
	judge.OtherAmountIn:  {"it says ", " in"},
	judge.TooLittleOut:   {"it wants at least ", " out"},
}

func traded(c judge.Traded) string {
	switch c.Mismatch {
	case judge.NoMismatch:
		return "The desk " + action(c.Event) + ", as record " + itoa(c.Seq) + " says."
	case judge.NoFigures:
		return "The desk " + action(c.Event) + ". A record of version 0 has no figures to hold against that."
	default:
		says := mismatches[c.Mismatch]
		return "Under the fingerprint of record " + itoa(c.Seq) + " the desk " + action(c.Event) + ", in transaction " + c.Event.TxHash.String() +
			", but " + says[0] + evidence.Clip(c.Stated, evidence.LongestQuote) + says[1] + "."
	}
}

// action says what the desk did.
func action(e *evm.Event) string {
	if e.Kind == evm.Checkpoint {
		return "made a checkpoint"
	}
	inDecimals, outDecimals := e.Kind.Decimals()
	in, out := base.FormatDecimal(e.In, inDecimals), base.FormatDecimal(e.Out, outDecimals)
	switch e.Kind {
	case evm.Bought:
		return "bought " + out + " of the token " + e.Token.String() + " for " + in + " USDG"
	case evm.Sold:
		return "sold " + in + " of the token " + e.Token.String() + " for " + out + " USDG"
	case evm.Swept:
		return "put " + in + " USDG into the vault for " + out + " shares"
	default:
		return "took " + out + " USDG out of the vault for " + in + " shares"
	}
}
