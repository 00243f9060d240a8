//go:build unix

package soak

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

var owner, operator = devnet.Key("owner"), devnet.Key("operator")

// openDesk deploys a Desk that one buy of its first asset brings to its target.
func openDesk(chain *devnet.Chain, name string) config.Desk {
	desk := config.Desk{Name: name, PerActionCap: devnet.Dollars(300), DailyCap: devnet.Dollars(1000)}
	desk.Address = chain.DeployDesk(chain.Setup(devnet.AddressOf(owner), devnet.AddressOf(operator), desk.PerActionCap, desk.DailyCap))
	chain.Mint(chain.USDG, desk.Address, devnet.Dollars(1000))
	return desk
}

// trading sets a desk to trade on its own toward 20% of one asset.
func trading(desk config.Desk, asset record.Asset) config.Desk {
	asset.TargetBps = 2000
	desk.Deployed, desk.Mode, desk.Strategy, desk.Limits, desk.Assets = true, "on_its_own", "rebalance", record.DefaultLimits(), []record.Asset{asset}
	return desk
}

// The steps are all that the outside can tell apart: each commit and each
// broadcast, before and after it takes effect, and each other RPC call.
func TestSIGKILLAtEachStepOfATrade(t *testing.T) {
	t.Parallel()
	db, model := pgtest.New(t), newModel(t)
	chain := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true})
	rpc, postgres, clock := devnettest.NewProxy(t, chain, devnettest.Faults{}), newWire(t, db.URL), newClock(t, chain)
	cfg := &config.Config{Chain: demo.ChainConfig(chain)}
	cfg.Chain.RPC = rpc.URL
	look := func(w *worker) ([]line, bool) {
		chain.Advance(time.Second)
		return w.do(order{Slot: base.Time(chain.Now().UnixMilli()), Desks: []base.Address{cfg.Desks[0].Address}})
	}

	var steps []string
	for stored := false; !stored; {
		desk := trading(openDesk(chain, fmt.Sprint("desk ", len(steps)+1)), cfg.Chain.Assets[0])
		desk.Model = config.Model{URL: model.url, Name: "stand-in", Timeout: time.Minute}
		cfg.Desks = []config.Desk{desk}
		victim := newWorker(t, cfg, operator, postgres.url, clock.url)
		victim.start()
		var mu sync.Mutex
		var appending bool
		left, at := len(steps)+1, ""
		step := func(name string) (dead bool) {
			mu.Lock()
			defer mu.Unlock()
			if appending = appending || name == "append"; appending && name != "append" && at == "" {
				if left--; left == 0 {
					at = name
					victim.kill()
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
		if log, alive := look(victim); alive {
			t.Fatalf("after %v the agent was not killed: %+v", steps, log)
		}
		postgres.cut.Store(nil)
		rpc.Set(devnettest.Faults{})
		steps = append(steps, at)
		stored = count(t, db.Pool, `actions WHERE desk = $1 AND status = 'landed'`, desk.Address[:]) > 0

		outwaitLeases(t, db.Pool)
		if log, _ := look(victim); slices.ContainsFunc(log, func(l line) bool { return l.Error != "" }) {
			t.Fatalf("started again after step %d, %s: %+v", len(steps), at, log)
		}
		victim.stop()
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
