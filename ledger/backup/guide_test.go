package backup

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
)

// A live agent on its private Postgres loses its database twice and its key once, and trades on.
func TestTheOperatingGuide(t *testing.T) {
	chain, owner := devnettest.StartRobinhood(t), devnet.AddressOf(devnet.Key("owner"))
	chain.Fund(owner)
	chain.Mint(chain.USDG, owner, devnet.Dollars(2000))
	shell := doctest.Shell{Env: []string{"SEALBOOK_RPC_URL=" + chain.URL, "SEALBOOK_OWNER_KEY=" + devnettest.KeyText("owner"), "DATABASE_URL="}}
	run := func(blocks ...string) string { return shell.Run(t, append([]string{"exec < <(yes)"}, blocks...)...) }
	run("sealbook init", "sealbook desk deploy", "sealbook desk deposit 1000 --gas 0.003",
		`sed -i.bak 's/^mode = "paper"/mode = "on_its_own"/' sealbook.toml`, "sealbook agent once", "sealbook export --out public")
	address := filepath.Base(must(filepath.Glob(shell.Dir + "/public/data/0x*"))[0])
	host := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(shell.Dir, "public"))))
	defer host.Close()
	shell.Replace = []string{"https://example.com/agent", host.URL, "0xYourDesk", address, "audit --deep", "audit --deep --rpc " + chain.URL}

	var out string
	for _, block := range doctest.Blocks(t, "docs/reference/operate.md", "sh") {
		if strings.Contains(block, "sealbook-data.lost") { // so that it has cause to decide again
			run("sealbook desk deposit 1000")
		}
		said := run(block)
		out += said
		switch {
		case strings.Contains(block, "new-key"):
			config := filepath.Join(shell.Dir, "sealbook.toml")
			ok(os.WriteFile(config, regexp.MustCompile(`(?s)\n\[operator\].*?\n\n`).ReplaceAllLiteral(must(os.ReadFile(config)), []byte("\n"+said)), 0o600))
		case strings.Contains(block, "backup nightly.zip"): // the backup falls behind
			out += run("sealbook agent once")
		case strings.Contains(block, "agent once"): // as a publisher's watcher would
			out += run("sealbook export --out public")
		}
	}
	out += run("sealbook seal", "sealbook export --out public", "sealbook audit --deep public/data/"+address)
	if !regexp.MustCompile(`(?s)4 records \(1 new\).*4 records \(4 new\).*\nmain: 5 `).MatchString(out) {
		t.Errorf("the agent did not carry on from its published records:\n%s", out)
	}
	if mode := must(os.Stat(filepath.Join(shell.Dir, "nightly.zip"))).Mode(); mode&0o077 != 0 {
		t.Errorf("the backup is %v", mode)
	}
}
