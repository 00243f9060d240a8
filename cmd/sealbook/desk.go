package main

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
)

func init() { register(deskCommand) }

func deskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "desk",
		GroupID: groupAgent,
		Short:   "Deploy, fund, control and close a Desk contract, as its owner",
		Long: `The owner's commands. Each shows what it will do and asks before it sends anything.

The owner's key is $SEALBOOK_OWNER_KEY, or the file named by --keystore, whose passphrase is
$SEALBOOK_OWNER_PASSPHRASE or is asked for. With --unsigned no key is needed: each transaction
is printed as a line of JSON for a wallet to send.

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
			func(o *ownedDesk, _ []string) error { return o.Resume(o.cmd.Context(), o.state) }),
		ownerCommand(&cobra.Command{Use: "revoke", Short: "Dismiss the operator, which can then neither trade nor seal", Args: cobra.NoArgs},
			func(o *ownedDesk, _ []string) error { return o.SetOperator(o.cmd.Context(), o.state, base.Address{}) }),
		ownerCommand(&cobra.Command{Use: "disallow SYMBOL", Short: "Stop the operator trading one token", Args: cobra.ExactArgs(1)},
			func(o *ownedDesk, args []string) error { return o.Disallow(o.cmd.Context(), o.state, args[0]) }),
	)
	return cmd
}

func deskStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the Desk's roles, caps and holdings; needs no key",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := openDesk(cmd)
			if err != nil {
				return err
			}
			return o.state.Print(cmd.OutOrStdout())
		},
	}
}

func deskDepositCommand() *cobra.Command {
	var usdg, wei *big.Int
	cmd := ownerCommand(&cobra.Command{
		Use:     "deposit [USDG]",
		Short:   "Move USDG into the Desk, and ETH to the operator for gas",
		Example: "  sealbook desk deposit 1000 --gas 0.003\n  sealbook desk deposit --gas 0.003",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				usdg, err = config.ParseUSDG(args[0])
			} else if wei == nil {
				err = errors.New("say how much: an amount of USDG, --gas with an amount of ETH, or both")
			}
			return err
		},
	}, func(o *ownedDesk, _ []string) error { return o.Deposit(o.cmd.Context(), o.state, usdg, wei) })
	asOwner := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if o, err := connectDesk(cmd, false); err != nil {
			return err
		} else if usdg == nil && o.entry != nil && o.entry.DeploysItself() {
			return o.fund(wei)
		}
		return asOwner(cmd, args)
	}
	amountFlag(cmd, &wei, 18, "gas", "also send so much `ETH` to the operator")
	return cmd
}

func deskWithdrawCommand() *cobra.Command {
	return ownerCommand(&cobra.Command{
		Use:     "withdraw AMOUNT|all [SYMBOL|vault|TOKEN]",
		Short:   "Send USDG, or another token that the Desk holds, to the owner",
		Example: "  sealbook desk withdraw 250\n  sealbook desk withdraw all NVDA",
		Args:    cobra.RangeArgs(1, 2),
	}, func(o *ownedDesk, args []string) error {
		return o.Withdraw(o.cmd.Context(), o.state, args[0], append(args, "USDG")[1])
	})
}

func deskLimitsCommand() *cobra.Command {
	var perAction, daily *big.Int
	cmd := ownerCommand(&cobra.Command{
		Use:     "limits",
		Short:   "Show the operator's caps, or change them",
		Example: "  sealbook desk limits --per-action 200 --daily 800",
		Args:    cobra.NoArgs,
	}, func(o *ownedDesk, _ []string) error { return o.SetLimits(o.cmd.Context(), o.state, perAction, daily) })
	change := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if perAction != nil || daily != nil {
			return change(cmd, args)
		}
		o, err := openDesk(cmd)
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), o.state.Limits())
		}
		return err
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
			o, err := openDesk(cmd)
			if err != nil {
				return err
			}
			if err := o.signWith(o.ownerKey(), o.operatorKey()); err != nil {
				return err
			}
			defer o.publishState()
			return o.Pause(cmd.Context(), o.state)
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
	}, func(o *ownedDesk, args []string) error {
		operator, err := o.operatorAddress(append(args, "")[0])
		if err != nil {
			return err
		}
		return o.SetOperator(o.cmd.Context(), o.state, operator)
	})
}

func deskAllowCommand() *cobra.Command {
	return ownerCommand(&cobra.Command{
		Use:   "allow",
		Short: "Let the operator trade the assets that were added to the config",
		Args:  cobra.NoArgs,
	}, func(o *ownedDesk, _ []string) error {
		if o.entry == nil {
			return exit(exitUsage, errors.New("the assets come from the config: name one of its desks with --desk"))
		}
		return o.Allow(o.cmd.Context(), o.state, o.entry.Assets)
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
	}, func(o *ownedDesk, _ []string) error { return o.Checkpoint(o.cmd.Context(), o.state, hash) })
}

func deskSellCommand() *cobra.Command {
	maxDiscount := big.NewInt(desk.BandBps)
	cmd := ownerCommand(&cobra.Command{
		Use:   "sell AMOUNT|all SYMBOL|vault",
		Short: "Sell some or all of one holding, and keep the USDG in the Desk",
		Long: `Sells tokens, or redeems vault shares, as the owner. AMOUNT counts tokens or shares, not USDG.
The caps and a pause do not bind the owner. Readers see the sale as the owner's own trade.`,
		Example: "  sealbook desk sell all NVDA\n  sealbook desk sell 0.5 SPY",
		Args:    cobra.ExactArgs(2),
	}, func(o *ownedDesk, args []string) error {
		return o.Sell(o.cmd.Context(), o.state, args[0], args[1], maxDiscount.Int64())
	})
	maxDiscountFlag(cmd, &maxDiscount, "refuse a sale that")
	return cmd
}

func deskCloseCommand() *cobra.Command {
	maxDiscount := big.NewInt(desk.BandBps)
	cmd := ownerCommand(&cobra.Command{
		Use:   "close",
		Short: "Sell, redeem and withdraw everything",
		Long: `Pauses the Desk, sells its tokens, redeems its vault shares and withdraws the cash. What cannot
be sold leaves in kind. It needs the owner's key, the Desk's address and an RPC, and nothing
else. It is safe to run again.`,
		Example: "  sealbook desk close\n  sealbook desk close --desk 0x… --rpc https://… --keystore owner.json",
		Args:    cobra.NoArgs,
	}, func(o *ownedDesk, _ []string) error { return o.Close(o.cmd.Context(), o.state, maxDiscount.Int64()) })
	maxDiscountFlag(cmd, &maxDiscount, "take in kind what")
	return cmd
}

// maxDiscountFlag reads a percentage as basis points.
func maxDiscountFlag(cmd *cobra.Command, bps **big.Int, otherwise string) {
	amountFlag(cmd, bps, 2, "max-discount", otherwise+" would fetch over this `percent` less than its feed's price (default 8)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if (*bps).Cmp(big.NewInt(10_000)) > 0 {
			return errors.New("--max-discount is a percentage, from 0 to 100")
		}
		return nil
	}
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
