// Package gateway is a proxy between any agent and its model's provider, which makes
// each call exactly one version 4 record. It also records what the agent posts to it.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
)

// The environment variables of [Options].Token and UpstreamKey.
const (
	EnvToken       = "SEALBOOK_GATEWAY_TOKEN"
	EnvUpstreamKey = "SEALBOOK_UPSTREAM_KEY"
)

// CallHeader is the header of a reply that holds the call's id.
const CallHeader = "Sealbook-Call"

// DefaultSealEvery is the longest that a gateway's record waits for its seal, unless its owner says otherwise.
const DefaultSealEvery = 10 * time.Minute

// maxBody is the limit of a request, a response and an entry.
const maxBody = archive.MaxBodySize

// Options configure a gateway.
type Options struct {
	Ledger   *ledger.Ledger
	ChainID  uint64
	Desk     base.Address
	Upstream *url.URL // from [ParseUpstream]
	Private  bool     // whether bodies are withheld until they are revealed

	// Token is what clients must give as their API key; the upstream gets UpstreamKey in its
	// place. With no token, only programs on this machine are served, and their own keys are passed on.
	Token, UpstreamKey string

	Site http.Handler     // serves every other path, to anyone
	Now  func() time.Time // time.Now unless set
	Log  *slog.Logger
}

// A Gateway records one desk's calls and entries.
type Gateway struct {
	Options
	calls     *ledger.Calls
	transport *http.Transport

	// turn is held by the one goroutine that is appending. The desk's lock
	// would do, but each that waited for it would take up a connection.
	turn chan struct{}
	// unrecorded counts the calls that have ended and whose append has failed so far.
	unrecorded atomic.Int64

	stopping context.Context // ends when the calls in flight are to be cut short
	stop     context.CancelFunc
	working  sync.WaitGroup
}

// ParseUpstream reads a provider's base URL. Its error does not repeat the URL, which may hold a key.
func ParseUpstream(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("the upstream must be the provider's base URL, such as https://api.openai.com/v1")
	case u.User != nil:
		return nil, errors.New("the upstream's URL must hold no user or password: the client sends the key, or " + EnvUpstreamKey + " holds it")
	}
	return u, nil
}

// Open checks that the desk can take a gateway's records, and records the calls
// that a crash cut short. Follow it with [Gateway.Serve].
func Open(ctx context.Context, o Options) (*Gateway, error) {
	if o.Now == nil {
		o.Now = time.Now
	}
	o.Site, o.Log = cmp.Or(o.Site, http.NotFoundHandler()), cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	g := &Gateway{Options: o, calls: o.Ledger.Calls(o.Desk), transport: http.DefaultTransport.(*http.Transport).Clone(), turn: make(chan struct{}, 1)}
	g.transport.DisableCompression, g.transport.MaxIdleConnsPerHost = true, g.transport.MaxIdleConns
	g.transport.WriteBufferSize, g.transport.ReadBufferSize = 16<<10, 16<<10 // a usual call takes one system call each way
	if err := g.checkDesk(ctx); err != nil {
		return nil, err
	}
	if err := g.recordAbandoned(ctx); err != nil {
		g.calls.Close()
		return nil, err
	}
	g.stopping, g.stop = context.WithCancel(context.WithoutCancel(ctx))
	return g, nil
}

func (g *Gateway) checkDesk(ctx context.Context) error {
	last, err := g.Ledger.Last(ctx, g.Desk)
	switch {
	case errors.Is(err, ledger.ErrNotFound):
	case err != nil:
		return err
	case uint64(last.ChainID) != g.ChainID:
		return fmt.Errorf("desk %s is on chain %d, not %d", g.Desk, last.ChainID, g.ChainID)
	case last.NamesRules():
		return fmt.Errorf("desk %s holds the records of Sealbook's own agent, which could never add another after the gateway's, "+
			"since a desk's record versions may not fall: give the gateway a desk of its own, with 'sealbook init --own-agent' in another folder", g.Desk)
	case !last.HasFiles():
		g.Log.Warn("once the gateway has recorded on this desk, older versions can no longer be appended to it", "lastVersion", last.Version)
	}
	return nil
}

// Serve answers on listener until ctx ends. The calls in flight then have a few
// seconds to finish, and the rest are recorded as interrupted.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) (err error) {
	server := &http.Server{
		Handler:           http.HandlerFunc(g.route),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       5 * time.Minute,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(g.Log.Handler(), slog.LevelWarn),
	}
	g.working.Go(g.watchAbandoned)
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(g.stopping, 3*time.Second)
	defer cancel()
	_ = server.Shutdown(grace) // what is left is cut short below
	g.stop()
	_ = server.Close()
	g.working.Wait()
	g.calls.Close()
	g.transport.CloseIdleConnections()
	return err
}

// route does not clean the path, as http.ServeMux would, since that answers with a redirect.
func (g *Gateway) route(w http.ResponseWriter, r *http.Request) {
	g.working.Add(1)
	defer g.working.Done()
	var handle func(http.ResponseWriter, *http.Request) *refusal
	method := http.MethodPost
	switch path := r.URL.Path; {
	case r.Method == http.MethodGet && strings.HasPrefix(path+"/", "/v1/models/"):
		handle, method = g.listModels, http.MethodGet
	case strings.HasPrefix(path, "/v1/"):
		handle = g.call
	case path == "/entries":
		handle = g.entry
	case strings.HasPrefix(path, "/calls/"):
		handle, method = g.findCall, http.MethodGet
	case r.Method == http.MethodPost:
		handle = func(http.ResponseWriter, *http.Request) *refusal {
			return refuse(http.StatusNotFound, "a call's path must start with /v1/: end the client's base URL with /v1")
		}
	}
	refused := g.checkHost(r)
	if refused == nil && handle == nil {
		g.Site.ServeHTTP(w, r)
		return
	}
	if refused = cmp.Or(refused, g.checkClient(r)); refused == nil && r.Method != method {
		w.Header().Set("Allow", method)
		refused = refuse(http.StatusMethodNotAllowed, "this path takes only %s", method)
	}
	if refused == nil {
		refused = handle(w, r)
	}
	if refused != nil {
		refused.send(w)
	}
}
