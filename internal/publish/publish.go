// Package publish is the way in to the packages that turn the ledger into the published site:
//
//	view    makes each file of a desk
//	export  writes the site to a folder, and uploads it
//	serve   serves the site live
//	ondisk  reads a folder that was published
//
// The export and the server both take a desk's files from view, so they give the
// same bytes at the same paths; the tests here hold them to that. None reads a
// private part, except the server for the owner's token.
package publish

import (
	"context"
	"net"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/publish/export"
	"github.com/sealbook/sealbook/internal/publish/serve"
)

// A Report says what one export did.
type Report = export.Report

// Options for Serve may all be left out.
type Options = serve.Options

// Export brings dir up to date with the site and every published desk, once.
func Export(ctx context.Context, pool *pgxpool.Pool, dir string) (Report, error) {
	return export.New(pool, dir).Export(ctx, nil)
}

// Serve serves the live site until ctx ends, then lets the requests in flight finish.
func Serve(ctx context.Context, listener net.Listener, pool *pgxpool.Pool, o Options) error {
	return serve.Run(ctx, listener, pool, o)
}

// URL is where a browser on this machine finds a listener.
func URL(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port) + "/"
}
