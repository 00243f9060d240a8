package server

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sealbook/sealbook/shared/base"
)

const desk = "0x00000000000000000000000000000000000000aa"

var (
	full  = strings.Repeat("{\"a\":1}\n", 256)
	files = fstest.MapFS{
		"index.html":                         {Data: []byte("home")},
		"404.html":                           {Data: []byte("lost")},
		".git/config":                        {Data: []byte("mine")},
		"verifier/sealbook.wasm.gz":          {Data: []byte(full)},
		"verifier/sealbook.wasm.br":          {Data: []byte("packed")},
		"verifier/build.json":                {Data: []byte(`{"sha256":"0123456789abcdef0123"}`)},
		"data/" + desk + "/bodies/ab":        {Data: []byte("<html><script>")},
		"data/index.json":                    {Data: []byte("{}")},
		"data/" + desk + "/records/0.jsonl":  {Data: []byte(full)},
		"data/" + desk + "/records/1.jsonl":  {Data: []byte(full[8:])},
		"data/" + desk + "/seals/0.jsonl":    {Data: []byte(full)},
		"data/" + desk + "/snapshots/a.json": {Data: []byte("{}")},
	}
)

func ask(h http.Handler, line string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(strings.ReplaceAll(line, "DESK", desk), " ")
	request := httptest.NewRequestWithContext(context.Background(), method, path, nil)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response := httptest.NewRecorder()
	h.ServeHTTP(response, request)
	return response
}

func TestRoutes(t *testing.T) {
	h := New(files, Options{CSP: "default-src 'self'", Token: "token", Private: func(_ context.Context, _ base.Address, seq int64) ([]byte, error) {
		if seq != 1 {
			return nil, fs.ErrNotExist
		}
		return []byte("hush"), nil
	}})
	const forever = "public, max-age=31536000, immutable"
	for _, c := range []struct {
		request             string
		header              []string
		status              int
		body, cache, origin string
	}{
		{"GET /", nil, 200, "home", "no-cache", "*"},
		{"HEAD /index.html", nil, 200, "", "no-cache", "*"},
		{"GET /data/DESK/records/0.jsonl", nil, 200, full, forever, "*"},
		{"GET /data/DESK/records/1.jsonl", nil, 200, full[8:], "no-cache", "*"},
		{"GET /data/DESK/seals/0.jsonl", nil, 200, full, "no-cache", "*"},
		{"GET /data/DESK/snapshots/a.json", nil, 200, "{}", forever, "*"},
		{"GET /data/DESK/records/0.jsonl", []string{"Range", "bytes=8-14", "Accept-Encoding", "gzip"}, 206, `{"a":1}`, forever, "*"},
		{"GET /data/DESK/records/0.jsonl", []string{"Accept-Encoding", "br, gzip;q=0"}, 200, full, forever, "*"},
		{"GET /verifier/sealbook.wasm.gz", []string{"Accept-Encoding", "gzip"}, 200, full, "no-cache", "*"},
		{"GET /verifier/sealbook.wasm.gz?v=0123456789abcdef", []string{"Accept-Encoding", "br"}, 200, full, forever, "*"},
		{"GET /verifier/sealbook.wasm.br?v=0123456789abcdef", nil, 200, "packed", forever, "*"},
		{"GET /verifier/sealbook.wasm.br?v=1123456789abcdef", nil, 200, "packed", "no-cache", "*"},
		{"GET /data/DESK/snapshots/b.json", nil, 404, "Not Found\n", "no-store", "*"},
		{"GET /nowhere", []string{"Accept", "text/html"}, 404, "lost", "no-store", "*"},
		{"GET /data", nil, 404, "Not Found\n", "no-store", "*"},
		{"GET /data/../index.html", nil, 404, "Not Found\n", "no-store", "*"},
		{"GET /.git/config", nil, 404, "Not Found\n", "no-store", "*"},
		{"OPTIONS /data/index.json", nil, 204, "", "no-store", "*"},
		{"POST /data/index.json", nil, 405, "Method Not Allowed\n", "no-store", ""},
		{"GET /healthz", nil, 200, "ok\n", "no-store", ""},
		{"GET /private/DESK/1.json", nil, 401, "Unauthorized\n", "no-store", ""},
		{"GET /private/DESK/2.json", []string{"Authorization", "Bearer toke"}, 401, "Unauthorized\n", "no-store", ""},
		{"GET /private/DESK/1.json", []string{"Authorization", "Bearer token"}, 200, "hush", "no-store", ""},
		{"GET /private/DESK/2.json", []string{"Authorization", "Bearer token"}, 404, "Not Found\n", "no-store", ""},
	} {
		got, policy := ask(h, c.request, c.header...), "default-src 'self'; frame-ancestors 'none'"
		if c.body == "lost" {
			policy = "frame-ancestors 'none'"
		}
		if h := got.Header(); got.Code != c.status || got.Body.String() != c.body || h.Get("Cache-Control") != c.cache || h.Get("Access-Control-Allow-Origin") != c.origin ||
			h.Get("Content-Security-Policy") != policy || h.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s %v: %d %.20q %v", c.request, c.header, got.Code, got.Body, h)
		}
	}
	if got := ask(h, "GET /metrics").Body.String(); !strings.Contains(got, `sealbook_http_requests_total{code="401"} 2`) {
		t.Errorf("metrics:\n%s", got)
	}
}

func TestNoTokenOpensNothing(t *testing.T) {
	h := New(files, Options{Private: func(context.Context, base.Address, int64) ([]byte, error) { return []byte("hush"), nil }})
	if got := ask(h, "GET /private/DESK/1.json", "Authorization", "Bearer "); got.Code != http.StatusNotFound {
		t.Errorf("%d %s", got.Code, got.Body)
	}
}

func TestCompressionAndETags(t *testing.T) {
	h := New(files, Options{})
	const request = "GET /data/DESK/records/0.jsonl"
	plain, packed := ask(h, request), ask(h, request, "Accept-Encoding", "deflate, gzip")
	unpack, err := gzip.NewReader(packed.Body)
	if err != nil {
		t.Fatal(err)
	}
	if body, _ := io.ReadAll(unpack); string(body) != full || packed.Header().Get("Content-Encoding") != "gzip" || packed.Header().Get("Vary") != "Accept-Encoding" {
		t.Errorf("%.20q %v", body, packed.Header())
	}
	for _, c := range []struct {
		tag, encoding string
		status        int
	}{
		{plain.Header().Get("ETag"), "", 304},
		{packed.Header().Get("ETag"), "gzip", 304},
		{packed.Header().Get("ETag"), "", 200},
		{ask(h, "GET /").Header().Get("ETag"), "", 200},
	} {
		if got := ask(h, request, "If-None-Match", c.tag, "Accept-Encoding", c.encoding); got.Code != c.status {
			t.Errorf("%v: %d", c, got.Code)
		}
	}
}

func TestTheModuleIsLabelledBrotliOnlyForThoseWhoTakeIt(t *testing.T) {
	for offer, want := range map[string]string{"gzip, br": "application/octet-stream br", "gzip, br;q=0": "application/octet-stream ", "": "application/octet-stream "} {
		got := ask(New(files, Options{}), "GET /verifier/sealbook.wasm.br", "Accept-Encoding", offer)
		if h := got.Header(); h.Get("Content-Type")+" "+h.Get("Content-Encoding") != want || h.Get("Vary") != "Accept-Encoding" || got.Body.String() != "packed" {
			t.Errorf("%q: %v", offer, h)
		}
	}
}

func TestABodyIsNeverAPage(t *testing.T) {
	got := ask(New(files, Options{CSP: "script-src 'self'"}), "GET /data/DESK/bodies/ab", "Accept", "text/html")
	if h := got.Header(); got.Body.String() != "<html><script>" || h.Get("Content-Type") != "application/octet-stream" || h.Get("Content-Disposition") != "attachment" ||
		h.Get("X-Content-Type-Options") != "nosniff" || h.Get("Content-Security-Policy") != "default-src 'none'; sandbox" {
		t.Errorf("%q %v", got.Body, h)
	}
}

type brokenFS struct{}

func (brokenFS) Open(string) (fs.File, error) { return nil, errors.New("db.internal refused") }

func TestAFailureTellsVisitorsNothing(t *testing.T) {
	if got := ask(New(brokenFS{}, Options{}), "GET /data/index.json"); got.Code != http.StatusServiceUnavailable || strings.Contains(got.Body.String(), "internal") {
		t.Errorf("%d %s", got.Code, got.Body)
	}
}

func TestCompilesForJavaScriptHosts(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "build", ".")
	cmd.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
