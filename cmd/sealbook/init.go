package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

func init() { register(initCommand) }

func initCommand() *cobra.Command {
	var start config.Start
	var deposit, chainFrom, from, owner string
	cmd := &cobra.Command{
		Use:     "init",
		GroupID: groupAgent,
		Short:   "Write a config file for a paper agent, and make the operator's key",
		Long: `Writes a commented config file with one desk in paper mode, and makes the key that the
agent will sign with once there is real money. It never makes or asks for the owner's key.

With --own-agent the desk is for 'sealbook gateway'. It needs no wallet: send a little ETH to
the address that is printed, and the gateway creates the Desk and seals what it has recorded.

The key's passphrase is $SEALBOOK_OPERATOR_PASSPHRASE. Without that, one is made up and
kept in a file beside the key, so that the agent can start unattended.`,
		Example: `  sealbook init
  sealbook init --deposit 500 --assets SPY,NVDA,AAPL
  sealbook init --thesis "Own the chip makers while they lead." --assets NVDA,MU,QQQ
  sealbook init --from https://agent.example.com
  sealbook init --own-agent --chain arbitrum`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if start.Deposit, err = config.ParseUSDG(deposit); err != nil {
				return exit(exitUsage, fmt.Errorf("--deposit: %w", err))
			}
			if cmd.Flags().Changed("owner") {
				if start.Owner, err = config.ParseAddress(owner); err != nil {
					return exit(exitUsage, fmt.Errorf("--owner: %w", err))
				}
				if !start.OwnAgent || start.Owner.IsZero() {
					return exit(exitUsage, errors.New("--owner needs --own-agent, and an address that is not all zero"))
				}
			}
			if chainFrom != "" {
				other, err := config.Load(chainFrom)
				if err != nil {
					return exit(exitUsage, err)
				}
				start.Chain = &other.Chain
			}
			if cmd.Flags().Changed("from") {
				if start.Copy, err = publishedMandate(cmd.Context(), from); err != nil {
					return exit(exitUsage, fmt.Errorf("--from: %w", err))
				}
				if cmd.Flags().Changed("deposit") {
					start.Copy.Paper = nil
				}
			}
			if start.OwnAgent && start.ReusesKey(configPath(cmd)) {
				cmd.PrintErrln("warning: the operator's key is not new. If its first transaction on this chain made no Desk, the gateway will refuse it.")
			}
			cfg, err := config.Init(configPath(cmd), start)
			if err != nil {
				return exit(exitUsage, err)
			}
			return printStart(cmd, cfg, start.Copy)
		},
	}
	addConfigFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&deposit, "deposit", "1000", "the `USDG` that you mean to deposit; the caps are proposed from it")
	flags.StringVar(&start.Name, "name", "main", "the desk's `name`, which is published")
	flags.StringSliceVar(&start.Symbols, "assets", nil, "the `symbols` to hold (default the chain's first four)")
	flags.StringVar(&start.Thesis, "thesis", "", "let the advisor name the weights from this `text`, in place of equal ones")
	flags.StringVar(&chainFrom, "chain-from", "", "copy the chain from another config `file`, such as the demo's (default Robinhood Chain)")
	flags.StringVar(&from, "from", "", "copy onto paper the mandate of the published desk at this `URL` or folder")
	flags.BoolVar(&start.OwnAgent, "own-agent", false, "record an agent of your own through 'sealbook gateway', in place of running Sealbook's")
	flags.StringVar(&start.ChainName, "chain", "", "with --own-agent, the chain's `name`: "+strings.Join(config.Presets, ", ")+"; or any chain's id, with its RPC in $"+config.EnvRPC)
	flags.StringVar(&owner, "owner", "", "with --own-agent, an `address` that can replace a lost operator; it signs nothing now (default nobody)")
	cmd.MarkFlagsMutuallyExclusive("chain", "chain-from")
	for _, flag := range []string{"assets", "thesis"} {
		cmd.MarkFlagsMutuallyExclusive(flag, "from", "own-agent")
	}
	cmd.MarkFlagsMutuallyExclusive("deposit", "own-agent")
	return cmd
}

func printStart(cmd *cobra.Command, cfg *config.Config, copied *record.Mandate) error {
	operator, err := cfg.Operator.Address()
	if err != nil {
		return err
	}
	d, out := cfg.Desks[0], cmd.OutOrStdout()
	if d.OwnAgent {
		printOwnStart(cmd, cfg)
		return nil
	}
	fmt.Fprintf(out, `Wrote %s
  desk      %s, in paper mode, with %s simulated USDG
  caps      %s USDG an action, %s a day
  operator  %s

%s

`, configPath(cmd), base.PlainLine(d.Name), base.FormatDecimal(d.Deposit, base.USDGDecimals),
		base.FormatDecimal(d.PerActionCap, base.USDGDecimals), base.FormatDecimal(d.DailyCap, base.USDGDecimals), operator, whereTheKeyIs(cfg.Operator))
	if copied != nil {
		fmt.Fprintf(out, `The strategy, assets and limits are those of mandate %d of %q, %s.
That desk was not audited. Its model is not copied: name one under [model].
`, copied.Version, base.PlainLine(copied.Name), copied.Desk)
		if !copied.Vault.IsZero() {
			fmt.Fprintln(out, "It keeps idle cash in a vault, which a paper book cannot.")
		}
		fmt.Fprintln(out)
	}
	fmt.Fprint(out, `The model sees prices and nothing else about the market: no news, no filings and no web.

Next:
  sealbook doctor      checks the chain, the database and the model
  sealbook agent run   starts the agent and its site
`)
	return nil
}

// printOwnStart leaves the Desk's address out, since ETH that is sent there is lost.
func printOwnStart(cmd *cobra.Command, cfg *config.Config) {
	d := &cfg.Desks[0]
	owner := d.Owner.String() + ", which can replace a lost operator"
	if d.Owner == config.NoOwner {
		owner = "0x…dEaD, so nobody can replace a lost operator; init's --owner names an address that can"
	}
	fmt.Fprintf(cmd.OutOrStdout(), `Wrote %s
  desk   %s, for your own agent
  owner  %s

%s

Next, in either order, run your agent through the gateway and send the operator ETH for gas:

sealbook gateway --upstream URL --bodies public|answers|private -- COMMAND
%s

Records are kept from the first call, and are sealed once the ETH has arrived.
Send nothing with the operator's key yourself. 'sealbook desk refund ADDRESS' gives its ETH back.
`, configPath(cmd), base.PlainLine(d.Name), owner, whereTheKeyIs(cfg.Operator), seal.FirstFunding(cmd.Context(), cfg.Chain, d))
}

func whereTheKeyIs(key keys.Source) string {
	switch keystore := base.PlainLine(filepath.Base(key.Keystore)); {
	case key.Keystore == "":
		return "The operator's key is the one in " + key.Env + "."
	case key.PassphraseFile == "":
		return keystore + " and its passphrase together are the operator's key.\nBack them up and keep them secret. .gitignore keeps the file and the data out of git."
	default:
		return keystore + " and " + filepath.Base(key.PassphraseFile) + " together are the operator's key.\n" +
			"Back them up and keep them secret. .gitignore keeps them and the data out of git."
	}
}
