package sender

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

const getLogs = "eth_getLogs"

// countCalls gives the calls since it was last asked, and how many of them were for logs.
func (r *rig) countCalls() (all, logs int) {
	methods := r.methods()
	return len(methods), len(slices.DeleteFunc(slices.Clone(methods), func(m string) bool { return m != getLogs }))
}

func TestTheContractTellsWhereAMissedActionIs(t *testing.T) {
	r := newRig(t)
	r.buy(10, Landed)
	r.chain.Mine(20)
	r.buyAs(r.owner, base.Hash{1})
	r.chain.Mine(300)
	r.buyAs(r.owner, base.Hash{2})
	r.chain.Mine(300)
	r.proxy.Set(devnettest.Faults{LogBlocks: 2})
	r.methods()
	r.wantStop("")
	if calls, _ := r.countCalls(); calls > 80 {
		t.Errorf("%d calls, where reading all the logs takes 300", calls)
	}
	r.wantChain(evm.Bought, evm.Bought, evm.Bought)
}

func TestARestoredLedgersSealsTellWhereItsActionsAre(t *testing.T) {
	r := newRig(t)
	for range 3 {
		r.buy(10, Landed)
		r.chain.Mine(150)
	}
	// The transaction of one is no longer known, as when an RPC has dropped it from its index.
	seals, err := r.Ledger.Seals(r.ctx, r.desk, 1, 3)
	r.must(err)
	seals[1].TxHash = base.Hash{9}
	r.must(r.Ledger.PutSeals(r.ctx, r.desk, seals...))
	_, err = r.pool.Exec(r.ctx, `TRUNCATE events, attempts, actions`)
	r.must(err)
	r.proxy.Set(devnettest.Faults{LogBlocks: 2, StateBlocks: 20})
	r.methods()
	r.wantStop("")
	if _, logs := r.countCalls(); logs > 25 {
		t.Errorf("%d requests for logs, where reading them all takes 225", logs)
	}
	r.wantChain(evm.Bought, evm.Bought, evm.Bought)
}

func TestARestoredLedgerNeedsNoLogs(t *testing.T) {
	r := newRig(t)
	r.buy(10, Landed)
	r.buy(10, Landed)
	_, err := r.pool.Exec(r.ctx, `TRUNCATE events, attempts, actions`)
	r.must(err)
	r.proxy.Set(devnettest.Faults{Request: devnettest.LogLimit(0, devnettest.TooLarge)})
	r.wantStop("")
	r.proxy.Set(devnettest.Faults{})
	r.wantChain(evm.Bought, evm.Bought)
}

func TestASearchThatIsCutShortKeepsItsProgress(t *testing.T) {
	r := newRig(t)
	r.chain.Mine(50)
	r.buyAs(r.owner, base.Hash{1})
	r.chain.Mine(600)
	// No process lives long enough to read them all, and the chain grows meanwhile.
	for process := 1; ; process++ {
		ctx, cancel := context.WithCancel(r.ctx)
		var requests atomic.Int32
		r.proxy.Set(devnettest.Faults{LogBlocks: 10, StateBlocks: 20, After: on(getLogs, func(devnettest.Call) devnettest.Fault {
			if requests.Add(1) > 50 {
				cancel()
			}
			return devnettest.Pass
		})})
		_, synced, err := r.process(nil).Refresh(ctx, r.desk)
		cancel()
		if err == nil && synced.Stop == "" && process > 1 {
			break
		}
		if !errors.Is(err, context.Canceled) || process == 8 {
			t.Fatalf("process %d got %+v, %v", process, synced, err)
		}
		r.chain.Mine(20)
	}
	r.wantChain(evm.Bought)
	if r.count("scans") != 0 {
		t.Error("the progress was kept after the search had ended")
	}
}

func TestASearchThatPassedItsActionStartsAfresh(t *testing.T) {
	r := newRig(t)
	r.chain.Mine(200)
	r.buyAs(r.owner, base.Hash{1})
	height := r.chain.Height()
	r.chain.Mine(150)
	for _, stateBlocks := range []uint64{0, 20} {
		// As if a replica had left it out of the logs that an earlier search read.
		_, err := r.pool.Exec(r.ctx, `INSERT INTO scans VALUES ($1, 1, NULL, $2, $3)`, r.desk[:], r.chain.Height(), height-50)
		r.must(err)
		r.proxy.Set(devnettest.Faults{LogBlocks: 10, StateBlocks: stateBlocks})
		r.wantNotNow()
	}
	r.wantStop("")
	r.wantChain(evm.Bought)
}

func TestALongSearchGivesWayAndSaysHowFarItIs(t *testing.T) {
	r := newRig(t)
	r.chain.Mine(20)
	r.buyAs(r.owner, base.Hash{1})
	r.chain.Mine(1100)
	r.proxy.Set(devnettest.Faults{LogBlocks: 1, StateBlocks: 20})
	_, _, err := r.Refresh(r.ctx, r.desk)
	if r.wantError(err, "action 1 is not in blocks"); !errors.Is(err, ErrScanning) {
		t.Fatal(err)
	}
	r.methods()
	r.wantStop("")
	if _, logs := r.countCalls(); logs > 300 {
		t.Errorf("the second search made %d requests for logs", logs)
	}
}
