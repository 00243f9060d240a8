package gateway_test

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

const (
	clientKey   = "sk-client/0123456789abcdef"
	token       = "the-gateway-token-0123456789"
	upstreamKey = "sk-upstream-0123456789abcdef"
	chat        = "/v1/chat/completions"
	hello       = `{"model":"m-1", "messages":[{"role":"user","content":"Hello\nthere"}], "temperature":0.70}`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// eventually waits for something that happens in the background.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("this never happened: %s", what)
		}
	}
}

// A book is one desk of a database.
type book struct {
	t    testing.TB
	db   *pg.DB
	desk base.Address
}

func newBook(t testing.TB) book { return book{t, pgtest.New(t), ledgertest.Desk(1)} }

func (b book) ledger() *ledger.Ledger { return ledger.New(b.db.Pool) }

func (b book) records() []*record.Record {
	return must(b.ledger().Records(context.Background(), b.desk, 1, 1<<20))
}

// record waits for a record.
func (b book) record(seq int64) (r *record.Record) {
	b.t.Helper()
	eventually(b.t, "the record is appended", func() bool {
		r, _ = b.ledger().Record(context.Background(), b.desk, seq)
		return r != nil
	})
	return r
}

func (b book) count(sql string) (n int) {
	if err := b.db.Pool.QueryRow(context.Background(), "SELECT count(*) FROM "+sql).Scan(&n); err != nil {
		b.t.Fatal(err)
	}
	return n
}

func (b book) exec(sql string) { must(b.db.Pool.Exec(context.Background(), sql)) }

// file gives what is published of a record's file, as a reader would find it.
func (b book) file(r *record.Record, name string) string {
	for _, f := range r.Files() {
		if f.Name != name {
			continue
		}
		content, err := b.ledger().Body(context.Background(), b.desk, f.SHA256)
		if f.Salted && err != nil {
			return "(withheld)"
		}
		if hash, ok := archive.SaltedContent(must(content, err)); ok && f.Salted {
			content = must(b.ledger().Body(context.Background(), b.desk, hash))
		}
		return string(content)
	}
	return "(none)"
}

// stores reports whether any row of the tables that a gateway writes holds a text.
func (b book) stores(text string) bool {
	var found bool
	err := b.db.Pool.QueryRow(context.Background(), `SELECT EXISTS (SELECT FROM (
		SELECT body FROM records UNION ALL SELECT key FROM records UNION ALL SELECT body FROM bodies UNION ALL SELECT body FROM private_bodies
		UNION ALL SELECT draft FROM calls UNION ALL SELECT request FROM calls) stored WHERE position($1 IN body) > 0)`, []byte(text)).Scan(&found)
	return must(found, err)
}

func callOf(r *record.Record, member string) string {
	v := r.Value().Get("call").Get(member)
	if v.Kind() == canon.KindString {
		return v.Str()
	}
	return string(v.Bytes())
}

// A rig is a gateway in this process, before an upstream whose base URL ends in /base, unless the options give a path.
type rig struct {
	book
	url      string
	upstream *httptest.Server
	asked    atomic.Int64
	log      lockedBuffer
	stop     func()
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.text.String()
}

// at is an upstream at a path of the rig's server.
func at(name, path, key string) gateway.Upstream {
	return gateway.Upstream{Name: name, URL: must(url.Parse(path)), Key: key}
}

func start(t testing.TB, o gateway.Options, upstream http.HandlerFunc) *rig {
	return startOn(newBook(t), o, upstream)
}

func startOn(b book, o gateway.Options, upstream http.HandlerFunc) *rig {
	g := &rig{book: b}
	g.upstream = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.asked.Add(1)
		r.Body = io.NopCloser(bytes.NewReader(must(io.ReadAll(r.Body))))
		upstream(w, r)
	}))
	b.t.Cleanup(g.upstream.Close)
	ctx, cancel := context.WithCancel(context.Background())
	if o.Upstreams == nil {
		o.Upstreams = []gateway.Upstream{at("", "/base/", "")}
	}
	for i, u := range o.Upstreams {
		o.Upstreams[i].URL = must(url.Parse(g.upstream.URL)).ResolveReference(u.URL)
	}
	o.Ledger, o.ChainID, o.Desk, o.Bodies = b.ledger(), ledgertest.ChainID, b.desk, cmp.Or(o.Bodies, gateway.Public)
	o.Site, o.Log = serve.Handler(ctx, b.db.Pool, serve.Options{}), slog.New(slog.NewTextHandler(&g.log, nil))
	opened, listener, ended := must(gateway.Open(ctx, o)), must(net.Listen("tcp", "127.0.0.1:0")), make(chan error)
	go func() { ended <- opened.Serve(ctx, listener) }()
	g.url, g.stop = "http://"+listener.Addr().String(), sync.OnceFunc(func() { cancel(); <-ended })
	b.t.Cleanup(g.stop)
	return g
}

// answer is an upstream that always says the same.
func answer(status int, kind, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		w.WriteHeader(status)
		io.WriteString(w, body)
	}
}

var ok = answer(200, "application/json", `{"answer": "Hi"}`)

// echo answers with the request's body, as the type that it accepts.
func echo(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", r.Header.Get("Accept"))
	io.Copy(w, r.Body)
}

func titleOf(r *record.Record) string { return r.Value().Get("title").Str() }

// follows gives the seq that each record follows, or null.
func (b book) follows() string {
	var list []string
	for _, r := range b.records() {
		list = append(list, string(r.Value().Get("follows").Bytes()))
	}
	return strings.Join(list, " ")
}

func flush(w http.ResponseWriter, text string) {
	io.WriteString(w, text)
	w.(http.Flusher).Flush()
}

// request is a POST with pairs of a header's name and value.
func request(url, body string, header ...string) *http.Request {
	r := must(http.NewRequest(http.MethodPost, url, strings.NewReader(body)))
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	r.Host = r.Header.Get("Host")
	return r
}

// A reply's err is set if it did not arrive whole.
type reply struct {
	status int
	header http.Header
	body   string
	err    error
}

func do(r *http.Request) reply {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(body), err}
}

func (g *rig) post(path, body string, header ...string) reply {
	return do(request(g.url+path, body, header...))
}

func get(url string, header ...string) reply {
	r := request(url, "", header...)
	r.Method = http.MethodGet
	return do(r)
}

// expect reads these bytes from a reply that is still coming.
func expect(t *testing.T, body io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(body, got); err != nil || string(got) != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}
