package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/shared/archive"
)

func TestWhatIsRefusedWithNoToken(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{}, ok)
	for _, c := range []struct {
		path   string
		header []string
		status int
	}{
		{chat, []string{"Origin", "null"}, 403},
		{chat, []string{"Origin", g.url}, 403},
		{"/entries", []string{"Origin", ""}, 403},
		{chat, []string{"Host", "rebound.test"}, 403},
		{"/entries", []string{"Host", "127.0.0.1.rebound.test:80"}, 403},
		{chat, []string{"Host", "host.docker.internal.rebound.test"}, 403},
		{chat, []string{"Host", "host.docker.internal", "Origin", "http://host.docker.internal"}, 403},
		{chat, []string{"Content-Encoding", "compress"}, 415},
		{chat, []string{"Content-Encoding", "gzip, zstd"}, 415},
		{chat, []string{"Content-Encoding", "gzip"}, 400},
		{"/to/nobody/chat", nil, 404},
		{"/v1/../admin", nil, 400},
		{"/v1/a/%2e%2E/%2e%2e/admin", nil, 400},
		{"/v1/%252e%252e/admin", nil, 400},
		{"/v1/a%5Cb", nil, 400},
		{"/v1//a", nil, 400},
		{"/v1/a%00", nil, 400},
		{"/v1%2Fa", nil, 400},
		{"/v1/", nil, 400},
		{"/chat/completions", nil, 404},
	} {
		if got := g.post(c.path, `{"title":"x"}`, c.header...); got.status != c.status || !strings.Contains(got.body, "sealbook gateway: ") {
			t.Errorf("%s %v: %+v", c.path, c.header, got)
		}
	}
	if got := get(g.url+"/v1/responses/resp_1", "Sec-Fetch-Site", "cross-site"); got.status != 403 {
		t.Errorf("a page's image, which has no Origin: %+v", got)
	}
	if got := get(g.url+"/v1/responses", "Connection", "Upgrade", "Upgrade", "WebSocket"); got.status != 426 {
		t.Errorf("a WebSocket: %+v", got)
	}
	if g.asked.Load() != 0 || len(g.records()) != 0 {
		t.Fatalf("%d calls, %d records", g.asked.Load(), len(g.records()))
	}
	// A page's own scripts come with an Origin.
	if get(g.url+"/assets/home.js", "Origin", g.url).status != 200 || get(g.url+"/v1/models").status != 200 || len(g.records()) != 0 {
		t.Error("the site and the list of models are served, and not recorded")
	}
	for _, host := range []string{"LOCALHOST:1", "host.docker.internal:8788"} {
		if got := g.post(chat, hello, "Host", host); got.status != 200 {
			t.Errorf("%s: %+v", host, got)
		}
	}
}

func TestTheLimitOfARequest(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{}, ok)
	for _, path := range []string{chat, "/entries"} {
		conn := must(net.Dial("tcp", strings.TrimPrefix(g.url, "http://")))
		defer conn.Close()
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", path, archive.MaxBodySize+1)
		if response := must(http.ReadResponse(bufio.NewReader(conn), nil)); response.StatusCode != http.StatusRequestEntityTooLarge {
			t.Errorf("%s, before any of the body is sent: %s", path, response.Status)
		}
	}
	largest := strings.Repeat("x", archive.MaxBodySize)
	unsized := request(g.url+chat, "")
	unsized.Body, unsized.ContentLength = io.NopCloser(strings.NewReader(largest+"x")), -1
	if got := do(unsized); got.status != 413 || !strings.Contains(got.body, "24 MiB") || g.asked.Load() != 0 {
		t.Errorf("with no stated length: %+v", got)
	}
	if got := g.post(chat, largest); got.status != 200 || g.file(g.record(1), "request") != largest {
		t.Errorf("at the limit: %+v", got)
	}
}

func TestATokenStandsForTheProvidersKey(t *testing.T) {
	t.Parallel()
	seen := make(chan string, 1)
	g := start(t, gateway.Options{Token: token, Upstreams: []gateway.Upstream{at("", "/base/", upstreamKey)}}, func(_ http.ResponseWriter, r *http.Request) {
		seen <- fmt.Sprint(r.URL, r.Header)
	})
	for _, path := range []string{chat, "/entries", "/v1/models"} {
		for _, given := range []string{"", "Bearer ", "Bearer " + token[1:], "Bearer " + upstreamKey} {
			if got := g.post(path, `{"title":"x"}`, "Authorization", given); got.status != 401 {
				t.Errorf("%s with %q: %+v", path, given, got)
			}
		}
	}
	for name, scheme := range map[string]string{"Authorization": "Bearer ", "X-Api-Key": "", "X-Goog-Api-Key": ""} {
		got := g.post(chat+"?key="+token, hello, "Api-Key", clientKey, name, scheme+token, "X-Copy", token, "Host", "gateway.test")
		if sent := <-seen; got.status != 200 || !strings.Contains(sent, name+":["+scheme+upstreamKey+"]") || strings.Contains(sent, token) || strings.Contains(sent, clientKey) {
			t.Errorf("%d; the upstream got %s", got.status, sent)
		}
	}
	if get(g.url+"/data/index.json").status != 200 || len(g.records()) != 3 {
		t.Error("the site needs no token, and a refusal is no record")
	}
}

func TestAnEchoedCredentialIsWithheld(t *testing.T) {
	t.Parallel()
	var echo string
	g := start(t, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) { answer(401, "application/json", echo)(w, r) })
	for i, c := range []struct {
		query, request, echo string
		header               []string
	}{
		{"", hello, "bad key " + clientKey, []string{"Authorization", "Bearer " + clientKey}},
		{"", hello, strings.ReplaceAll(clientKey, "/", `\/`), []string{"X-Api-Key", clientKey}},
		{"", hello, "Incorrect API key provided: sk-cl*******cdef.", []string{"Authorization", "Bearer " + clientKey}},
		{"?key=" + url.QueryEscape(clientKey), hello, url.QueryEscape(clientKey), nil},
		{"", hello, clientKey, []string{"Cookie", "a=b; session=" + clientKey}},
		{"", `{"model":"m","prompt":"my key is ` + clientKey + `"}`, "sk-client/01234 56789abcdef", []string{"Helicone-Auth", "Bearer " + clientKey}},
	} {
		echo = c.echo
		got := g.post(chat+c.query, c.request, c.header...)
		r := g.record(int64(i + 1))
		must(g.ledger().Reveal(t.Context(), g.desk, r.Seq))
		if got.status != 401 || got.body != echo || g.file(r, "response") != "(withheld)" || callOf(r, "heldCredential") != "true" ||
			(g.file(r, "request") == hello) != (c.request == hello) || g.stores("56789abcdef") {
			t.Errorf("%+v: %+v\n%s", c, got, r.Bytes)
		}
	}
	echo = `{"system_fingerprint":"fp_ollama"}`
	if g.post(chat, hello, "Authorization", "Bearer ollama"); g.file(g.record(7), "response") != echo {
		t.Error("a placeholder for a key withheld an answer")
	}
	if strings.Contains(g.log.String(), "56789abcdef") {
		t.Error(g.log.String())
	}
}

func TestOnlyWhatAuthenticatesIsACredential(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{}, echo)
	for i, c := range []struct {
		header, value, text string
		withheld            bool
	}{
		{"X-Portkey-Provider", "anthropic", "anthropic/m-1", false},
		{"X-Portkey-Trace-Id", "4f7c19d2e6b8a0357", "4f7c19d2e6b8a0357", false},
		{"X-Prompt-Cache-Key", "desk-4f7c19d2e6b8a0357", "desk-4f7c19d2e6b8a0357", false},
		{"X-Author", "The night shift", "The night shift", false},
		{"X-Sector", "Basic materials", "materials", false},
		{"X-Token", g.desk.String(), g.desk.String(), false},
		{"Cookie", "language=portuguese", "portuguese", false},
		{"Authorization", "Bearer put-your-key-here", "Well...here it is", false},
		{"X-Portkey-Config", `{"provider":"anthropic","metadata":{"key":"anthropic"}}`, "anthropic/m-1", false},
		{"X-Portkey-Config", `{"targets":[{"provider":"openai","api_key":"4f7c19d2e6b8"}]}`, "4f7c19d2e6b8", true},
		{"Authorization", "Token 4f7c19d2e6b8", "KEY=4f7c19d2e6b8", true},
		{"Authorization", "Key account-7:4f7c19d2e6b8", "SECRET=4f7c19d2e6b8", true},
		{"Authorization", "Basic bWU6NGY3YzE5ZDJlNmI4", "4f7c19d2e6b8", true},
		{"X-Auth", "Api-Key 4f7c19d2e6b8", "4f7c19d2e6b8", true},
		{"X-Vk", "sk-4f7c19d2e6b8", "sk-4f7c19d2e6b8", true},
		{"X-Portkey-Api-Key", "pk-planted", "pk-planted", true},
		{"X-Portkey-Virtual-Key", "openai-4f7c19d2", "openai-4f7c19d2", true},
		{"X-Forwarded-Login", "Bearer 4f7c19d2e6b8a0357", "4f7c19d2e6b8a0357", true},
		{"Api-Key", "4f7c+19d2e6b8a==", `4f7c\u002B19d2e6b8a\u003d\u003d`, true},
	} {
		body := `{"prompt":"` + c.text + `"}`
		got, r := g.post(chat, body, c.header, c.value), g.record(int64(i+1))
		if got.body != body || (g.file(r, "request") != body) != c.withheld || (g.file(r, "response") != body) != c.withheld {
			t.Errorf("%+v: %+v\n%s", c, got, r.Bytes)
		}
	}
}

func TestAKeyInTheUpstreamsPathIsWithheld(t *testing.T) {
	t.Parallel()
	b := newBook(t)
	for i, c := range []struct {
		path, echo string
		withheld   bool
	}{
		{"/hunter2-hunter2-hunter2/v1", "no such key: hunter2-hunter2-hunter2", true},
		{"/k/hunter2-short/v1", "Cannot POST /k/hunter2-short/v1/chat/completions", true},
		{"/4f7c19d2e6b8a0357/v1", "Cannot POST /4f7c19d2e6b8a0357/v1/chat/completions", true},
		{"/inference/v1", "Cannot POST /inference/v1/chat/completions", false},
		{"/llama-3-1-70b-instruct/v1", `{"model":"llama-3-1-70b-instruct"}`, false},
		{"/v1/projects/mytradingproject2027/locations/us-central1", "projects/mytradingproject2027", false},
		{"/production/v1", "production is up", false},
		{"/openai/deployments/gpt-4o-mini-2024-07-18", `{"model":"gpt-4o-mini-2024-07-18"}`, false},
	} {
		g := startOn(b, gateway.Options{Upstreams: []gateway.Upstream{at("", c.path, "")}}, answer(404, "text/plain", c.echo))
		got := g.post(chat, hello)
		if file := g.file(g.record(int64(i+1)), "response"); (file != c.echo) != c.withheld || (got.body != c.echo) != c.withheld || strings.Contains(got.body, "hunter2") || g.stores("hunter2") {
			t.Errorf("%+v: the client got %q, and a reader %q", c, got.body, file)
		}
		g.stop()
	}
}

func TestACredentialThatIsStreamedInPiecesIsWithheld(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, piece := range []string{`Try \"anything\": `, clientKey[:6], clientKey[6:13], clientKey[13:]} {
			flush(w, `data: {"id":"c1","choices":[{"delta":{"content": "`+piece+`"}}]}`+"\n\n")
		}
	})
	for i, key := range []string{clientKey, upstreamKey, "anything"} {
		g.post(chat, hello, "Authorization", "Bearer "+key)
		if file := g.file(g.record(int64(i+1)), "response"); (file == "(withheld)") != (key == clientKey) {
			t.Errorf("with the key %s: %s", key, file)
		}
	}
}

func TestTheProvidersKeyNeverReachesAClient(t *testing.T) {
	t.Parallel()
	received := make(chan bool, 1)
	g := start(t, gateway.Options{Token: token, Upstreams: []gateway.Upstream{at("", "/base/", upstreamKey)}}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Debug", r.Header.Get("Authorization"))
		flush(w, "bad key "+upstreamKey[:9])
		<-received
		flush(w, upstreamKey[9:]+".")
	})
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		r := request(g.url+"/v1/models", "", "Authorization", "Bearer "+token)
		r.Method = method
		response := must(http.DefaultClient.Do(r))
		expect(t, response.Body, "bad key ")
		received <- true
		if rest := string(must(io.ReadAll(response.Body))); rest != strings.Repeat("*", len(upstreamKey))+"." || response.Header.Get("X-Debug") != "" {
			t.Errorf("%s: %q, %v", method, rest, response.Header)
		}
	}
	if r := g.record(1); g.file(r, "response") != "(withheld)" || g.stores(upstreamKey) {
		t.Errorf("%s", r.Bytes)
	}
}
