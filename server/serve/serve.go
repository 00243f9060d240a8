// Package serve serves the published site live, from the ledger.
package serve

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/site"
)

// Options for Run may all be left out.
type Options struct {
	Token   string              // the owner's, for private parts; with none they are not served
	Metrics prometheus.Gatherer // shown at /metrics beside the server's own
	Log     *slog.Logger
}

// Handler answers for the live site. It reads the database until ctx ends.
func Handler(ctx context.Context, pool *pgxpool.Pool, o Options) http.Handler {
	return server.New(FS(ctx, pool), server.Options{
		CSP: site.CSP, Token: o.Token, Metrics: o.Metrics, Log: o.Log,
		Private: func(ctx context.Context, desk base.Address, seq int64) ([]byte, error) {
			body, err := ledger.New(pool).Private(ctx, desk, seq)
			if errors.Is(err, ledger.ErrNotFound) {
				err = fs.ErrNotExist
			}
			return body, err
		},
	})
}

// Run serves the live site until ctx ends, then lets the requests in flight finish.
func Run(ctx context.Context, listener net.Listener, pool *pgxpool.Pool, o Options) error {
	reading, stopReading := context.WithCancel(context.WithoutCancel(ctx))
	defer stopReading()
	s := &http.Server{
		Handler:           Handler(reading, pool, o),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
	}
	ended := make(chan error, 1)
	go func() { ended <- s.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(reading, 3*time.Second)
	defer cancel()
	if s.Shutdown(grace) != nil {
		_ = s.Close()
	}
	<-ended
	return nil
}

// URL is where a browser on this machine finds a listener.
func URL(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port) + "/"
}
