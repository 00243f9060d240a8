package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/plain"
	"github.com/sealbook/sealbook/shared/base"
)

func init() { register(initCommand) }

func initCommand() *cobra.Command {
	var start config.Start
	var deposit, chainFrom string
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
  sealbook init --thesis "Own the chip makers while they lead." --assets NVDA,MU,QQQ`,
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
			cfg, err := config.Init(configPath(cmd), start)
			if err != nil {
				return exit(exitUsage, err)
			}
			operator, err := cfg.Operator.Address()
			if err != nil {
				return err
			}
			d := cfg.Desks[0]
			fmt.Fprintf(cmd.OutOrStdout(), `Wrote %s
  desk      %s, in paper mode, with %s simulated USDG
  caps      %s USDG an action, %s a day
  operator  %s, kept in %s

Next:
  sealbook doctor      checks the chain, the database and the model
  sealbook agent run   starts the agent and its site
`, configPath(cmd), plain.Line(d.Name), base.FormatDecimal(d.Deposit, base.USDGDecimals),
				base.FormatDecimal(d.PerActionCap, base.USDGDecimals), base.FormatDecimal(d.DailyCap, base.USDGDecimals),
				operator, cfg.Operator.Keystore)
			return nil
		},
	}
	addConfigFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&deposit, "deposit", "1000", "the `USDG` that you mean to deposit; the caps are proposed from it")
	flags.StringVar(&start.Name, "name", "main", "the desk's `name`, which is published")
	flags.StringSliceVar(&start.Symbols, "assets", nil, "the `symbols` to hold (default the chain's first four)")
	flags.StringVar(&start.Thesis, "thesis", "", "let the advisor name the weights from this `text`, in place of equal ones")
	flags.StringVar(&chainFrom, "chain-from", "", "copy the chain from another config `file`, such as the demo's (default Robinhood Chain)")
	return cmd
}
