package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/agent/owner"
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
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			outliveReaders()
			typed := append(args, "")[0]
			if (typed == "") != isSet(cmd, "wallet") {
				return exit(exitUsage, errors.New("give either ADDRESS or --wallet"))
			}
			choice := owner.Choice{DeskOptional: true, SpendsOperator: true, AnyChain: cmd.Flags().Changed("rpc")}
			return withDesk(cmd, choice, func(d *owner.Desk) error { return d.RefundTo(cmd.Context(), typed, keystore, abandon) })
		},
	}
	cmd.Flags().Bool("wallet", false, "in place of ADDRESS, take that of the wallet in your browser")
	cmd.Flags().StringVar(&keystore, "keystore", "", "the operator's keystore `file` (default the config's)")
	cmd.Flags().BoolP("yes", "y", false, "send without asking")
	cmd.Flags().BoolVar(&abandon, "abandon", false, "neither seal nor create the Desk first; without a Desk, its records stay unsealed for good")
	return cmd
}
