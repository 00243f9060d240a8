package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/server/serve"
)

func init() { register(gatewayCommand) }

type gatewayFlags struct {
	upstream, bodies, listen string
	sealEvery                time.Duration
	sealer                   sealerFlags
}

func gatewayCommand() *cobra.Command {
	var f gatewayFlags
	cmd := &cobra.Command{
		Use:     "gateway --upstream URL --bodies public|private",
		GroupID: groupLedger,
		Short:   "Record any agent's calls to its model, and seal them",
		Long: `Stand between an agent and its model's provider, and make each call one record. It
prints its own URL and the site's. Give the agent's client <gateway>/v1 as its base URL:
a POST to /v1/X goes on to <upstream>/X. A POST to /entries records anything else.

--bodies public publishes every prompt and answer. --bodies private publishes only
salted hashes of them, until 'sealbook reveal'. A body may be up to 24 MiB.

On loopback, the client's own API key is passed on. Anywhere else, set ` + gateway.EnvToken + `:
clients give that as their API key, and the provider gets ` + gateway.EnvUpstreamKey + `.

It seals with the operator's key, from $SEALBOOK_OPERATOR_KEY or a keystore file. With
no key or no Desk it still records, and nothing is sealed.`,
		Example: "  sealbook gateway --upstream https://api.openai.com/v1 --bodies private",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.sealer.add(cmd)
	addChainIDFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.upstream, "upstream", "", "the provider's base `URL`")
	flags.StringVar(&f.bodies, "bodies", "", "`public|private`; there is no default, since prompts may be secret")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8788", "the `address` to listen on; port 0 picks a free one")
	flags.DurationVar(&f.sealEvery, "seal-every", gateway.DefaultSealEvery, "the longest that a record waits for its seal")
	flags.StringVar(&f.sealer.keystore, "keystore", "", "the operator's keystore `file` (default the config's)")
	return cmd
}

// options reads all that needs no config or database.
func (f *gatewayFlags) options(log *slog.Logger) (o gateway.Options, address *net.TCPAddr, err error) {
	o = gateway.Options{
		Private: f.bodies == "private", Log: log,
		Token: strings.TrimSpace(os.Getenv(gateway.EnvToken)), UpstreamKey: strings.TrimSpace(os.Getenv(gateway.EnvUpstreamKey)),
	}
	if o.Upstream, err = gateway.ParseUpstream(f.upstream); err != nil {
		return o, nil, fmt.Errorf("--upstream: %w", err)
	}
	if f.bodies != "public" && f.bodies != "private" {
		return o, nil, errors.New("choose --bodies public, which publishes every prompt and answer for good, or --bodies private, which withholds them until 'sealbook reveal'")
	}
	if f.sealEvery <= 0 {
		return o, nil, errors.New("--seal-every must be more than zero")
	}
	if address, err = net.ResolveTCPAddr("tcp", f.listen); err != nil {
		return o, nil, fmt.Errorf("--listen must be HOST:PORT, such as 127.0.0.1:8788: %w", err)
	}
	switch host := o.Upstream.Hostname(); {
	case o.Token == "" && !address.IP.IsLoopback():
		return o, nil, fmt.Errorf("--listen %s is open to other machines, so it needs %s: set that to a secret, such as from 'openssl rand -hex 16'", f.listen, gateway.EnvToken)
	case o.Upstream.Port() == fmt.Sprint(address.Port) && (host == "localhost" || host == address.IP.String()):
		return o, nil, errors.New("--upstream is the gateway's own address: give the provider's")
	case o.Token == "" && o.UpstreamKey != "":
		log.Warn(gateway.EnvUpstreamKey + " is not used without " + gateway.EnvToken + ": each client's own key is passed on")
		o.UpstreamKey = ""
	case o.Token != "" && o.UpstreamKey == "":
		log.Warn(gateway.EnvUpstreamKey + " is not set, so the upstream gets no API key")
	}
	if o.Token != "" && len(o.Token) < 16 {
		log.Warn(gateway.EnvToken + " is short enough to guess: use at least 16 characters")
	}
	return o, address, nil
}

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
	db, err := openDB(cmd)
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
