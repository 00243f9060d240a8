package main

import (
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"math/big"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/seal"
)

func deskRefundCommand() *cobra.Command {
	var keystore string
	var abandon bool
	cmd := &cobra.Command{
		Use:   "refund ADDRESS",
		Short: "Send the operator's ETH to an address",
		Long: `Sends all the operator's ETH to ADDRESS, with the operator's own key. Nothing is sealed without
gas, so it first seals what is unsealed, and creates the Desk if that is the operator's to do.

If ETH reached the operator on another chain by mistake, name that chain's RPC with --rpc.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			outliveReaders()
			to, err := typedAddress("ADDRESS", args[0])
			if err != nil {
				return err
			}
			connect := connectDesk
			if cmd.Flags().Changed("rpc") {
				connect = connectAnyChain
			}
			o, err := connect(cmd, true)
			if err != nil {
				return err
			}
			key, err := o.config.ChooseOperator(o.address, keystore).Load()
			if err != nil {
				return exit(exitUsage, err)
			}
			if err := o.CheckRefund(cmd.Context(), keys.AddressOf(key), to); err != nil {
				return err
			}
			if o.entry != nil && o.onConfigsChain() && !abandon {
				if err := o.sealBeforeRefund(key); err != nil {
					return fmt.Errorf("nothing was refunded, since the desk must be sealed first: %w\n"+
						"--abandon refunds all the same. If the Desk does not exist yet, its records can then never be sealed", err)
				}
			}
			return o.Refund(cmd.Context(), key, to)
		},
	}
	cmd.Flags().StringVar(&keystore, "keystore", "", "the operator's keystore `file` (default the config's)")
	cmd.Flags().BoolP("yes", "y", false, "send without asking")
	cmd.Flags().BoolVar(&abandon, "abandon", false, "neither seal nor create the Desk first; without a Desk, its records stay unsealed for good")
	return cmd
}

func (o *ownedDesk) sealBeforeRefund(key *ecdsa.PrivateKey) error {
	if !o.entry.Deployed && !o.entry.DeploysItself() {
		return nil
	}
	db, err := openDB(o.cmd)
	if err != nil {
		return err
	}
	defer db.Close()
	rpc, _ := o.cmd.Flags().GetString("rpc")
	t := seal.Target{Config: o.config, Desk: o.address, RPC: rpc, Key: key, Log: slog.New(slog.NewTextHandler(o.Log, nil))}
	sealer, err := t.Open(o.cmd.Context(), db.Pool)
	if err != nil {
		return err
	}
	return sealer.Retire(o.cmd.Context(), func(plan string) error {
		fmt.Fprintln(o.Log, plan)
		return o.Confirm(o.cmd.Context())
	})
}

// fund gives gas to an operator that deploys its own Desk, which may have no owner to ask.
func (o *ownedDesk) fund(wei *big.Int) error {
	if err := o.signWith(o.ownerKey()); err != nil {
		return err
	}
	from := o.entry.Owner
	if o.Key != nil {
		from = keys.AddressOf(o.Key)
	}
	operator := o.entry.Deployer
	if state, err := deskstate.Read(o.cmd.Context(), o.RPC, o.address); err == nil {
		operator = state.Operator
	} else if !errors.Is(err, deskstate.ErrNoCode) {
		return err
	}
	return o.Fund(o.cmd.Context(), from, operator, wei)
}
