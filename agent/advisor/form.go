package advisor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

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

// body is the request that asks a question in this form.
func (f requestForm) body(settings config.Endpoint, q *rules.Question) ([]byte, error) {
	type object = map[string]any
	request, err := config.ParseMembers(settings.Members)
	if err != nil {
		return nil, fmt.Errorf("members: %w", err)
	}
	request["model"] = settings.Name
	request["messages"] = []object{
		{"role": "system", "content": q.Prompt.Text},
		{"role": "user", "content": string(q.Snapshot)},
	}
	request[f.limitMember] = settings.MaxTokens
	switch f.answer {
	case config.JSONSchema:
		// The schema is not decoded, since the order of its properties steers what the model writes first.
		schema := object{"name": "answer", "strict": true, "schema": json.RawMessage(q.Schema)}
		request["response_format"] = object{"type": f.answer, "json_schema": schema}
	case config.JSONObject:
		request["response_format"] = object{"type": f.answer}
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(request)
	return bytes.TrimSpace(body.Bytes()), err
}
