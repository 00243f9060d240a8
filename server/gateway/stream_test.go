package gateway_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/server/gateway"
)

func TestAStreamThatClosesBeforeItsLastEventIsNotComplete(t *testing.T) {
	t.Parallel()
	const events, lines, list = "text/event-stream", "application/x-ndjson", "application/json"
	g := start(t, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.Header.Get("Accept"))
		flush(w, string(must(io.ReadAll(r.Body))))
	})
	data := func(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }
	piece, stop := `{"choices":[{"index":0,"finish_reason":null}]}`, `{"choices":[{"index":0,"finish_reason":"stop"}]}`
	for _, c := range []struct{ kind, cut, rest string }{
		{events, data(piece), data(stop, `{"choices":[]}`, "[DONE]")},
		{events, data(piece), data(stop)},
		{events, data(piece), "data: [DONE]"},
		{events, data(stop) + "data: [DO", "NE]\n\n"},
		{events, data(stop) + "data: {", `"choices":[]}` + "\n\n"},
		{events, data(`{"choices":[],"prompt_filter_results":[]}`), data(stop)},
		{events, data(`{"choices":[{"index":1}]}`, stop), data(`{"choices":[{"index":1,"finish_reason":"length"}]}`)},
		{events, data(`{"type":"ping"}`), data(`{"type":"message"}`)},
		{events, ": waiting\n\n", data(`{"token":"of an unknown API"}`)},
		{events, `data: {"token":"of an unkn`, `own API"}` + "\n\n"},
		{events, data(`{"type":"message_start"}`, `{"type":"message_delta"}`), data(`{"type":"message_stop"}`)},
		{events, data(`{"type":"response.created"}`) + "event: response.completed\n", data(`{"type":"response.completed"}`)},
		{events, "event: response.completed\n" + `data: {"type":"response.completed","response":{`, "}}\n\n"},
		{events, data(`{"candidates":[{"content":{}}]}`), data(`{"candidates":[{"index":0,"finishReason":"STOP"}]}`)},
		{events, data(`{"error":{"message":"overloaded"}}`), data("[DONE]")},
		{lines, `{"done":false}` + "\n", `{"done":true}` + "\n"},
		{list, `[{"candidates":[]}`, "]"},
	} {
		for body, ending := range map[string]string{c.cut: "upstream_failed", c.cut + c.rest: "complete"} {
			got := g.post(chat, body, "Accept", c.kind)
			if r := must(g.ledger().Last(t.Context(), g.desk)); got.err != nil || got.body != body || callOf(r, "ending") != ending {
				t.Errorf("%q is %s, and the client got %+v", body, callOf(r, "ending"), got)
			}
		}
	}
}
