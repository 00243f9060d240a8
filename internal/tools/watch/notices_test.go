package watch_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestAnActionThatStaysUnpublishedForAnHour(t *testing.T) {
	r := started(t, 2)
	r.add(1)
	r.seal()
	r.chain.Advance(50 * time.Minute)
	r.round(verify.Inconclusive, "")
	r.wantSent("")
	r.chain.Advance(11 * time.Minute)
	r.round(verify.Inconclusive, "")
	r.round(verify.Inconclusive, "")
	r.wantSent("unpublished")
	r.publish()
	r.round(verify.Verified, "")
	r.wantSent("")
}

func TestAnOverdueSealAndSilence(t *testing.T) {
	r := started(t, 2)
	r.add(1)
	r.chain.Advance(25 * time.Hour)
	r.add(1)
	r.publish()
	r.round(verify.Verified, "")
	r.wantSent("")
	r.chain.Advance(2 * time.Hour)
	r.round(verify.Verified, "")
	if text := r.wantSent("seal_overdue"); !strings.Contains(text, "record 3 has waited for its seal since 2026-09-22 15:00 UTC") {
		t.Error(text)
	}
	r.chain.Advance(25 * time.Hour)
	r.round(verify.Verified, "")
	r.wantSent("silence")
}

func TestARecordDatedAheadDoesNotPutNoticesOff(t *testing.T) {
	r := started(t, 2)
	r.add(1)
	r.records[2] = r.records[2].With("decidedAt", "2030-01-01T00:00:00.000Z")
	r.publish()
	r.round(verify.Verified, "")
	r.chain.Advance(27 * time.Hour)
	r.round(verify.Verified, "")
	r.wantSent("seal_overdue silence")
}

func TestWhatTheOwnerDoes(t *testing.T) {
	r := started(t, 2)
	next := devnet.AddressOf(devnet.Key("next"))
	r.send(owner, "pause")
	r.send(owner, "setOperator", next)
	r.round(verify.Verified, "")
	r.round(verify.Verified, "")
	if text := r.wantSent("new_operator paused"); !strings.Contains(text, next.String()) {
		t.Error(text)
	}
	r.send(owner, "resume")
	r.round(verify.Verified, "")
	r.wantSent("")

	t.Log("What is undone between two rounds counts too, and so does what happens while the site is down.")
	r.send(owner, "pause")
	r.send(owner, "resume")
	r.send(owner, "setOperator", devnet.AddressOf(operator))
	r.send(owner, "setOperator", next)
	r.status.Store(403)
	r.round(verify.Inconclusive, "")
	r.wantSent("new_operator new_operator paused")
}

func TestANoticeWaitsForAWebhookThatIsDown(t *testing.T) {
	r := started(t, 2)
	r.send(owner, "setOperator", devnet.AddressOf(devnet.Key("next")))
	r.refusal = errors.New("the webhook answered with status 500")
	if round := r.round(verify.Verified, ""); len(round.Warnings) != 1 {
		t.Errorf("warned of %q", round.Warnings)
	}
	r.refusal = nil
	r.round(verify.Verified, "")
	if len(r.sent) != 1 || r.sent[0].URL != r.url+"/agent.html?desk="+r.desk.String() {
		t.Errorf("sent %+v", r.sent)
	}
}

func TestAWatchThatCannotCheckSaysSoAfterAnHour(t *testing.T) {
	r := started(t, 2)
	r.status.Store(403)
	r.round(verify.Inconclusive, "")
	r.wantSent("")
	r.chain.Advance(time.Hour)
	r.round(verify.Inconclusive, "")
	r.round(verify.Inconclusive, "")
	r.wantSent("inconclusive")
}

func TestWithdrawalsThatAddUpToATenthInADay(t *testing.T) {
	r := started(t, 2)
	r.chain.Mint(r.chain.USDG, r.desk, devnet.Dollars(1000))
	withdraw := func(dollars int64) {
		r.send(owner, "withdraw", r.chain.USDG, devnet.Dollars(dollars))
		r.add(1)
		r.seal()
		r.publish()
		r.round(verify.Verified, "")
	}
	withdraw(60)
	r.chain.Advance(25 * time.Hour)
	withdraw(60)
	r.wantSent("")
	withdraw(40)
	if text := r.wantSent("large_withdrawal"); !strings.Contains(text, "100.00 USDG of about 940.00 USDG") {
		t.Error(text)
	}
}

func TestChangesAreNoticedOnceThoughTheLogsLag(t *testing.T) {
	r := started(t, 2)
	r.chain.Mint(r.chain.USDG, r.desk, devnet.Dollars(1000))
	for _, between := range []time.Duration{0, time.Hour} {
		r.round(verify.Verified, "")
		r.rpc.Set(devnettest.Faults{LogsThrough: r.chain.Height()})
		r.chain.Advance(between)
		r.send(owner, "withdraw", r.chain.USDG, devnet.Dollars(300))
		r.send(owner, "pause")
		r.round(verify.Verified, "")
		r.round(verify.Verified, "")
		r.wantSent("paused")
		r.rpc.Set(devnettest.Faults{})
		r.chain.Advance(between)
		r.round(verify.Verified, "")
		r.round(verify.Verified, "")
		r.wantSent("large_withdrawal")
		r.send(owner, "resume")
	}
}
