package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

func init() { register(initCommand) }

func initCommand() *cobra.Command {
	var start config.Start
	var deposit, chainFrom, from string
	cmd := &cobra.Command{
		Use:     "init",
		GroupID: groupAgent,
		Short:   "Write a config file for a paper agent, and make the operator's key",
		Long: `Writes a commented config file with one desk in paper mode, and makes the key that the
agent will sign with once there is real money. It never makes or asks for the owner's key.

The key's passphrase is $SEALBOOK_OPERATOR_PASSPHRASE. Without that, one is made up and
kept in a file beside the key, so that the agent can start unattended.`,
		Example: `  sealbook init
  sealbook init --deposit 500 --assets SPY,NVDA,AAPL
  sealbook init --thesis "Own the chip makers while they lead." --assets NVDA,MU,QQQ
  sealbook init --from https://agent.example.com
  sealbook init --own-agent`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if start.Deposit, err = config.ParseUSDG(deposit); err != nil {
				return exit(exitUsage, fmt.Errorf("--deposit: %w", err))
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
		fmt.Fprintf(out, `Wrote %s
  desk      %s, for your own agent
  operator  %s, kept in %s

Next:
  sealbook desk deploy                 makes a Desk contract that only seals
  sealbook desk deposit --gas 0.001    gives the operator gas for the seals
  sealbook gateway --upstream URL --bodies public|private

The gateway also records without a Desk, but nothing is then sealed.
`, configPath(cmd), base.PlainLine(d.Name), operator, cfg.Operator.Keystore)
		return nil
	}
	fmt.Fprintf(out, `Wrote %s
  desk      %s, in paper mode, with %s simulated USDG
  caps      %s USDG an action, %s a day
  operator  %s, kept in %s

`, configPath(cmd), base.PlainLine(d.Name), base.FormatDecimal(d.Deposit, base.USDGDecimals),
		base.FormatDecimal(d.PerActionCap, base.USDGDecimals), base.FormatDecimal(d.DailyCap, base.USDGDecimals), operator, cfg.Operator.Keystore)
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
