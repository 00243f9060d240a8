package explain

import (
	"errors"
	"slices"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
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

// gravity has the caveats' ids, the gravest first. "" stands for any other.
var gravity = []string{
	"unknown_code", "publisher_rpc", "testnet", "foreign_approval", "return_differs", "unchecked_return", "possible_twin",
	badSignatureID, "unsigned_answers", "hindsight", "past_deadline", "late", "not_shown",
	"snapshot_alone", "records_only", "paper", "", "not_replayed", "unchecked_prices", "other_block", "unchecked_state", "unchecked_dates", "unchecked_files", "withheld",
	"sampled", "unrecorded", "unsealed",
}

// GravestFirst gives the caveats in the order in which a person should read them.
func (c *Conclusion) GravestFirst() (ordered []Caveat) {
	for _, id := range gravity {
		for _, caveat := range c.Caveats {
			if caveat.ID == id || id == "" && !slices.Contains(gravity, caveat.ID) {
				ordered = append(ordered, caveat)
			}
		}
	}
	return ordered
}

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

func (c *Conclusion) leaveUnproven(applies bool, text string) {
	if applies {
		c.NotProven = append(c.NotProven, text)
	}
}

// The sentences that a signature outdates.
const (
	wordOnAnswer  = "That the named advisor gave this answer, and its timing, token count and errors."
	wordOnContent = "Whatever the titles and files say, such as which model was called, what it answered and what was done elsewhere."
	modelUnproven = "That the named model gave the answer. An operator can also ask again until it likes what it hears."
)

// In the order of the bits of a judge.Trusted.
var operatorsWords = [...]string{
	"That any rules led to the outcome, and every figure behind it.",
	wordOnAnswer,
	"What the advisor was asked, since the prompt is not a known one.",
	"The prices.",
	"The balances.",
	"The caps, averages, feeds and quotes.",
	"The state carried from earlier records, such as the baseline and the last trades. A deep audit checks it.",
	"Averages that the agent had stored, where a pool's own were too short.",
	"The owner's part: the mandate, any approval, and any lifting of the loss stop.",
	"When and why the agent looked, and the exact time of its decision.",
	"The sentences that explain the codes and figures.",
	wordOnContent,
}

func (c *Conclusion) trust(trusted judge.Trusted) {
	for i, text := range operatorsWords {
		if trusted&(1<<i) != 0 {
			c.OperatorsWord = append(c.OperatorsWord, text)
		}
	}
}

// neverProven adds what no check of records shows.
func (c *Conclusion) neverProven(trading bool) {
	c.leaveUnproven(trading, "That the value or the return in a record is true. Only the desk's statement, which reads no record, gives those.")
	c.leaveUnproven(!trading, "That the agent recorded all that it did, or that what it recorded is true.")
	c.NotProven = append(c.NotProven,
		modelUnproven,
		"That this is the operator's only desk. An operator can run many, and publish only those that win.",
		"That the decisions were wise, or that the agent will do well.",
		rpcUnproven)
}

const (
	rpcUnproven      = "That the RPC told the truth about the chain. Add a second RPC to compare."
	unknownCode      = "The contract's code is not recognised. Any contract can emit these events, so they are only that contract's word."
	tradeMayFail     = " A record is made before its trade is sent, and the trade may have failed."
	hindsightMeans   = " Such a trade may have been chosen once its result was known."
	deadlineMeans    = " Whoever sent it could wait to see how the price moved."
	withheldMeans    = ": sealed by hash, but kept private. What is withheld may contradict what is shown, and can be checked only once it is revealed."
	uncheckedFigures = "Not all of the figures that the value rests on could be checked"
)

// notVerified words any other verdict, and is false for that one.
func (c *Conclusion) notVerified(subject string, o judge.Outcome) bool {
	switch {
	case o.Worst.Grade == judge.Failed:
		c.Summary, c.Next = Detail(o.Worst.Cause), "Do not rely on this. Keep a copy as evidence, and check again with an RPC of your own."
	case o.Worst.Grade == judge.Inconclusive:
		c.Summary = subject + " could not be checked. " + Detail(o.Worst.Cause)
		c.Next = remedy(o.Worst.Cause) + " This says nothing against the agent, and nothing for it."
	case !o.Sealed:
		c.Summary = subject + " is well formed, but nothing ties it to the chain, so it could still be rewritten."
		c.Next = "Check again after the next seal, which a running agent sends within a day. An agent without a Desk is never sealed."
	default:
		return false
	}
	return true
}

// remedy says what may settle an inconclusive finding. Waiting is advised only for what may pass.
func remedy(cause judge.Cause) string {
	const upgrade, lasting = "Check it with a newer release of this verifier.", "Waiting will not change this: ask the operator to explain it."
	switch c := cause.(type) {
	case judge.Reason:
		return upgrade // only NewerProof is inconclusive
	case judge.Unreadable:
		return upgrade
	case judge.MissingFile:
		file, _ := c.Err.(*archive.FileError) //nolint:errorlint // errors.As needs reflection
		if errors.Is(c.Err, archive.ErrNewer) {
			return upgrade
		} else if file != nil && file.Name == archive.HeadPath && errors.Is(c.Err, archive.ErrMissing) {
			return "Check the address: this is not published there."
		}
		return "Try again later, or ask the publisher for the file."
	case judge.ComparedBody, judge.HostGaveUp:
		return "Try again later, or ask the publisher for the file."
	case judge.StaleCopy, judge.UncountedRecord:
		return "Get a newer copy, or try again later."
	case *evidence.ChainError:
		if _, unasked := c.Err.(*rpcs.UnaskedError); unasked { //nolint:errorlint // errors.As needs reflection
			return "Check again with an RPC that you trust, which may be the publisher's."
		}
		if !errors.Is(c, evm.ErrUnreachable) {
			return "Check again with an RPC of the chain that the records name."
		}
	case *evidence.NotDeskError, *judge.Unrecorded, judge.Reorganised, judge.TakenBack, judge.ComparedBlock, judge.BlockAfterSeal, judge.VaultMove:
		return lasting
	}
	return "Try again later, or with another RPC."
}
