package owner_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
)

func TestFromPaperToMoneyAndOutAgain(t *testing.T) {
	chain, owner := devnettest.StartRobinhood(t), devnet.AddressOf(devnet.Key("owner"))
	chain.Fund(owner)
	chain.Mint(chain.USDG, owner, devnet.Dollars(1000))
	shell := doctest.Shell{Env: []string{"SEALBOOK_RPC_URL=" + chain.URL, "SEALBOOK_OWNER_KEY=" + devnettest.KeyText("owner"), "DATABASE_URL="}}
	var out string
	for _, block := range doctest.Blocks(t, "docs/run.md", "sh") {
		if block == "sealbook agent run\n" {
			agent := shell.Start(t, "sealbook agent run --listen 127.0.0.1:0")
			// A desk is listed once it has a record.
			shell.Run(t, "until curl -fs "+agent.Line("site: ")+"data/index.json | grep 0x; do sleep 0.5; done")
			agent.Stop()
			continue
		}
		out += shell.Run(t, "exec < <(yes)", block)
		if strings.Contains(block, "desk deploy") {
			path := filepath.Join(shell.Dir, "sealbook.toml")
			text, _ := os.ReadFile(path)
			os.WriteFile(path, []byte(strings.Replace(string(text), "mode = \"paper\"\n", doctest.Blocks(t, "docs/run.md", "toml")[0], 1)), 0o600)
		}
	}
	address := regexp.MustCompile(`(?m)^desk +(0x\w+)`).FindStringSubmatch(out)
	if !regexp.MustCompile(`(?m)^SPY +0\.1\d+ +99\.\d+ USDG`).MatchString(out) || address == nil {
		t.Fatalf("the approved trade is not in the Desk:\n%s", out)
	}
	if back := chain.Balance(chain.USDG, owner); back.Cmp(devnet.Dollars(999)) < 0 {
		t.Errorf("the owner got back %s of 1,000 USDG:\n%s", back, out)
	}
	shell.Run(t, "sealbook export --out public", `sealbook audit --deep --rpc "$SEALBOOK_RPC_URL" public/data/`+address[1])
	summary := shell.Run(t, "cat public/data/"+address[1]+"/summary.json")
	if !strings.Contains(summary, `"state":"closed"`) || !regexp.MustCompile(`"held":\{.*?"totalUsdg":"0"`).MatchString(summary) {
		t.Errorf("the pages do not show a closed and empty desk:\n%s", summary)
	}
}
