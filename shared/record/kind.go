package record

import (
	"strings"

	"github.com/sealbook/sealbook/shared/canon"
)

// Traits say what the records of one version are and have. Other packages ask
// these, and never compare a version's number.
type Traits struct {
	// Envelope is the contract's head, the mandate's fingerprint and exact figures for a move.
	Envelope bool
	// Decision is a trading decision, with a mode and an outcome.
	Decision bool
	// Inputs are the block that was read and all that the rules need to be run again.
	Inputs bool
	// Files are named by their hashes, and are what any agent's call or entry consists of.
	Files bool
}

var traits = [Latest + 1]Traits{
	0: {Decision: true},
	1: {Envelope: true, Decision: true},
	2: {Envelope: true, Decision: true},
	3: {Envelope: true, Decision: true, Inputs: true},
	4: {Envelope: true, Files: true},
}

// TraitsOf gives none for a version that this package does not know.
func TraitsOf(version int64) Traits {
	if version < 0 || version > Latest {
		return Traits{}
	}
	return traits[version]
}

// HasEnvelope is [Traits].Envelope.
func (r *Record) HasEnvelope() bool { return traits[r.Version].Envelope }

// IsDecision is [Traits].Decision.
func (r *Record) IsDecision() bool { return traits[r.Version].Decision }

// HasInputs is [Traits].Inputs.
func (r *Record) HasInputs() bool { return traits[r.Version].Inputs }

// HasFiles is [Traits].Files.
func (r *Record) HasFiles() bool { return traits[r.Version].Files }

// NamesRules reports whether the record says which rules made it, as those of Sealbook's own agent do.
func (r *Record) NamesRules() bool { return r.HasInputs() && !r.Value().Get("rules").IsNull() }

// Acted reports whether the record claims an action on the chain.
func (r *Record) Acted() bool {
	if r.IsDecision() {
		return outcomeActed(r.Outcome)
	}
	return r.Side != ""
}

// outcomeActed reports whether a decision with this outcome claims an action on the chain.
func outcomeActed(outcome string) bool { return strings.HasPrefix(outcome, ActedPrefix) }

// ActedPrefix starts each outcome that claims an action. Version 0 allows any ending.
const ActedPrefix = "ACTED"

// PaperTrade is the outcome of a move that was made on paper, or only described.
const PaperTrade = "WOULD_HAVE_ACTED"

// Label is what a record is listed by: a decision's outcome, or else its kind. The body is r's own.
func (r *Record) Label(body canon.Value) string {
	if r.IsDecision() {
		return r.Outcome
	}
	return body.Get("kind").Str()
}

// LabelActed is [Record.Acted] for one who has only the record's label and side.
func LabelActed(label, side string) bool {
	for _, kind := range v4.Get("kind").Words {
		if label == kind {
			return side != ""
		}
	}
	return outcomeActed(label)
}
