//go:build js

// Command worker is the server as a Cloudflare Worker, over an R2 bucket that holds
// an export. `make worker` builds it.
package main

import (
	"net/http"

	"github.com/sealbook/sealbook/server"
	"github.com/sealbook/sealbook/server/worker/internal/workers"
	"github.com/sealbook/sealbook/site"
)

func main() {
	routes := http.NewServeMux()
	routes.Handle("/", server.New(workers.Bucket{}, server.Options{CSP: site.CSP}))
	routes.Handle("/metrics", http.NotFoundHandler()) // Cloudflare runs many copies, and counts requests itself
	workers.Serve(routes)
}
