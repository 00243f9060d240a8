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
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common/lru"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/signer"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
)

// CallHeader is the header of a reply that holds the call's id.
const CallHeader = "Sealbook-Call"

// RunHeader is the header of a request that names its run, whose records follow one another.
const RunHeader = "Sealbook-Run"

// PoolSize is how many database connections a gateway needs. With the one that shows it
// to be alive, and a command or two beside it, that fits a hosted Postgres that allows 15.
const PoolSize = 8

// DefaultSealEvery is the longest that a gateway's record waits for its seal, unless its owner says otherwise.
const DefaultSealEvery = 10 * time.Minute

// maxBody is the limit of a request, a response and an entry.
const maxBody = archive.MaxBodySize

// A Gateway records one desk's calls and entries.
type Gateway struct {
	Options
	calls      *ledger.Calls
	forecasts  ledger.Forecasts
	transport  *http.Transport
	signatures *signer.Collector

	// turn is held by the one goroutine that is appending. The desk's lock
	// would do, but each that waited for it would take up a connection.
	turn chan struct{}
	// unrecorded counts the calls that have ended and whose append has failed so far.
	unrecorded atomic.Int64

	hidden  []string // the secrets that clients must not learn
	fetched *lru.Cache[fetched, struct{}]
	jobs    *lru.Cache[job, int64]

	requests, responses *budget
	copying             sync.Mutex
	unpacking           chan struct{} // has a place for each request that may be unpacked at once

	stopping context.Context // ends when the calls in flight are to be cut short
	stop     context.CancelFunc
	working  sync.WaitGroup
}

// Open checks that the desk can take a gateway's records, and records the calls
// that a crash cut short. Follow it with [Gateway.Serve].
func Open(ctx context.Context, o Options) (*Gateway, error) {
	if o.Now == nil {
		o.Now = clock.Time
	}
	o.Site, o.Log = cmp.Or(o.Site, http.NotFoundHandler()), cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	g := &Gateway{
		Options:   o,
		calls:     o.Ledger.Calls(o.Desk),
		transport: http.DefaultTransport.(*http.Transport).Clone(),
		turn:      make(chan struct{}, 1),
		hidden:    ownSecrets(o.Upstreams),
		fetched:   lru.NewCache[fetched, struct{}](remembered),
		jobs:      lru.NewCache[job, int64](remembered),
		requests:  newBudget(64<<20, 112<<20),
		responses: newBudget(96<<20, 144<<20),
		unpacking: make(chan struct{}, 2),
	}
	g.transport.DisableCompression, g.transport.MaxIdleConnsPerHost = true, g.transport.MaxIdleConns
	g.transport.WriteBufferSize, g.transport.ReadBufferSize = 16<<10, 16<<10 // a usual call takes one system call each way
	g.forecasts.Desk = o.Desk
	g.signatures = g.newCollector()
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
		ReadTimeout:       roomTimeout + readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(g.Log.Handler(), slog.LevelWarn),
	}
	g.working.Go(g.watchAbandoned)
	g.working.Go(func() { g.signatures.Run(g.stopping) })
	g.working.Go(g.watchForecasts)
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
	g.signatures.Finish(context.WithoutCancel(ctx), signaturesGrace)
	g.calls.Close()
	g.transport.CloseIdleConnections()
	return err
}
