package gateway_test

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/canon"
)

func TestACallIsCommittedFirstAndSentUnchanged(t *testing.T) {
	t.Parallel()
	var g *rig
	g = start(t, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) {
		if body := string(must(io.ReadAll(r.Body))); body != hello || !g.stores(hello) {
			t.Errorf("the upstream got %q; stored: %t", body, g.stores(hello))
		}
		if r.URL.String() != "/base/chat/completions?beta=in-the-query" || r.Header.Get("Authorization") != "Bearer "+clientKey ||
			r.Header.Get("Accept-Encoding") != "identity" || r.Header.Get("X-Note") != "in-a-header" {
			t.Errorf("the upstream got %s with %v", r.URL, r.Header)
		}
		w.Header().Set("X-Request-Id", "in-a-reply-header")
		w.Header().Set(gateway.CallHeader, "forged")
		answer(200, "text/html", "<script>alert(1)</script>")(w, r)
	})
	got := g.post(chat+"?beta=in-the-query", hello, "Authorization", "Bearer "+clientKey, "X-Note", "in-a-header", "Accept-Encoding", "gzip, br")
	records := g.records()
	if got.status != 200 || got.body != "<script>alert(1)</script>" || got.header.Get("X-Request-Id") == "" || len(records) != 1 || g.count("calls") != 0 {
		t.Fatalf("%+v, with %d records", got, len(records))
	}
	r := records[0]
	for member, want := range map[string]string{
		"id": got.header.Get(gateway.CallHeader), "path": "chat/completions", "model": "m-1", "status": "200", "ending": "complete",
		"host": strings.TrimPrefix(g.upstream.URL, "http://"), "heldCredential": "false",
	} {
		if callOf(r, member) != want {
			t.Errorf("%s is %s, not %s", member, callOf(r, member), want)
		}
	}
	if r.Value().Get("title").Str() != "Hello there" || g.file(r, "request") != hello || g.file(r, "response") != got.body {
		t.Errorf("%s", r.Bytes)
	}
	for _, text := range []string{clientKey, "in-the-query", "in-a-header", "in-a-reply-header"} {
		if g.stores(text) {
			t.Errorf("%s is stored", text)
		}
	}
	place := must(canon.Parse([]byte(get(g.url + "/calls/" + callOf(r, "id")).body)))
	if place.Get("fingerprint").Str() != r.Fingerprint.String() || get(place.Get("url").Str()).status != 200 {
		t.Errorf("the id leads to %s", place.Bytes())
	}
	published := get(g.url + "/data/" + g.desk.String() + "/" + archive.BodyPath(r.Files()[1].SHA256))
	if published.body != got.body || strings.Contains(published.header.Get("Content-Type"), "html") || published.header.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("the body is served as %+v", published)
	}
}

func TestEveryEndingIsOneRecord(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	var upstream http.HandlerFunc
	g := start(t, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) { upstream(w, r) })
	const broken = 0
	for i, c := range []struct {
		name                     string
		upstream                 http.HandlerFunc
		status                   int // as the client sees it
		ending, recorded, answer string
	}{
		{"an error", answer(429, "application/json", `{"error":"slow down"}`), 429, "complete", "429", `{"error":"slow down"}`},
		{"no content", answer(204, "text/plain", ""), 204, "complete", "204", ""},
		{"an empty stream", answer(200, "text/event-stream", ""), 200, "upstream_failed", "200", ""},
		{"bytes that are no text", answer(200, "audio/mpeg", "\x00\xff\xfe"), 200, "complete", "200", "\x00\xff\xfe"},
		{"gzip unasked", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			io.WriteString(z, "plain")
			z.Close()
		}, 200, "complete", "200", "plain"},
		{"an encoding that is not known", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Encoding", "compress") }, 502, "upstream_failed", "200", "(none)"},
		{"no answer", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 502, "upstream_failed", "null", "(none)"},
		{"a redirect", http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP, 502, "upstream_failed", "307", "(none)"},
		{"a stream that breaks", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			flush(w, "data: 1\n\n")
			panic(http.ErrAbortHandler)
		}, broken, "upstream_failed", "200", "data: 1\n\n"},
		{"a stream that ends and stays connected", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			flush(w, "data: [DONE]\n\n")
			<-r.Context().Done()
		}, 200, "complete", "200", "data: [DONE]\n\n"},
		{"an answer with no end", func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				flush(w, strings.Repeat("x", 1<<20))
			}
		}, broken, "too_large", "200", strings.Repeat("x", archive.MaxBodySize)},
	} {
		upstream = c.upstream
		got, records := g.post(chat, hello, "Idempotency-Key", "1"), g.records()
		if len(records) != i+1 || g.asked.Load() != int64(i+1) {
			t.Fatalf("%s: %d records of %d calls", c.name, len(records), g.asked.Load())
		}
		r := records[i]
		if (got.err != nil) != (c.status == broken) || got.err == nil && got.status != c.status || got.header.Get("Location") != "" ||
			got.header.Get(gateway.CallHeader) != callOf(r, "id") || c.ending == "complete" && got.body != c.answer {
			t.Errorf("%s: the client got %d, %v, %v", c.name, got.status, got.header, got.err)
		}
		if callOf(r, "ending") != c.ending || callOf(r, "status") != c.recorded || g.file(r, "request") != hello || g.file(r, "response") != c.answer {
			t.Errorf("%s: %s", c.name, r.Bytes)
		}
	}
}

func TestAClientThatHangsUp(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "stream" {
			w.Header().Set("Content-Type", "text/event-stream")
			flush(w, "data: 1\n\n")
		}
		<-r.Context().Done()
	})
	response := must(http.DefaultClient.Do(request(g.url+chat+"?stream", hello)))
	expect(t, response.Body, "data: 1\n\n")
	response.Body.Close()
	if r := g.record(1); callOf(r, "ending") != "client_closed" || g.file(r, "response") != "data: 1\n\n" {
		t.Errorf("in a stream: %s", r.Bytes)
	}

	ctx, hangUp := context.WithCancel(t.Context())
	go do(request(g.url+chat, hello).WithContext(ctx))
	eventually(t, "the upstream is asked", func() bool { return g.asked.Load() == 2 })
	hangUp()
	if r := g.record(2); callOf(r, "ending") != "client_closed" || g.file(r, "response") != "(none)" {
		t.Errorf("before the answer: %s", r.Bytes)
	}
}

// blockAppends makes appends wait, until the function that it gives.
func (b book) blockAppends() (unblock func()) {
	tx := must(b.db.Pool.Begin(context.Background()))
	must(tx.Exec(context.Background(), "LOCK records IN EXCLUSIVE MODE"))
	return func() { tx.Rollback(context.Background()) }
}

func (b book) awaitBlockedAppend() {
	eventually(b.t, "an append waits", func() bool {
		return b.count("pg_locks WHERE NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())") > 0
	})
}

func TestAReplyStreamsAndItsEndWaitsForTheRecord(t *testing.T) {
	t.Parallel()
	var upstream http.HandlerFunc
	g := start(t, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) { upstream(w, r) })
	for i, c := range []struct{ kind, first, end string }{
		{"text/event-stream; charset=utf-8", "data: {\"text\":\"[DONE]\"}\n\n", "data: [DONE]\n\n"},
		{"text/event-stream", "data: {\"text\":\"message_stop\"}\r\n\r\n", "event: message_stop\r\ndata: {\"type\":\"message_stop\"}\r\n\r\n"},
		{"text/event-stream", "data: {}\n\n", "data:{\"response\":{},\"type\":\"response.completed\"}\n\n"},
		{"text/event-stream", "data: {\"candidates\":[{}]}\r\n\r\n", "data: {\"candidates\":[{\"finishReason\":\"STOP\"}]}\r\n\r\n"},
		{"application/x-ndjson", "{\"done\":false}\n", "{\"done\":true}\n"},
		{"application/json", `{"answer":"Hi"`, "}\n"},
	} {
		seen := make(chan bool)
		upstream = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.kind)
			flush(w, c.first)
			<-seen
			for _, b := range c.end {
				flush(w, string(b))
			}
		}
		unblock := g.blockAppends()
		response := must(http.DefaultClient.Do(request(g.url+chat, hello)))
		expect(t, response.Body, c.first)
		close(seen)
		recordsAtEnd := make(chan int)
		go func() {
			response.Body.Read(make([]byte, 1))
			recordsAtEnd <- len(g.records())
		}()
		g.awaitBlockedAppend()
		time.Sleep(20 * time.Millisecond) // for a byte that was wrongly sent to arrive
		unblock()
		if n, rest := <-recordsAtEnd, string(must(io.ReadAll(response.Body))); n != i+1 || rest != c.end[1:] {
			t.Errorf("%q began to arrive with %d records, and went on %q", c.end, n, rest)
		}
	}
}

func TestALedgerThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{}, ok)
	g.exec("ALTER TABLE calls ADD CONSTRAINT full_disk CHECK (false)")
	if got := g.post(chat, hello); got.status != 503 || g.asked.Load() != 0 {
		t.Errorf("before the call: %+v", got)
	}
	g.exec("ALTER TABLE calls DROP CONSTRAINT full_disk; ALTER TABLE records ADD CONSTRAINT full_disk CHECK (false)")
	for _, path := range []string{chat, chat, "/entries"} {
		if got := g.post(path, `{"title":"x"}`); got.status != 503 || strings.Contains(got.body, "Hi") || g.asked.Load() != 1 {
			t.Errorf("%s: %+v, after %d calls", path, got, g.asked.Load())
		}
	}
	g.exec("ALTER TABLE records DROP CONSTRAINT full_disk")
	if r := g.record(1); g.file(r, "response") != `{"answer": "Hi"}` {
		t.Errorf("the answer was lost: %s", r.Bytes)
	}
	eventually(t, "calls are taken again", func() bool { return g.post(chat, hello).status == 200 })
	if len(g.records()) != 2 {
		t.Errorf("%d records of 2 calls", len(g.records()))
	}
}

func TestTwoGatewaysOnOneDesk(t *testing.T) {
	t.Parallel()
	const calls = 40
	proceed := make(chan bool)
	waitAndEcho := func(w http.ResponseWriter, r *http.Request) { <-proceed; echo(w, r) }
	first := start(t, gateway.Options{}, waitAndEcho)
	var clients sync.WaitGroup
	send := func(g *rig) {
		for i := range calls {
			clients.Go(func() {
				if got := g.post(chat, fmt.Sprint(g.url, i)); got.status != 200 {
					t.Errorf("%+v", got)
				}
			})
		}
		eventually(t, "all are in flight", func() bool { return g.asked.Load() == calls })
	}
	send(first)
	send(startOn(first.book, gateway.Options{}, waitAndEcho)) // whose start must leave the first one's calls alone
	close(proceed)
	clients.Wait()
	requests := map[string]bool{}
	for _, r := range first.records() {
		if requests[first.file(r, "request")] = true; first.file(r, "request") != first.file(r, "response") {
			t.Errorf("%s", r.Bytes)
		}
	}
	if len(requests) != 2*calls || len(first.records()) != 2*calls {
		t.Errorf("%d records of %d requests", len(first.records()), len(requests))
	}
}

func TestStoppingRecordsTheCallsInFlight(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) {
		flush(w, "a part")
		<-r.Context().Done()
	})
	response := must(http.DefaultClient.Do(request(g.url+chat, hello)))
	expect(t, response.Body, "a part")
	g.stop()
	_, err := io.ReadAll(response.Body)
	if records := g.records(); err == nil || len(records) != 1 || callOf(records[0], "ending") != "interrupted" || g.file(records[0], "response") != "a part" {
		t.Errorf("the client saw %v, and there are %d records", err, len(records))
	}
}

func TestWhichDesksItTakes(t *testing.T) {
	t.Parallel()
	b := newBook(t)
	open := func(chainID uint64) error {
		_, err := gateway.Open(t.Context(), gateway.Options{Ledger: b.ledger(), ChainID: chainID, Desk: b.desk})
		return err
	}
	draft := ledgertest.Draft(b.desk, 1).With("rules", nil)
	must(b.ledger().Append(t.Context(), ledgertest.ChainID, b.desk, ledger.Entry{Record: draft.Bytes()}))
	if err := open(7); err == nil || !strings.Contains(err.Error(), "not 7") {
		t.Errorf("another chain: %v", err)
	}
	if got := startOn(b, gateway.Options{}, ok).post(chat, hello); got.status != 200 {
		t.Errorf("another agent's version 3 records: %+v", got)
	}
}
