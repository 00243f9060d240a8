package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/agent/owner"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/shared/base"
)

type deployFlags struct {
	owner, operator   string
	sealOnly, noVault bool
	tx                base.Hash
}

func deskDeployCommand() *cobra.Command {
	var f deployFlags
	cmd := &cobra.Command{
		Use:   "deploy",
		Short: "Create a Desk, and print its address",
		Long: `Creates a Desk with the config's assets and caps, and writes its address into the config.
Whoever signs is its owner, for good. A desk from 'init --own-agent' gets a Desk that only seals.

From a wallet: run it with --unsigned --owner ADDRESS, send what it prints, and run it again
with --tx and that transaction's hash.`,
		Example: `  sealbook desk deploy --keystore owner.json
  sealbook desk deploy --seal-only --rpc https://… --operator 0x…`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	addSigningFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.sealOnly, "seal-only", false, "make a Desk that can only seal; with --rpc and no --desk, no config is read")
	flags.BoolVar(&f.noVault, "no-vault", false, "give the Desk no vault, for good")
	flags.StringVar(&f.owner, "owner", "", "the wallet's `address`, with --unsigned")
	flags.StringVar(&f.operator, "operator", "", "the operator's `address` (default that of the operator's key)")
	flags.Func("tx", "send nothing, and take the Desk that the transaction with this `hash` created",
		func(text string) error { return f.tx.UnmarshalText([]byte(text)) })
	cmd.MarkFlagsRequiredTogether("unsigned", "owner")
	cmd.MarkFlagsMutuallyExclusive("unsigned", "tx")
	return cmd
}

func (f *deployFlags) run(cmd *cobra.Command) error {
	o, err := connectDesk(cmd, f.sealOnly)
	switch {
	case err != nil:
		return err
	case o.entry == nil && (!f.sealOnly || !o.address.IsZero()):
		return exit(exitUsage, errors.New("--desk must name a desk in the config, whose assets and caps the contract takes"))
	case o.entry != nil && o.entry.Deployed && f.tx.IsZero():
		return fmt.Errorf("%q has a Desk already, at %s; to deploy another, empty its `address` in %s", o.entry.Name, o.address, o.config.Path)
	}
	f.sealOnly = f.sealOnly || o.entry.OwnAgent
	if o.entry != nil && o.entry.OwnAgent && !o.entry.Deployed {
		o.warnOfNewHistory()
	}
	tx := f.tx
	if tx.IsZero() {
		if tx, err = f.deploy(o); tx.IsZero() {
			return err
		}
	}
	var state *deskstate.State
	if err == nil {
		state, err = owner.Deployed(cmd.Context(), o.RPC, tx)
	}
	if err != nil {
		return fmt.Errorf("%w\nShould it turn out to have created a Desk, run this command again with --tx %s", err, tx)
	}
	// The config comes first, and both streams get the address, since either may have no reader.
	err = o.writeAddress(state.Address)
	fmt.Fprintln(o.Out, state.Address)
	fmt.Fprintf(o.Log, "The Desk is at %s, and its owner is %s.\n", state.Address, state.Owner)
	if err != nil || o.entry == nil {
		return err
	}
	if o.entry.OwnAgent && !o.entry.Deployed {
		fmt.Fprintf(o.Log, "Send no ETH to the Desk. Start the gateway again to record under it.\n")
	}
	fmt.Fprintf(o.Log, "%s now names it. Next, `sealbook doctor` says what to send where.\n", base.PlainLine(o.config.Path))
	return nil
}

// warnOfNewHistory comes before the plan, while the owner can still say no.
func (o *ownedDesk) warnOfNewHistory() {
	fmt.Fprintln(o.Log, "This Desk starts a new history. Any records made so far stay in the old one, under another address.")
	if o.entry.DeploysItself() {
		fmt.Fprintf(o.Log, "Those that are unsealed stay so. To keep one history, send ETH to the operator %s instead: it creates its own Desk.\n", o.entry.Deployer)
	}
}

// writeAddress puts a new Desk's address in the config, if the desk is there.
func (o *ownedDesk) writeAddress(address base.Address) error {
	switch {
	case o.entry == nil:
		return nil
	case o.entry.Deployed && o.address != address:
		return fmt.Errorf("%q has another Desk, at %s; to take this one, empty its `address` in %s", o.entry.Name, o.address, o.config.Path)
	}
	if err := config.SetAddress(o.config.Path, o.entry.Name, address); err != nil {
		return fmt.Errorf("the config could not be edited: %w\nGive desk %q the line address = \"%s\" yourself", err, o.entry.Name, address)
	}
	return nil
}

func (f *deployFlags) deploy(o *ownedDesk) (tx base.Hash, err error) {
	var b owner.Blueprint
	if b.Operator, err = o.operatorAddress(f.operator); err != nil {
		return tx, err
	}
	if err := o.signWith(o.ownerKey()); err != nil {
		return tx, err
	}
	if o.Key != nil {
		b.Owner = keys.AddressOf(o.Key)
	} else if b.Owner, err = typedAddress("--owner", f.owner); err != nil {
		return tx, err
	}
	if o.entry != nil && o.Key != nil {
		if err := config.CheckEditable(o.config.Path, o.entry.Name); err != nil {
			return tx, fmt.Errorf("nothing was sent, because the new Desk's address could not be written into the config: %w", err)
		}
	}
	if !f.sealOnly {
		chain := o.config.Chain
		b.USDG, b.Router, b.PerActionCap, b.DailyCap, b.Assets = chain.USDG, chain.Router, o.entry.PerActionCap, o.entry.DailyCap, o.entry.Assets
		if !f.noVault {
			b.Vault = chain.Vault
		}
	}
	if tx, err = o.Deploy(o.cmd.Context(), b); err == nil && tx.IsZero() {
		fmt.Fprintln(o.Log, "Then run this command again, with --tx and the transaction's hash in place of --unsigned and --owner.")
	}
	return tx, err
}
