//go:build unix

package soak

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/demo"
	"github.com/sealbook/sealbook/internal/devnet"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
)

var owner, operator = devnet.Key("owner"), devnet.Key("operator")

// openDesk deploys a Desk that one buy of its first asset brings to its target.
func openDesk(chain *devnet.Chain, name string) config.Desk {
	desk := config.Desk{Name: name, PerActionCap: devnet.Dollars(300), DailyCap: devnet.Dollars(1000)}
	desk.Address = chain.DeployDesk(chain.Setup(devnet.AddressOf(owner), devnet.AddressOf(operator), desk.PerActionCap, desk.DailyCap))
	chain.Mint(chain.USDG, desk.Address, devnet.Dollars(1000))
	return desk
}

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

// The steps are all that the outside can tell apart: each commit and each
// broadcast, before and after it takes effect, and each other RPC call.
func TestSIGKILLAtEachStepOfATrade(t *testing.T) {
	t.Parallel()
	binary, db, model := doctest.Binary(t), pgtest.New(t), newModel(t)
	chain := devnettest.Start(t, devnet.Options{Still: true})
	chain.FollowWallClock()
	rpc, postgres := devnettest.NewProxy(t, chain, devnettest.Faults{}), newWire(t, db.URL)
	path := filepath.Join(t.TempDir(), "sealbook.toml")
	once := func(database string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), binary, "agent", "once", "--config", path, "--db", database)
		cmd.Env = []string{keyVariable()}
		return cmd
	}

	var steps []string
	for stored := false; !stored; {
		desk := openDesk(chain, fmt.Sprint("desk ", len(steps)+1))
		writeConfig(t, path, chain, rpc.URL, model.url, desk)
		victim := once(postgres.url)
		var mu sync.Mutex
		var appending bool
		left, at := len(steps)+1, ""
		step := func(name string) (dead bool) {
			mu.Lock()
			defer mu.Unlock()
			if appending = appending || name == "append"; appending && name != "append" && at == "" {
				if left--; left == 0 {
					at = name
					_ = victim.Process.Signal(syscall.SIGKILL)
				}
			}
			return at != ""
		}
		postgres.cut.set(func(sent []byte, answered bool) bool {
			switch {
			case bytes.Contains(sent, []byte(`"outcome":"ACTED"`)):
				return step("append")
			case answered:
				return step("after COMMIT")
			}
			return isCommit(sent) && step("before COMMIT")
		})
		rpc.Set(devnettest.Faults{
			Before: func(c devnettest.Call) devnettest.Fault { return disconnectIf(step("before " + c.Method)) },
			After: func(c devnettest.Call) devnettest.Fault {
				return disconnectIf(c.Method == sendRaw && step("after "+c.Method))
			},
		})
		var output bytes.Buffer
		victim.Stdout, victim.Stderr = &output, &output
		mu.Lock()
		err := victim.Start()
		mu.Unlock()
		must(t, err)
		if err := victim.Wait(); !killed(victim) {
			t.Fatalf("after %v the agent was not killed: %v\n%s", steps, err, &output)
		}
		rpc.Set(devnettest.Faults{})
		steps = append(steps, at)
		stored = count(t, db.Pool, `actions WHERE desk = $1 AND status = 'landed'`, desk.Address[:]) > 0

		outwaitLeases(t, db.Pool)
		if output, err := once(db.URL).CombinedOutput(); err != nil {
			t.Fatalf("started again after step %d, %s: %v\n%s", len(steps), at, err, output)
		}
		moves := checkBooks(t, chain, db.Pool, desk, devnet.AddressOf(operator))
		if acted := count(t, db.Pool, `actions WHERE desk = $1`, desk.Address[:]); moves != 1 || t.Failed() {
			t.Fatalf("killed at step %d, %s: %d trades on the chain, from %d actions; want one", len(steps), at, moves, acted)
		}
	}
	all := strings.Join(steps, ", ")
	if strings.Count(all, "after COMMIT") != 3 || !strings.Contains(all, "after "+sendRaw) {
		t.Errorf("the steps lack the record, the attempt, the broadcast or the result: %s", all)
	}
	t.Logf("killed at %d steps: %s", len(steps), all)
}
