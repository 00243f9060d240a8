package explain

import (
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// Snapshot concludes the check of a snapshot alone.
func Snapshot(o judge.Outcome) (c Conclusion) {
	c.notVerified("The snapshot", o)
	switch o.Worst.Grade {
	case judge.Failed:
		c.Next = "Download the snapshot again without opening it. If it still fails, it is not the file that was named."
	case judge.Inconclusive:
	default:
		c.Summary = "This file's name is the hash of its bytes, but no record that names it was found, so nothing ties it to the chain."
		c.Next = "Give the site that publishes it, or check the decision that names it."
		c.caveat(true, "snapshot_alone", "Anyone can name a file by its own hash. Nothing here shows that an agent wrote this one, or that a model was given it.")
	}
	return c
}

// Check concludes the check of one record.
func Check(o judge.Outcome, k *judge.Checked) (c Conclusion) {
	d := k.Decision
	if d == nil {
		c.notVerified("The record", o)
		return c
	}
	name := recordName(d.Record.Seq)
	switch {
	case !c.notVerified(name, o):
		c.Summary = name + " is sealed on the chain, and has not changed since " + ToSecond(k.SealedAt) + "."
		if d.Record.HasFiles() {
			// It quotes no block, so only the seal says anything of its age.
			c.Summary = name + " was sealed on the chain at " + ToSecond(k.SealedAt) + ", and has not changed since. Any earlier time in it is the operator's word."
		}
		c.Next = "Audit the desk, to see that no record is missing or has a twin."
		c.proveRecord(o, k)
		c.qualifyRecord(o, k)
	case o.Worst.Grade == judge.Failed:
		c.leadFailure(o.Worst.Cause, k)
	case o.Worst.Grade < judge.Inconclusive && !k.FromSite && !k.SealOffered:
		c.Summary = name + " is well formed, but this file does not name its seal, so nothing here ties it to the chain."
		c.Next = "It may be sealed all the same. Give the site that publishes it, or check its decision page, to look its seal up."
	}
	return c
}

// leadFailure says first what the evidence comes to, where that is a changed record.
func (c *Conclusion) leadFailure(cause judge.Cause, k *judge.Checked) {
	const lead = "This is not the record that was sealed"
	r := k.Decision.Record
	switch cause := cause.(type) {
	case *judge.BrokenLink:
		if cause.Fault == judge.WrongPrevHash && cause.Last.Seq == r.Seq && k.SealOffered {
			c.Summary = lead + ", or else the next one has been changed. " + c.Summary
		}
	case judge.OfferedSeal:
		if fault, ok := cause.Fault.(judge.NotSealed); ok && !fault.Seal.Reverted && len(fault.Seal.Events) > 0 {
			c.Summary = lead + " in this transaction. " + c.Summary
			if !k.FromSite && fault.Record == r && !r.Acted() {
				c.Next = "A record with no trade is often sealed through later ones. Give the site that publishes it, or check its whole proof, before you take it for changed."
			}
		}
	}
}

func (c *Conclusion) proveRecord(o judge.Outcome, k *judge.Checked) {
	d, sealedAt := k.Decision, ToSecond(k.SealedAt)
	when := "existed by " + sealedAt
	if d.Facts.Canonical && d.Block.Time == k.SealedAt {
		when = "was made and sealed at " + sealedAt
	} else if d.Facts.Canonical {
		when = "came to be between " + ToSecond(d.Block.Time) + " and " + sealedAt
	}
	state := d.Facts.State.Grade == judge.Passed
	c.prove(true, "This exact record "+when+", and belongs to this desk.")
	c.prove(k.TradeMatched && o.Recognised, "The desk made the trade that the record describes, in the transaction that carries its fingerprint.")
	c.prove(k.TradeMatched && !o.Recognised, "The contract reported the trade that the record describes, in the transaction that carries its fingerprint.")
	c.prove(d.SnapshotFile.Grade == judge.Passed, "The snapshot is the one that the record names, unchanged.")
	c.prove(d.BodyFiles.Grade == judge.Passed, "Its files are the ones that the record names, unchanged.")
	c.prove(d.Replay.Grade == judge.Passed, "The published rules, given the record's inputs, lead to its outcome.")
	c.prove(d.Facts.Prices.Grade == judge.Passed, "Its spot prices are those that its pools had at its block.")
	c.prove(state && d.Mandate.Paper == nil, "The balances, caps, averages, feeds and quotes that it read are the chain's at that block.")
	c.prove(state && d.Mandate.Paper != nil, "The averages, feeds and quotes that it read are the chain's at that block. Its balances are on paper.")

	c.leaveUnproven(true, "That this is the only record with its number, or that none is missing. Only an audit shows that.")
	c.neverProven(d.Record.IsDecision())
	trusted := d.Trusted()
	if d.Rerun != nil {
		trusted |= judge.TrustedCarried
	}
	c.trust(trusted)
}

func (c *Conclusion) qualifyRecord(o judge.Outcome, k *judge.Checked) {
	d := k.Decision
	r, facts, trading := d.Record, &d.Facts, d.Record.IsDecision()
	notShown := r.Acted() && !k.TradeMatched
	withheld, unchecked := d.CountBodies(judge.BodyWithheld), d.CountBodies(judge.BodyNotSupplied)
	c.caveat(notShown && !r.HasEnvelope(), "not_shown", "The record says that it acted, but one of version 0 has no figures to hold against a trade.")
	c.caveat(notShown && r.HasEnvelope(), "not_shown", "The record says that it acted, but this proof shows no such action."+tradeMayFail)
	c.caveat(!o.Recognised, "unknown_code", unknownCode)
	c.caveat(k.Late(), "late", "It was sealed over "+count(int64((k.SealedAt-r.Date-1)/base.Hour), "hour")+
		" after its date, as an old record forged later would be. The seal proves only that it existed by "+ToSecond(k.SealedAt)+".")
	c.caveat(k.Hindsight(), "hindsight", "This trade was never sent, and was sealed over 10 minutes after the prices that it used."+hindsightMeans)
	c.caveat(k.PastDeadline(), "past_deadline", "The trade landed after the record's own deadline."+deadlineMeans)
	c.caveat(!d.IsEntry() && d.Replay.Grade != judge.Passed, "not_replayed", "The decision itself was not fully checked. "+Detail(d.Replay.Cause))
	c.caveat(facts.Block.Grade == judge.Unchecked && facts.Prices.Grade == judge.Passed, "other_block", Detail(facts.Block.Cause)+" The prices are those of the block that replaced it.")
	c.caveat(trading && facts.Prices.Grade != judge.Passed, "unchecked_prices", because("The prices were not checked against the chain.", facts.Prices.Cause))
	c.caveat(d.HasUncheckedValue(), "unchecked_state", because(uncheckedFigures+".", facts.State.Cause))
	c.caveat(withheld > 0, "withheld", "The record has "+count(withheld, "withheld file")+withheldMeans)
	c.caveat(unchecked > 0, "unchecked_files", "The record names "+count(unchecked, "file")+" that did not come with it. Check its page, or give its site, to check those too.")
}

func because(sentence string, cause judge.Cause) string {
	return strings.TrimSuffix(sentence+" "+Detail(cause), " ")
}
