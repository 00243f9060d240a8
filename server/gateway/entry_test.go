package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/shared/base"
)

func TestEntries(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{}, ok)
	id := g.post(chat, hello).header.Get(gateway.CallHeader)
	const data = `{"size": -0.250, "wei": 123456789012345678901234567890, "a": "\u0000"}`
	// The key is the one under which the call was appended.
	first := g.post("/entries", "\ufeff"+`{"title":"Short 0.25 BTC-PERP","key":"call:`+id+`","follows":"`+id+`","data": `+data+"}\r\n")
	order := g.record(2)
	want := fmt.Sprintf(`{"fingerprint":"%s","seq":2,"url":"%s/decision.html?desk=%s&seq=2"}`+"\n", order.Fingerprint, g.url, g.desk)
	if again := g.post("/entries", `{"key":"call:`+id+`","title":"Short 0.25 BTC-PERP","data":`+strings.ReplaceAll(data, " ", "")+`}`); first.body != want || again.body != want {
		t.Errorf("%+v\n%+v", first, again)
	}
	if g.file(order, "data") != data || string(order.Value().Get("follows").Bytes()) != "1" {
		t.Errorf("%s", order.Bytes)
	}
	g.post("/entries", `{"title":"Fill","follows":2,"data":null,"key":null}`)
	g.post("/entries", `{"title":"Buy","follows":"`+order.Fingerprint.String()+`","trade":{"side":"buy","token":"`+g.desk.String()+`","amountIn":"10","minOut":"0.1"}}`)
	if fill, buy := g.record(3), g.record(4); fill.Files() != nil || !buy.Acted() || !fill.Value().Get("follows").Equal(buy.Value().Get("follows")) {
		t.Errorf("%s\n%s", fill.Bytes, buy.Bytes)
	}

	for body, cause := range map[string]string{
		``:                              "empty",
		`[]`:                            "title",
		`{"title":" "}`:                 "title",
		`{"title":"a","title":"b"}`:     "title",
		`{"title":"a","date":1}`:        `no member \"date\"`,
		`{"title":"a","public":"yes"}`:  "true or false",
		`{"title":"a","key":1}`:         "key is a string",
		`{"title":"a","follows":5}`:     "follows record 5",
		`{"title":"a","follows":0}`:     "follows",
		`{"title":"a","follows":1.5}`:   "follows",
		`{"title":"a","follows":"1"}`:   "as a number",
		`{"title":"a","trade":{}}`:      "trade.side",
		`{"title":"` + clientKey + `"}`: "credential",
		`{"title":"` + strings.Repeat("é", 1001) + `"}`: "1000 characters",
	} {
		if got := g.post("/entries", body, "Authorization", "Bearer "+clientKey); got.status != 400 || !strings.Contains(got.body, cause) {
			t.Errorf("%.40s: %+v", body, got)
		}
	}
	if len(g.records()) != 4 {
		t.Errorf("%d records", len(g.records()))
	}
}

func TestAKeyWithOtherContentIsRefused(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{Bodies: gateway.Private}, ok)
	g.post("/entries", `{"title":"A view"}`)
	const wei, start = "123456789012345678901", `{"key":"order-9","title":"Buy",`
	first := g.post("/entries", start+`"follows":1,"data":{"wei":`+wei+`,"side":"buy"}}`)
	for rest, differs := range map[string]string{
		`"follows":1,"data":{"side": "buy", "wei": ` + wei + `}}`:         "",
		`"follows":1,"data":{"wei":` + wei[:20] + `2,"side":"buy"}}`:      "its data",
		`"follows":2,"data":{"wei":` + wei + `,"side":"buy"}}`:            "its follows",
		`"public":true,"data":{"wei":` + wei + `,"side":"buy"}}`:          "withheld",
		`"trade":{"side":"buy"},"data":{"wei":` + wei + `,"side":"buy"}}`: "its trade",
		`"follows":1}`: "its files",
	} {
		// Under /v1 too, where a client's base URL would put it.
		got := g.post("/v1/entries", start+rest)
		if differs == "" && got.body != first.body || differs != "" && (got.status != 409 || !strings.Contains(got.body, differs)) {
			t.Errorf("%s: %+v", rest, got)
		}
	}
	if got := g.post("/entries", `{"key":"order-9","title":"Sell"}`); got.status != 409 || len(g.records()) != 2 || g.asked.Load() != 0 {
		t.Errorf("%+v, with %d records and %d calls", got, len(g.records()), g.asked.Load())
	}
}

func TestARunsRecordsFollowOneAnother(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(gateway.RunHeader) != "" {
			t.Error("the provider was told the run")
		}
	})
	g.post(chat, hello, gateway.RunHeader, "morning")
	g.post(chat, hello, gateway.RunHeader, "evening")
	g.post(chat, hello)
	g.post(chat, hello, gateway.RunHeader, "morning")
	g.stop()
	g = startOn(g.book, gateway.Options{Run: "morning"}, ok)
	for range 2 {
		g.post("/entries", `{"title":"Order","key":"1"}`)
	}
	g.post("/entries", `{"title":"Fill","follows":3}`)
	g.post(chat, hello)
	g.post(chat, hello, gateway.RunHeader, "evening")
	if got := g.follows(); got != "null null null 1 4 3 6 2" || g.stores("morning") {
		t.Error(got)
	}
}

func TestAnswersArePublicAndPromptsAreNot(t *testing.T) {
	t.Parallel()
	var upstream http.HandlerFunc
	g := start(t, gateway.Options{Bodies: gateway.Answers}, func(w http.ResponseWriter, r *http.Request) { upstream(w, r) })
	for i, c := range []struct {
		status   int
		answer   string
		withheld bool
	}{
		{200, `{"instructions":null,"tools":[],"output":[{"text":"Hold. \"instructions\": \"none\""}]}`, false},
		{200, `{"instructions": "Hello there","output":[]}`, true},
		{200, `{"response":"Hold.","context":[9906,1070]}`, true},
		{422, `{"detail":[{"input":"Hello there"}]}`, true},
		{500, `{"error":"cannot render the template for: Hello there"}`, true},
		{200, `{"error":{"metadata":{"flagged_input":"Hello there"}}}`, true},
		{200, `{"tools":[{"description":"Hello there"}],"output":[]}`, true},
		{200, `{"prompt":{"id":"p","variables":{"greeting":"Hello there"}},"output":[]}`, true},
	} {
		upstream = answer(c.status, "application/json", c.answer)
		g.post(chat, hello)
		r := g.record(int64(i + 1))
		if g.file(r, "request") != "(withheld)" || (g.file(r, "response") != c.answer) != c.withheld || titleOf(r) != "Private call" {
			t.Errorf("%+v: %s", c, r.Bytes)
		}
	}
	upstream = answer(200, "application/jsonl", `{"custom_id":"1","body":`+hello+"}\n")
	get(g.url + "/v1/files/file-1/content")
	g.post("/entries", `{"title":"Order","data":1}`)
	g.post("/entries", `{"title":"Order","data":2,"public":false}`)
	if got := g.file(g.record(9), "response") + g.file(g.record(10), "data") + g.file(g.record(11), "data"); got != "(withheld)1(withheld)" {
		t.Error(got)
	}
}

func TestAPrivateFileCannotBeGuessed(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{Bodies: gateway.Private}, ok)
	for range 2 {
		g.post("/entries", `{"title":"Will it rain?","data":true}`)
	}
	first, second := g.record(1), g.record(2)
	if hash := first.Files()[0].SHA256; hash == second.Files()[0].SHA256 || hash == base.SHA256([]byte("true")) || g.count("bodies") != 0 {
		t.Errorf("%s\n%s", first.Bytes, second.Bytes)
	}
	if g.post("/entries", `{"title":"Will it snow?","data":false,"public":true}`); g.file(g.record(3), "data") != "false" {
		t.Error("a public entry is withheld")
	}
	if must(g.ledger().Reveal(t.Context(), g.desk, 1)); g.file(first, "data") != "true" || g.file(second, "data") != "(withheld)" {
		t.Errorf("after revealing the first: %s, %s", g.file(first, "data"), g.file(second, "data"))
	}
}

// FuzzBodies sends any bytes as a request, as its response in each form, and as an entry.
func FuzzBodies(f *testing.F) {
	for i, seed := range []string{
		hello, "", "\xff\x00", "data: {}\r\n\r\ndata: [DONE]\n\nmore", `{"title":"\u0000","data":[1e-7],"key":"k"}`,
		`{"model":7,"input":[{"role":"user","content":[{"text":"` + strings.Repeat("日本", 300) + `"}]}]}`,
	} {
		f.Add([]byte(seed), uint8(i))
	}
	g := start(f, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.Header.Get("Accept"))
		for piece := range strings.SplitAfterSeq(string(must(io.ReadAll(r.Body))), ":") {
			flush(w, piece)
		}
	})
	kinds := []string{"application/json", "text/event-stream", "application/x-ndjson", "audio/mpeg"}
	f.Fuzz(func(t *testing.T, body []byte, kind uint8) {
		got := g.post(chat, string(body), "Accept", kinds[int(kind)%len(kinds)])
		r := must(g.ledger().Last(t.Context(), g.desk))
		if got.err != nil || got.body != string(body) || got.header.Get(gateway.CallHeader) != callOf(r, "id") ||
			g.file(r, "request") != string(body) || g.file(r, "response") != string(body) || utf8.RuneCountInString(r.Value().Get("title").Str()) > 210 {
			t.Fatalf("%+v\n%s", got, r.Bytes)
		}
		got = g.post("/entries", string(body))
		if last := must(g.ledger().Last(t.Context(), g.desk)); got.status != 200 && (got.status != 400 || last.Seq != r.Seq) {
			t.Fatalf("as an entry: %+v", got)
		}
	})
}
