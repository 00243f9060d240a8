package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/server/serve"
)

func (f *gatewayFlags) run(cmd *cobra.Command) error {
	outliveReaders()
	ctx, log := cmd.Context(), slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	o, address, err := f.options(log)
	if err != nil {
		return exit(exitUsage, err)
	}
	if o.Desk, err = ledgerDesk(cmd); err != nil {
		return err
	}
	if o.ChainID, err = ledgerChainID(cmd); err != nil {
		return err
	}
	sealing, err := f.sealing(cmd, &o)
	if err != nil {
		return err
	}
	db, err := f.openDB(cmd)
	if err != nil {
		return err
	}
	defer db.Close()
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()

	// The site and the sealing go on while the last calls end.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	o.Ledger, o.Site = ledger.New(db.Pool), serve.Handler(background, db.Pool, serve.Options{Log: log})
	g, err := gateway.Open(ctx, o)
	if err != nil {
		return err
	}
	sealLast, err := sealing.start(ctx, db.Pool)
	if err != nil {
		return err
	}
	defer sealLast()
	// The heap is mostly the bodies of calls in flight, which hold no pointers and are quick to collect.
	debug.SetGCPercent(50)
	site := serve.URL(listener)
	fmt.Fprintf(cmd.OutOrStdout(), "gateway: %s\nsite: %s\n", strings.TrimSuffix(site, "/"), site)
	return g.Serve(ctx, listener)
}
