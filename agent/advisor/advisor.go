// Package advisor answers the one question of a look. A Model asks an
// OpenAI-compatible endpoint; Builtin is plain arithmetic. Either gives raw text,
// which only the rules read and judge.
package advisor

import (
	"context"
	"strings"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/rules"
)

// An Advisor is told nothing but the question. Its failure is an answer like any
// other, since every call is recorded.
type Advisor interface {
	Ask(ctx context.Context, q *rules.Question) Answer
}

// An Answer is what is published, and what only the owner may see.
type Answer struct {
	rules.Answer
	// These are stored beside the record, unhashed.
	RequestID, ProviderError string
	// The exact bodies of the call that answered. Both are nil if either holds a secret.
	Request, Response []byte
}

// New gives the advisor that the settings name. The history may be nil.
func New(settings config.Endpoint, history History) Advisor {
	if settings.Name == "" {
		return Builtin{}
	}
	return NewModel(settings, history)
}

// A Failure is why a question brought no decision, for the owner.
type Failure struct {
	Cause    string // in our own words
	Provider string // the provider's own reason, without secrets; it may be empty
}

func (f *Failure) Error() string { return strings.TrimSuffix(f.Cause+": "+f.Provider, ": ") }

// Failure says why the decision that was made from this answer took no advice.
// It is nil if the answer was taken, or if nothing was asked.
func (a Answer) Failure(decision *rules.Decision) *Failure {
	switch refusal := decision.Summary().Refusal; {
	case refusal == nil:
		return nil
	case a.Incomplete() != nil:
		return a.Incomplete()
	default:
		return &Failure{Cause: "the answer was refused (" + refusal.Code + "): " + shorten(refusal.Text)}
	}
}

// Incomplete says why no whole answer came, or is nil if one did, whatever it says.
func (a Answer) Incomplete() *Failure {
	switch {
	case a.Error != "":
		return &Failure{a.Error, a.ProviderError}
	case a.Refusal != "":
		return &Failure{"the model would not answer", shorten(a.Refusal)}
	case a.FinishReason == "length":
		return &Failure{Cause: "the answer was cut off; raise max_tokens under [model]"}
	}
	return nil
}
