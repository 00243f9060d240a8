package sender

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

func TestATradeIsJournalledBeforeItIsBroadcast(t *testing.T) {
	r := newRig(t)
	r.proxy.Set(devnettest.Faults{Before: on(sendRaw, func(call devnettest.Call) devnettest.Fault {
		raw, _ := base.ParseHex(strings.Trim(string(call.Params[0]), `"`))
		if r.count(`attempts JOIN actions a ON a.id = action_id JOIN records ON fingerprint = decision_hash WHERE raw = $1`, raw) != 1 {
			t.Error("broadcast before its record, plan and bytes were committed")
		}
		return devnettest.Pass
	})})
	done := r.buy(25, Landed)
	if before := slices.Index(r.methods(), sendRaw); before > 4 {
		t.Errorf("%d calls before the trade, want at most 4", before)
	}
	event := r.wantChain(evm.Bought)[0]
	result := r.result(done.Seq, Landed)
	gas, _ := result.Get("gasUsed").Int()
	if event.DecisionHash != done.Fingerprint || result.Get("txHash").Str() != event.TxHash.String() || gas == 0 ||
		result.Get("amountIn").Str() != "25" || result.Get("amountOut").Str() != base.FormatDecimal(event.Out, 18) {
		t.Errorf("result %s for event %+v", result.Bytes(), event)
	}
}

func TestRecordAndPlanAreWrittenTogetherOrNotAtAll(t *testing.T) {
	r := newRig(t)
	failed := errors.New("failed")
	for name, spoil := range map[string]func(*Decision){
		"a failed write":                    func(d *Decision) { d.Also = func(context.Context, pgx.Tx) error { return failed } },
		"a move that the record never said": func(d *Decision) { d.Move.AmountIn = devnet.Dollars(11) },
	} {
		_, err := r.Act(r.ctx, noLease, r.desk, func(now base.Time) (Decision, error) {
			d := r.decision(r.desk, now, 10)
			spoil(&d)
			return d, nil
		})
		if err == nil || r.count("records")+r.count("actions") != 0 {
			t.Errorf("%s: error %v, and rows were kept", name, err)
		}
	}
	r.wantChain()
}

func TestOneRecordPaysForOneMove(t *testing.T) {
	r := newRig(t)
	decision := r.decision(r.desk, r.Now(), 10)
	decision.Entry.Key = "once"
	again := func(base.Time) (Decision, error) { return decision, nil }
	_, err := r.Act(r.ctx, noLease, r.desk, again)
	r.must(err)
	if _, err := r.Act(r.ctx, noLease, r.desk, again); err == nil {
		t.Error("a second move was planned")
	}
	r.wantChain(evm.Bought)
}

func TestAfterACrashTheSameBytesAreSent(t *testing.T) {
	r := newRig(t)
	r.abandon(sendRaw)
	r.result(1, Pending)
	r.wantNotNow()
	r.chain.Advance(time.Minute)
	// Sending them again needs no key.
	r.must(r.process(nil).Settle(r.ctx, r.desk))
	if attempts := r.attempts(); len(attempts) != 1 || base.Hash(attempts[0].Hash()) != r.wantChain(evm.Bought)[0].TxHash {
		t.Errorf("%d attempts, and the first is not what landed", len(attempts))
	}
}

func TestNothingIsSignedOrSentAfterTheDeadline(t *testing.T) {
	for _, method := range []string{"eth_estimateGas", sendRaw} {
		t.Run(method, func(t *testing.T) {
			r := newRig(t)
			r.abandon(method)
			r.chain.Advance(14 * time.Hour)
			r.methods()
			r.must(r.Settle(r.ctx, r.desk))
			if slices.Contains(r.methods(), sendRaw) {
				t.Error("a stale trade was sent")
			}
			r.result(1, Dead)
			r.buy(10, Landed)
			r.wantChain(evm.Bought)
		})
	}
}

func TestADroppedTransactionIsOutbidAndDiesOnlyAtItsDeadline(t *testing.T) {
	r := newRig(t)
	r.chain.SetIntake(devnet.Drop)
	start := r.chain.Now()
	done := r.buy(10, Dead)
	if took := r.chain.Now().Sub(start); took <= 120*time.Second {
		t.Errorf("dead after %s", took)
	}
	r.result(done.Seq, Dead)
	r.chain.SetIntake(devnet.MineAtOnce)
	r.buy(10, Landed)
	attempts := r.attempts()
	if len(attempts) < 3 {
		t.Fatalf("only %d attempts", len(attempts))
	}
	for i, next := range attempts[1:] {
		was := attempts[i]
		if next.Nonce() != was.Nonce() || next.GasFeeCap().Int64()*8 < was.GasFeeCap().Int64()*9 || next.GasTipCap().Int64()*8 < was.GasTipCap().Int64()*9 {
			t.Errorf("attempt %d does not replace the one before with 12.5%% more", i+2)
		}
	}
	r.wantChain(evm.Bought)
}

func TestAnEarlierAttemptMayLand(t *testing.T) {
	r := newRig(t)
	r.chain.SetIntake(devnet.Hold)
	var first string
	r.proxy.Set(devnettest.Faults{Before: on(sendRaw, func(call devnettest.Call) devnettest.Fault {
		if first == "" || first == string(call.Params[0]) {
			first = string(call.Params[0])
			return devnettest.Pass
		}
		r.chain.SetIntake(devnet.MineAtOnce)
		return devnettest.Pass
	})})
	r.buy(10, Landed)
	if attempts := r.attempts(); len(attempts) != 2 || base.Hash(attempts[0].Hash()) != r.wantChain(evm.Bought)[0].TxHash {
		t.Errorf("%d attempts, want two of which the first landed", len(attempts))
	}
}

func TestADeadTransactionThatANodeStillHoldsCannotTrade(t *testing.T) {
	r := newRig(t)
	r.chain.SetIntake(devnet.Hold)
	r.buy(10, Dead)
	r.chain.SetIntake(devnet.Hold)
	// It is mined, and reverts, after the next trade has been given its nonce.
	r.proxy.Set(devnettest.Faults{Before: on(sendRaw, func(devnettest.Call) devnettest.Fault {
		r.chain.SetIntake(devnet.MineAtOnce)
		return devnettest.Pass
	})})
	done := r.buy(20, Landed)
	if event := r.wantChain(evm.Bought)[0]; event.DecisionHash != done.Fingerprint {
		t.Error("the dead trade landed")
	}
	r.result(1, Dead)
}

func TestALostAnswerIsNoEvidence(t *testing.T) {
	r := newRig(t)
	// The trade lands unanswered, and the RPC then shows only earlier blocks.
	r.proxy.Set(devnettest.Faults{After: on(sendRaw, func(devnettest.Call) devnettest.Fault {
		r.proxy.Set(devnettest.Faults{Behind: 1})
		return devnettest.Disconnect
	})})
	r.buy(10, Landed)
	r.wantChain(evm.Bought)
}

func TestAnActionStaysPendingWhileTheRPCIsDown(t *testing.T) {
	r := newRig(t)
	down := func(devnettest.Call) devnettest.Fault { return devnettest.TooMany }
	r.proxy.Set(devnettest.Faults{After: on(sendRaw, func(devnettest.Call) devnettest.Fault {
		r.proxy.Set(devnettest.Faults{Before: down})
		return devnettest.Disconnect
	})})
	done, err := r.buyWith(r.ctx, r.Sender, r.desk, 10)
	if done.Status != Pending || done.Seq != 1 || !errors.Is(err, ErrNotNow) {
		t.Fatalf("got %+v, %v", done, err)
	}
	// Another desk's decision waits for the key, and is recorded once it has gone stale.
	other, asked := r.deploy(), r.Now()
	stale, err := r.Act(r.ctx, noLease, other, func(now base.Time) (Decision, error) {
		if now-asked > 5*base.Minute {
			return r.decision(other, now, 0), nil
		}
		return r.decision(other, now, 10), nil
	})
	if err != nil || stale.Seq != 1 || stale.Status != "" {
		t.Fatalf("got %+v, %v", stale, err)
	}
	r.proxy.Set(devnettest.Faults{})
	r.must(r.Settle(r.ctx, r.desk))
	r.result(1, Landed)
	r.wantChain(evm.Bought)
}

func TestTheNonceIsNotReadFromBeforeTheKeysLastAction(t *testing.T) {
	r := newRig(t)
	other := r.deploy()
	r.buy(10, Landed)
	r.proxy.Set(devnettest.Faults{Behind: 4})
	done, err := r.buyWith(r.ctx, r.Sender, other, 10)
	if attempts := r.attempts(); err != nil || done.Status != Landed || len(attempts) != 2 || attempts[1].Nonce() != 1 {
		t.Errorf("got %+v, %v, with %d attempts", done, err, len(attempts))
	}
}

func TestAnActionOutlivesItsKey(t *testing.T) {
	r := newRig(t)
	r.abandon("eth_estimateGas")
	next := devnet.Key("next")
	r.chain.Fund(devnet.AddressOf(next))
	r.send(r.owner, "setOperator", devnet.AddressOf(next))
	r.Sender = r.process(next)
	r.buy(11, Landed)
	r.result(1, Dead)
	r.wantChain(evm.Bought)
}

func TestRefusalsAreShownAsSuch(t *testing.T) {
	r := newRig(t)
	tried := r.buy(101, Reverted)
	if result := r.result(tried.Seq, Reverted); !strings.Contains(tried.Reason, "OverActionCap") || !result.Get("txHash").IsNull() {
		t.Errorf("over the cap: %s", result.Bytes())
	}
	r.proxy.Set(devnettest.Faults{Before: on(sendRaw, func(devnettest.Call) devnettest.Fault {
		r.send(r.owner, "pause")
		return devnettest.Pass
	})})
	mined := r.buy(10, Reverted)
	if result := r.result(mined.Seq, Reverted); !strings.Contains(mined.Reason, "DeskPaused") || result.Get("txHash").IsNull() || result.Get("blockNumber").IsNull() {
		t.Errorf("paused: %s", result.Bytes())
	}
	r.wantChain()
}

func TestARiseInTheBaseFeeIsMet(t *testing.T) {
	r := newRig(t)
	var once sync.Once
	r.proxy.Set(devnettest.Faults{Before: on(sendRaw, func(devnettest.Call) devnettest.Fault {
		once.Do(func() { r.chain.SetBaseFee(50e9) })
		return devnettest.Pass
	})})
	r.buy(10, Landed)
	r.wantChain(evm.Bought)
}

func TestAFrozenProcessNeitherKeepsNorMisusesTheTurn(t *testing.T) {
	r := newRig(t)
	other := r.deploy()
	frozen, thaw := make(chan struct{}), make(chan struct{})
	var first atomic.Bool
	// It freezes with its nonce read and its trial made, about to sign.
	r.proxy.Set(devnettest.Faults{After: on("eth_estimateGas", func(devnettest.Call) devnettest.Fault {
		if first.CompareAndSwap(false, true) {
			close(frozen)
			<-thaw
		}
		return devnettest.Pass
	})})
	woke := make(chan Done)
	go func() {
		done, _ := r.buyWith(r.ctx, r.process(r.operator), r.desk, 10)
		woke <- done
	}()
	<-frozen
	r.chain.Advance(14 * time.Hour)
	if done, err := r.buyWith(r.ctx, r.Sender, other, 10); err != nil || done.Status != Landed {
		t.Errorf("the other desk got %+v, %v", done, err)
	}
	close(thaw)
	if done := <-woke; done.Status != Dead || len(r.attempts()) != 1 {
		t.Errorf("the frozen process got %+v, and there are %d attempts", done, len(r.attempts()))
	}
	r.wantChain()
}

func TestAProcessFrozenInItsTransactionLosesTheTurn(t *testing.T) {
	r := newRig(t)
	other := r.deploy()
	_, err := r.Act(r.ctx, noLease, r.desk, func(now base.Time) (Decision, error) {
		decision := r.decision(r.desk, now, 10)
		// Its record and its claim on the turn are written, but not committed.
		decision.Also = func(context.Context, pgx.Tx) error {
			if done, err := r.buyWith(r.ctx, r.process(r.operator), other, 10); err != nil || done.Status != Landed {
				t.Errorf("the other desk got %+v, %v", done, err)
			}
			return nil
		}
		return decision, nil
	})
	if err == nil || r.count("records") != 1 {
		t.Errorf("the frozen process got %v, and there are %d records", err, r.count("records"))
	}
	r.wantChain()
}

func TestProcessesShareAKeyWithoutANonceClash(t *testing.T) {
	r := newRig(t)
	const processes, trades = 6, 4
	var running sync.WaitGroup
	for range processes {
		desk, s := r.deploy(), r.process(r.operator)
		s.Sleep = func(ctx context.Context, _ time.Duration) error { return transact.Sleep(ctx, time.Millisecond) }
		running.Go(func() {
			for range trades {
				if done, err := r.buyWith(r.ctx, s, desk, 10); err != nil || done.Status != Landed {
					t.Errorf("got %+v, %v", done, err)
				}
			}
		})
	}
	running.Wait()
	attempts := r.attempts()
	for i, attempt := range attempts {
		if attempt.Nonce() != uint64(i) {
			t.Fatalf("attempt %d has nonce %d", i, attempt.Nonce())
		}
	}
	if len(attempts) != processes*trades || r.count("seals") != len(attempts) {
		t.Errorf("%d attempts and %d seals", len(attempts), r.count("seals"))
	}
}

func TestANodesWordsReachTheResultWithoutTheRPCsSecret(t *testing.T) {
	r := newRig(t)
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if !bytes.Contains(body, []byte(sendRaw)) {
			request.Body = io.NopCloser(bytes.NewReader(body))
			r.chain.ServeHTTP(w, request)
			return
		}
		call, _ := canon.Parse(body)
		refusal := canon.Object("code", -32000, "message", "no credit\x00 for "+request.URL.String())
		_, _ = w.Write(canon.Object("jsonrpc", "2.0", "id", call.Get("id"), "error", refusal).Bytes())
	}))
	defer node.Close()
	r.RPC = evm.NewClient(hurried{}, node.URL+"/v2/topsecretkey?token=othersecret")
	result := string(r.result(r.buy(10, Dead).Seq, Dead).Bytes())
	if !strings.Contains(result, "no credit") || strings.Contains(result, "secret") {
		t.Error(result)
	}
}
