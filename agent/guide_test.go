package agent_test

import (
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
)

func TestTheGuide(t *testing.T) {
	t.Parallel()
	shell := &doctest.Shell{Env: []string{"SEALBOOK_RPC_URL=" + devnettest.StartRobinhood(t).URL, "DATABASE_URL=" + pgtest.Empty(t)}}
	output := shell.Run(t, append(doctest.Blocks(t, "docs/reference/agent.md", "sh"),
		"sealbook agent resume", "sealbook approvals list", "sealbook agent new-key next.json > next.toml",
		`sealbook init --config third/sealbook.toml --chain-from next.toml`)...)
	for _, want := range []string{"main: 1 TARGET_SET", "main: 2 WOULD_HAVE_ACTED buy", "no stop to lift", "Nothing waits"} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in\n%s", want, output)
		}
	}
}
