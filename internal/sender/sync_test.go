package sender

import (
	"slices"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

func (r *rig) checkpointAs(owner bool, hash base.Hash) {
	r.Helper()
	key := r.operator
	if owner {
		key = r.owner
	}
	_, err := r.chain.Send(key, r.desk, desk.At(r.desk).Checkpoint(hash, r.Now().Unix()+60).Data)
	r.must(err)
}

// reorg replaces every block after this one.
func (r *rig) reorg(after uint64, keep bool) { r.chain.Reorg(int(r.chain.Height()-after), keep) }

func TestTheCrossCheckCostsAtMostOneCall(t *testing.T) {
	r := newRig(t)
	r.buy(10, Landed)
	for _, want := range []int{1, 0} {
		r.chain.Advance(time.Hour)
		state, err := r.events.ReadLatest(r.ctx, r.desk)
		r.must(err)
		r.methods()
		_, err = r.Sync(r.ctx, r.desk, state)
		r.must(err)
		r.must(r.Settle(r.ctx, r.desk))
		r.must(r.Seal(r.ctx, r.desk))
		if calls := r.methods(); len(calls) != want {
			t.Errorf("calls %v, want %d", calls, want)
		}
	}
}

func TestTheOwnersOwnTradeIsTakenIn(t *testing.T) {
	r := newRig(t)
	r.proxy.Set(devnettest.Faults{LogBlocks: 20, Nitro: true, TooManyEvery: 7})
	r.buy(10, Landed)
	r.buyAs(r.owner, base.Hash{1})
	r.chain.Mine(60)
	r.wantStop("")
	events, err := r.Events(r.ctx, r.desk, 1, 2)
	if want := r.wantChain(evm.Bought, evm.Bought)[1]; err != nil || len(events) != 1 || events[0].Out.Cmp(want.Out) != 0 || events[0].Token != want.Token {
		t.Errorf("events %+v, %v; want %+v", events, err, want)
	}
}

func TestTheOwnerMayActJustBeforeOurTrade(t *testing.T) {
	r := newRig(t)
	r.proxy.Set(devnettest.Faults{Before: on(sendRaw, func(devnettest.Call) devnettest.Fault {
		r.buyAs(r.owner, base.Hash{1})
		return devnettest.Pass
	})})
	r.buy(10, Landed)
	r.wantStop("")
	r.wantChain(evm.Bought, evm.Bought)
}

func TestATradeUnderARecordThatSaysOtherwiseStopsTheDesk(t *testing.T) {
	r := newRig(t)
	wait := r.idle()
	r.checkpointAs(false, wait.Fingerprint)
	r.wantStop("")
	r.buyAs(r.operator, wait.Fingerprint)
	r.wantStop("record 1, which does not describe it")
}

func TestALaggingReplicaIsNoFault(t *testing.T) {
	r := newRig(t)
	r.buy(10, Landed)
	r.buy(10, Landed)
	r.chain.Advance(time.Hour)
	r.proxy.Set(devnettest.Faults{Behind: 1 + r.chain.Height() - r.wantChain(evm.Bought, evm.Bought)[1].BlockNumber})
	r.wantNotNow()
	r.proxy.Set(devnettest.Faults{})
	r.wantStop("")
	r.result(2, Landed)
	r.wantChain(evm.Bought, evm.Bought)
}

func TestMissingLogsAreNoFault(t *testing.T) {
	r := newRig(t)
	r.buyAs(r.owner, base.Hash{1})
	state, err := r.events.ReadLatest(r.ctx, r.desk)
	r.must(err)
	r.proxy.Set(devnettest.Faults{Behind: 1})
	if synced, err := r.Sync(r.ctx, r.desk, state); err == nil || synced.Stop != "" || r.count("seals") != 0 {
		t.Errorf("got %+v, %v", synced, err)
	}
}

func TestDroppedActionsAreCheckpointedInTheirOrder(t *testing.T) {
	r := newRig(t)
	r.buy(10, Landed)
	fork := r.chain.Height()
	r.buy(11, Landed)
	r.idle()
	_, err := r.SealNow(r.ctx, r.desk)
	r.must(err)
	r.buy(12, Landed)
	r.idle()
	before := r.wantChain(evm.Bought, evm.Bought, evm.Checkpoint, evm.Bought)

	r.reorg(fork, false)
	r.wantNotNow() // they may yet come back
	r.result(2, Landed)
	r.chain.Advance(3 * time.Minute)
	r.wantStop("")
	after := r.wantChain(evm.Bought, evm.Checkpoint, evm.Checkpoint, evm.Checkpoint)
	if !slices.EqualFunc(before, after, func(a, b evm.Event) bool { return a.DecisionHash == b.DecisionHash }) {
		t.Error("the hashes differ")
	}
	r.result(1, Landed)
	r.result(2, Dead)
	r.result(4, Dead)
	r.buy(13, Landed)
}

func TestARepairGoesOnAfterItFails(t *testing.T) {
	r := newRig(t)
	fork := r.chain.Height()
	r.buy(10, Landed)
	r.buy(11, Landed)
	r.idle()
	r.reorg(fork, false)
	r.chain.Advance(25 * time.Hour)
	r.proxy.Set(devnettest.Faults{After: on(sendRaw, func(devnettest.Call) devnettest.Fault {
		r.chain.SetIntake(devnet.Drop)
		return devnettest.Pass
	})})
	r.wantNotNow()
	r.proxy.Set(devnettest.Faults{})
	r.chain.SetIntake(devnet.MineAtOnce)
	r.wantStop("will be tried again")
	r.must(r.Seal(r.ctx, r.desk)) // must not take the dropped action's place
	r.chain.Advance(5 * time.Minute)
	r.wantStop("")
	r.wantChain(evm.Checkpoint, evm.Checkpoint)
}

func TestNoTradeIsSentOnTopOfAReorganisation(t *testing.T) {
	r := newRig(t)
	fork := r.chain.Height()
	r.buy(10, Landed)
	r.reorg(fork, false)
	r.chain.Advance(time.Minute)
	r.buy(11, Dead)
	if len(r.attempts()) != 1 {
		t.Error("it was signed")
	}
	r.wantStop("")
	r.wantChain(evm.Checkpoint)
}

func TestAnActionMovedToAnotherBlockIsReadAgain(t *testing.T) {
	r := newRig(t)
	fork := r.chain.Height()
	r.buy(10, Landed)
	r.buy(11, Landed)
	r.reorg(fork, true)
	r.wantStop("")
	event := r.wantChain(evm.Bought, evm.Bought)[0]
	if block, _ := r.result(1, Landed).Get("blockNumber").Int(); uint64(block) != event.BlockNumber {
		t.Errorf("the result names block %d, not %d", block, event.BlockNumber)
	}
	headers, err := r.events.Ledger.Headers(r.ctx, r.desk, 1, 2)
	if err != nil || len(headers) != 2 || base.Keccak(headers[0]) != event.BlockHash {
		t.Errorf("the headers to publish are not those of the new blocks: %x, %v", headers, err)
	}
}

func TestTheOwnersDroppedHashIsTheOwnersToRestore(t *testing.T) {
	r := newRig(t)
	fork := r.chain.Height()
	r.buyAs(r.owner, base.Hash{1})
	r.wantStop("")
	r.buy(10, Landed)
	r.reorg(fork, false)
	r.chain.Advance(25 * time.Hour)
	r.wantStop("desk checkpoint " + base.Hash{1}.String())
	if _, err := r.SealNow(r.ctx, r.desk); err == nil {
		t.Error("a seal took the owner's place")
	}
	r.checkpointAs(true, base.Hash{1})
	r.wantStop("")
	r.wantChain(evm.Checkpoint, evm.Checkpoint)
}

func TestTheOwnersDroppedHashIsForgottenIfNoRecordQuotesIt(t *testing.T) {
	r := newRig(t)
	r.buy(10, Landed)
	fork := r.chain.Height()
	r.buyAs(r.owner, base.Hash{1})
	r.wantStop("")
	r.reorg(fork, false)
	r.chain.Advance(3 * time.Minute)
	r.wantStop("")
	r.wantChain(evm.Bought)
}

func TestAnotherActionInADroppedOnesPlace(t *testing.T) {
	for name, want := range map[string]string{"unquoted": "", "quoted": "not the one that the records quote"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.buy(10, Landed)
			fork := r.chain.Height()
			r.buy(11, Landed)
			if want != "" {
				r.idle()
			}
			r.reorg(fork, false)
			r.buyAs(r.owner, base.Hash{1})
			r.wantStop(want)
			r.result(2, Dead)
			r.idle()
			r.chain.Advance(time.Hour)
			r.wantStop(want)
			if want == "" {
				r.wantChain(evm.Bought, evm.Bought)
			}
		})
	}
}

func TestARestoredLedgerGetsItsEventsBack(t *testing.T) {
	r := newRig(t)
	r.buy(10, Landed)
	r.chain.Mine(1)
	r.buy(11, Landed)
	_, err := r.pool.Exec(r.ctx, `TRUNCATE events, attempts, actions`)
	r.must(err)
	r.proxy.Set(devnettest.Faults{Behind: 1 + r.chain.Height() - r.wantChain(evm.Bought, evm.Bought)[1].BlockNumber})
	r.wantNotNow()
	r.proxy.Set(devnettest.Faults{})
	r.wantStop("")
	if events, err := r.Events(r.ctx, r.desk, 0, 2); err != nil || events[1].In.Cmp(devnet.Dollars(11)) != 0 {
		t.Errorf("events %+v, %v", events, err)
	}
}
