// Package python_test runs the guide to bringing one's own agent, and the agent in this folder with it.
package python_test

import (
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

func TestTheGuide(t *testing.T) {
	chain, dir := devnettest.StartRobinhood(t), doctest.TempDir(t)
	chain.Fund(devnet.AddressOf(devnet.Key("owner")))
	shijima, history := oldHistory(t, chain)
	agent, err := os.ReadFile("agent.py")
	if err != nil {
		t.Fatal(err)
	}
	os.WriteFile(filepath.Join(dir, "agent.py"), agent, 0o644)
	os.WriteFile(filepath.Join(dir, "history.jsonl"), history, 0o644)
	model := httptest.NewServer(named(standin.Model(func([]byte) standin.Answer { return standin.Answer{Text: "From 650 to 670."} })))
	defer model.Close()
	node, _ := url.Parse(chain.URL)
	rpc := httptest.NewServer(named(httputil.NewSingleHostReverseProxy(node)))
	defer rpc.Close()
	shell := doctest.Shell{
		Dir: dir,
		Env: []string{
			"SEALBOOK_RPC_URL=" + rpc.URL, "SEALBOOK_OWNER_KEY=" + devnettest.KeyText("owner"), "SHIJIMA=" + shijima.String(), "DATABASE_URL=",
			"SEALBOOK_GATEWAY_TOKEN=", "OPENAI_API_KEY=sk-0123456789abcdef",
		},
		Replace: []string{
			// The gateway goes to the background, on a free port.
			"https://api.openai.com/v1 --bodies private", model.URL + ` --bodies private --listen 127.0.0.1:0 > gateway.txt &
				until GATEWAY=$(sed -n 's/^gateway: //p' gateway.txt) && [ "$GATEWAY" ]; do kill -0 $!; sleep 0.1; done`,
			"http://127.0.0.1:8788", "$GATEWAY",
		},
	}
	out := shell.Run(t, append([]string{"exec < <(yes); : > gateway.txt"}, doctest.Blocks(t, "docs/own-agent.md", "sh")...)...)
	// The commands exit 0 only for that verdict; this is to see that there were two audits.
	if strings.Count(out, "VERIFIED") != 2 || !strings.Contains(out, "&seq=3\n") || !strings.Contains(out, "seals a day") {
		t.Errorf("the example's forecast must be record 3, doctor must give the cost, and both audits must end in verified:\n%s", out)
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
