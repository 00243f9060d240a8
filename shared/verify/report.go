package verify

import (
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/statement"
	"github.com/sealbook/sealbook/shared/verify/internal/explain"
)

// A Verdict is the outcome of a check or an audit.
type Verdict string

// The four verdicts.
const (
	Verified     Verdict = "verified"     // the chain, as read from the RPC, commits to exactly this
	Failed       Verdict = "failed"       // there is positive evidence that something is wrong
	Unsealed     Verdict = "unsealed"     // well formed, but nothing offered ties it to the chain
	Inconclusive Verdict = "inconclusive" // it could not be checked
)

// A Status is the outcome of one step.
type Status string

// The four statuses.
const (
	Pass    Status = "pass"
	Fail    Status = "fail"
	Unknown Status = "unknown" // it applies, but could not be checked
	Skip    Status = "skip"    // it does not apply, or an earlier step left nothing to check
)

// A Step is one of a report's checks.
type Step struct {
	ID     string // stable
	Status Status
	Title  string // what was asked, in plain words
	Detail string // what was found; for a fault, the evidence
}

// A Caveat must stand beside the verdict wherever a person reads it.
type Caveat struct {
	ID   string // stable
	Text string
}

// An RPC is one that was asked.
type RPC struct {
	URL      string // without any part that may be a secret
	ChosenBy string // "reader", "built-in" or "publisher"
}

// Findings are what the two kinds of report have in common. What could not be
// established is zero here, and null in JSON.
type Findings struct {
	Verdict Verdict
	Checks  []Step
	ChainID uint64
	Desk    base.Address
	// Code is "recognised", or "unknown" when the events are only that contract's word.
	Code     string
	RPCs     []RPC
	Explorer string // of a known chain
	// UnaskedRPC is the URL of an RPC that the publisher offers on a chain with no built-in one. To choose it, give it as Options.RPC.
	UnaskedRPC string

	// The rest is for a person to read.
	Summary       string
	Caveats       []Caveat
	Proven        []string
	NotProven     []string
	OperatorsWord []string // what the records say, and nothing here could check
	Next          string   // what to do next
}

// A Report is the outcome of [Check].
type Report struct {
	Findings
	// Kind is "record", or "snapshot" for a snapshot alone.
	Kind string
	// Fingerprint and Seq are the first record's.
	Fingerprint base.Hash
	Seq         int64
	// Snapshot is the SHA-256 of the snapshot's bytes, if there was one to check.
	Snapshot base.Hash
	// Trade is "matched", "none" or "not_shown".
	Trade string
	// Signed says who signed the record's question and answer, or is "". Signer is nil unless the key is trusted.
	Signed string
	Signer *Signer
	// Walk runs from the first record to the one that is sealed.
	Walk []Link
	// TxHash is the transaction in which the seal was looked for, whatever was found there.
	TxHash base.Hash
	// Files are those that a version 4 record names, in its order.
	Files []File
	// Seal is the event that carries the last fingerprint of the Walk.
	Seal *evm.Event
	// The record came to be between NotBefore, the time of a block whose hash it
	// quotes, and SealedAt, the time of the sealing block.
	NotBefore, SealedAt base.Time
	// Late is set when SealedAt is over 26 hours after the record's date, or for version 4 over an hour.
	Late bool
	// Finality is "latest", "safe" or "finalized".
	Finality string
	// SealDue is when a running agent will have sealed an unsealed record.
	SealDue base.Time
}

// A File is one that a record names by its hash.
type File struct {
	Name string
	// SHA256 is that of the content. It is zero for a private file that has not been revealed.
	SHA256 base.Hash
	// Status is "matched", "withheld", "not_supplied", "missing" or "changed".
	Status string
}

// A Link is one record of a walk.
type Link struct {
	Seq         int64
	Fingerprint base.Hash
}

// An AuditReport is the outcome of [Audit].
type AuditReport struct {
	Findings
	Deep bool
	// RecordsOnly is set when the files that the records name were not read.
	RecordsOnly bool
	Records     int64 // that were read
	Actions     int64 // the contract's seq()
	// SealedThrough is the newest sealed record, and SealedFingerprint is its fingerprint.
	SealedThrough     int64
	SealedFingerprint base.Hash
	// FirstBad is the lowest seq at which a check fails.
	FirstBad int64
	// Suspect is the record that was most likely changed: FirstBad, or the one before it.
	Suspect    int64
	Unsealed   int64 // records that the verdict does not vouch for
	Unrecorded int64 // trades and vault moves that the owner made by hand
	NotShown   int64 // ACTED… records with no trade or vault move of their own
	// BalancesChecked is set when a deep audit held the balances of every
	// record that values a real Desk against the chain.
	BalancesChecked bool
	// Statement is the desk's value and return from the chain alone. It is nil unless
	// the audit is deep and the statement is verified.
	Statement *statement.Statement
	Withheld  int64 // private files that are not revealed; 0 if only the records were read
	// Answers are those that the records give. SignedAnswers are signed with a trusted key, each
	// response counting once, and UnknownKeyAnswers with another. All are 0 if only the records were read.
	Answers, SignedAnswers, UnknownKeyAnswers int64
	// Claim is the newest sealed record's, or nil if that has no trading words.
	Claim *Claim
	// Sample is nil unless one was asked for.
	Sample *Sample
}

// FilesCheckedApart is for a caller that audits the records only because it checks their files
// itself. It takes out of the summary and the caveats that those were not read, and counts those withheld.
func (r *AuditReport) FilesCheckedApart(withheld int64) {
	r.Summary = explain.WithFilesRead(r.Summary)
	r.Caveats = slices.DeleteFunc(r.Caveats, func(c Caveat) bool { return c.ID == explain.RecordsOnlyID })
	if r.Withheld = withheld; withheld > 0 && r.Verdict == Verified {
		r.Caveats = append(r.Caveats, Caveat{"withheld", explain.WithheldFiles(withheld)})
	}
}

// A Claim is what the operator's record says of the desk's money. No verdict vouches for it.
type Claim struct {
	Seq   int64
	Date  base.Time
	Mode  string
	Paper bool   // no money is behind it
	Value string // in USDG, as a decimal; "" if the record has none
	// ReturnBps is nil if the record has none.
	ReturnBps *int64
}

// A Sample is the part of a history whose blocks, pool prices and old state were compared with the chain.
type Sample struct {
	Size    int64 // records drawn at random
	Checked int64 // those and the trades, where they quote a block
}

// JSON is the step as it stands in a report.
func (s Step) JSON() []byte { return s.value().Bytes() }

func (s Step) value() canon.Value {
	return canon.Object("id", s.ID, "status", string(s.Status), "title", s.Title, "detail", s.Detail)
}

func (f *Findings) members() []any {
	var checks, caveats, rpcs []canon.Value
	for _, step := range f.Checks {
		checks = append(checks, step.value())
	}
	for _, caveat := range f.Caveats {
		caveats = append(caveats, canon.Object("id", caveat.ID, "text", caveat.Text))
	}
	for _, rpc := range f.RPCs {
		rpcs = append(rpcs, canon.Object("url", rpc.URL, "chosenBy", rpc.ChosenBy))
	}
	return []any{
		"verdict", string(f.Verdict), "checks", checks, "chainId", only(f.ChainID != 0, f.ChainID),
		"desk", only(!f.Desk.IsZero(), f.Desk), "code", f.Code, "rpcs", rpcs, "explorer", only(f.Explorer != "", f.Explorer),
		"summary", f.Summary, "caveats", caveats, "proven", f.Proven, "notProven", f.NotProven,
		"unaskedRpc", only(f.UnaskedRPC != "", f.UnaskedRPC), "operatorsWord", f.OperatorsWord, "next", f.Next,
	}
}

// JSON is the report in canonical JSON, the same bytes on every platform.
func (r *Report) JSON() []byte {
	walk := make([]canon.Value, len(r.Walk))
	for i, link := range r.Walk {
		walk[i] = canon.Object("seq", link.Seq, "fingerprint", link.Fingerprint)
	}
	files := make([]canon.Value, len(r.Files))
	for i, file := range r.Files {
		files[i] = canon.Object("name", file.Name, "sha256", only(!file.SHA256.IsZero(), file.SHA256.Digits()), "status", file.Status)
	}
	return canon.Object(append(r.members(),
		"txHash", only(!r.TxHash.IsZero(), r.TxHash), "files", files,
		"signed", only(r.Signed != "", r.Signed), "signer", r.Signer.value(),
		"kind", r.Kind, "fingerprint", only(!r.Fingerprint.IsZero(), r.Fingerprint), "seq", only(r.Seq != 0, r.Seq),
		"snapshot", only(!r.Snapshot.IsZero(), r.Snapshot.Digits()), "trade", only(r.Trade != "", r.Trade),
		"walk", walk, "seal", r.sealValue(), "notBefore", blockTime(r.NotBefore), "sealedAt", blockTime(r.SealedAt),
		"late", r.Late, "finality", only(r.Finality != "", r.Finality), "sealDue", only(r.SealDue != 0, r.SealDue),
	)...).Bytes()
}

// SealURL is the sealing transaction on the chain's explorer, or "".
func (r *Report) SealURL() string {
	if r.Seal == nil || r.Explorer == "" {
		return ""
	}
	return r.Explorer + "/tx/" + r.Seal.TxHash.String()
}

func (r *Report) sealValue() any {
	e := r.Seal
	if e == nil {
		return nil
	}
	var amountIn, amountOut any
	if e.Kind != evm.Checkpoint {
		in, out := e.Kind.Decimals()
		amountIn, amountOut = base.FormatDecimal(e.In, in), base.FormatDecimal(e.Out, out)
	}
	return canon.Object(
		"txHash", e.TxHash, "blockNumber", e.BlockNumber, "blockHash", e.BlockHash, "url", only(r.Explorer != "", r.SealURL()),
		"event", e.Kind, "chainSeq", e.Seq, "token", only(!e.Token.IsZero(), e.Token), "amountIn", amountIn, "amountOut", amountOut,
	)
}

// JSON is the report in canonical JSON, the same bytes on every platform.
func (r *AuditReport) JSON() []byte {
	var claim, sample any
	if c := r.Claim; c != nil {
		var bps any
		if c.ReturnBps != nil {
			bps = *c.ReturnBps
		}
		claim = canon.Object("seq", c.Seq, "decidedAt", c.Date, "mode", c.Mode, "paper", c.Paper, "valueUsdg", only(c.Value != "", c.Value), "returnBps", bps)
	}
	if r.Sample != nil {
		sample = canon.Object("size", r.Sample.Size, "checked", r.Sample.Checked)
	}
	return canon.Object(append(r.members(),
		"claim", claim, "sample", sample, "suspect", only(r.Suspect != 0, r.Suspect), "withheld", r.Withheld,
		"deep", r.Deep, "recordsOnly", r.RecordsOnly, "records", r.Records, "actions", r.Actions, "sealedThrough", r.SealedThrough,
		"sealedFingerprint", only(r.SealedThrough != 0, r.SealedFingerprint), "firstBad", only(r.FirstBad != 0, r.FirstBad),
		"unsealed", r.Unsealed, "unrecorded", r.Unrecorded, "notShown", r.NotShown, "balancesChecked", r.BalancesChecked,
		"answers", only(!r.RecordsOnly, r.Answers), "signedAnswers", only(!r.RecordsOnly, r.SignedAnswers),
		"unknownKeyAnswers", only(!r.RecordsOnly, r.UnknownKeyAnswers),
		"statement", statementValue(r.Statement),
	)...).Bytes()
}

func only(known bool, value any) any {
	if !known {
		return nil
	}
	return value
}

func blockTime(t base.Time) any { return only(t != 0, explain.ToSecond(t)) }
