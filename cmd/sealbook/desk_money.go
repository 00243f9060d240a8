package main

import (
	"context"
	"errors"
	"math/big"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/agent/owner"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/desk"
)

func deskDepositCommand() *cobra.Command {
	var usdg, wei *big.Int
	cmd := &cobra.Command{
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
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			return withDesk(cmd, owner.Choice{}, func(d *owner.Desk) error {
				if usdg == nil && d.DeploysItself() {
					if err := useSigner(cmd, d); err != nil {
						return err
					}
					return d.FundOperator(ctx, wei)
				}
				if err := d.Read(ctx); err != nil {
					return err
				}
				return signed(cmd, d, func() error { return d.Deposit(ctx, d.State, usdg, wei) })
			})
		},
	}
	addSigningFlags(cmd)
	amountFlag(cmd, &wei, 18, "gas", "also send so much `ETH` to the operator")
	return cmd
}

func deskWithdrawCommand() *cobra.Command {
	maxDiscount := big.NewInt(desk.BandBps)
	var sell bool
	cmd := ownerCommand(&cobra.Command{
		Use:     "withdraw AMOUNT|all [SYMBOL|vault|TOKEN]",
		Short:   "Send USDG, or another token that the Desk holds, to the owner",
		Example: "  sealbook desk withdraw 250 --sell\n  sealbook desk withdraw all NVDA",
		Args: cobra.MatchAll(cobra.RangeArgs(1, 2), func(_ *cobra.Command, args []string) error {
			if sell && len(args) == 2 && !strings.EqualFold(args[1], "USDG") {
				return errors.New("--sell raises USDG, so it takes no other token")
			}
			return nil
		}),
	}, func(ctx context.Context, d *owner.Desk, args []string) error {
		if sell {
			return d.WithdrawSelling(ctx, d.State, args[0], maxDiscount.Int64())
		}
		return d.Withdraw(ctx, d.State, args[0], append(args, "USDG")[1])
	})
	cmd.Flags().BoolVar(&sell, "sell", false, "if cash is short, redeem vault shares, and then sell the same part of each token")
	maxDiscountFlag(cmd, &maxDiscount, "with --sell, keep a token that")
	return cmd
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
	}, func(ctx context.Context, d *owner.Desk, args []string) error {
		return d.Sell(ctx, d.State, args[0], args[1], maxDiscount.Int64())
	})
	maxDiscountFlag(cmd, &maxDiscount, "refuse a sale that")
	return cmd
}

func deskCloseCommand() *cobra.Command {
	maxDiscount := big.NewInt(desk.BandBps)
	cmd := &cobra.Command{
		Use:   "close",
		Short: "Sell, redeem and withdraw everything",
		Long: `Pauses the Desk, sells its tokens, redeems its vault shares and withdraws the cash. What cannot
be sold leaves in kind. It needs the owner's key, the Desk's address and an RPC, and nothing
else. It is safe to run again. It then offers to return the operator's ETH, which --yes does not accept.`,
		Example: "  sealbook desk close\n  sealbook desk close --desk 0x… --rpc https://… --keystore owner.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withState(cmd, func(d *owner.Desk) error {
				if err := signed(cmd, d, func() error { return d.Close(cmd.Context(), d.State, maxDiscount.Int64()) }); err != nil {
					return err
				}
				if isSet(cmd, "yes") {
					return d.OfferRefund(cmd.Context(), nil) // a script may still need the operator to seal
				}
				return d.OfferRefund(cmd.Context(), func() bool { return askYes(cmd, "Return it to the owner?") })
			})
		},
	}
	addSigningFlags(cmd)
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
