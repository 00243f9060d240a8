package explain

import (
	"strings"

	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// RecordsOnlyID names the caveat of an audit that read no file.
const RecordsOnlyID = "records_only"

const historyIs, recordsAre, filesUnread = "The history is ", "The records are ", " The files that they name were not read."

// WithFilesRead turns the summary of an audit of the records only into that of a whole one.
func WithFilesRead(summary string) string {
	if summary, unread := strings.CutSuffix(summary, filesUnread); unread {
		return historyIs + strings.TrimPrefix(summary, recordsAre)
	}
	return summary
}

// Audit concludes the audit of a history. The claim may be nil.
func Audit(o judge.Outcome, h *judge.History, claim *judge.Claim) (c Conclusion) {
	if c.notVerified("The history", o) {
		return c
	}
	twins, trading := h.PossibleTwins > 0, h.Decisions() > 0
	whole, alone := "whole and unchanged", " is unchanged, in order, and the only one with its number that this desk has sealed."
	if twins {
		whole, alone = "unchanged", " is unchanged and in order."
	}
	sealed := ", and sealed on the chain through record " + itoa(h.SealedThrough) + " of " + itoa(h.Records) + "."
	c.Summary = historyIs + whole + sealed
	if h.Named == nil {
		c.Summary = recordsAre + whole + sealed + filesUnread
	}
	c.prove(true, eachOf(h.Records-h.Unsealed, "sealed record")+alone)
	c.prove(o.Recognised, "The operator's key has sent this desk no trade, vault move or seal without a published record.")
	c.prove(!o.Recognised, "The contract reports no action by the operator's key without a published record.")
	c.prove(h.Trades > 0 && h.UncomparedTrades == 0, "Each trade that carries a record's fingerprint is as that record describes it.")
	c.prove(h.Kept != nil, "It has the record whose fingerprint you kept.")
	c.leaveUnproven(twins, "That the owner has sealed no second history on this desk.")

	c.caveat(!o.Recognised, "unknown_code", unknownCode)
	c.caveat(twins, "possible_twin", "The owner made "+count(h.PossibleTwins, "trade")+" under a hash that may be the fingerprint of a second, unpublished history.")
	c.caveat(h.NotShown > 0, "not_shown", "The chain shows no trade for "+count(h.NotShown, "record")+" that claimed one."+tradeMayFail)
	c.caveat(claim != nil && claim.Paper, "paper", "This agent trades on paper. No money moves, so the chain cannot confirm its value or its return.")
	c.caveat(h.Unrecorded > 0, "unrecorded", "The owner made "+count(h.Unrecorded, "trade")+" by hand, with no record.")
	c.caveat(h.Unsealed > 0, "unsealed", "Not sealed, and so not vouched for: "+count(h.Unsealed, "record")+".")

	if h.Deep != nil {
		c.deepAudit(h)
	} else {
		c.shallowAudit(h)
	}
	c.namedFiles(h)
	c.neverProven(trading)
	return c
}

func eachOf(n int64, noun string) string {
	if n == 1 {
		return "The one " + noun
	}
	return "Each of the " + count(n, noun)
}

// WithheldFiles is an audit's caveat for so many.
func WithheldFiles(n int64) string {
	return "The records have " + count(n, "withheld file") + withheldMeans
}

func (c *Conclusion) namedFiles(h *judge.History) {
	f := h.Named
	if f == nil {
		c.caveat(true, RecordsOnlyID, "No prompt, answer, snapshot or mandate was read. Any of them may be missing, withheld or changed.")
		c.leaveUnproven(true, "That the published files are the ones that the records name. A full audit checks those.")
		c.Next = "Run a full audit, to check the files too."
		return
	}
	snapshots, unread := h.Passed[judge.Snapshot], h.Unchecked[judge.Mandate]
	c.prove(snapshots > 0, eachOf(snapshots, "snapshot")+" is the one that its record names, unchanged.")
	c.prove(f.Matched > 0, eachOf(f.Matched, "published file")+" is the one that its record names, unchanged.")
	c.caveat(f.Withheld > 0, "withheld", WithheldFiles(f.Withheld))
	// A deep audit says so as not_replayed.
	c.caveat(unread > 0 && h.Deep == nil, "unchecked_files", "The mandate is not published for "+count(unread, "record")+".")
}

func (c *Conclusion) shallowAudit(h *judge.History) {
	var trusted judge.Trusted
	if h.Entries > 0 {
		trusted, c.Next = judge.TrustedContent, "Run a deep audit, to check the records' dates too."
		c.leaveUnproven(true, "That any record was made at its date. A deep audit compares each date with its seal.")
	}
	if h.Decisions() > 0 {
		trusted |= judge.TrustedDecision | judge.TrustedAnswer | judge.TrustedPrices | judge.TrustedBalances | judge.TrustedMarket | judge.TrustedOwner | judge.TrustedTiming
		c.Next = "Run a deep audit, to check the decisions and their prices too."
		c.leaveUnproven(true, "That the rules led to the outcomes, or that the dates, prices and balances are true. A deep audit checks those.")
	}
	c.trust(trusted)
}

func (c *Conclusion) deepAudit(h *judge.History) {
	d, decisions := h.Deep, h.Decisions()
	if c.Next = "Keep the newest sealed fingerprint, and have a later audit expect it."; decisions > 0 {
		c.Next += " To judge the advisor, run the same mandate yourself in paper mode."
	}
	trusted := d.Trusted
	if h.Unchecked[judge.Carried] > 0 {
		trusted |= judge.TrustedCarried
	}
	c.trust(trusted)

	notReplayed, unpriced := decisions-min(h.Passed[judge.Replay], h.Passed[judge.Carried]), decisions-d.Omitted-h.Passed[judge.Prices]
	c.prove(decisions > 0 && notReplayed == 0, "The published rules lead to every decision's outcome, and each carries on from the last.")
	c.prove(decisions > 0 && unpriced == 0 && d.Omitted == 0, "Every decision's spot prices are those that its pools had at its block.")
	c.prove(h.Passed[judge.Prices] > 0 && unpriced == 0 && d.Omitted > 0, "The spot prices of every trade, and of each record in the sample, are those that its pools had at its block.")
	c.prove(h.BalancesChecked(), "Every balance that is not on paper was the chain's at its block.")

	c.caveat(d.Hindsight > 0, "hindsight", "For "+count(d.Hindsight, "paper or shadow trade")+", the seal came over 10 minutes after the prices that were used."+hindsightMeans)
	c.caveat(d.PastDeadline > 0, "past_deadline", count(d.PastDeadline, "trade")+" landed after the record's own deadline."+deadlineMeans)
	c.caveat(d.Late > 0, "late", count(d.Late, "seal")+" came late, as that of an old record forged later would: over 26 hours after a decision's date, or over an hour after a call's or an entry's.")
	c.caveat(notReplayed > 0, "not_replayed", "The rules were not run again in full for "+count(notReplayed, "record")+".")
	c.caveat(unpriced > 0, "unchecked_prices", "The prices were not checked against the chain for "+count(unpriced, "record")+".")
	c.caveat(h.Unchecked[judge.Block] > 0, "other_block", "The block that it quotes was not found on the chain for "+count(h.Unchecked[judge.Block], "record")+".")
	c.caveat(d.UncheckedValues > 0, "unchecked_state", because(uncheckedFigures+" for "+count(d.UncheckedValues, "record")+".", d.WhyUnchecked))
	c.caveat(h.Unchecked[judge.Date] > 0, "unchecked_dates", "The RPC did not give the time of the seal for some records, so a late seal or trade may have gone unnoticed.")
	c.caveat(d.Omitted > 0, "sampled", "Blocks, pool prices and old state were checked for a sample of "+count(d.Compared, "record")+
		": every trade, and others drawn at random on your side. They were not checked for the other "+itoa(d.Omitted)+".")
}
