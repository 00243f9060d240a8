package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/server/gateway/child"
	"github.com/sealbook/sealbook/server/gateway/supervise"
	"github.com/sealbook/sealbook/server/serve"
)

func onlyAfterDashes(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return fmt.Errorf("%q is no flag: put -- before the command to run", args[0])
	}
	return nil
}

func (f *gatewayFlags) run(cmd *cobra.Command, args []string) error {
	outliveReaders()
	ctx, r := cmd.Context(), supervise.Group{Messages: cmd.ErrOrStderr()}
	r.OnTerminal = term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
	o, address, err := f.options(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
	if err != nil {
		return exit(exitUsage, err)
	}
	t, err := f.sealer.target(cmd)
	if err != nil {
		return err
	}
	if t.ChainID, err = ledgerChainID(cmd); err != nil {
		return err
	}
	if err := f.sealer.loadKey(&t); err != nil && !errors.Is(err, keys.ErrNone) {
		return err
	}
	o.Desk, o.ChainID, o.SiteURL = t.Desk, t.ChainID, config.SiteFolder(t.Config.SiteURL)
	o.Feeds = t.Config.Chain.Feeds()
	if len(args) > 0 {
		o.Run = rand.Text()
		if r.Command, err = child.New(args, o, config.SecretVariables(t.Config)); err != nil {
			return exit(child.NotFound, err)
		}
	}
	db, err := f.openDB(cmd)
	if err != nil {
		return err
	}
	defer db.Close()
	if r.Listener, err = net.ListenTCP("tcp", address); err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer r.Listener.Close()

	if r.Sealing, err = seal.NewService(ctx, db.Pool, t, f.sealEvery, cmd.OutOrStdout()); err != nil {
		return err
	}
	if err := r.Sealing.Admit(ctx); errors.Is(err, seal.ErrOtherChain) {
		return exit(exitUsage, err)
	} else if err != nil {
		return err
	}
	// The site and the metrics go on while the last calls end.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	o.Ledger, o.Site = ledger.New(db.Pool), serve.Handler(background, db.Pool, serve.Options{Log: o.Log})
	o.Refuse, o.SealNow = r.Sealing.Refuse, r.Sealing.SealNow
	if r.Gateway, err = gateway.Open(ctx, o); err != nil {
		return err
	}
	// The heap is mostly the bodies of calls in flight, which hold no pointers and are quick to collect.
	debug.SetGCPercent(50)
	fmt.Fprintf(cmd.OutOrStdout(), "gateway: %s\nsite: %s\n", r.URL(), serve.URL(r.Listener))
	if err := serveMetrics(background, cmd, t.Config, r.Sealing.Metrics()); err != nil {
		return err
	}
	status, err := r.Run(ctx)
	if status != 0 {
		return exit(status, err)
	}
	return err
}
