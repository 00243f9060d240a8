package agent

import (
	"context"
	"time"

	"github.com/sealbook/sealbook/internal/advisor"
	"github.com/sealbook/sealbook/shared/rules"
)

// A Model is an OpenAI-compatible endpoint. With no Name, the built-in advisor answers.
type Model struct {
	URL       string // the base, which usually ends in /v1
	Name      string
	Key       string
	Timeout   time.Duration // a minute unless set
	MaxTokens int64         // 4,096 unless set
}

// Try makes one small call of the kind that a look makes, and says what is wrong with the answer.
func (m Model) Try(ctx context.Context) error {
	return advisor.NewModel(advisor.Endpoint(m)).Ask(ctx, &rules.Question{
		Prompt: rules.Prompt{Text: "Answer with the user's JSON object and nothing else."}, Snapshot: []byte(`{"ok":true}`),
		Schema: []byte(`{"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"],"additionalProperties":false}`),
	}).Trouble()
}
