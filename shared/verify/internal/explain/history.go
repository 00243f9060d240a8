package explain

import (
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

const sealsLine = "The seals line of action "

func aboutHistory(cause judge.Cause) string {
	switch c := cause.(type) {
	case judge.AllActions:
		if !c.Exists {
			return "There is no contract at " + c.Address.String() + "."
		}
		return "The contract has made " + count(int64(c.Seq), "action") + ", and their events rebuild its head(), " + c.Head.String() + "."
	case *judge.OtherHead:
		return "head.json names " + deskName(c.Head.Desk, c.Head.ChainID) + ", but the records are of " + deskName(c.Records.Desk, c.Records.ChainID) + "."
	case *judge.FalseHead:
		if c.SeqBefore < 0 {
			return recordName(c.Seq) + " says that the desk had made " + count(c.SeqBefore, "action") + "."
		}
		return recordName(c.Seq) + " says that the contract's head after " + count(c.SeqBefore, "action") + " was " + c.Stated.String() + ", but it was " + c.Actual.String() + "."
	case judge.AheadOfChain:
		claim, known := sealsLine+itoa(c.Counted)+" is published", "has no contract at that address"
		if c.Seq != 0 {
			claim = recordName(c.Seq) + " had seen " + count(c.Counted, "action")
		}
		if c.Contract.Exists {
			known = "knows of only " + utoa(c.Contract.Seq)
		}
		return claim + ", but the RPC " + known + ". It may be behind."
	case judge.FalseSealsLine:
		line, hash := sealsLine+itoa(c.Line.ChainSeq), c.Line.DecisionHash.String()
		if c.Event != nil {
			return line + " has the hash " + hash + ", but on the chain, in transaction " + c.Event.TxHash.String() + ", it is " + c.Event.DecisionHash.String() + "."
		}
		return line + " says that record " + itoa(c.Line.RecordSeq) + " has the fingerprint " + hash + ", but it has " + c.Fingerprint.String() + "."
	case judge.UncountedRecord:
		return sealsLine + itoa(c.Line.ChainSeq) + " names record " + itoa(c.Line.RecordSeq) + ", but head.json counts only " + itoa(c.Records) + "."
	case judge.KeptRecord:
		return keptRecord(c)
	case judge.StaleCopy:
		return "The contract has made " + count(c.Actions, "action") + ", but this copy accounts for only " + itoa(c.Due) + ": it is stale, or has been cut short."
	case *judge.Unrecorded:
		e := c.Event
		return "In action " + utoa(e.Seq) + ", transaction " + e.TxHash.String() + ", the desk " + action(e) + " under the hash " + e.DecisionHash.String() + ", which is no record's. " + sender(c)
	case judge.NotCarried:
		source := "the records before it: "
		if c.Actions {
			source = "the desk's actions: "
		}
		return recordName(c.Seq) + " does not follow from " + source + list(c.Differences) + "."
	case judge.CutShort:
		return "The audit was cut short, and the later records were not compared with the chain: " + c.Err.Error() + "."
	case judge.HostGaveUp:
		return "The host failed to give many files in a row, so those from record " + itoa(c.Seq) + " on were not read."
	case judge.Partly:
		return "It holds for " + count(c.Passed, "record") + ", and could not be checked for " + itoa(c.Unchecked) + ". The first is record " + itoa(c.Seq) + ". " + Detail(c.Why)
	case judge.Counted:
		return counted(c)
	}
	return ""
}

func keptRecord(c judge.KeptRecord) string {
	switch fingerprint := " has the fingerprint " + c.Fingerprint.String(); {
	case c.Seq != 0:
		return recordName(c.Seq) + fingerprint + "."
	case c.Whole:
		return "No record" + fingerprint + " that you expect. If you kept it from this desk, the history is not the one that you saw."
	default:
		return "No record that was read" + fingerprint + " that you expect, but this copy is not known to be whole."
	}
}

func sender(c *judge.Unrecorded) string {
	switch {
	case c.Role == desk.Operator && c.Sender.IsZero():
		return "The operator sent it."
	case c.Role == desk.Operator:
		return "The operator, " + c.Sender.String() + ", sent it."
	case c.Role != desk.Owner:
		return "It is not known to come from the owner or the operator."
	case c.OwnerIsOperator:
		return "Its sender is both the owner and the operator."
	}
	return "The owner sent it, and it may seal a second history."
}

func counted(c judge.Counted) string {
	switch {
	case c.Step == judge.Files:
		return "All that head.json counts is there: " + count(c.Count, "record") + " and " + count(c.Seals, "seal") + "."
	case c.Step == judge.Records:
		return count(c.Count, "record") + " read, each valid for its version."
	case c.Step == judge.Seals:
		return count(c.Count, "line") + " held against the contract's events and the records."
	case c.Step == judge.Trades:
		return "Trades and vault moves, each as its own record describes it: " + itoa(c.Count) + "."
	case c.Step == judge.Complete && c.Count > 0:
		return "Every action has its record, but for " + itoa(c.Count) + " that the owner made by hand."
	case c.Step == judge.Complete:
		return "Every action of the contract has its record."
	}
	return "It holds for " + count(c.Count, "record") + "."
}
