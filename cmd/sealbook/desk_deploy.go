package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/agent/owner"
)

func deskDeployCommand() *cobra.Command {
	var c owner.Creation
	cmd := &cobra.Command{
		Use:   "deploy",
		Short: "Create a Desk, and print its address",
		Long: `Creates a Desk with the config's assets and caps, and writes its address into the config.
Whoever signs is its owner, for good. A desk from 'init --own-agent' gets a Desk that only seals.

To send it yourself, run it with --unsigned --owner ADDRESS, send what it prints, and run it again
with --tx and that transaction's hash.`,
		Example: `  sealbook desk deploy --wallet
  sealbook desk deploy --seal-only --rpc https://… --operator 0x…`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case isSet(cmd, "unsigned") && c.Owner == "":
				return exit(exitUsage, errors.New("--unsigned needs --owner, the address that will send it"))
			case c.Owner != "" && !isSet(cmd, "unsigned") && !isSet(cmd, "wallet"):
				return exit(exitUsage, errors.New("--owner goes with --wallet or --unsigned: a key's Desk is its own"))
			}
			return withDesk(cmd, owner.Choice{DeskOptional: c.SealOnly}, func(d *owner.Desk) error {
				return d.Create(cmd.Context(), c, func() error { return useSigner(cmd, d) })
			})
		},
	}
	addSigningFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.SealOnly, "seal-only", false, "make a Desk that can only seal; with --rpc and no --desk, no config is read")
	flags.BoolVar(&c.NoVault, "no-vault", false, "give the Desk no vault, for good")
	flags.StringVar(&c.Owner, "owner", "", "the owner's `address`, with --unsigned, or with --wallet for a smart account")
	flags.StringVar(&c.Operator, "operator", "", "the operator's `address` (default that of the operator's key)")
	flags.Func("tx", "send nothing, and take the Desk that the transaction with this `hash` created",
		func(text string) error { return c.Tx.UnmarshalText([]byte(text)) })
	cmd.MarkFlagsMutuallyExclusive("unsigned", "tx")
	return cmd
}
