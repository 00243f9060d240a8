package agent_test

import (
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/agent/internal/state"
	"github.com/sealbook/sealbook/internal/telegram"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/telegramtest"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify"
)

const ownersID = 1001

type phone struct{ *telegramtest.Server }

func (p phone) say(text string) { p.Write(ownersID, telegramtest.Private(ownersID), text) }

// phone gives the agent a bot, and pairs it.
func (r *rig) phone() phone {
	p := phone{telegramtest.Start(r.T)}
	r.telegram = agent.Telegram{Token: telegramtest.Token, API: p.URL, RPC: r.chain.URL}
	client, err := telegram.NewClient(r.db, telegramtest.Token, p.URL)
	r.must(err)
	code, err := client.NewCode(r.Context())
	r.must(err)
	p.say("/start " + code)
	_, err = client.AwaitPairing(r.Context(), code, slog.New(slog.DiscardHandler))
	r.must(err)
	p.Await("Paired")
	return p
}

// serve runs the agent until its first look has ended and work has returned.
func (r *rig) serve(work func()) {
	r.chain.Advance(5 * time.Minute)
	defer r.run()()
	r.awaitLook()
	work()
}

// awaitLook waits for the running agent's look in the present slot.
func (r *rig) awaitLook() {
	r.await("a look", func() bool {
		last, err := state.Desk{DB: r.db, Address: r.desk.Address}.LastLook(r.Context())
		return err == nil && r.now()-last < base.Minute
	})
}

func TestApprovingFromAPhone(t *testing.T) {
	r := newRig(t, inMode("ask_first"))
	p := r.phone()
	r.aim(20, 19, 18)
	r.look("ASKED", "ASKED", "ASKED")
	spy, nvda, aapl := p.Await("buy SPY").Buttons, p.Await("buy NVDA").Buttons, p.Await("buy AAPL").Buttons
	r.serve(func() {
		p.Press(ownersID, spy["Approve"])
		p.Await("Approved")
		p.Press(ownersID, spy["Approve"])
		p.Await("did nothing")
	})
	r.newRecords()
	r.look()
	p.Await("buy SPY for 200 USDG. The trade is on the chain")

	// A press that comes just before the mandate changes, and one that comes after.
	r.must(r.answer(2, true, ""))
	r.aim(20)
	r.look()
	r.serve(func() {
		for _, buttons := range []map[string]string{nvda, aapl} {
			p.Press(ownersID, buttons["Approve"])
			p.Await("did nothing")
		}
	})
	if r.look(); r.cash() != 800 {
		t.Errorf("cash is %v", r.cash())
	}
	r.audit(verify.Verified)
}

func TestPaperFromAPhone(t *testing.T) {
	r := newRig(t, inMode("paper"))
	p := r.phone()
	r.serve(func() {
		p.say("/profit")
		p.Await("test\nBy the agent's own claim in record 1, the paper book, which is simulated money, is worth 1,000.00 USDG")
		p.say("/pause")
		p.Await("agent resume")
	})
	r.newRecords()
	r.aim(20, 20)
	if report, err := r.try(); err != nil || !strings.Contains(report.Stopped, "paused it from Telegram") || len(report.Records) > 0 {
		t.Fatalf("after /pause: %+v, %v", report, err)
	}
	if ended, err := r.asOwner().EndPause(t.Context()); !ended || err != nil {
		t.Fatal(ended, err)
	}
	r.look("WOULD_HAVE_ACTED")
}

func TestMoneyFromAPhone(t *testing.T) {
	r := newRig(t)
	p := r.phone()
	// /profit reads through an RPC of its own here, which gives no answer until a look has been made.
	var asked atomic.Bool
	looked := make(chan struct{})
	answer := sync.OnceFunc(func() { close(looked) })
	defer answer()
	r.telegram.RPC = devnettest.NewProxy(t, r.chain, devnettest.Faults{Request: func(batch []devnettest.Call) devnettest.Fault {
		if asked.Store(true); len(batch) > 5 {
			t.Errorf("/profit sent %d calls at once", len(batch))
		}
		<-looked
		return devnettest.Pass
	}}).URL
	r.look("ACTED")
	r.serve(func() {
		p.say("/profit")
		r.await("/profit's first call", asked.Load)
		r.chain.Advance(5 * time.Minute)
		r.awaitLook()
		answer()
		p.Await("this desk is worth 999.89 USDG and has returned -0.01%")
		p.say("/pause")
		p.Await("The contract is paused")
		p.say("/status")
		p.Await("Mode: on_its_own.\nIts contract is paused, until `sealbook desk resume`.\nLast look: 0 minutes ago.")
	})
	r.aim(20, 20)
	if r.look(); r.cash() != 800 {
		t.Errorf("after /pause, cash is %v", r.cash())
	}
	r.send(r.owner, "resume")
	r.look("ACTED")
	r.audit(verify.Verified)
}
