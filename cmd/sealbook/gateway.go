package main

import (
	"errors"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/server/gateway"
)

func init() { register(gatewayCommand) }

type gatewayFlags struct {
	settings  gateway.Settings
	sealEvery time.Duration
	sealer    sealerFlags
}

func gatewayCommand() *cobra.Command {
	var f gatewayFlags
	cmd := &cobra.Command{
		Use:     "gateway --upstream URL --bodies public|answers|private [-- COMMAND]",
		GroupID: groupLedger,
		Short:   "Record any agent's calls to its model, and seal them",
		Long: `Stand between an agent and its model's provider, and make each call one record. It
prints its own URL and the site's. Give the agent's client <gateway>/v1 as its base URL:
/v1/X goes on to <upstream>/X. With --upstream NAME=URL, /to/NAME/X goes on to <URL>/X.
A POST to /entries records anything else.

--bodies public publishes every prompt, answer and entry. --bodies answers withholds the
prompts, and --bodies private withholds all three, until 'sealbook reveal'. Only a salted
hash of a withheld file is published. A body may be up to 24 MiB.

On loopback, the client's own API key is passed on. Anywhere else, set ` + gateway.EnvToken + `:
clients give that as their API key, and the provider gets ` + gateway.EnvUpstreamKey + `,
or ` + gateway.EnvUpstreamKey + `_NAME for a named one.

It seals with the operator's key, from $SEALBOOK_OPERATOR_KEY or a keystore file. While
the operator lacks gas it records, and prints the address to fund. It seals again as it stops,
and exits 1 if it cannot.

With -- COMMAND it runs that with SEALBOOK_URL set, and with OPENAI_BASE_URL for the plain
upstream or ANTHROPIC_BASE_URL for Anthropic's. It then seals, and exits with the command's
status. On a terminal it first waits for the ETH, and serves the site until Ctrl-C.`,
		Example: "  sealbook gateway --upstream https://api.openai.com/v1 --bodies private -- python3 agent.py",
		Args:    onlyAfterDashes,
		RunE:    f.run,
	}
	f.sealer.add(cmd)
	addChainIDFlag(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.settings.Upstreams, "upstream", nil, "the provider's base `URL`; or NAME=URL, which may be repeated")
	flags.StringArrayVar(&f.settings.Signers, "signer", nil, "`near` publishes NEAR AI Cloud's signature of each answer; NAME=near for one of several upstreams")
	flags.StringVar(&f.settings.Bodies, "bodies", "", "`public|answers|private`; there is no default, since prompts may be secret")
	flags.StringVar(&f.settings.Listen, "listen", "127.0.0.1:8788", "the `address` to listen on; port 0 picks a free one")
	flags.DurationVar(&f.sealEvery, "seal-every", gateway.DefaultSealEvery, "the longest that a record waits for its seal")
	flags.StringVar(&f.sealer.keystore, "keystore", "", "the operator's keystore `file` (default the config's)")
	return cmd
}

// options reads all that needs no config or database.
func (f *gatewayFlags) options(log *slog.Logger) (o gateway.Options, address *net.TCPAddr, err error) {
	if f.sealEvery <= 0 {
		return o, nil, errors.New("--seal-every must be more than zero")
	}
	return f.settings.Options(os.Getenv, log)
}

func (f *gatewayFlags) openDB(cmd *cobra.Command) (*pg.DB, error) {
	options, err := dbOptions(cmd)
	if err != nil {
		return nil, err
	}
	options.MaxConns = gateway.PoolSize
	return openDBAt(cmd, options)
}
