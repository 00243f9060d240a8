// Package python_test runs the guide to bringing one's own agent, and the agent in this folder with it.
package python_test

import (
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A world is a local chain and a model, each behind a loopback URL.
type world struct {
	chain      *devnet.Chain
	rpc, model string
}

func newWorld(t *testing.T, chainID uint64) world {
	chain := devnettest.Start(t, devnet.Options{ChainID: chainID, Still: true})
	chain.FollowWallClock()
	model := httptest.NewServer(named(standin.Model(func([]byte) standin.Answer { return standin.Answer{Text: "Up 10.25% this year, so 0.62."} })))
	t.Cleanup(model.Close)
	rpc := httptest.NewServer(named(chain))
	t.Cleanup(rpc.Close)
	return world{chain, rpc.URL, model.URL}
}

// shell is in a new folder that holds only the example, with none of this machine's secrets.
func (w world) shell(t *testing.T, env ...string) *doctest.Shell {
	s := &doctest.Shell{Dir: doctest.TempDir(t), Replace: []string{"https://api.openai.com/v1", w.model}}
	for _, name := range config.SecretVariables(nil) {
		s.Env = append(s.Env, name+"=")
	}
	s.Env = append(append(s.Env, "SEALBOOK_RPC_URL="+w.rpc), env...)
	copyFile(t, "agent.py", s.Dir)
	return s
}

func copyFile(t *testing.T, name, dir string) {
	if err := os.WriteFile(filepath.Join(dir, filepath.Base(name)), read(t, name), 0o644); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) []byte {
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

var fundLine = regexp.MustCompile(`(?m)^fund: (0x[0-9a-f]{40}) with ([0-9.]+) ETH on .*chain \d+`)

// fund sends exactly what an output asks for.
func (w world) fund(t *testing.T, output string) (operator base.Address) {
	t.Helper()
	asked := fundLine.FindStringSubmatch(output)
	if asked == nil {
		t.Fatalf("nothing is to be funded:\n%s", output)
	}
	operator, _ = base.ParseAddress(asked[1])
	w.chain.SendETH(operator, devnet.Units(asked[2], 18))
	return operator
}

func TestFromAnEmptyFolderToCheckItAndOnThroughTheGuide(t *testing.T) {
	t.Parallel()
	w, blocks := newWorld(t, config.LocalChainID), doctest.Blocks(t, "docs/own-agent.md", "sh")
	shell := w.shell(t, "OPENAI_API_KEY=sk-0123456789abcdef")
	shell.Replace = append(shell.Replace, "--chain arbitrum", "--chain 31337", " -- python3", " --listen 127.0.0.1:0 -- python3")

	started := shell.Run(t, blocks[0])
	gateway := shell.Start(t, `exec python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' `+blocks[1])
	link := "http://" + strings.TrimSpace(gateway.Line("http://"))
	gateway.Line("The command has ended")
	asked := gateway.Line("fund: ")
	operator := w.fund(t, started)
	gateway.Line("All that was recorded is sealed")

	desk := keys.FirstContract(operator).String()
	if !strings.HasPrefix(asked, operator.String()) || !strings.HasSuffix(link, desk+"&seq=2") || strings.Contains(started, desk) {
		t.Errorf("both must ask for the operator and never for the Desk, %s:\n%s\n%s", desk, started, gateway.Output())
	}
	page := browsertest.New(t).Page(t)
	page.Open(link)
	const button = `[...document.querySelectorAll("button")].find(b => b.textContent.trim() === "Check it")`
	page.Wait(button)
	browsertest.Eval[bool](page, button+`.click(), true`)
	page.Wait(`document.querySelector("[data-verdict]")?.dataset.verdict`)
	if verdict := browsertest.Eval[string](page, `document.querySelector("[data-verdict]").dataset.verdict`); verdict != "verified" {
		t.Fatalf("the page says %s:\n%s", verdict, page.Text("body"))
	}

	shijima, history := oldHistory(t, w.chain)
	if err := os.WriteFile(filepath.Join(shell.Dir, "history.jsonl"), history, 0o644); err != nil {
		t.Fatal(err)
	}
	shell.Env = append(shell.Env, "SHIJIMA="+shijima.String())
	shell.Replace = []string{
		// The gateway goes to the background, on a free port.
		"https://api.openai.com/v1 --bodies private", w.model + ` --bodies private --listen 127.0.0.1:0 > gateway.txt &
			until GATEWAY=$(sed -n 's/^gateway: //p' gateway.txt) && [ "$GATEWAY" ]; do kill -0 $!; sleep 0.1; done`,
		"http://127.0.0.1:8788", "$GATEWAY",
		"--chain-id 4663", "--chain-id 31337",
		"https://rpc.mainnet.chain.robinhood.com", w.rpc,
		"sealbook audit ", "sealbook audit --rpc " + w.rpc + " ",
	}
	withPrice := "python3 agent.py a-model --feed " + w.chain.Asset("SPY").Feed.String() + "; sealbook seal; kill $!; wait $!; " +
		"sealbook export --out public; sealbook score --json --csv forecasts.csv --rpc " + w.rpc + " public/data/" + desk + " > score.json; cat forecasts.csv"
	out := shell.Run(t, slices.Concat([]string{"exec < <(yes); : > gateway.txt"}, blocks[2:], []string{withPrice})...)
	// The commands exit 0 only for that verdict; this is to see that there were two audits.
	if strings.Count(out, "VERIFIED") != 2 || !strings.Contains(out, "&seq=5\n") || !strings.Contains(out, "seals a day") {
		t.Errorf("doctor must give the cost, both audits must end in verified, and the last forecast must be record 5:\n%s", out)
	}
	if !strings.Contains(out, "5,open,,"+w.chain.Asset("SPY").Feed.String()) {
		t.Errorf("the last forecast must be open:\n%s", out)
	}
}

// named refuses Python's own User-Agent, as many real servers do.
func named(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.UserAgent(), "Python") {
			http.Error(w, "no bots", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// oldHistory is a record of each of Shijima's versions, each sealed on a Desk.
func oldHistory(t *testing.T, chain *devnet.Chain) (desk base.Address, lines []byte) {
	operator := devnet.Key("old operator")
	desk = chain.DeployDesk(contracts.Setup{Owner: devnet.AddressOf(devnet.Key("old owner")), Operator: devnet.AddressOf(operator)})
	var previous, head base.Hash
	for version := range uint64(3) {
		now := base.Time(chain.Now().UnixMilli())
		body := canon.Object("schemaVersion", version, "kind", "decision", "chainId", chain.ID, "desk", desk, "seq", version+1,
			"prevHash", previous, "mode", "shadow", "outcome", "NOTHING_TO_DO", "evidence", []string{})
		if version == 0 {
			body = body.With("createdAt", now).With("trigger", "cron")
		} else {
			body = body.With("decidedAt", now).With("wake", canon.Object("scheduledFor", now, "trigger", "cron")).
				With("chain", canon.Object("seqBefore", version, "headBefore", head)).With("blockers", []string{})
			for _, key := range strings.Fields("mandate valuation need candidate deferral serv gate override ask preview") {
				body = body.With(key, nil)
			}
		}
		r, err := record.Parse(body.Bytes())
		if err == nil {
			_, err = chain.Send(operator, desk, contracts.Pack("checkpoint", r.Fingerprint, big.NewInt(1<<40)))
		}
		if err != nil {
			t.Fatal(err)
		}
		previous, head = r.Fingerprint, evm.NextHead(head, version+1, r.Fingerprint)
		lines = append(append(lines, r.Bytes...), '\n')
	}
	return desk, lines
}
