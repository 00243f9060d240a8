package advisor

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/rules"
)

// A requestForm is one of config.Forms with one of config.LimitMembers.
type requestForm struct{ answer, limitMember string }

// A History gives the newest answer on a desk's record, or nil, so that a restart does not search for the form again.
type History func(context.Context) *rules.Answer

// forms lists those that the settings allow: the one that was last taken, and then the
// best first. members are the added ones, as a record would keep them.
func (m *Model) forms(ctx context.Context, members string) (forms []requestForm) {
	allowed := func(fixed string, all []string) []string {
		if fixed != "" {
			return []string{fixed}
		}
		return all
	}
	for _, answer := range allowed(m.settings.Form, config.Forms) {
		for _, member := range allowed(m.settings.LimitMember, config.LimitMembers) {
			forms = append(forms, requestForm{answer, member})
		}
	}
	taken := m.taken.Load()
	if taken == nil && m.history != nil {
		if a := m.history(ctx); a != nil && a.RequestedModel == m.settings.Name && a.Members == members {
			taken = &requestForm{a.Form, a.LimitMember}
		}
	}
	if taken == nil || !slices.Contains(forms, *taken) {
		return forms
	}
	return append([]requestForm{*taken}, slices.DeleteFunc(forms, func(f requestForm) bool { return f == *taken })...)
}

func (f requestForm) apply(params *openai.ChatCompletionNewParams, q *rules.Question, limit int64) {
	if f.limitMember == config.MaxTokens {
		params.MaxTokens = openai.Int(limit)
	} else {
		params.MaxCompletionTokens = openai.Int(limit)
	}
	switch f.answer {
	case config.JSONSchema:
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "answer", Strict: openai.Bool(true), Schema: json.RawMessage(q.Schema)},
		}
	case config.JSONObject:
		params.ResponseFormat.OfJSONObject = &shared.ResponseFormatJSONObjectParam{}
	}
}
