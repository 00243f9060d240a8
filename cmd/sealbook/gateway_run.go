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
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/server/gateway/child"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/shared/base"
)

// How long the last seal may take: when the gateway was told to stop, and when its command has ended by itself.
const (
	stopLimit   = 25 * time.Second
	finishLimit = 3 * time.Minute
)

func onlyAfterDashes(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return fmt.Errorf("%q is no flag: put -- before the command to run", args[0])
	}
	return nil
}

// A gatewayRun is a gateway that is ready to serve.
type gatewayRun struct {
	cmd      *cobra.Command
	gateway  *gateway.Gateway
	listener net.Listener
	sealing  *seal.Service
	command  *child.Command // nil unless there is one to run
}

func (f *gatewayFlags) run(cmd *cobra.Command, args []string) error {
	outliveReaders()
	ctx, r := cmd.Context(), gatewayRun{cmd: cmd}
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
		if r.command, err = child.New(args, o, config.SecretVariables(t.Config)); err != nil {
			return exit(child.NotFound, err)
		}
	}
	db, err := f.openDB(cmd)
	if err != nil {
		return err
	}
	defer db.Close()
	if r.listener, err = net.ListenTCP("tcp", address); err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer r.listener.Close()

	if r.sealing, err = seal.NewService(ctx, db.Pool, t, f.sealEvery, cmd.OutOrStdout()); err != nil {
		return err
	}
	if err := r.sealing.Admit(ctx); errors.Is(err, seal.ErrOtherChain) {
		return exit(exitUsage, err)
	} else if err != nil {
		return err
	}
	// The site and the metrics go on while the last calls end.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	o.Ledger, o.Site = ledger.New(db.Pool), serve.Handler(background, db.Pool, serve.Options{Log: o.Log})
	o.Refuse, o.SealNow = r.sealing.Refuse, r.sealing.SealNow
	if r.gateway, err = gateway.Open(ctx, o); err != nil {
		return err
	}
	// The heap is mostly the bodies of calls in flight, which hold no pointers and are quick to collect.
	debug.SetGCPercent(50)
	fmt.Fprintf(cmd.OutOrStdout(), "gateway: %s\nsite: %s\n", r.url(), serve.URL(r.listener))
	if err := serveMetrics(background, cmd, t.Config, r.sealing.Metrics()); err != nil {
		return err
	}
	return r.serve(background)
}

func (r *gatewayRun) url() string { return strings.TrimSuffix(serve.URL(r.listener), "/") }

// serve records until Ctrl-C or the command's end, and then seals what is left.
func (r *gatewayRun) serve(background context.Context) error {
	sealing, stopSealing := context.WithCancel(background)
	var sealer sync.WaitGroup
	sealer.Go(func() { r.sealing.Run(sealing) })

	serving, stopServing := context.WithCancel(background)
	defer stopServing()
	status := make(chan int, 1)
	go func() {
		status <- r.await(r.cmd.Context())
		stopServing()
	}()
	// Serve returns once the calls in flight are recorded, so the last seal covers them.
	serveErr := r.gateway.Serve(serving, r.listener)
	stopSealing()
	sealer.Wait()

	limit := finishLimit
	if r.cmd.Context().Err() != nil {
		limit = stopLimit
	}
	var sealErr error
	// With no key, a gateway that runs by itself leaves the sealing to `seal --watch`.
	if r.sealing.Seals() || r.command != nil {
		sealErr = r.sealing.Finish(background, limit)
	}
	if serveErr != nil {
		return errors.Join(serveErr, sealErr)
	}
	if code := <-status; code != 0 {
		return exit(code, sealErr)
	}
	return sealErr
}

// await returns when the gateway is to stop, with the command's exit status if there is one.
func (r *gatewayRun) await(ctx context.Context) (status int) {
	if r.command == nil {
		<-ctx.Done()
		return 0
	}
	status, err := r.command.Run(r.url())
	if err != nil {
		r.cmd.PrintErrln("sealbook:", base.PlainLine(err.Error()))
	}
	r.gateway.AwaitSignatures(ctx)
	onTerminal := term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
	if !onTerminal || ctx.Err() != nil {
		return status
	}
	r.cmd.PrintErrln("The command has ended. Its records are sealed as soon as the operator has gas; Ctrl-C stops the wait.")
	if r.sealing.AwaitSeal(ctx) == nil {
		r.cmd.PrintErrf("All that was recorded is sealed. The site stays at %s until Ctrl-C.\n", serve.URL(r.listener))
		<-ctx.Done()
	}
	return status
}
