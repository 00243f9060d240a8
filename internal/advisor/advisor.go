// Package advisor answers the one question of a look. A Model asks an
// OpenAI-compatible endpoint; Builtin is plain arithmetic. Either gives raw text,
// which only the rules read and judge.
package advisor

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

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
}

// New gives the advisor that the settings name.
func New(settings Endpoint) Advisor {
	if settings.Name == "" {
		return Builtin{}
	}
	return NewModel(settings)
}

// Trouble says to the owner why an answer is no JSON at all, or is nil.
func (a Answer) Trouble() error {
	switch {
	case a.Error != "":
		return errors.New(strings.TrimSuffix(a.Error+": "+a.ProviderError, ": "))
	case a.Refusal != "":
		return errors.New("the model refused: " + a.Refusal)
	case a.FinishReason == "length":
		return errors.New("the answer was cut off; raise max_tokens under [model]")
	case !json.Valid([]byte(a.Raw)):
		return errors.New("the answer is not JSON; the model must support a strict JSON schema")
	}
	return nil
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
	case a.Error != "":
		return &Failure{a.Error, a.ProviderError}
	case a.Refusal != "":
		return &Failure{"the model would not answer", firstWords(a.Refusal)}
	case refusal.Code == "cut_off":
		return &Failure{Cause: "the answer was cut off; raise max_tokens under [model]"}
	default:
		return &Failure{Cause: "the answer was refused (" + refusal.Code + "): " + refusal.Text}
	}
}

// firstWords keeps what fits in a line of a log or a notice.
func firstWords(text string) string {
	characters := []rune(strings.Join(strings.Fields(text), " "))
	return string(characters[:min(len(characters), maxDetail)])
}
