package child

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/server/gateway"
)

func TestNoKeyIsLedToAnotherProvider(t *testing.T) {
	for upstreams, want := range map[string]string{
		"https://api.openai.com/v1":                            "OPENAI_BASE_URL=G/v1",
		"https://api.anthropic.com/v1":                         "ANTHROPIC_BASE_URL=G/v1",
		"https://api.anthropic.com.example/v1":                 "OPENAI_BASE_URL=G/v1",
		"https://a.example/v1 anthropic=https://b.example":     "OPENAI_BASE_URL=G/v1 ANTHROPIC_BASE_URL=G/to/anthropic",
		"claude=https://api.anthropic.com x=https://b.example": "ANTHROPIC_BASE_URL=G/to/claude",
		"openai=https://a.example":                             "OPENAI_BASE_URL=G/to/openai",
		"gemini=https://a.example":                             "",
	} {
		var c Command
		for text := range strings.FieldsSeq(upstreams) {
			u, err := gateway.ParseUpstream(text)
			if err != nil {
				t.Fatal(err)
			}
			c.gateway.Upstreams = append(c.gateway.Upstreams, u)
		}
		if got := c.environment(nil, "G"); !slices.Equal(got, strings.Fields("SEALBOOK_URL=G "+want)) {
			t.Errorf("%s gives %q", upstreams, got)
		}
	}
}

func TestTheCommandsStatusAndEnvironment(t *testing.T) {
	t.Setenv("SEALBOOK_OPERATOR_KEY", "secret")
	t.Setenv("SEALBOOK_UPSTREAM_KEY_GEMINI", "secret")
	t.Setenv("OPENAI_API_KEY", "the agent's own")
	o := gateway.Options{Token: "token", Upstreams: []gateway.Upstream{{Name: "openai", URL: &url.URL{}}}}
	for script, want := range map[string]int{
		"exit 7":        7,
		"kill -TERM $$": 143,
		`test "$SEALBOOK_OPERATOR_KEY$SEALBOOK_UPSTREAM_KEY_GEMINI$OPENAI_API_KEY" = token`: 0,
	} {
		c, err := New([]string{"sh", "-c", script}, o, config.SecretVariables(nil))
		if err != nil {
			t.Fatal(err)
		}
		if status, err := c.Run("G"); status != want || err != nil {
			t.Errorf("%s: %d, %v", script, status, err)
		}
	}
	if _, err := New([]string{"no-such-agent"}, o, nil); err == nil {
		t.Error("a program that does not exist was found")
	}
}
