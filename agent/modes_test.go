package agent_test

import (
	"math/big"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/backup"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestPaperNeedsNoKeyMoneyOrContract(t *testing.T) {
	r := newRig(t, inMode("paper"), func(_ *devnet.Options, d *config.Desk) { d.Deployed = false })
	r.operator = nil
	r.expect(r.look("WOULD_HAVE_ACTED")[0], "serv.mode", "builtin", "preview.amountIn", "200", "chain.seqBefore", "0")
	r.expect(r.look("NOTHING_TO_DO")[0], "valuation.cashUsdg", "800")
	r.look(nothing)
	r.audit(verify.Unsealed)

	r.desk.Mode = "shadow"
	if _, err := agent.New(t.Context(), r.db, r.settings()); err == nil || !strings.Contains(err.Error(), "desk deploy") {
		t.Errorf("shadow with no Desk: %v", err)
	}
}

func TestFromPaperThroughShadowToMoney(t *testing.T) {
	r := newRig(t, inMode("paper"))
	r.expect(r.look("WOULD_HAVE_ACTED")[0], "mandate.version", "1")
	r.move("SPY", 1.1)
	if gain := at(r.look("NOTHING_TO_DO")[0], "performance.returnBps"); gain == "0" {
		t.Error("the paper book gained nothing")
	}
	r.desk.Mode = "shadow"
	r.expect(r.look("WOULD_HAVE_ACTED")[0], "mandate.version", "2", "performance.returnBps", "0", "valuation.cashUsdg", "1000")
	r.look(nothing)
	if r.cash() != 1000 {
		t.Fatal("money moved before the owner allowed it")
	}
	r.desk.Mode = "on_its_own"
	r.chain.Advance(time.Hour)
	trade := r.look("ACTED")[0]
	r.expect(trade, "mandate.version", "3")
	r.expect(r.result(trade), "status", "landed", "amountIn", "200")
	r.audit(verify.Verified)
	if mandates, _ := os.ReadDir(r.export() + "/mandates"); len(mandates) != 3 {
		t.Errorf("%d mandates are published", len(mandates))
	}
}

func (r *rig) answer(seq uint64, approved bool, note string) error {
	_, err := r.asOwner().Answer(r.Context(), seq, approved, note)
	return err
}

func TestAskFirst(t *testing.T) {
	r := newRig(t, inMode("ask_first"))
	r.aim(20, 19, 18, 17)
	r.look("ASKED", "ASKED", "ASKED")
	r.look("ASKED")
	open, err := r.asOwner().Requests(t.Context())
	if err != nil || len(open) != 4 || open[0].Move != "buy SPY for 200 USDG" || r.cash() != 1000 {
		t.Fatalf("open requests: %+v, %v", open, err)
	}

	r.must(r.answer(1, true, "a note\x00 for me"))
	r.must(r.answer(2, false, ""))
	r.must(r.answer(3, true, ""))
	if r.answer(2, true, "") == nil || r.answer(9, true, "") == nil {
		t.Error("a request was answered twice, or one that was never made")
	}
	r.chain.SetPrice("AAPL", r.chain.Price("AAPL")*1.008)
	records := r.look("ACTED", "NOT_EXECUTED", "NOT_EXECUTED")
	r.expect(records[0], "kind", "execution", "approvalOf.decisionSeq", "1", "approvalOf.answer", "approved")
	r.expect(records[1], "approvalOf.answer", "rejected")
	r.expect(records[2], "blockers.0.rule", "quote_moved")
	if private, _ := ledger.New(r.db).Private(t.Context(), r.desk.Address, 5); string(private) != `{"note":"a note\u0000 for me"}` {
		t.Errorf("the private part is %s", private)
	}
	if r.cash() != 800 || r.answer(1, true, "") == nil {
		t.Errorf("cash is %v, or an approval can be used again", r.cash())
	}

	r.chain.Advance(time.Hour)
	if r.answer(4, true, "") == nil {
		t.Error("an expired request was approved")
	}
	r.expect(r.look()[0], "outcome", "NOT_EXECUTED", "approvalOf.decisionSeq", "4", "approvalOf.answer", "expired")
	r.audit(verify.Verified)
}

func TestCarryingOnFromThePublishedFolder(t *testing.T) {
	r := newRig(t)
	r.desk.Limits.LargeAction = devnet.Dollars(250)
	r.aim(20, 25)
	r.look("ASKED", "ACTED")
	r.move("SPY", 1.05)
	published := r.export()

	r.db = pgtest.New(t).Pool
	if report, err := r.try(); err != nil || !strings.Contains(report.Stopped, "sealbook restore") {
		t.Fatalf("with an empty database: %+v, %v", report, err)
	}
	_, err := backup.Rebuild(t.Context(), r.db, archive.Folder{Files: transport.Native{}, Location: published})
	r.must(err)
	r.must(r.answer(1, true, ""))
	r.expect(r.look("ACTED")[0], "seq", "3", "approvalOf.decisionSeq", "1", "mandate.version", "1",
		"performance.depositedUsdg", "0", "performance.baselineUsdg", "1000")
	r.audit(verify.Verified)
}

func TestAnUnpublishedDeskIsNeverExported(t *testing.T) {
	r := newRig(t, func(_ *devnet.Options, d *config.Desk) { d.Publish = new(false) })
	r.look("ACTED")
	r.desk.Publish = nil // a restart that says nothing must not publish it
	r.look()
	if _, err := os.Stat(r.export()); err == nil {
		t.Error("it is in the export")
	}
}

func TestALargeActionIsAsked(t *testing.T) {
	r := newRig(t)
	r.desk.Limits.LargeAction = devnet.Dollars(200)
	r.aim(20, 10)
	r.expect(r.look("ASKED", "ACTED")[0], "ask", "large_action")
}

// Run looks at once, and again within moments of the owner's answer.
func TestRunHearsTheOwner(t *testing.T) {
	r := newRig(t, inMode("ask_first"))
	r.chain.Advance(time.Second) // so that the answer's time is not the slot's
	r.run()
	r.await("a request", func() bool { return r.answer(1, true, "") == nil })
	r.await("the approved trade", func() bool { return r.cash() != 1000 })
}

func TestThesisMovesNameTheirTarget(t *testing.T) {
	r := newRig(t, underThesis)
	r.move("NVDA", 1.05)
	records := r.look("TARGET_SET", "ACTED", "ACTED", "ACTED")
	r.expect(records[1], "candidate.symbol", "NVDA", "target.setBy.seq", "1", "serv", "null")
	r.audit(verify.Verified)
}

func TestTheVaultTakesIdleCashAndGivesItBack(t *testing.T) {
	r := newRig(t, withCaps(200, 2000), func(_ *devnet.Options, d *config.Desk) { d.Vault = true })
	r.expect(r.look("ACTED", "ACTED")[1], "candidate.side", "sweep", "serv", "null")
	r.aim(30, 30, 25)
	var sides string
	for range 6 {
		for _, body := range r.look() {
			sides += at(body, "candidate.side") + " "
		}
	}
	if !strings.Contains(sides, "redeem buy") {
		t.Errorf("the moves were %s", sides)
	}
	r.audit(verify.Verified)
}

func TestTheLossStopHoldsUntilItIsLifted(t *testing.T) {
	r := newRig(t)
	r.aim(30, 30)
	r.look("ACTED", "ACTED")
	r.move("SPY", 0.4)
	held := r.holds("SPY")
	for range 2 {
		if report, err := r.try(); err != nil || !strings.Contains(report.Stopped, "agent resume") || r.holds("SPY").Cmp(held) != 0 {
			t.Fatalf("past the loss stop: %+v, %v", report, err)
		}
	}
	r.newRecords()
	if lifted, _, err := r.asOwner().Resume(t.Context()); !lifted || err != nil {
		t.Fatalf("lifting: %v, %v", lifted, err)
	}
	r.expect(r.look("ACTED", "ACTED")[0], "rules.inputs.lossStopLifted", "true")

	// One lift is not a standing permission.
	r.move("NVDA", 0.3)
	for range 2 {
		if report, _ := r.try(); report.Stopped == "" {
			t.Error("a second loss did not stop the desk")
		}
	}
	r.audit(verify.Verified)
}

func TestAStrangersActionStopsTheDeskAndItsSeal(t *testing.T) {
	r := newRig(t)
	r.look("ACTED")
	r.look("NOTHING_TO_DO")
	r.send(r.operator, "checkpoint", base.Hash{1}, r.deadline())
	r.aim(20, 20)
	r.chain.Advance(24 * time.Hour)
	if report, err := r.try(); err != nil || !strings.Contains(report.Stopped, "no record's") || len(report.Records) > 0 {
		t.Fatalf("after a stranger's action: %+v, %v", report, err)
	}
	if sealed, _ := ledger.New(r.db).SealedThrough(t.Context(), r.desk.Address); sealed != 1 {
		t.Errorf("sealed through %d", sealed)
	}
	if _, restarted, err := r.asOwner().Resume(t.Context()); restarted || err == nil || !strings.Contains(err.Error(), "past repair") {
		t.Fatalf("resuming: %v, %v", restarted, err)
	}
}

func TestAKeyThatCannotSendAsksNothing(t *testing.T) {
	r := newRig(t)
	model := r.model(always(timing("ACT_NOW")))
	r.operator = devnet.Key("successor")
	for _, c := range []struct {
		stopped string
		mend    func()
	}{
		{"not the Desk's operator", func() { r.send(r.owner, "setOperator", devnet.AddressOf(r.operator)) }},
		{"too little ETH", func() { r.chain.SendETH(devnet.AddressOf(r.operator), big.NewInt(1e17)) }},
	} {
		if report, err := r.try(); err != nil || !strings.Contains(report.Stopped, c.stopped) || model.calls() > 0 {
			t.Fatalf("want %q, got %+v, %v", c.stopped, report, err)
		}
		c.mend()
	}
	r.look("ACTED")
}

func TestNoDayPassesWithoutARecordAndASeal(t *testing.T) {
	r := newRig(t)
	r.config.Every = 4 * time.Hour
	r.look("ACTED")
	r.look("NOTHING_TO_DO")
	for range 13 {
		r.chain.Advance(4 * time.Hour)
		r.look()
	}
	if report := r.audit(verify.Verified); report.Records != 4 || report.Actions != 3 || report.Unsealed != 0 {
		t.Errorf("after two days: %s", report.JSON())
	}
}
