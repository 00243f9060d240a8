package config

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/signature"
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
	Signed                     bool
}

// Builtin reports whether the built-in advisor answers in place of a model.
func (m Model) Builtin() bool { return m.Name == "" }

// Endpoint is the model with its key read in.
func (m Model) Endpoint() Endpoint {
	return Endpoint{
		URL: m.URL, Name: m.Name, Key: strings.TrimSpace(os.Getenv(m.KeyEnv)), Timeout: m.Timeout, MaxTokens: m.MaxTokens,
		Form: m.Form, LimitMember: m.LimitMember, Members: m.Members, Signed: m.Signed,
	}
}

// readModel reads a [model] table over the model that it inherits from.
func readModel(t *table, m Model) Model {
	url := t.url("url", m.URL)
	if url != m.URL && m.URL != "" {
		// One provider's key must not go to another, and nor do its ways.
		m.KeyEnv, m.Form, m.LimitMember, m.Members, m.Signed = "", "", "", "", false
	}
	m = Model{
		URL: url, Name: t.text("name", m.Name), KeyEnv: variable(t, "key_env", m.KeyEnv),
		// An answer must leave time to act before its block is five minutes old.
		Timeout:   time.Duration(t.integer("timeout_seconds", int64(m.Timeout.Seconds()), 1, 240)) * time.Second,
		MaxTokens: t.integer("max_tokens", m.MaxTokens, 100, 100_000),
		Form:      fixedOrAuto(t, "form", m.Form, Forms), LimitMember: fixedOrAuto(t, "limit_member", m.LimitMember, LimitMembers),
		Members: readMembers(t, m.Members), Signed: readSigner(t, m.Signed),
	}
	if m.Signed && m.Name != "builtin" {
		requireHarmless(t, m.Members)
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

// readSigner reports whether answers are signed.
func readSigner(t *table, inherited bool) bool {
	if !t.has("signer") {
		return inherited
	}
	name := t.text("signer", "")
	if name != signature.Scheme && name != "none" && name != "" {
		t.fail("signer", "%q is not one of %s, none", name, signature.Scheme)
	}
	return name == signature.Scheme
}

// requireHarmless refuses the members with which no reader would take a signature.
func requireHarmless(t *table, members string) {
	key := "members"
	if !t.has(key) {
		key = "signer"
	}
	all, _ := canon.Parse([]byte(members))
	for _, name := range all.Keys() {
		if !signature.Harmless(name, all.Get(name)) {
			t.fail(key, "with a signer, the member %s cannot be set like this, since it could dictate the answer; only these can: %s",
				name, signature.HarmlessMembers)
		}
	}
}
