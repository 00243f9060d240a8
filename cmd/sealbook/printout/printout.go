// Package printout writes a verifier's report for a person at a terminal.
package printout

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify"
)

const findKey = "'sealbook provider-key' asks the provider for its keys"

var signings = map[string]string{
	verify.SignedByModel:      "Signed: by the model's key",
	verify.SignedByGateway:    "Signed: by the provider's gateway, so the model is its word",
	verify.SignedByUnknownKey: "Signature: by an unknown key, which could be anyone's and proves nothing; " + findKey,
}

// Check writes the report of one record or snapshot.
func Check(w io.Writer, r *verify.Report) error {
	var facts []string
	if url := r.SealURL(); url != "" {
		facts = append(facts, "Transaction: "+url)
	}
	if r.Finality != "" {
		facts = append(facts, "Finality: "+r.Finality)
	}
	for _, file := range r.Files {
		facts = append(facts, fmt.Sprintf("File %q: %s", file.Name, strings.ReplaceAll(file.Status, "_", " ")))
	}
	if r.Signed != "" {
		facts = append(facts, signings[r.Signed])
	}
	if r.Verdict == verify.Unsealed && r.SealDue != 0 {
		facts = append(facts, "Seal due by: "+r.SealDue.String())
	}
	return write(w, &r.Findings, facts)
}

// Audit writes the report of a desk's history.
func Audit(w io.Writer, r *verify.AuditReport) error {
	facts := []string{fmt.Sprintf("Records: %d, sealed through %d; unsealed: %d; owner's actions with no record: %d; trades not shown: %d",
		r.Records, r.SealedThrough, r.Unsealed, r.Unrecorded, r.NotShown)}
	if r.Answers > 0 {
		facts = append(facts, fmt.Sprintf("Answers: %d; signed by their provider: %d", r.Answers, r.SignedAnswers))
	}
	if r.UnknownKeyAnswers > 0 {
		facts = append(facts, fmt.Sprintf("Signatures by an unknown key, which prove nothing: %d; %s", r.UnknownKeyAnswers, findKey))
	}
	if s := r.Statement; s != nil {
		label := "Statement: "
		if r.Claim != nil && r.Claim.Paper {
			label = "Statement, of real money and not of the paper: "
		}
		facts = append(facts, label+s.Summary)
		for _, caveat := range s.Caveats {
			if !slices.Contains(r.Caveats, verify.Caveat(caveat)) {
				facts = append(facts, "  ! "+caveat.Text)
			}
		}
	}
	if r.Suspect != r.FirstBad {
		facts = append(facts, fmt.Sprintf("First bad record: %d; the one that was changed is most likely %d", r.FirstBad, r.Suspect))
	} else if r.FirstBad != 0 {
		facts = append(facts, fmt.Sprint("First bad record: ", r.FirstBad))
	}
	if r.Claim != nil {
		facts = append(facts, claim(r.Claim))
	}
	if r.SealedThrough != 0 && r.Verdict == verify.Verified {
		facts = append(facts, "Newest sealed fingerprint: "+r.SealedFingerprint.String())
	}
	return write(w, &r.Findings, facts)
}

func claim(c *verify.Claim) string {
	parts := []string{"mode " + c.Mode}
	if c.Paper {
		parts[0] = "paper, with no real money"
	}
	if c.Value != "" {
		parts = append(parts, "value "+c.Value+" USDG")
	}
	if c.ReturnBps != nil {
		parts = append(parts, "return "+base.FormatPercent(*c.ReturnBps))
	}
	return fmt.Sprintf("The operator's claim, in record %d: %s", c.Seq, strings.Join(parts, "; "))
}

var choosers = map[string]string{"reader": "your choice", "built-in": "built in", "publisher": "the publisher's choice"}

func unaskedLine(url string) string {
	return "RPC: " + url + " (the publisher's, not asked: choose it with --rpc)"
}

func write(w io.Writer, f *verify.Findings, facts []string) error {
	var out strings.Builder
	// Details quote records, servers and models.
	line := func(format string, args ...any) { out.WriteString(base.PlainLine(fmt.Sprintf(format, args...)) + "\n") }
	for _, step := range f.Checks {
		status := string(step.Status)
		if step.Status == verify.Fail {
			status = "FAIL"
		}
		line("%-7s  %-9s  %s", status, step.ID, step.Detail)
	}
	line("")
	line("%s: %s", strings.ToUpper(string(f.Verdict)), f.Summary)
	for _, caveat := range f.Caveats {
		line("  ! %s", caveat.Text)
	}
	line("")
	if !f.Desk.IsZero() {
		line("Desk: %s on chain %d", f.Desk, f.ChainID)
	}
	for _, fact := range facts {
		line("%s", fact)
	}
	for _, rpc := range f.RPCs {
		line("RPC: %s (%s)", rpc.URL, choosers[rpc.ChosenBy])
	}
	if f.UnaskedRPC != "" {
		line("%s", unaskedLine(f.UnaskedRPC))
	}
	section := func(title string, items []string) {
		if len(items) > 0 {
			line("")
			line("%s", title)
		}
		for _, item := range items {
			line("  - %s", item)
		}
	}
	section("This proves:", f.Proven)
	section("It does not prove:", f.NotProven)
	section("Taken on the operator's word:", f.OperatorsWord)
	line("")
	line("Next: %s", f.Next)
	_, err := io.WriteString(w, strings.ReplaceAll(out.String(), "\n\n\n", "\n\n"))
	return err
}
