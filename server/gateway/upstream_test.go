package gateway_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/server/gateway"
)

func TestEachUpstreamGetsItsOwnPathAndKey(t *testing.T) {
	t.Parallel()
	upstreams := []gateway.Upstream{at("", "/v1", upstreamKey), at("gemini", "/g", "gemini-key-0123"), at("ollama", "/", ""), at("beta", "/v1beta", "")}
	var seen string
	g := start(t, gateway.Options{Token: token, Upstreams: upstreams}, func(_ http.ResponseWriter, r *http.Request) {
		seen = strings.TrimSpace(fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("Api-Key")))
	})
	for _, c := range []struct{ method, path, sent, model string }{
		{"POST", "/v1/messages", "POST /v1/messages " + upstreamKey, "null"},
		{"POST", "/v1/v1/messages", "POST /v1/messages " + upstreamKey, "null"},
		{"POST", "/to/gemini/v1beta/models/g-1:generateContent", "POST /g/v1beta/models/g-1:generateContent gemini-key-0123", "g-1"},
		{"POST", "/to/gemini/v1/x?alt=sse&key=" + token, "POST /g/v1/x?alt=sse&key=gemini-key-0123", "null"},
		{"POST", "/to/ollama/openai/deployments/d-1/chat?api-version=1", "POST /openai/deployments/d-1/chat?api-version=1", "d-1"},
		{"POST", "/to/beta/v1beta/files", "POST /v1beta/files", "null"},
		{"DELETE", "/to/ollama/api/delete", "DELETE /api/delete", "null"},
	} {
		r := request(g.url+c.path, "{}", "Api-Key", token)
		if r.Method = c.method; strings.Contains(c.path, token) {
			r.Header.Del("Api-Key")
		}
		got, last := do(r), must(g.ledger().Last(t.Context(), g.desk))
		if seen != c.sent || got.header.Get(gateway.CallHeader) != callOf(last, "id") || callOf(last, "model") != c.model {
			t.Errorf("%+v: the upstream got %s\n%s", c, seen, last.Bytes)
		}
	}
	if got := g.post("/to/ollama/api/chat", "{}"); !strings.HasPrefix(got.body, `{"error":"sealbook gateway: `) {
		t.Errorf("Ollama's clients want an error as a string: %+v", got)
	}
	if got := g.post("/to/geminis/x", "{}", "Api-Key", token); got.status != 404 || !strings.Contains(got.body, "/to/gemini or") {
		t.Errorf("%+v", got)
	}
}

func TestAGetIsRecordedIfItBringsSomethingNew(t *testing.T) {
	t.Parallel()
	upstream := answer(200, "application/json", `{"id":"resp_1","status":"queued","output":[]}`)
	g := start(t, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) { upstream(w, r) })
	g.post("/v1/responses", `{"input":"Well?","background":true}`)
	const poll, done = "responses/resp_1", `{"id":"resp_1","status":"completed","output":[{"text":"Trim."}]}`
	for _, c := range []struct {
		path       string
		status     int
		kind, body string
		recorded   bool
	}{
		{"models", 200, "application/json", `{"data":[{"id":"m-1"}]}`, false},
		{"api/tags", 200, "application/json", `{"models":[]}`, false},
		{poll, 200, "application/json", `{"id":"resp_1","status":"in_progress","output":[]}`, false},
		{poll, 429, "application/json", `{"error":"slow down"}`, false},
		{poll, 200, "application/json", `{"id":"resp_1","status":"in_progress","output":[{"text":"Tr"}]}`, true},
		{poll, 200, "application/json", done, true},
		{poll, 200, "application/json", done, false},
		{poll, 200, "text/event-stream", `data: {"type":"response.completed"}` + "\n\n", true},
		{"batches/b1", 200, "application/json", `{"processing_status":"in_progress"}`, false},
		{"batches/b1/results", 200, "application/jsonl", `{"status":"pending"}` + "\n" + `{"error":{}}` + "\n", true},
		{"models/v-1/operations/o1", 200, "application/json", `{"done":true,"response":{"a":1}}`, true},
	} {
		upstream = answer(c.status, c.kind, c.body)
		before := len(g.records())
		got, records := get(g.url+"/v1/"+c.path), g.records()
		if got.status != c.status || got.body != c.body || (len(records) > before) != c.recorded || (got.header.Get(gateway.CallHeader) != "") != c.recorded {
			t.Errorf("%+v: %+v", c, got)
		}
		if r := records[len(records)-1]; c.recorded && (g.file(r, "response") != c.body || titleOf(r) != "Fetch "+c.path || callOf(r, "ending") != "complete") {
			t.Errorf("%+v: %s", c, r.Bytes)
		}
	}
	if got := g.follows(); got != "null 1 1 1 null null" {
		t.Error(got)
	}

	g.exec("ALTER TABLE calls ADD CONSTRAINT full_disk CHECK (false)")
	for _, kind := range []string{"text/plain", "text/event-stream"} {
		upstream = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			flush(w, "data: Sell.\n\n")
		}
		if got := get(g.url + "/v1/" + poll); got.status/100 != 5 || strings.Contains(got.body, "Sell") {
			t.Errorf("%s that cannot be recorded: %+v", kind, got)
		}
	}
}

func TestItsOwnerCanRefuseRecords(t *testing.T) {
	t.Parallel()
	var refusing atomic.Bool
	g := start(t, gateway.Options{
		Refuse: func() error {
			if refusing.Load() {
				return errors.New("the clock is wrong")
			}
			return nil
		},
		SiteURL: "https://agent.example/desk/",
	}, ok)
	if got := g.post("/entries", `{"title":"x"}`); !strings.Contains(got.body, `"https://agent.example/desk/decision.html?`) {
		t.Errorf("%+v", got)
	}
	refusing.Store(true)
	for _, got := range []reply{g.post(chat, hello), g.post("/entries", `{"title":"x"}`), get(g.url + "/v1/responses/r1")} {
		if got.status != 503 || !strings.Contains(got.body, "the clock is wrong") {
			t.Errorf("%+v", got)
		}
	}
	if g.asked.Load() != 0 || len(g.records()) != 1 {
		t.Errorf("%d calls, %d records", g.asked.Load(), len(g.records()))
	}
}
