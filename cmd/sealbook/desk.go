package main

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/agent/owner"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/base"
)

func init() { register(deskCommand) }

func deskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "desk",
		GroupID: groupAgent,
		Short:   "Deploy, fund, control and close a Desk contract, as its owner",
		Long: `The owner's commands. Each shows what it will do and asks before it sends anything.

With --wallet, the wallet in your browser signs. Otherwise the owner's key is $SEALBOOK_OWNER_KEY,
or the file named by --keystore, whose passphrase is $SEALBOOK_OWNER_PASSPHRASE or is asked for.
With --unsigned nothing is signed: each transaction is printed as a line of JSON.

With --desk ADDRESS and --rpc URL, no config file is needed. Nor is a database; where there is
one, each command stores the Desk's new state in it, for the pages.`,
	}
	addDBFlags(cmd)
	cmd.PersistentFlags().String("desk", "", "the desk's `name` in the config, or its address (default the config's only one)")
	cmd.PersistentFlags().String("rpc", "", "the chain's RPC `URL` (default $"+config.EnvRPC+", or the config's)")
	cmd.AddCommand(
		deskDeployCommand(), deskStatusCommand(), deskDepositCommand(), deskWithdrawCommand(), deskLimitsCommand(),
		deskPauseCommand(), deskOperatorCommand(), deskAllowCommand(), deskCheckpointCommand(), deskSellCommand(), deskCloseCommand(),
		deskRefundCommand(),
		ownerCommand(&cobra.Command{Use: "resume", Short: "Let the operator trade again after a pause", Args: cobra.NoArgs},
			func(ctx context.Context, d *owner.Desk, _ []string) error {
				return d.Resume(ctx, d.State)
			}),
		ownerCommand(&cobra.Command{Use: "revoke", Short: "Dismiss the operator, which can then neither trade nor seal", Args: cobra.NoArgs},
			func(ctx context.Context, d *owner.Desk, _ []string) error {
				return d.SetOperator(ctx, d.State, base.Address{})
			}),
		ownerCommand(&cobra.Command{Use: "disallow SYMBOL", Short: "Stop the operator trading one token", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, d *owner.Desk, args []string) error {
				return d.Disallow(ctx, d.State, args[0])
			}),
	)
	return cmd
}

func deskStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the Desk's roles, caps and holdings; needs no key",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withState(cmd, func(d *owner.Desk) error { return d.State.Print(cmd.OutOrStdout()) })
		},
	}
}

func deskLimitsCommand() *cobra.Command {
	var perAction, daily *big.Int
	cmd := ownerCommand(&cobra.Command{
		Use:     "limits",
		Short:   "Show the operator's caps, or change them",
		Example: "  sealbook desk limits --per-action 200 --daily 800",
		Args:    cobra.NoArgs,
	}, func(ctx context.Context, d *owner.Desk, _ []string) error {
		return d.SetLimits(ctx, d.State, perAction, daily)
	})
	change := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if perAction != nil || daily != nil {
			return change(cmd, args)
		}
		return withState(cmd, func(d *owner.Desk) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), d.State.Limits())
			return err
		})
	}
	amountFlag(cmd, &perAction, base.USDGDecimals, "per-action", "the most `USDG` in one trade")
	amountFlag(cmd, &daily, base.USDGDecimals, "daily", "the most `USDG` traded in any 24 hours")
	return cmd
}

func deskPauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause",
		Short: "Stop the operator's trading at once",
		Long: `Stops the operator's trades and vault moves, without asking. Seals go on, and only the owner
can resume. Where there is no owner's key, the operator's is used.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withState(cmd, func(d *owner.Desk) error {
				return signed(cmd, d, func() error { return d.Pause(cmd.Context(), d.State) }, d.OperatorKey())
			})
		},
	}
	addSigningFlags(cmd)
	return cmd
}

func deskOperatorCommand() *cobra.Command {
	return ownerCommand(&cobra.Command{
		Use:   "operator [ADDRESS]",
		Short: "Replace the operator (by default, with the config's key)",
		Args:  cobra.MaximumNArgs(1),
	}, func(ctx context.Context, d *owner.Desk, args []string) error {
		operator, err := d.OperatorAddress(append(args, "")[0])
		if err != nil {
			return err
		}
		return d.SetOperator(ctx, d.State, operator)
	})
}

func deskAllowCommand() *cobra.Command {
	return ownerCommand(&cobra.Command{
		Use:   "allow",
		Short: "Let the operator trade the assets that were added to the config",
		Args:  cobra.NoArgs,
	}, func(ctx context.Context, d *owner.Desk, _ []string) error {
		return d.AllowConfigured(ctx)
	})
}

func deskCheckpointCommand() *cobra.Command {
	var hash base.Hash
	return ownerCommand(&cobra.Command{
		Use:   "checkpoint HASH",
		Short: "Seal a hash as the owner",
		Long: `Seals a record's fingerprint when there is no operator to do it, or puts back one of the
owner's own actions that a reorganisation dropped.`,
		Args: cobra.ExactArgs(1),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			hash, err = base.ParseHash(args[0])
			return err
		},
	}, func(ctx context.Context, d *owner.Desk, _ []string) error {
		return d.Checkpoint(ctx, d.State, hash)
	})
}

// amountFlag reads an exact decimal, in units of so many places.
func amountFlag(cmd *cobra.Command, into **big.Int, decimals int, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		if *into, err = base.ParseDecimal(text, decimals); err == nil && (*into).BitLen() > 256 {
			err = errors.New("the amount is too large")
		}
		return err
	})
}
