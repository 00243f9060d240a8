//go:build unix

package soak

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/rules"
)

// A hook is a function that a test may change while servers call it.
type hook[F any] struct{ atomic.Pointer[F] }

func (h *hook[F]) set(f F) { h.Store(&f) }

// A wire is a proxy in front of Postgres.
type wire struct {
	url string
	// cut sees all that a client sends before the server does, and a COMMIT again
	// once the server has answered it. If it gives true, the connection ends there.
	cut hook[func(sent []byte, answered bool) bool]
}

func isCommit(sent []byte) bool {
	return len(sent) > 5 && bytes.EqualFold(sent[5:], []byte("commit\x00"))
}

func newWire(t *testing.T, database string) *wire {
	target, err := pgconn.ParseConfig(database)
	must(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	w := &wire{url: (&url.URL{
		Scheme: "postgres", User: url.UserPassword(target.User, target.Password), Host: listener.Addr().String(),
		Path: target.Database, RawQuery: "sslmode=disable",
	}).String()}
	network, address := pgconn.NetworkAddress(target.Host, target.Port)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := new(net.Dialer).DialContext(t.Context(), network, address)
			if err != nil {
				_ = client.Close()
				continue
			}
			var commit atomic.Pointer[[]byte]
			go relay(client, server, func(sent []byte) bool {
				if isCommit(sent) {
					commit.Store(new(bytes.Clone(sent)))
				}
				return w.cuts(sent, false)
			})
			go relay(server, client, func([]byte) bool {
				sent := commit.Swap(nil)
				return sent != nil && w.cuts(*sent, true)
			})
		}
	}()
	return w
}

func (w *wire) cuts(sent []byte, answered bool) bool {
	cut := w.cut.Load()
	return cut != nil && (*cut)(sent, answered)
}

func relay(from, to net.Conn, cut func([]byte) bool) {
	defer from.Close()
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil || cut(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// A model is an OpenAI-compatible endpoint that always acts at once, and names
// the built-in advisor's targets.
type model struct {
	url string
	// meddle may answer in its place, and then gives true.
	meddle hook[func(http.ResponseWriter, *http.Request) bool]
}

const actNow = `{"option":"ACT_NOW","partPercent":null,"headline":"Now.","confidencePercent":90,"warnings":[],"rejected":[],
	"reasons":[{"text":"It has drifted.","evidenceIds":["position"]}]}`

func newModel(t *testing.T) *model {
	m := new(model)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var chat struct{ Messages []struct{ Content string } }
		if json.Unmarshal(body, &chat) != nil {
			return // its sender was killed
		}
		if meddle := m.meddle.Load(); meddle != nil && (*meddle)(w, r) {
			return
		}
		shown := []byte(chat.Messages[1].Content)
		if snapshot, _ := canon.Parse(shown); snapshot.Get("question").IsNull() {
			reply(w, advisor.Builtin{}.Ask(r.Context(), &rules.Question{Snapshot: shown}).Raw)
		} else {
			reply(w, actNow)
		}
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func reply(w http.ResponseWriter, content string) {
	w.Header().Set("Content-Type", "application/json")
	choice := canon.Object("finish_reason", "stop", "message", canon.Object("role", "assistant", "content", content))
	_, _ = w.Write(canon.Object("choices", []canon.Value{choice}).Bytes())
}
