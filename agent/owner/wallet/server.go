package wallet

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/site"
)

//go:embed index.html page.css page.js provider.js
var files embed.FS

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	// A tab in the background asks for the state about once a second.
	lingerFor = 2 * time.Second
)

// A message is what the page tells the command.
type message struct {
	Kind    string // "connect", "prepare", "rejected", "sent" or "cancel"
	Turn    int
	Account base.Address
	ChainID uint64
	Hash    base.Hash

	answered chan canon.Value
}

func (m message) answer(result canon.Value, refusal error) {
	if refusal != nil {
		m.answered <- canon.Object("error", strings.ToValidUTF8(refusal.Error(), "\ufffd"))
		return
	}
	m.answered <- canon.Object("result", result)
}

func (p *Page) start() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("serving the wallet's page: %w", err)
	}
	// The scripts are served at their places in the repository, so that their imports also hold for the type checker.
	const scripts = "/agent/owner/wallet/"
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", http.FileServerFS(files))
	routes.Handle("GET "+scripts, http.StripPrefix(scripts, http.FileServerFS(files)))
	routes.Handle("GET /site/assets/", http.StripPrefix("/site", http.FileServerFS(site.FS())))
	routes.HandleFunc("GET /state", p.serveState)
	routes.HandleFunc("POST /message", p.serveMessage)

	host, secret := listener.Addr().String(), rand.Text()
	p.messages, p.seenEnd = make(chan message), make(chan struct{}, 1)
	p.server = &http.Server{Handler: guarded(host, secret, routes), ReadHeaderTimeout: 10 * time.Second}
	go func(server *http.Server) { _ = server.Serve(listener) }(p.server) // it ends with Close
	p.Open("http://" + host + "/" + secret + "/")
	return nil
}

// guarded keeps out other users of the machine, and other sites in the owner's browser.
func guarded(host, secret string, routes http.Handler) http.Handler {
	routes = http.NewCrossOriginProtection().Handler(http.StripPrefix("/"+secret, routes))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		given, _, found := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		if !found || r.Host != host || subtle.ConstantTimeCompare([]byte(given), []byte(secret)) != 1 {
			http.Error(w, "Open the whole URL that the command printed.", http.StatusNotFound)
			return
		}
		routes.ServeHTTP(w, r)
	})
}

func (p *Page) serveState(w http.ResponseWriter, _ *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if json.NewEncoder(w).Encode(p.state) == nil && p.state.Ended && len(p.seenEnd) == 0 {
		p.seenEnd <- struct{}{}
	}
}

func (p *Page) serveMessage(w http.ResponseWriter, r *http.Request) {
	m := message{answered: make(chan canon.Value, 1)}
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<10)).Decode(&m); err != nil {
		http.Error(w, "Not a message: "+err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case p.messages <- m:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write((<-m.answered).Bytes())
	case <-r.Context().Done():
	}
}

// Close tells the page how the command ended, and stops serving it. The page may be nil, or closed already.
func (p *Page) Close(result error) {
	if p == nil || p.server == nil {
		return
	}
	p.change(func(s *state) {
		if s.Ended = true; result != nil {
			s.Error = result.Error()
		}
	})
	ctx, cancel := context.WithTimeout(context.Background(), lingerFor)
	defer cancel()
	select {
	case <-p.seenEnd:
	case <-ctx.Done():
	}
	_ = p.server.Shutdown(ctx) // which lets that last answer leave
	_ = p.server.Close()
	p.server = nil
}
