//go:build unix

package soak

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/internal/tools/devnet"
)

// writeConfig writes the file for desks from openDesk.
func writeConfig(t *testing.T, path string, chain *devnet.Chain, rpc, model string, desks ...config.Desk) {
	t.Helper()
	settings := demo.ChainConfig(chain)
	settings.RPC = rpc
	must(t, config.WriteChain(path, "data", settings))
	text, err := os.ReadFile(path)
	must(t, err)
	text = fmt.Appendf(text, "[model]\nurl = %q\nname = 'stand-in'\n", model)
	for _, desk := range desks {
		text = fmt.Appendf(text, "[[desk]]\nname = %q\naddress = '%s'\nmode = 'on_its_own'\nstrategy = 'rebalance'\ndeposit = 1000\n[desk.targets]\n%s = 20\n",
			desk.Name, desk.Address, chain.Assets[0].Symbol)
	}
	must(t, os.WriteFile(path, text, 0o600))
}

func keyVariable() string {
	return "SEALBOOK_OPERATOR_KEY=" + hex.EncodeToString(crypto.FromECDSA(operator))
}

// Two of `sealbook agent run`, with River between them, make each desk's trade once.
func TestTheGuideToManyDesks(t *testing.T) {
	t.Parallel()
	db, chain := pgtest.New(t), devnettest.Start(t, devnet.Options{Still: true})
	chain.FollowWallClock()
	desks := []config.Desk{openDesk(chain, "one"), openDesk(chain, "two"), openDesk(chain, "three")}
	dir := t.TempDir()
	path := filepath.Join(dir, config.DefaultPath)
	writeConfig(t, path, chain, chain.URL, newModel(t).url, desks...)
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, append([]byte("metrics = '127.0.0.1:0'\n"), text...), 0o600))

	blocks := doctest.Blocks(t, "docs/reference/scale.md", "sh")
	shell := doctest.Shell{Dir: dir, Env: []string{keyVariable(), "DB=" + db.URL}, Replace: []string{
		"postgres://sealbook@db.example.com/sealbook", `"$DB"`, "http://127.0.0.1:9787/metrics", `"$(sed -n 's/^metrics: //p' first.log)"`,
	}}
	const traded = `for try in $(seq 1200); do
		if [ "$(cat first.log second.log | grep -c '"outcome":"ACTED"')" -ge 3 ] && grep -q ^site: first.log; then break; fi; sleep 0.1
	done`
	output := shell.Run(t, blocks[0], traded, blocks[1], "kill $(jobs -p); wait; cat first.log second.log")
	for _, desk := range desks {
		if moves := checkBooks(t, chain, db.Pool, desk, devnet.AddressOf(operator)); moves != 1 {
			t.Errorf("%s made %d trades", desk.Name, moves)
		}
		if want := `sealbook_desk_stopped{desk="` + desk.Address.String() + `"} 0`; !strings.Contains(output, want) {
			t.Errorf("no %s", want)
		}
	}
	if t.Failed() || strings.Contains(output, `"level":"ERROR"`) {
		t.Error(output)
	}
}
