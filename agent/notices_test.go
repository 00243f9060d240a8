package agent_test

import (
	"encoding/json"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
)

type notice struct{ Event, Text, URL string }

// A hook stands in for the owner's webhook.
type hook struct {
	rig   *rig
	mu    sync.Mutex
	down  bool
	heard []notice
}

// hook makes the agent send the kinds of notice that are named, or all.
func (r *rig) hook(kinds ...string) *hook {
	h := &hook{rig: r}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		var n notice
		if err := json.NewDecoder(request.Body).Decode(&n); err != nil || h.down {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		h.heard = append(h.heard, n)
	}))
	r.Cleanup(server.Close)
	r.config.Webhook, r.config.Notices, r.config.SiteURL = server.URL, kinds, "https://example.com/desk/"
	return h
}

// setDown also makes each waiting notice due again.
func (h *hook) setDown(down bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.down = down
	_, err := h.rig.db.Exec(h.rig.Context(), `UPDATE notices SET due_at = now()`)
	h.rig.must(err)
}

// expect takes what has been heard. Each want is an event, a space, and a part of the text.
func (h *hook) expect(wants ...string) []notice {
	h.rig.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	heard := h.heard
	h.heard = nil
	ok := len(heard) == len(wants)
	for i := 0; ok && i < len(wants); i++ {
		event, part, _ := strings.Cut(wants[i], " ")
		ok = heard[i].Event == event && strings.Contains(heard[i].Text, part)
	}
	if !ok {
		h.rig.Fatalf("want %q, heard %q", wants, heard)
	}
	return heard
}

func TestATradesNoticeSaysHowItEnded(t *testing.T) {
	r := newRig(t)
	h := r.hook("trade")
	r.rpc.Set(devnettest.Faults{Before: once("eth_getTransactionCount", func() { r.chain.Advance(time.Hour) })})
	r.look("ACTED")
	h.expect("trade buy SPY for 200 USDG. The trade did not happen")
	r.look("ACTED")
	if url := h.expect("trade The trade is on the chain")[0].URL; url != "https://example.com/desk/decision.html?desk="+r.desk.Address.String()+"&seq=2" {
		t.Error(url)
	}
	r.desk.Mode, r.desk.Publish = "paper", new(false)
	r.look("WOULD_HAVE_ACTED")
	if url := h.expect("trade no money moved")[0].URL; url != "" {
		t.Errorf("an unpublished desk has the link %s", url)
	}
}

func TestANoticeIsCommittedWithItsRecordAndDroppedWhenOutOfDate(t *testing.T) {
	r := newRig(t, inMode("ask_first"))
	h := r.hook()
	r.aim(20, 19)
	_, err := r.db.Exec(t.Context(), `ALTER TABLE notices ADD CONSTRAINT full_disk CHECK (false)`)
	r.must(err)
	if _, err := r.try(); err == nil || len(r.newRecords()) > 0 {
		t.Fatalf("a request was recorded without its notice: %v", err)
	}
	_, err = r.db.Exec(t.Context(), `ALTER TABLE notices DROP CONSTRAINT full_disk`)
	r.must(err)

	h.setDown(true)
	r.look("ASKED", "ASKED")
	r.must(r.answer(1, false, ""))
	h.setDown(false)
	r.look()
	h.expect("needs_approval approvals approve 2")
	r.look()
	h.expect()
}

func TestAFailingModelIsToldOnceAndSoIsItsRecovery(t *testing.T) {
	r := newRig(t, inMode("paper"))
	h := r.hook("model_failing")
	r.model(always("I would rather not."))
	r.look("FAILED_NO_DECISION")
	h.expect("model_failing the answer was refused")
	r.chain.Advance(2 * time.Hour)
	r.look("FAILED_NO_DECISION")
	if report, err := r.try(); err != nil || report.RetryAt <= r.now() {
		t.Errorf("while the model is left alone: %+v, %v", report, err)
	}
	h.expect()
	r.desk.Model = config.Model{}
	r.chain.Advance(2 * time.Hour)
	r.look("WOULD_HAVE_ACTED")
	h.expect("model_recovered again")
}

func TestLooksThatKeepFailingAndTheSealThatTheyMiss(t *testing.T) {
	r := newRig(t)
	h := r.hook("looks_failing", "seal_overdue")
	r.look("ACTED")
	r.look("NOTHING_TO_DO")
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"jsonrpc":"2.0","id":1,"result":"0x1"}`))
	}))
	defer refusing.Close()
	r.config.Chain.RPC = refusing.URL + "/SECRET"
	for _, want := range [][]string{nil, nil, {"looks_failing last 3 looks: the RPC " + refusing.URL + "/… is on chain 1"}, nil} {
		_, _ = r.try()
		h.expect(want...)
	}
	r.chain.Advance(25 * time.Hour)
	_, _ = r.try()
	h.expect("seal_overdue record 2, which is 25 hours old")
	r.config.Chain.RPC = r.rpc.URL
	r.chain.Advance(time.Hour)
	r.look()
	h.expect("looks_recovered again")
}

func TestAStopIsToldOnceUnlessItHasEnded(t *testing.T) {
	r := newRig(t)
	h := r.hook("stopped")
	r.aim()
	operator, other := r.operator, devnet.Key("another")
	r.operator = other
	r.look()
	r.look()
	h.expect("stopped not the Desk's operator")
	if reason, err := r.asOwner().Stopped(t.Context()); err != nil || !strings.Contains(reason, "not the Desk's operator") {
		t.Errorf("%q, %v", reason, err)
	}
	r.operator = operator
	r.look()
	h.expect("running again")

	h.setDown(true)
	r.operator = other
	r.look()
	h.setDown(false)
	r.operator = operator
	r.look()
	h.expect("running again")
}

func TestLowGasIsToldOnceForEachTimeThatItRunsLow(t *testing.T) {
	r := newRig(t)
	h := r.hook("low_gas")
	r.aim()
	r.look()
	h.expect()
	r.operator = devnet.Key("successor")
	successor := devnet.AddressOf(r.operator)
	r.send(r.owner, "setOperator", successor)
	r.look()
	r.look()
	h.expect("low_gas " + successor.String() + ", has 0 ETH.")
	r.chain.SendETH(successor, big.NewInt(1e17))
	r.look()
	h.expect()
	var alarms int
	if r.must(r.db.QueryRow(t.Context(), `SELECT count(*) FROM alarms`).Scan(&alarms)); alarms > 0 {
		t.Error("the next shortage would not be told")
	}
}

func TestTheDailySummary(t *testing.T) {
	r := newRig(t)
	h := r.hook("daily_summary")
	r.look("ACTED")
	r.look("NOTHING_TO_DO")
	h.expect()
	r.chain.Advance(10 * time.Hour)
	r.look()
	r.look()
	h.expect("daily_summary 3 new records since its last summary, and 1 trade on the chain. By the agent's own claim in record 3, the book is worth 999.")
}
