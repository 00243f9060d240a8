// Package explain puts findings into words: the title and the detail of each
// step, and the sentences that stand beside a verdict. It judges nothing, and no
// sentence in it may claim more than the findings that it is given.
package explain

import (
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/recognise"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// The ids are part of the report's format.
var steps = [judge.StepCount]struct{ id, title string }{
	judge.Files:        {"files", "The published files are all there"},
	judge.SnapshotName: {"name", "The snapshot's name is the hash of its bytes"},
	judge.Records:      {"records", "The records are well formed"},
	judge.Expected:     {"expected", "It is the agent that you asked about"},
	judge.Links:        {"links", "Each record is chained to the one before"},
	judge.Chain:        {"chain", "The RPC is on the right chain"},
	judge.Seal:         {"seal", "The fingerprint is on the chain"},
	judge.Trade:        {"trade", "The trade is the one in the record"},
	judge.LaterTrade:   {"trade", "The seal is a later record's trade, as that record describes it"},
	judge.Checkpoint:   {"trade", "The seal moves no money"},
	judge.Kept:         {"expect", "It has the record whose fingerprint you kept"},
	judge.Code:         {"code", "The contract is known code"},
	judge.Finality:     {"finality", "The seal is final"},
	judge.Date:         {"date", "The date is not after the seal"},
	judge.Snapshot:     {"snapshot", "The snapshot is the one that is named"},
	judge.Mandate:      {"mandate", "The mandate is the one that is named"},
	judge.Bodies:       {"bodies", "The files are the ones that are named"},
	judge.Replay:       {"replay", "The rules lead to this outcome"},
	judge.Carried:      {"carried", "Each record carries on from the last"},
	judge.Block:        {"block", "The block that was read is the chain's"},
	judge.Prices:       {"prices", "The spot prices were its pools' own"},
	judge.Balances:     {"balances", "The balances are those that the transfers give"},
	judge.Feeds:        {"feeds", "The feeds had given the answers that are quoted"},
	judge.State:        {"state", "The balances and limits were true"},
	judge.Events:       {"events", "Every action of the contract was read"},
	judge.Statement:    {"statement", "The return can be worked out from the chain"},
	judge.Score:        {"score", "Each forecast's prices were read from its feed"},
	judge.Seals:        {"seals", "The published seals are the chain's"},
	judge.Heads:        {"heads", "Each record saw the contract as it was"},
	judge.Trades:       {"trades", "Each trade is the one in its record"},
	judge.Complete:     {"complete", "No action lacks its record"},
}

// Step gives a step's id, and says what it asked.
func Step(step judge.Step) (id, title string) { return steps[step].id, steps[step].title }

var reasons = [...]string{
	judge.NewerProof:           "The proof's format is newer than this verifier.",
	judge.NoLinks:              "There is one record, so there are no links to follow.",
	judge.UnreadableLink:       "A link cannot be followed through a record that cannot be read.",
	judge.UnreadableLastRecord: "The last record cannot be read, so there is no fingerprint to look for.",
	judge.RecordsAtFault:       "The records are at fault whatever the chain says.",
	judge.NoSealOffered:        "No transaction is offered that seals this record.",
	judge.OnlyCheckpoint:       "The seal is a checkpoint, which moves no money.",
	judge.NoBlock:              "The record names no block, so its prices cannot be checked.",
	judge.ChainUnread:          "The chain could not be read.",
	judge.NoPoolPrices:         "The record has no prices that name their pools.",
	judge.NoRulesForInputs:     "The record's inputs cannot be read without its rules.",
	judge.NoRulesForState:      "The record's other inputs cannot be read without its rules.",
	judge.NoUSDG:               "Nothing says which token is USDG on this chain, so no pool's price can be read.",
	judge.NoFactory:            "No Desk pins these pools and this chain has no known factory, so they could be look-alikes.",
	judge.UnknownPrompt:        "The rules give this outcome, but the record names a prompt that this verifier does not have.",
	judge.NearReplaced:         "The chain has another block in the place of its own, so its figures could not be confirmed. A reorganisation does that, and so does a made-up block hash.",
	judge.NoReplayToFollow:     "It, or the record before it, could not be replayed.",
	judge.NoSealTime:           "The RPC does not give the block that seals it.",
	judge.NoRecordRead:         "No record was read.",
	judge.LinksHold:            "No prevHash differs from the fingerprint of the record before, and no seq is left out.",
	judge.ActionsUnread:        "The desk's actions could not be read.",
	judge.HeadsHold:            "Each record quotes the head that the contract had after the actions that it counts.",
	judge.RecordsUnread:        "Not every record could be read, so no action can be said to lack one.",
	judge.NothingToCheck:       "No record has this to check.",
	judge.DatesHold:            "It holds for every sealed record.",
}

// Detail says what a step found.
func Detail(cause judge.Cause) string {
	switch c := cause.(type) {
	case nil:
		return ""
	case error:
		return rpcs.Sentence(c)
	case recognise.Result:
		return c.String()
	case judge.Reason:
		return reasons[c]
	case judge.MissingFile:
		return "Could not read " + c.Err.Error() + "."
	case judge.NotOnSite:
		if c.Err != nil {
			return "The site could not be read: " + c.Err.Error() + "."
		}
		if c.Seq == 0 {
			return "No record of the site names this snapshot."
		}
		return "The site does not publish record " + itoa(c.Seq) + " of this desk."
	case judge.OnChain:
		name := "chain " + utoa(c.ChainID)
		if known := evm.BuiltInChain(c.ChainID); known != nil {
			name = known.Name + ", " + name
		}
		if c.RPCs > 1 {
			return "Each of the " + count(int64(c.RPCs), "RPC") + " is on " + name + "."
		}
		return "The RPC is on " + name + "."
	}
	// Each of these knows the causes of one topic, and gives "" for the others.
	return aboutRecords(cause) + aboutSeal(cause) + aboutDecision(cause) + aboutHistory(cause) + aboutStatement(cause) + aboutScore(cause)
}

func itoa(n int64) string  { return strconv.FormatInt(n, 10) }
func utoa(n uint64) string { return strconv.FormatUint(n, 10) }

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return itoa(n) + " " + noun
}

func recordName(seq int64) string { return "Record " + itoa(seq) }

func deskName(desk base.Address, chainID int64) string {
	return "the desk " + desk.String() + " on chain " + itoa(chainID)
}

// ToSecond writes a time without a fraction, which blocks do not have.
func ToSecond(t base.Time) string { return t.String()[:len("2026-09-22T06:00:03")] + "Z" }

// list names the first few differences.
func list(differences []rules.Difference) string {
	const shown = 4
	var texts []string
	for _, d := range differences[:min(len(differences), shown)] {
		texts = append(texts, d.String())
	}
	if len(differences) > shown {
		texts = append(texts, "and more")
	}
	return strings.Join(texts, "; ")
}
