package config

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"
)

// A Model is an OpenAI-compatible endpoint. The zero Model is the built-in advisor.
type Model struct {
	URL    string
	Name   string
	KeyEnv string // the variable that holds the key

	// Each is zero for the client's default. [Endpoint] documents them.
	Timeout                    time.Duration
	MaxTokens                  int64
	Form, LimitMember, Members string
}

// Builtin reports whether the built-in advisor answers in place of a model.
func (m Model) Builtin() bool { return m.Name == "" }

// Endpoint is the model with its key read in.
func (m Model) Endpoint() Endpoint {
	return Endpoint{
		URL: m.URL, Name: m.Name, Key: strings.TrimSpace(os.Getenv(m.KeyEnv)), Timeout: m.Timeout, MaxTokens: m.MaxTokens,
		Form: m.Form, LimitMember: m.LimitMember, Members: m.Members,
	}
}

// readModel reads a [model] table over the model that it inherits from.
func readModel(t *table, m Model) Model {
	url := t.url("url", m.URL)
	if url != m.URL && m.URL != "" {
		// One provider's key must not go to another, and nor do its ways.
		m.KeyEnv, m.Form, m.LimitMember, m.Members = "", "", "", ""
	}
	m = Model{
		URL: url, Name: t.text("name", m.Name), KeyEnv: variable(t, "key_env", m.KeyEnv),
		// An answer must leave time to act before its block is five minutes old.
		Timeout:   time.Duration(t.integer("timeout_seconds", int64(m.Timeout.Seconds()), 1, 240)) * time.Second,
		MaxTokens: t.integer("max_tokens", m.MaxTokens, 100, 100_000),
		Form:      fixedOrAuto(t, "form", m.Form, Forms), LimitMember: fixedOrAuto(t, "limit_member", m.LimitMember, LimitMembers),
		Members: readMembers(t, m.Members),
	}
	switch {
	case m.Name == "builtin":
		m.Name = ""
	case len(t.values) == 0:
	case m.Name == "":
		t.fail("name", `is missing; give the model's name, or "builtin"`)
	case m.URL == "":
		t.fail("url", "is missing; give the endpoint's base URL, which usually ends in /v1")
	}
	return m
}

// fixedOrAuto reads one of the options, or "auto", which it gives as "".
func fixedOrAuto(t *table, key, inherited string, options []string) string {
	switch text := t.text(key, cmp.Or(inherited, "auto")); {
	case slices.Contains(options, text):
		return text
	case text != "auto":
		t.fail(key, "%q is not one of auto, %s", text, strings.Join(options, ", "))
	}
	return ""
}

// readMembers gives the table `members` as JSON, or "" if it is empty.
func readMembers(t *table, inherited string) string {
	values := typed[map[string]any](t, "members", nil, "a table, such as { temperature = 0.2 }")
	if !t.has("members") {
		return inherited
	}
	if len(values) == 0 {
		return ""
	}
	text, err := json.Marshal(values)
	if err != nil {
		t.fail("members", "holds a number that JSON does not have")
	} else if _, err := ParseMembers(string(text)); err != nil {
		t.fail("members", "%v", err)
	}
	return string(text)
}
