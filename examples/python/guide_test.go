// Package python_test runs the guide to bringing one's own agent, and the agent in this folder with it.
package python_test

import (
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/devnet"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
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
	shell := doctest.Shell{Dir: dir, Env: []string{
		"SEALBOOK_RPC_URL=" + chain.URL, "SEALBOOK_OWNER_KEY=" + devnettest.KeyText("owner"), "SHIJIMA=" + shijima.String(), "DATABASE_URL=",
	}}
	out := shell.Run(t, append([]string{"exec < <(yes)"}, doctest.Blocks(t, "docs/own-agent.md", "sh")...)...)
	// The commands exit 0 only for that verdict; this is to see that there were two audits.
	if strings.Count(out, "VERIFIED") != 2 {
		t.Errorf("both audits must end in verified:\n%s", out)
	}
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
