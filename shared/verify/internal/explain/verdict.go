package explain

import (
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// A Conclusion is what stands beside a verdict.
type Conclusion struct {
	Summary, Next                    string
	Caveats                          []Caveat
	Proven, NotProven, OperatorsWord []string
}

// A Caveat has an id that is part of the report's format.
type Caveat struct{ ID, Text string }

func (c *Conclusion) caveat(applies bool, id, text string) {
	if applies {
		c.Caveats = append(c.Caveats, Caveat{id, text})
	}
}

func (c *Conclusion) prove(holds bool, text string) {
	if holds {
		c.Proven = append(c.Proven, text)
	}
}

// In the order of the bits of a judge.Trusted.
var operatorsWords = [...]string{
	"That any rules led to the outcome, and every figure behind it.",
	"That the named advisor gave this answer, and its timing, token count and errors.",
	"What the advisor was asked, since the prompt is not a known one.",
	"The prices.",
	"The balances, caps, averages, feeds and quotes.",
	"The state carried from earlier records, such as the baseline and the last trades. A deep audit checks it.",
	"Averages that the agent had stored, where a pool's own were too short.",
	"The owner's part: the mandate, any approval, and any lifting of the loss stop.",
	"When and why the agent looked, and the exact time of its decision.",
	"The sentences that explain the codes and figures.",
}

func (c *Conclusion) trust(trusted judge.Trusted) {
	for i, text := range operatorsWords {
		if trusted&(1<<i) != 0 {
			c.OperatorsWord = append(c.OperatorsWord, text)
		}
	}
}

const (
	trustRPC       = "That the RPC told the truth about the chain. Add a second RPC to compare."
	trustModel     = "That the named model gave the answer. An operator can also ask again until it likes what it hears."
	trustSelection = "That this is the operator's only desk. An operator can run many, and publish only those that win."
	trustWisdom    = "That the decisions were wise, or that the agent will do well."

	unknownCode  = "The contract's code is not recognised. Any contract can emit these events, so they are only that contract's word."
	nextFailed   = "Do not rely on this. Keep a copy as evidence, and check again with an RPC of your own."
	nextUnsealed = "Check again after the next seal, which a running agent sends within a day. A paper agent without a Desk is never sealed."
	nextStuck    = "Try again later, or with another RPC. This says nothing against the agent, and nothing for it."
)

// notVerified words any other verdict, and is false for that one.
func (c *Conclusion) notVerified(subject string, o judge.Outcome) bool {
	switch {
	case o.Worst.Grade == judge.Failed:
		c.Summary, c.Next = Detail(o.Worst.Cause), nextFailed
	case o.Worst.Grade == judge.Inconclusive:
		c.Summary, c.Next = subject+" could not be checked. "+Detail(o.Worst.Cause), nextStuck
	case !o.Sealed:
		c.Summary, c.Next = subject+" is well formed, but nothing ties it to the chain, so it could still be rewritten.", nextUnsealed
	default:
		return false
	}
	return true
}

// Snapshot concludes the check of a snapshot alone.
func Snapshot(o judge.Outcome) (c Conclusion) {
	if c.notVerified("The snapshot", o) {
		if o.Worst.Grade == judge.Failed {
			c.Next = "Download the snapshot again without opening it. If it still fails, it is not the file that was named."
		}
		return c
	}
	c.Summary, c.Next = "This snapshot is exactly the file that its name says.", "Check the decision that names it, to tie it to the chain."
	c.Proven = []string{"These are the bytes that were given this name, unchanged."}
	c.NotProven = []string{"That any decision used this snapshot, when it was made, or that its prices were true. Checking the decision shows those."}
	return c
}

// Check concludes the check of one record.
func Check(o judge.Outcome, k *judge.Checked) (c Conclusion) {
	d := k.Decision
	if d == nil {
		c.notVerified("The record", o)
		return c
	}
	r, sealedAt := d.Record, ToSecond(k.SealedAt)
	if c.notVerified(recordName(r.Seq), o) {
		return c
	}
	c.Summary = recordName(r.Seq) + " is sealed on the chain, and has not changed since " + sealedAt + "."
	c.Next = "Audit the desk, to see that no record is missing or has a twin."
	if d.Facts.Canonical {
		c.prove(true, "This exact record came to be between "+ToSecond(d.Block.Time)+" and "+sealedAt+", and belongs to this desk.")
	} else {
		c.prove(true, "This exact record existed by "+sealedAt+", and belongs to this desk.")
	}
	prices := d.Facts.Prices
	c.prove(k.TradeMatched, "The desk did what the record says, in the transaction that carries its fingerprint.")
	c.prove(d.SnapshotFile.Grade == judge.Passed, "The snapshot is the one that the record names, unchanged.")
	c.prove(d.Replay.Grade == judge.Passed, "The published rules, given the record's inputs, lead to its outcome.")
	c.prove(prices.Grade == judge.Passed, "Its prices were the real pools' prices at its block.")
	c.prove(d.Facts.State.Grade == judge.Passed, "Its other figures from the chain were true at that block.")
	c.NotProven = []string{"That this is the only record with its number, or that none is missing. Only an audit shows that.", trustModel, trustSelection, trustWisdom, trustRPC}
	trusted := d.Trusted()
	if d.Rerun != nil {
		trusted |= judge.TrustedCarried
	}
	c.trust(trusted)

	notShown := r.Acted() && !k.TradeMatched
	c.caveat(notShown && r.Version == 0, "not_shown", "The record says that it acted, but one of version 0 has no figures to hold against a trade.")
	c.caveat(notShown && r.Version > 0, "not_shown", "The record says that it acted, but this proof shows no such action. A record is made before its trade is sent, and the trade may have failed.")
	c.caveat(!o.Recognised, "unknown_code", unknownCode)
	c.caveat(k.Late(), "late", "It was sealed "+count(int64((k.SealedAt-r.Date)/base.Hour), "hour")+" after its date, as an old record forged later would be. The seal proves only that it existed by "+sealedAt+".")
	c.caveat(d.Replay.Grade != judge.Passed, "not_replayed", "The decision itself was not fully checked. "+Detail(d.Replay.Cause))
	c.caveat(d.Facts.Block.Grade == judge.Unchecked && prices.Grade == judge.Passed, "other_block", Detail(d.Facts.Block.Cause)+" The prices are those of the block that replaced it.")
	c.caveat(prices.Grade != judge.Passed, "unchecked_prices", strings.TrimSuffix("The prices were not checked against the chain. "+Detail(prices.Cause), " "))
	return c
}

// Audit concludes the audit of a history.
func Audit(o judge.Outcome, h *judge.History) (c Conclusion) {
	if c.notVerified("The history", o) {
		return c
	}
	c.Summary = "The history is whole and unchanged, and sealed on the chain through record " + itoa(h.SealedThrough) + " of " + itoa(h.Records) + "."
	c.Proven = []string{
		"Each of the " + count(h.Records-h.Unsealed, "sealed record") + " is unchanged, in order, and the only one with its number that this desk has sealed.",
		"The operator has made no trade, vault move or seal without a published record, and each trade is as its record describes it.",
	}
	c.NotProven = []string{trustModel, trustSelection, trustWisdom, trustRPC}
	c.caveat(h.Unsealed > 0, "unsealed", "Not sealed, and so not vouched for: "+count(h.Unsealed, "record")+".")
	c.caveat(h.Unrecorded > 0, "unrecorded", "The owner made "+count(h.Unrecorded, "trade")+" by hand, under hashes that no published record explains.")
	c.caveat(h.NotShown > 0, "not_shown", "The chain shows no trade for "+count(h.NotShown, "record")+" that claimed one. A record is made before its trade is sent, and the trade may have failed.")
	c.caveat(!o.Recognised, "unknown_code", unknownCode)
	deep := h.Deep
	if deep == nil {
		c.Next = "Run a deep audit, to check the decisions and their prices too."
		c.trust(judge.TrustedDecision | judge.TrustedAnswer | judge.TrustedPrices | judge.TrustedState | judge.TrustedOwner | judge.TrustedTiming)
		c.NotProven = append([]string{"That the rules led to the outcomes, or that the dates, prices, values and returns are true. A deep audit checks those."}, c.NotProven...)
		return c
	}
	c.Next = "Keep the newest sealed fingerprint, and audit again later. To judge the advisor, run the same mandate yourself in paper mode."
	trusted := deep.Trusted
	if deep.Unchecked[judge.Carried] > 0 {
		trusted |= judge.TrustedCarried
	}
	c.trust(trusted)
	notReplayed, unpriced := h.Records-min(deep.Passed[judge.Replay], deep.Passed[judge.Carried]), h.Records-deep.Passed[judge.Prices]
	c.caveat(deep.Unchecked[judge.Block] > 0, "other_block", "The block that it quotes was not found on the chain for "+count(deep.Unchecked[judge.Block], "record")+".")
	c.caveat(deep.Late > 0, "late", count(deep.Late, "seal")+" came over 26 hours after a record's date, as that of an old record forged later would.")
	c.caveat(notReplayed > 0, "not_replayed", "The rules were not run again in full for "+count(notReplayed, "record")+".")
	c.caveat(unpriced > 0, "unchecked_prices", "The prices were not checked against the chain for "+count(unpriced, "record")+".")
	c.prove(notReplayed == 0, "The published rules lead to every record's outcome, and each carries on from the last.")
	c.prove(unpriced == 0, "Every record's prices were the real pools' prices at its block.")
	c.prove(h.BalancesChecked(), "Every balance that is not on paper was the chain's at its block, so the values and returns follow from the chain.")
	return c
}
