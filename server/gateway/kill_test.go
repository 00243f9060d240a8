package gateway_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAKillAtEachStepLosesNoCall(t *testing.T) {
	t.Parallel()
	const first, end = "data: 1\n\n", "data: [DONE]\n\n"
	arrived := make(chan bool, 1)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		step := string(must(io.ReadAll(r.Body)))
		w.Header().Set("Content-Type", "text/event-stream")
		arrived <- true
		switch step {
		case "sent":
			<-r.Context().Done()
		case "streaming":
			flush(w, first)
			<-r.Context().Done()
		default:
			flush(w, first+end)
		}
	}))
	defer upstream.Close()
	o := newOwner(t)
	args := []string{"--bodies", "private"}
	p := o.gateway(upstream.URL, args...)

	// Each step takes its call to the point of the kill, and gives what lets the database go on after it.
	for i, step := range []struct {
		name, ending, response string
		reach                  func(*http.Request) (after func())
	}{
		{"sent", "interrupted", "(none)", func(r *http.Request) func() {
			go do(r)
			<-arrived
			return func() {}
		}},
		{"streaming", "interrupted", "(none)", func(r *http.Request) func() {
			expect(t, must(http.DefaultClient.Do(r)).Body, first)
			<-arrived
			return func() {}
		}},
		{"appending", "interrupted", "(none)", func(r *http.Request) func() {
			unblock := o.blockAppends()
			go do(r)
			<-arrived
			o.awaitBlockedAppend()
			return unblock
		}},
		{"recovering", "interrupted", "(none)", func(r *http.Request) func() {
			unblock := o.blockAppends()
			go do(r)
			<-arrived
			p.kill()
			p = &process{Cmd: o.command(o.gatewayArgs(upstream.URL, args...)...)}
			p.Start()
			o.awaitBlockedAppend()
			return unblock
		}},
		{"answered", "complete", first + end, func(r *http.Request) func() {
			expect(t, must(http.DefaultClient.Do(r)).Body, first+"data: [DONE]")
			<-arrived
			return func() {}
		}},
	} {
		after := step.reach(request(p.url+chat, step.name))
		p.kill()
		after()
		p = o.gateway(upstream.URL, args...)
		r := o.record(int64(i + 1))
		must(o.ledger().Reveal(t.Context(), o.desk, r.Seq))
		if len(o.records()) != i+1 || o.count("calls") != 0 || len(arrived) != 0 ||
			callOf(r, "ending") != step.ending || o.file(r, "request") != step.name || o.file(r, "response") != step.response {
			t.Errorf("killed while %s: %d records, the last being %s", step.name, len(o.records()), r.Bytes)
		}
	}

	// Postgres may or may not commit a request whose sender has died. It must not have been sent.
	tx := must(o.db.Pool.Begin(t.Context()))
	defer tx.Rollback(t.Context())
	must(tx.Exec(t.Context(), "LOCK calls IN EXCLUSIVE MODE"))
	go do(request(p.url+chat, "committing the request"))
	o.awaitBlockedAppend()
	if p.kill(); len(arrived) != 0 {
		t.Error("a request was sent before it was committed")
	}
}
