package verify

import (
	"context"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/signature"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/explain"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// The values of a report's Signed, other than "".
const (
	SignedByModel      = "model"
	SignedByGateway    = "gateway" // the provider's, so the model is its word
	SignedByUnknownKey = "unknown_key"
)

// A Signer is a trusted key that signed a record's question and answer.
type Signer struct {
	Key      base.Hash
	Model    string // "" for the provider's gateway
	ChosenBy string // "reader" or "built-in"
}

func (s *Signer) value() any {
	if s == nil {
		return nil
	}
	return canon.Object("key", s.Key.Digits(), "model", only(s.Model != "", s.Model), "chosenBy", s.ChosenBy)
}

func parseKeys(texts []string) (keys []base.Hash, err error) {
	for _, text := range texts {
		key, err := signature.ParseKey(text)
		if err != nil {
			return nil, inputError("a key to trust: " + err.Error())
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// concludeSignature reports on the proof's signature. A record that failed gains nothing by one.
func (c *checker) concludeSignature(conclusion *explain.Conclusion) {
	if c.checked.Decision == nil {
		return
	}
	signing := c.checked.Decision.CompareSignature(c.signature, c.trustedKeys)
	if c.outcome.Worst.Grade == judge.Failed {
		signing = judge.Signing{Fault: signing.Fault}
	}
	conclusion.Signed(signing)
	r, s := c.report, signing.Signature
	switch {
	case s == nil:
		return
	case signing.TrustedBy == "":
		r.Signed = SignedByUnknownKey
		return
	case s.Model == "":
		r.Signed = SignedByGateway
	default:
		r.Signed = SignedByModel
	}
	r.Signer = &Signer{s.Key, s.Model, signing.TrustedBy}
}

// readOwnFiles reads those of one record, and judges its signature if it has one. Many may run at once.
func (a *auditor) readOwnFiles(ctx context.Context, n *evidence.Named) judge.Signing {
	p, keep := &a.published, a.onFiles != nil
	file, _ := p.Signature(ctx, p.Head, n.Record) // one that cannot be had leaves the answer unsigned
	n.ReadOwnFiles(ctx, &p.Folder, keep || file != nil)
	if file == nil {
		return judge.Signing{}
	}
	d := judge.Decide(n.Record, n.Mandate, n.Snapshot)
	d.CompareBodies(n.Record.Seq, n.Bodies)
	signing := d.CompareSignature(file, a.trustedKeys)
	for i := 0; !keep && i < len(n.Bodies); i++ {
		n.Bodies[i].Content = nil
	}
	return signing
}

// countAnswer takes in a record, which may be nil.
func (a *auditor) countAnswer(r *record.Record, signing judge.Signing) {
	if r != nil && r.HasAnswer() {
		a.answers.Add(r.Seq, signing)
	}
}

func (a *auditor) concludeAnswers(conclusion *explain.Conclusion) {
	r, counted := a.report, &a.answers
	r.Answers, r.SignedAnswers, r.UnknownKeyAnswers = counted.Total, counted.Signed, counted.UnknownKey
	if a.outcome.Worst.Grade < judge.Inconclusive {
		conclusion.SignedAnswers(counted)
	}
}
