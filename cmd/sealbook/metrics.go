package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/server/serve"
)

// serveMetrics serves at the config's address for metrics, if it has one, until ctx ends.
func serveMetrics(ctx context.Context, cmd *cobra.Command, cfg *config.Config, metrics http.Handler) error {
	if cfg.Metrics == "" {
		return nil
	}
	listener, err := net.Listen("tcp", cfg.Metrics)
	if err != nil {
		return fmt.Errorf("serving metrics: %w", err)
	}
	server := &http.Server{Handler: metrics, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }() // it ends with Close
	fmt.Fprintf(cmd.OutOrStdout(), "metrics: %smetrics\n", serve.URL(listener))
	return nil
}
