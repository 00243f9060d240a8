package verify

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
)

var titles = [...][2]string{
	{"files", "The published files are all there"},
	{"name", "The snapshot's name is the hash of its bytes"},
	{"records", "The records are well formed"},
	{"expected", "It is the agent that you asked about"},
	{"links", "Each record is chained to the one before"},
	{"chain", "The RPC is on the right chain"},
	{"seal", "The fingerprint is on the chain"},
	{"trade", "The trade is the one in the record"},
	{"code", "The contract is known code"},
	{"finality", "The seal is final"},
	{"date", "The date is not after the seal"},
	{"snapshot", "The snapshot is the one that is named"},
	{"mandate", "The mandate is the one that is named"},
	{"replay", "The rules lead to this outcome"},
	{"carried", "Each record carries on from the last"},
	{"block", "The block that was read is the chain's"},
	{"prices", "The prices were the pools' own"},
	{"state", "The balances and limits were true"},
	{"events", "Every action of the contract was read"},
	{"seals", "The published seals are the chain's"},
	{"heads", "Each record saw the contract as it was"},
	{"trades", "Each trade is the one in its record"},
	{"complete", "No action lacks its record"},
}

func titleOf(id string) string {
	return titles[slices.IndexFunc(titles[:], func(title [2]string) bool { return title[0] == id })][1]
}

// An operatorsWord is a set of things that records say and nothing could check.
type operatorsWord uint16

const (
	wordDecision operatorsWord = 1 << iota
	wordAnswer
	wordPrompt
	wordPrices
	wordState
	wordCarried
	wordStored
	wordOwner
	wordTiming
	wordSentences
)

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

func (w operatorsWord) texts() (texts []string) {
	for i, text := range operatorsWords {
		if w&(1<<i) != 0 {
			texts = append(texts, text)
		}
	}
	return texts
}

// takenOnTrust is what step 7 left unchecked in one record.
func (d *decision) takenOnTrust() operatorsWord {
	words := wordOwner | wordTiming | wordSentences
	add := func(word operatorsWord, applies bool) {
		if applies {
			words |= word
		}
	}
	add(wordDecision, d.rerun == nil)
	add(wordAnswer, d.body.IsNull() || !d.body.Get("serv").IsNull())
	add(wordPrompt, d.rerun != nil && d.rerun.UnknownPrompt)
	add(wordPrices, d.found[factPrices].grade != held)
	add(wordState, d.found[factState].grade != held)
	for _, asset := range d.body.Get("rules").Get("inputs").Get("assets").All {
		add(wordStored, bytes.Contains(asset.Bytes(), []byte(`"storedAt":"`)))
	}
	return words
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

// summarise words a verdict that is not Verified.
func (r *run) summarise(subject string) {
	switch f := r.findings; f.Verdict {
	case Failed:
		f.Summary, f.Next = r.worst.detail, nextFailed
	case Inconclusive:
		f.Summary, f.Next = subject+" could not be checked. "+r.worst.detail, nextStuck
	case Unsealed:
		f.Summary, f.Next = subject+" is well formed, but nothing ties it to the chain, so it could still be rewritten.", nextUnsealed
	case Verified:
	}
}

func (c *checker) explain() {
	r, d := c.report, &c.decided
	if r.Kind == kindSnapshot {
		if c.summarise("The snapshot"); r.Verdict == Failed {
			r.Next = "Download the snapshot again without opening it. If it still fails, it is not the file that was named."
		} else if r.Verdict == Verified {
			r.Summary, r.Next = "This snapshot is exactly the file that its name says.", "Check the decision that names it, to tie it to the chain."
			r.Proven = []string{"These are the bytes that were given this name, unchanged."}
			r.NotProven = []string{"That any decision used this snapshot, when it was made, or that its prices were true. Checking the decision shows those."}
		}
		return
	}
	if c.first == nil {
		c.summarise("The record")
		return
	}
	subject := name(c.first)
	if c.summarise(subject); r.Verdict != Verified {
		return
	}
	r.Summary = subject + " is sealed on the chain, and has not changed since " + toSecond(r.SealedAt) + "."
	r.Next = "Audit the desk, to see that no record is missing or has a twin."
	prove := func(holds bool, text string) {
		if holds {
			r.Proven = append(r.Proven, text)
		}
	}
	prove(r.NotBefore == 0, "This exact record existed by "+toSecond(r.SealedAt)+", and belongs to this desk.")
	prove(r.NotBefore != 0, "This exact record came to be between "+toSecond(r.NotBefore)+" and "+toSecond(r.SealedAt)+", and belongs to this desk.")
	prove(r.Trade == tradeMatched, "The desk did what the record says, in the transaction that carries its fingerprint.")
	prove(!r.Snapshot.IsZero(), "The snapshot is the one that the record names, unchanged.")
	prove(d.replay.grade == held, "The published rules, given the record's inputs, lead to its outcome.")
	prove(d.found[factPrices].grade == held, "Its prices were the real pools' prices at its block.")
	prove(d.found[factState].grade == held, "Its other figures from the chain were true at that block.")
	r.NotProven = []string{"That this is the only record with its number, or that none is missing. Only an audit shows that.", trustModel, trustSelection, trustWisdom, trustRPC}
	words := d.takenOnTrust()
	if d.rerun != nil {
		words |= wordCarried
	}
	r.OperatorsWord = words.texts()
	c.addCaveats()
}

func (c *checker) addCaveats() {
	r, d := c.report, &c.decided
	switch {
	case r.Trade != tradeNotShown:
	case c.first.Version == 0:
		c.caveat(tradeNotShown, "The record says that it acted, but one of version 0 has no figures to hold against a trade.")
	default:
		c.caveat(tradeNotShown, "The record says that it acted, but this proof shows no such action. A record is made before its trade is sent, and the trade may have failed.")
	}
	if r.Code != codeRecognised {
		c.caveat("unknown_code", unknownCode)
	}
	if r.Late {
		c.caveat("late", "It was sealed "+count(int64((r.SealedAt-c.first.Date)/base.Hour), "hour")+" after its date, as an old record forged later would be. The seal proves only that it existed by "+toSecond(r.SealedAt)+".")
	}
	if d.replay.grade != held {
		c.caveat("not_replayed", "The decision itself was not fully checked. "+d.replay.detail)
	}
	if block := d.found[factBlock]; block.grade == unchecked && d.found[factPrices].grade == held {
		c.caveat("other_block", block.detail+" The prices are those of the block that replaced it.")
	}
	if prices := d.found[factPrices]; prices.grade != held {
		c.caveat("unchecked_prices", strings.TrimSuffix("The prices were not checked against the chain. "+prices.detail, " "))
	}
}

func (a *auditor) explain() {
	r, deep := a.report, &a.deep
	if a.summarise("The history"); r.Verdict != Verified {
		return
	}
	r.Summary = "The history is whole and unchanged, and sealed on the chain through record " + itoa(r.SealedThrough) + " of " + itoa(r.Records) + "."
	r.Proven = []string{
		"Each of the " + count(r.Records-r.Unsealed, "sealed record") + " is unchanged, in order, and the only one with its number that this desk has sealed.",
		"The operator has made no trade, vault move or seal without a published record, and each trade is as its record describes it.",
	}
	r.NotProven = []string{trustModel, trustSelection, trustWisdom, trustRPC}
	if r.Unsealed > 0 {
		a.caveat("unsealed", "Not sealed, and so not vouched for: "+count(r.Unsealed, "record")+".")
	}
	if r.Unrecorded > 0 {
		a.caveat("unrecorded", "The owner made "+count(r.Unrecorded, "trade")+" by hand, under hashes that no published record explains.")
	}
	if r.NotShown > 0 {
		a.caveat(tradeNotShown, "The chain shows no trade for "+count(r.NotShown, "record")+" that claimed one. A record is made before its trade is sent, and the trade may have failed.")
	}
	if r.Code != codeRecognised {
		a.caveat("unknown_code", unknownCode)
	}
	if !a.Deep {
		r.Next = "Run a deep audit, to check the decisions and their prices too."
		r.OperatorsWord = (wordDecision | wordAnswer | wordPrices | wordState | wordOwner | wordTiming).texts()
		r.NotProven = append([]string{"That the rules led to the outcomes, or that the dates, prices, values and returns are true. A deep audit checks those."}, r.NotProven...)
		return
	}
	r.Next = "Keep the newest sealed fingerprint, and audit again later. To judge the advisor, run the same mandate yourself in paper mode."
	if deep.unchecked[tallyCarried] > 0 {
		deep.words |= wordCarried
	}
	r.OperatorsWord = deep.words.texts()
	r.BalancesChecked = deep.live > 0 && slices.Min(deep.held[tallyReplay:]) == r.Records
	if n := deep.unchecked[tallyBlock]; n > 0 {
		a.caveat("other_block", "The block that it quotes was not found on the chain for "+count(n, "record")+".")
	}
	if deep.late > 0 {
		a.caveat("late", count(deep.late, "seal")+" came over 26 hours after a record's date, as that of an old record forged later would.")
	}
	if n := r.Records - min(deep.held[tallyReplay], deep.held[tallyCarried]); n > 0 {
		a.caveat("not_replayed", "The rules were not run again in full for "+count(n, "record")+".")
	} else {
		r.Proven = append(r.Proven, "The published rules lead to every record's outcome, and each carries on from the last.")
	}
	if n := r.Records - deep.held[tallyPrices]; n > 0 {
		a.caveat("unchecked_prices", "The prices were not checked against the chain for "+count(n, "record")+".")
	} else {
		r.Proven = append(r.Proven, "Every record's prices were the real pools' prices at its block.")
	}
	if r.BalancesChecked {
		r.Proven = append(r.Proven, "Every balance that is not on paper was the chain's at its block, so the values and returns follow from the chain.")
	}
}
