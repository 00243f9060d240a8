package frozen_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/devnet"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/testing/release1"
	"github.com/sealbook/sealbook/shared/canon"
)

// Release 1 leaves a desk with a target, a holding and two open requests, and this release takes over its folder and its database.
const upgrade = `
edit() { sed "$1" sealbook.toml > edited && mv edited sealbook.toml; }
approve_oldest() { "$1" approvals list > open; "$1" approvals approve "$(awk 'NR == 1 { print $1 }' open)"; }

"$OLD" init --thesis "Own large technology." --assets SPY,NVDA,QQQ
"$OLD" desk deploy --yes
"$OLD" desk deposit 1000 --gas 0.05 --yes
edit 's/^mode = .*/mode = "ask_first"/'
"$OLD" agent once
approve_oldest "$OLD"
"$OLD" agent once

sealbook agent once
approve_oldest sealbook
sealbook agent once

edit 's/^mode = .*/mode = "paper"/'
sealbook agent once
sealbook desk withdraw 100 --yes
edit 's/^mode = .*/mode = "on_its_own"/; s/^assets = .*/assets = ["QQQ"]/'
sealbook agent once
sealbook seal
sealbook export --out public

sealbook audit public/data/0x* --deep --rpc "$SEALBOOK_RPC_URL" --json > new.json || true
"$OLD" audit public/data/0x* --deep --rpc "$SEALBOOK_RPC_URL" --json > old.json || true
`

func TestADeskOfRelease1CarriesOnUnderRules2(t *testing.T) {
	t.Parallel()
	chain, owner := devnettest.StartRobinhood(t), devnet.AddressOf(devnet.Key("owner"))
	chain.Fund(owner)
	chain.Mint(chain.USDG, owner, devnet.Dollars(1000))
	shell := &doctest.Shell{Env: []string{
		"OLD=" + release1.Binary(t), "SEALBOOK_RPC_URL=" + chain.URL, "DATABASE_URL=" + pgtest.Empty(t),
		"SEALBOOK_OWNER_KEY=" + devnettest.KeyText("owner"),
	}}
	shell.Run(t, upgrade)

	var old, crossed []canon.Value
	for line := range bytes.Lines(must(os.ReadFile(must(filepath.Glob(shell.Dir + "/public/data/0x*/records/0.jsonl"))[0]))) {
		r := must(canon.Parse(line))
		if version, _ := r.Get("rules").Get("version").Int(); version == 1 {
			old = append(old, r)
		} else {
			crossed = append(crossed, r)
		}
	}
	some := func(what string, holds func(r canon.Value) bool) {
		t.Helper()
		if !slices.ContainsFunc(crossed, holds) {
			t.Errorf("no record under rules 2 %s", what)
		}
	}
	baseline := old[len(old)-1].Get("performance").Get("baselineUsdg")
	some("carries out a request of rules 1, toward its target and on its book", func(r canon.Value) bool {
		request, _ := r.Get("approvalOf").Get("decisionSeq").Int()
		return r.Get("outcome").Str() == "ACTED" && request > 0 && request <= int64(len(old)) &&
			r.Get("target").Get("setBy").Get("seq").Equal(old[0].Get("seq")) && r.Get("performance").Get("baselineUsdg").Equal(baseline)
	})
	some("goes on with the real book after paper, valuing what is off the list", func(r canon.Value) bool {
		return r.Get("performance").Get("withdrawnUsdg").Str() == "100" && len(r.Get("rules").Get("inputs").Get("unlisted").Items()) == 2
	})

	audit := func(file string) (verdict, statuses string) {
		var report struct {
			Verdict string
			Checks  []struct{ ID, Status, Detail string }
		}
		check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(shell.Dir, file))), &report))
		for _, c := range report.Checks {
			statuses += fmt.Sprintf("[%s] %s: %s\n", c.Status, c.ID, c.Detail)
		}
		return report.Verdict, statuses
	}
	if verdict, checks := audit("new.json"); verdict != "verified" || strings.Contains(checks, "[unknown]") || !strings.Contains(checks, "[pass] carried") {
		t.Errorf("the deep audit is %s:\n%s", verdict, checks)
	}
	if verdict, checks := audit("old.json"); verdict != "verified" || !strings.Contains(checks, "[unknown] replay") {
		t.Errorf("release 1's deep audit is %s:\n%s", verdict, checks)
	}
}
