package agent_test

import (
	"context"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestAnRPCKeyStaysOutOfErrorsAndLogs(t *testing.T) {
	r := newRig(t)
	r.look("ACTED")
	r.look("NOTHING_TO_DO")
	r.chain.Advance(25 * time.Hour) // so that the seal fails too
	quoting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, password, _ := request.BasicAuth()
		_, _ = w.Write([]byte(`{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":` + strconv.Quote("bad key "+request.URL.String()+" "+password) + `}}`))
	}))
	defer quoting.Close()
	r.config.Chain.RPC = strings.Replace(quoting.URL, "//", "//user:SECRET-one@", 1) + "/v2/SECRET-two?key=SECRET-three"
	_, err := r.try()
	if err == nil || !strings.Contains(r.log.String(), "seal") || strings.Contains(err.Error()+r.log.String(), "SECRET") {
		t.Errorf("error: %v\nlog: %s", err, &r.log)
	}
}

func TestAWithdrawalIsNoLoss(t *testing.T) {
	r := newRig(t)
	before := r.look("ACTED")
	r.send(r.owner, "withdraw", r.chain.USDG, devnet.Dollars(600))
	r.send(r.owner, "withdraw", r.chain.Asset("SPY").Token, new(big.Int).Rsh(r.holds("SPY"), 1))
	after := r.look()[0]
	if loss, _ := after.Get("performance").Get("returnBps").Int(); loss < -2 || loss > 0 || !strings.HasPrefix(at(after, "performance.withdrawnUsdg"), "699.9") {
		t.Errorf("from %s to %s", at(before[0], "performance"), at(after, "performance"))
	}
	r.expect(after, "outcome", "ACTED", "candidate.side", "sell")
	r.audit(verify.Verified)
}

func TestTheOwnersOwnSaleIsTakenIn(t *testing.T) {
	r := newRig(t)
	r.look("ACTED")
	r.send(r.owner, "sell", r.chain.Asset("SPY").Token, r.holds("SPY"), big.NewInt(1), r.deadline(), base.Hash{7})
	r.chain.Advance(10 * time.Minute)
	r.expect(r.look("ACTED")[0], "chain.seqBefore", "2", "performance.depositedUsdg", "0", "performance.withdrawnUsdg", "0")
	if report := r.audit(verify.Verified); report.Unrecorded != 1 {
		t.Errorf("audit: %s", report.JSON())
	}
}

func TestASaleAtTheCapLands(t *testing.T) {
	r := newRig(t)
	r.chain.Mint(r.chain.Asset("SPY").Token, r.desk.Address, devnet.Units("5", 18))
	// The feed is above the pool, and both rise before the sale lands.
	r.chain.SetGap("SPY", -40)
	r.rpc.Set(devnettest.Faults{Before: once("eth_sendRawTransaction", func() { r.chain.SetPrice("SPY", r.chain.Price("SPY")*1.015) })})
	sale := r.look("ACTED")[0]
	r.expect(sale, "candidate.side", "sell", "need.limitedByPerActionLimit", "true")
	r.expect(r.result(sale), "status", "landed")
}

// once does something just before the RPC's first call of a method.
func once(method string, do func()) func(devnettest.Call) devnettest.Fault {
	do = sync.OnceFunc(do)
	return func(call devnettest.Call) devnettest.Fault {
		if call.Method == method {
			do()
		}
		return devnettest.Pass
	}
}

func TestOneLooksTradesShareTheDailyCap(t *testing.T) {
	r := newRig(t, withCaps(300, 450))
	r.aim(30, 25, 20)
	records := r.look("ACTED", "ACTED", "BLOCKED_BY_LIMIT")
	r.expect(r.result(records[1]), "status", "landed", "amountIn", "150")
	r.expect(records[2], "blockers.0.rule", "daily_cap")
	if r.look(); r.cash() != 550 {
		t.Errorf("cash is %v", r.cash())
	}
}

func TestBuysLeaveTheCashFloor(t *testing.T) {
	r := newRig(t)
	// MSFT cannot be sold, so the cash that the targets count on is not there.
	r.chain.Mint(r.chain.Asset("MSFT").Token, r.desk.Address, devnet.Units("1", 18))
	r.chain.PauseOracle("MSFT", true)
	r.aim(30, 30, 30)
	for range 8 {
		r.look()
	}
	if floor := (1000 + r.chain.Price("MSFT")) / 10; r.cash() < floor-0.2 || r.cash() > floor+1 {
		t.Errorf("cash is %v, and the floor %v", r.cash(), floor)
	}
}

func TestTheDeadlineRunsFromTheDecision(t *testing.T) {
	r := newRig(t)
	r.model(func(string) string {
		r.chain.Advance(3 * time.Minute)
		return timing("ACT_NOW")
	})
	trade := r.look("ACTED")[0]
	decided, _ := base.ParseTime(at(trade, "decidedAt"))
	r.expect(trade, "preview.deadline", strconv.FormatInt(decided.Unix()+120, 10))
	r.expect(r.result(trade), "status", "landed")
}

func TestNoLookOnAClockThatIsOff(t *testing.T) {
	r := newRig(t)
	for _, r.skew = range []time.Duration{-5 * time.Minute, 5 * time.Minute} {
		if _, err := r.try(); err == nil || !strings.Contains(err.Error(), "5m0s apart") || len(r.newRecords()) > 0 {
			t.Errorf("with the clock %s off: %v", r.skew, err)
		}
	}
}

func TestAClockThatJumpsDoesNotDateARecordInTheFuture(t *testing.T) {
	r := newRig(t)
	r.model(func(string) string { r.skew = 30 * time.Hour; return timing("ACT_NOW") })
	r.look("NOT_EXECUTED")
	r.skew, r.desk.Model = 0, config.Model{}
	r.chain.Advance(time.Hour)
	r.look("ACTED")
	r.audit(verify.Verified)
}

func TestARefusedSealIsNotHammered(t *testing.T) {
	r := newRig(t, inMode("paper"))
	r.send(r.owner, "setOperator", devnet.AddressOf(devnet.Key("another")))
	for range 24 {
		r.look()
	}
	if tries := strings.Count(r.log.String(), "a seal that is due is not"); tries < 2 || tries > 6 {
		t.Errorf("%d tries in two hours:\n%s", tries, &r.log)
	}
}

func TestADeclinedQuestionIsNotAskedAgain(t *testing.T) {
	r := newRig(t)
	model := r.model(always(timing("DECLINE")))
	r.look("DECLINED")
	for range 12 {
		r.look(nothing)
	}
	if model.calls() != 1 {
		t.Errorf("%d calls", model.calls())
	}
	r.chain.SetGap("SPY", -120)
	r.chain.Advance(31 * time.Minute)
	r.expect(r.look("DECLINED")[0], "deferral.endedBecause", "gap_moved")
}

func TestACrashLeavesItsSlotFree(t *testing.T) {
	r := newRig(t)
	slot := r.now()
	// What a process that was killed before its first record leaves behind, once its lease has run out.
	_, err := r.db.Exec(t.Context(), `INSERT INTO looks (desk, slot, holder, expires_at) VALUES ($1, $2, 'killed', now())`,
		r.desk.Address[:], time.UnixMilli(int64(slot)))
	r.must(err)
	r.must(r.agent().Look(t.Context(), r.desk.Address, slot))
	if err := r.agent().Look(t.Context(), r.desk.Address, slot); err == nil || len(r.newRecords()) != 1 {
		t.Errorf("the slot's second look: %v", err)
	}
}

func TestAQuestionCutShortIsStillARecord(t *testing.T) {
	r := newRig(t)
	ctx, stop := context.WithCancel(t.Context())
	released := make(chan struct{})
	defer close(released)
	r.model(func(string) string { stop(); <-released; return "" })
	_, _ = r.agent().Once(ctx, r.desk.Address)
	records := r.newRecords()
	if len(records) != 1 {
		t.Fatalf("%d records", len(records))
	}
	r.expect(records[0], "outcome", "FAILED_NO_DECISION", "serv.error", "the agent was stopped before the answer came")
}

func TestRecordsFromElsewhereAreCarriedOnFrom(t *testing.T) {
	r := newRig(t)
	add := func(body []byte) {
		_, err := ledger.New(r.db).Append(t.Context(), r.chain.ID, r.desk.Address, ledger.Entry{Record: body})
		r.must(err)
		r.newRecords()
	}
	add([]byte(`{"schemaVersion":0,"kind":"decision","chainId":31337,"desk":"` + r.desk.Address.String() +
		`","createdAt":"2026-09-22T14:58:00Z","trigger":"old","mode":"shadow","outcome":"WAITED","evidence":[]}`))
	r.expect(r.look("ACTED")[0], "seq", "2", "rules.carried", "null")
	add(ledgertest.Draft(r.desk.Address, 1).With("mandate", nil).Bytes())
	r.expect(r.look("NOTHING_TO_DO")[0], "seq", "4", "rules.carried.from.seq", "2", "mandate.version", "1")
}

func (r *rig) freeze() {
	r.chain.Advance(7 * time.Hour)
	r.chain.Mint(r.chain.USDG, r.desk.Address, devnet.Dollars(500))
	r.chain.Advance(7 * time.Hour)
}

// afterFreeze checks that nothing stale was traded, and that the one look which follows sees a deposit and no gain.
func (r *rig) afterFreeze(frozen string) {
	r.Helper()
	if r.cash() != 1500 {
		r.Fatalf("cash is %v", r.cash())
	}
	trade := r.look("ACTED")[0]
	r.expect(trade, "wake.pausedSince", frozen, "performance.depositedUsdg", "500", "performance.returnBps", "0", "preview.amountIn", "300")
	r.expect(r.look("NOTHING_TO_DO")[0], "wake.pausedSince", "null")
	r.audit(verify.Verified)
}

func TestFrozenMidQuestion(t *testing.T) {
	r := newRig(t)
	freeze := sync.OnceFunc(r.freeze)
	r.model(func(string) string { freeze(); return timing("ACT_NOW") })
	stale := r.look("NOT_EXECUTED")[0]
	r.expect(stale, "blockers.0.rule", "stale_block", "serv.decision.option", "ACT_NOW")
	r.afterFreeze(at(stale, "block.time"))
}

func TestFrozenBeforeSigning(t *testing.T) {
	r := newRig(t)
	r.rpc.Set(devnettest.Faults{Before: once("eth_getTransactionCount", r.freeze)})
	stale := r.look("ACTED")[0]
	r.expect(r.result(stale), "status", "dead")
	r.afterFreeze(at(stale, "block.time"))
}

func TestThroughAPublicRPC(t *testing.T) {
	r := newRig(t, func(o *devnet.Options, _ *config.Desk) { o.Assets = 16 })
	r.aim(5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5)
	for look := range 2 {
		r.rpc.Take()
		r.look("ACTED", "ACTED", "ACTED")
		calls, _ := r.rpc.Take()
		var before []string
		for _, call := range calls {
			if call.Method == "eth_sendRawTransaction" {
				break
			}
			before = append(before, call.Method)
		}
		if t.Logf("look %d: %v", look, before); len(before) > 10 {
			t.Errorf("%d calls before the trade", len(before))
		}
	}

	r.rpc.Set(devnettest.PublicRPC())
	r.send(r.owner, "sell", r.chain.Asset("SPY").Token, r.holds("SPY"), big.NewInt(1), r.deadline(), base.Hash{7})
	r.chain.Mine(5100) // the state of the owner's sale is gone, and its log is far back
	for range 2 {
		for _, trade := range r.look("ACTED", "ACTED", "ACTED") {
			r.expect(r.result(trade), "status", "landed")
		}
	}
	r.audit(verify.Verified)
}
