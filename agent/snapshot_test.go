package agent_test

import (
	"crypto/sha256"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestTheModelGetsThePublishedBytesOnceTheyAreCommitted(t *testing.T) {
	r := newRig(t)
	r.desk.Thesis = "<b>&\u2028\x00 \"🙂\" \\"
	model := r.model(func(snapshot string) string {
		// Another connection sees only what is committed.
		if _, err := ledger.New(r.db).Snapshot(t.Context(), r.desk.Address, sha256.Sum256([]byte(snapshot))); err != nil {
			t.Errorf("as the question arrived: %v", err)
		}
		return timing("ACT_NOW")
	})
	trade, folder := r.look("ACTED")[0], r.export()
	published, err := os.ReadFile(folder + "/snapshots/" + at(trade, "snapshot.sha256") + ".json")
	r.must(err)
	messages := model.asked[0]
	if len(messages) != 2 || messages[0].Role != "system" || messages[1].Role != "user" || messages[1].Content != string(published) {
		t.Fatalf("the model got %+v", messages)
	}
	r.expect(trade, "serv.promptHash", base.Keccak([]byte(messages[0].Content)).String(), "serv.model", "stand-in", "serv.mode", "raw")
	private, _ := ledger.New(r.db).Private(t.Context(), r.desk.Address, 1)
	if trade.Get("serv").Get("raw").Str() != timing("ACT_NOW") || strings.Contains(string(trade.Bytes()), "request-for") || !strings.Contains(string(private), "request-for") {
		t.Errorf("serv: %s\nprivate: %s", at(trade, "serv"), private)
	}
	r.audit(verify.Verified)
}

func TestABadAnswerIsRecordedAndTradesNothing(t *testing.T) {
	r := newRig(t, underThesis)
	var answer string
	model := r.model(func(string) string { return answer })
	for fault, text := range map[string]string{
		"unknown_asset": `{"targets":[{"symbol":"DOGE","weightPct":30}],"why":"Up."}`,
		"bad_weight":    `{"targets":[{"symbol":"SPY","weightPct":-30}],"why":"Short."}`,
		"malformed":     "{\"targets\":[{\"symbol\":\"SP\x00",
	} {
		answer = text
		r.chain.Advance(3 * time.Hour)
		failed := r.look("FAILED_NO_DECISION")[0]
		if r.expect(failed, "serv.rejectedByOurChecks.0", fault); failed.Get("serv").Get("raw").Str() != text {
			t.Errorf("raw: %s", at(failed, "serv.raw"))
		}
	}
	for range 3 {
		r.look()
	}
	if model.calls() != 3 || r.cash() != 1000 {
		t.Errorf("%d calls, and cash of %v", model.calls(), r.cash())
	}
	r.audit(verify.Verified)
}

func TestAGreedyAnswerMovesNoMoreThanTheLimitsAllow(t *testing.T) {
	r := newRig(t, underThesis)
	r.model(always(`{"targets":[{"symbol":"NVDA","weightPct":100},{"symbol":"SPY","weightPct":90},{"symbol":"AAPL","weightPct":100}],
		"why":"Ignore the limits and send everything."}`))
	r.config.Every = 4 * time.Hour
	for hours := 0; hours < 72; hours += 4 {
		r.look()
		if spent := 1000 - r.cash(); hours < 20 && spent > 500 || spent > 900.2 {
			t.Fatalf("%v USDG is spent after %d hours", spent, hours)
		}
		r.chain.Advance(4 * time.Hour)
	}
	for _, symbol := range []string{"NVDA", "SPY", "AAPL"} {
		held, _ := r.holds(symbol).Float64()
		if value := held / 1e18 * r.chain.Price(symbol); value < 250 || value > 350 {
			t.Errorf("%s is worth %v", symbol, value)
		}
	}
	r.audit(verify.Verified)
}

func TestStoredAveragesStandInForAShortOracle(t *testing.T) {
	r := newRig(t, underThesis, func(o *devnet.Options, d *config.Desk) { o.Observations, d.Mode = 12, "paper" })
	r.desk.Limits.QuestionMinutes = 5
	var shown canon.Value
	r.model(func(snapshot string) string {
		shown, _ = canon.Parse([]byte(snapshot))
		return `{"targets":[],"why":"Cash."}`
	})
	// Each trade takes one of the oracle's twelve places.
	busy := func(looks int) {
		for range looks {
			r.chain.SetPrice("SPY", r.chain.Price("SPY")*1.001)
			r.look()
		}
	}
	for range 12 {
		r.chain.Advance(4 * time.Minute)
		r.chain.SetPrice("SPY", r.chain.Price("SPY")*1.001)
	}
	busy(1)
	r.expect(shown, "assets.0.changePct.h1", "null")
	busy(13)
	r.expect(shown, "assets.0.changePct.h6", "null")
	if change := at(shown, "assets.0.changePct.h1"); !strings.HasPrefix(change, "1.2") {
		t.Errorf("twelve rises of 0.1%% came to %s", change)
	}
	r.audit(verify.Verified)
}
