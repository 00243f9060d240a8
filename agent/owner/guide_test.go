package owner

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/internal/transport"
)

// inBrowser runs a command that has --wallet, and signs each of its steps on the page.
func inBrowser(t *testing.T, b *bench, page *browsertest.Page, shell *doctest.Shell, command string) string {
	p := shell.Start(t, command+" <<< y; echo \"exit: $?\"")
	v := &visit{Page: page, bench: b, t: t, url: p.Line("wallet: ")}
	v.open("")
	v.press("Connect")
	const ended = `document.querySelector("[data-ended]")`
	for step := 1; ; step++ {
		v.Wait(fmt.Sprintf(`%s || document.body.innerText.includes("Sign step %d")`, ended, step))
		if browsertest.Eval[bool](page, "Boolean("+ended+")") {
			break
		}
		v.sign(step)
	}
	if p.Line("exit: ") != "0" {
		t.Fatalf("%s:\n%s", command, p.Output())
	}
	return p.Output()
}

func TestFromThePastToMoneyAndOutAgain(t *testing.T) {
	t.Parallel()
	chain, page := devnettest.StartRobinhood(t), browsertest.New(t).Page(t)
	b := &bench{Session: Session{Account: transact.Account{RPC: transport.RPC(chain.URL), ChainID: chain.ID, Key: ownerKey}}}
	chain.Fund(owner)
	chain.Mint(chain.USDG, owner, devnet.Dollars(1000))
	shell := doctest.Shell{Env: []string{"SEALBOOK_RPC_URL=" + chain.URL, "DATABASE_URL="}}
	var out string
	for _, block := range doctest.Blocks(t, "docs/run.md", "sh") {
		if block == "sealbook agent run\n" {
			agent := shell.Start(t, "sealbook agent run --listen 127.0.0.1:0")
			// A desk is listed once it has a record.
			shell.Run(t, "until curl -fs "+agent.Line("site: ")+"data/index.json | grep 0x; do sleep 0.5; done")
			agent.Stop()
			continue
		}
		for line := range strings.Lines(block) {
			if strings.Contains(line, "--wallet") {
				out += inBrowser(t, b, page, &shell, strings.TrimSpace(line))
			} else {
				out += shell.Run(t, line)
			}
		}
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
	for _, want := range []string{"This is a simulation", "US persons", "sell 0.0", "First the operator seals", "Sent 0.00"} {
		if !strings.Contains(out, want) {
			t.Errorf("nothing says %q:\n%s", want, out)
		}
	}
	shell.Run(t, "test -s backtest.html", "sealbook export --out public", `sealbook audit --deep --rpc "$SEALBOOK_RPC_URL" public/data/`+address[1])
	summary := shell.Run(t, "cat public/data/"+address[1]+"/summary.json")
	if !strings.Contains(summary, `"state":"closed"`) || !regexp.MustCompile(`"held":\{.*?"totalUsdg":"0"`).MatchString(summary) {
		t.Errorf("the pages do not show a closed and empty desk:\n%s", summary)
	}
}
