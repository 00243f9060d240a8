//go:build unix

package soak

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/verify"
)

// A caller is another agent, whose calls and entries go through a gateway with a Desk of its own.
type caller struct {
	*worker
	desk base.Address
	// meddle may answer in the provider's place, and then gives true.
	meddle hook[func(http.ResponseWriter) bool]

	sent int
	// owed holds each title that must have its record: the provider was asked, or the gateway said that it was recorded.
	owed sync.Map
}

func (w *world) newCaller() *caller {
	key := devnet.Key("the gateway's operator")
	w.Chain.Fund(devnet.AddressOf(key))
	c := &caller{desk: w.Chain.DeployDesk(contracts.Setup{Owner: devnet.AddressOf(w.Owner), Operator: devnet.AddressOf(key)})}
	provider := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request, _ := canon.Parse(body)
		for _, message := range request.Get("messages").Items() {
			c.owed.Store(message.Get("content").Str(), true)
		}
		if meddle := c.meddle.Load(); meddle == nil || !(*meddle)(answer) {
			reply(answer, "Hold.")
		}
	}))
	w.t.Cleanup(provider.Close)
	c.worker = newWorker(w.t, nil, key, w.postgres.url, w.clock.url)
	c.setup.Gateway = &gatewaySetup{ChainID: w.Chain.ID, Desk: c.desk, RPC: w.rpc.URL, Upstream: provider.URL + "/v1"}
	return c
}

// post sends the gateway a body with a new title in it, and gives the answer's status, or 0.
func (c *caller) post(path, form string) int {
	c.sent++
	title := fmt.Sprint("number ", c.sent)
	response, err := http.Post(c.url+path, "application/json", strings.NewReader(fmt.Sprintf(form, title))) //nolint:noctx // Its server ends with the test.
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return 0
	}
	if response.StatusCode < 300 {
		c.owed.Store(title, true)
	}
	return response.StatusCode
}

// call runs a slot of the gateway's: it inspects the chain, takes a call and an entry, and seals them.
func (w *world) call() { w.callAfter(func() {}) }

// callAfter is call with a step after the inspection. It gives the entry's status, and the seal's error.
func (w *world) callAfter(step func()) (status int, failure string) {
	c := w.caller
	if _, alive := c.do(order{Slot: w.slot, Inspect: true}); !alive {
		return 0, "killed"
	}
	step()
	c.post("/v1/chat/completions", `{"model":"m","messages":[{"role":"user","content":%q}]}`)
	status = c.post("/entries", `{"title":%q,"data":{"view":"up"}}`)
	log, _ := c.do(order{Slot: w.slot, Seal: true})
	for _, l := range log {
		if l.Msg == "finished" {
			return status, l.Error
		}
	}
	return status, "killed"
}

var gatewayFaults = []fault{
	{"SIGKILL of the gateway during a call", func(w *world) {
		w.caller.meddle.set(func(http.ResponseWriter) bool {
			w.struck.Store(true)
			w.caller.kill()
			return true
		})
		w.call()
	}},
	{"SIGKILL of the gateway at a query", func(w *world) {
		w.callAfter(func() { w.atSomeQuery(w.caller.kill) })
	}},
	{"gateway's connection lost at a query", func(w *world) {
		w.callAfter(func() { w.atSomeQuery(func() {}) })
	}},
	{"gateway's provider that breaks off", func(w *world) {
		w.caller.meddle.set(func(answer http.ResponseWriter) bool {
			w.struck.Store(true)
			answer.Header().Set("Content-Length", "999")
			_, _ = answer.Write([]byte(`{"choices":[`))
			return true
		})
		w.call()
	}},
	{"gateway's seal that is dropped", func(w *world) {
		w.atBroadcast(false, func() devnettest.Fault { return devnettest.Swallow })
		w.call()
	}},
	{"gateway's seal that is reorganised", func(w *world) { w.reorganise(w.dice.IntN(2) == 0, w.call) }},
	{"gateway banned by the RPC", func(w *world) {
		w.banned(func() {
			if status, _ := w.callAfter(func() {}); status != http.StatusOK && status != http.StatusCreated {
				w.t.Errorf("at %s, the ban kept an entry from being recorded: status %d", w.slot, status)
			}
		})
	}},
	{"gateway with a wrong clock", func(w *world) {
		skew := w.wrongBy()
		w.clock.skew.Store(int64(skew))
		w.struck.Store(true)
		if status, _ := w.callAfter(func() {}); skew > time.Hour && status != http.StatusServiceUnavailable {
			w.t.Errorf("at %s, with a clock that is %s fast, an entry got status %d", w.slot, skew, status)
		}
		// The next inspection is a minute later, by any clock.
		w.clock.skew.Store(0)
		w.caller.do(order{Slot: w.slot, Inspect: true})
	}},
	{"gateway's clock that jumps", func(w *world) {
		w.struck.Store(true)
		w.callAfter(func() { w.clock.skew.Store(int64(min(w.wrongBy(), 3*time.Hour))) })
	}},
}

// atSomeQuery strikes as the slot sends Postgres one of its first messages, and cuts that connection.
func (w *world) atSomeQuery(strike func()) {
	due := w.countdown(25)
	w.postgres.cut.set(func([]byte, bool) bool {
		if !due() {
			return false
		}
		strike()
		return true
	})
}

// settleCalls has a new gateway record the calls that were cut short, and seal all.
func (w *world) settleCalls() {
	w.caller.stop()
	// Postgres must first see that the old one has gone.
	for deadline := time.Now().Add(2 * time.Minute); count(w.t, w.pool, `calls`) > 0; time.Sleep(10 * time.Millisecond) {
		if w.caller.start(); time.Now().After(deadline) {
			w.t.Fatal("a call that was cut short is never recorded")
		}
	}
}

func (w *world) checkCalls() {
	t, c := w.t, w.caller
	stored, err := ledger.New(w.pool).Desk(t.Context(), c.desk)
	must(t, err)
	records, err := ledger.New(w.pool).Records(t.Context(), c.desk, 1, stored.Records)
	must(t, err)
	recorded := map[string]int{}
	for _, r := range records {
		title := r.Value().Get("title").Str()
		if recorded[title]++; recorded[title] > 1 {
			t.Errorf("record %d is the second of %q", r.Seq, title)
		}
	}
	for title := range c.owed.Range {
		if recorded[title.(string)] == 0 {
			t.Errorf("%q has no record", title)
		}
	}
	deep := audit(t, w.Chain, w.site, c.desk, true)
	if deep.Verdict != verify.Verified || deep.SealedThrough != stored.Records {
		t.Errorf("the deep audit of the gateway's %d records: %s", stored.Records, deep.JSON())
	}
	t.Logf("the gateway has %d records; deep %s", stored.Records, deep.Verdict)
}
