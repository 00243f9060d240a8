package sender

import (
	"bytes"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

func TestTheDailySeal(t *testing.T) {
	r := newRig(t)
	after := func(d time.Duration, want ...evm.EventKind) []evm.Event {
		t.Helper()
		r.chain.Advance(d)
		r.must(r.Seal(r.ctx, r.desk))
		return r.wantChain(want...)
	}
	after(0) // nothing to seal
	r.buy(10, Landed)
	r.idle()
	after(23*time.Hour, evm.Bought)
	r.buyAs(r.owner, base.Hash{1}) // seals nothing
	r.send(r.owner, "pause")
	newest := r.idle()
	if events := after(time.Hour, evm.Bought, evm.Bought, evm.Checkpoint); events[2].DecisionHash != newest.Fingerprint {
		t.Error("the seal is not the newest record's")
	}
	after(48*time.Hour, evm.Bought, evm.Bought, evm.Checkpoint)
}

func TestARecordWhoseTradeDiedIsSealed(t *testing.T) {
	r := newRig(t)
	r.buy(101, Reverted)
	r.must(r.Seal(r.ctx, r.desk))
	r.wantChain(evm.Checkpoint)
	r.result(1, Reverted)
}

func TestARefusedSealBacksOff(t *testing.T) {
	r := newRig(t)
	r.idle()
	r.send(r.owner, "setOperator", base.Address{9})
	if err := r.Seal(r.ctx, r.desk); err == nil || !strings.Contains(err.Error(), "NotOwnerOrOperator") {
		t.Fatalf("got %v", err)
	}
	for range 4 * 60 {
		r.skew += time.Minute
		_ = r.Seal(r.ctx, r.desk)
	}
	// At 0, 5, 15, 35, 75, 135 and 195 minutes.
	if tries := r.count("actions"); tries != 7 {
		t.Errorf("%d tries in four hours, want 7", tries)
	}
	// The clock that dated those failures has gone back.
	r.skew = 0
	r.send(r.owner, "setOperator", devnet.AddressOf(r.operator))
	r.must(r.Seal(r.ctx, r.desk))
	r.wantChain(evm.Checkpoint)
}

func TestASealsDeadlineIsNotAStaleBlocks(t *testing.T) {
	r := newRig(t)
	r.idle()
	stale := r.chain.Height()
	r.chain.Advance(10 * time.Minute)
	r.proxy.Set(devnettest.Faults{Behind: r.chain.Height() - stale})
	r.must(r.Seal(r.ctx, r.desk))
	r.wantChain(evm.Checkpoint)
}

func TestARecordIsNotSealedBeforeItsDate(t *testing.T) {
	r := newRig(t)
	_, err := r.Append(r.ctx, noLease, r.desk, r.decision(r.desk, r.Now()+2*base.Hour, 0))
	r.must(err)
	if err := r.Seal(r.ctx, r.desk); err == nil || !strings.Contains(err.Error(), "in the future") {
		t.Fatalf("got %v", err)
	}
	r.chain.Advance(time.Hour)
	r.must(r.Seal(r.ctx, r.desk))
	r.wantChain(evm.Checkpoint)
}

func TestProcessesSendOneSeal(t *testing.T) {
	r := newRig(t)
	r.idle()
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			if err := r.process(r.operator).Seal(r.ctx, r.desk); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	r.wantChain(evm.Checkpoint)
}

func TestAPaperTradeMakesASealDueAtOnce(t *testing.T) {
	r := newRig(t)
	r.buy(10, Landed)
	r.idle()
	r.must(r.Seal(r.ctx, r.desk))
	r.wantChain(evm.Bought)

	onPaper := r.decision(r.desk, r.Now(), 10)
	onPaper.Move, onPaper.Entry.Record = nil, bytes.Replace(onPaper.Entry.Record, []byte(`"ACTED"`), []byte(`"WOULD_HAVE_ACTED"`), 1)
	_, err := r.Append(r.ctx, noLease, r.desk, onPaper)
	r.must(err)
	// A process that crashed before the seal has left it to the next, behind a later record.
	r.idle()
	r.must(r.process(r.operator).Seal(r.ctx, r.desk))
	r.idle()
	r.must(r.Seal(r.ctx, r.desk))
	r.wantChain(evm.Bought, evm.Checkpoint)
}
