package owner

import (
	"context"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/shared/base"
)

// A Creation is what the owner has said of a new Desk. The rest comes from the config.
type Creation struct {
	Owner, Operator   string // as they were typed, or empty
	SealOnly, NoVault bool
	// Tx, unless zero, has created the Desk already.
	Tx base.Hash
}

// Create deploys the desk's contract and writes its address into the config. It calls sign before it needs a signer.
func (d *Desk) Create(ctx context.Context, c Creation, sign func() error) (err error) {
	switch {
	case d.entry == nil && (!c.SealOnly || !d.address.IsZero()):
		return UsageError{errors.New("--desk must name a desk in the config, whose assets and caps the contract takes")}
	case d.entry != nil && d.entry.Deployed && c.Tx.IsZero():
		return fmt.Errorf("%q has a Desk already, at %s; to deploy another, empty its `address` in %s", d.entry.Name, d.address, d.config.Path)
	}
	newHistory := d.entry != nil && d.entry.OwnAgent && !d.entry.Deployed
	if newHistory {
		d.warnOfNewHistory()
	}
	tx := c.Tx
	if tx.IsZero() {
		if tx, err = d.deploy(ctx, c, sign); tx.IsZero() {
			return err
		}
	}
	var state *deskstate.State
	if err == nil {
		state, err = deployedBy(ctx, d.RPC, tx)
	}
	if err != nil {
		return fmt.Errorf("%w\nShould it turn out to have created a Desk, run this command again with --tx %s", err, tx)
	}
	// The config comes first, and both streams get the address, since either may have no reader.
	err = d.writeAddress(state.Address)
	fmt.Fprintln(d.Out, state.Address)
	d.say("The Desk is at %s, and its owner is %s.", state.Address, state.Owner)
	if err != nil || d.entry == nil {
		return err
	}
	if newHistory {
		d.say("Send no ETH to the Desk. Start the gateway again to record under it.")
	}
	d.say("%s now names it. Next, `sealbook doctor` says what to send where.", base.PlainLine(d.config.Path))
	return nil
}

// warnOfNewHistory comes before the plan, while the owner can still say no.
func (d *Desk) warnOfNewHistory() {
	d.say("This Desk starts a new history. Any records made so far stay in the old one, under another address.")
	if d.DeploysItself() {
		d.say("Those that are unsealed stay so. To keep one history, send ETH to the operator %s instead: it creates its own Desk.", d.entry.Deployer)
	}
}

func (d *Desk) deploy(ctx context.Context, c Creation, sign func() error) (tx base.Hash, err error) {
	var b Blueprint
	if b.Operator, err = d.OperatorAddress(c.Operator); err != nil {
		return tx, err
	}
	if err := sign(); err != nil {
		return tx, err
	}
	if c.Owner != "" || !d.Sends() {
		if b.Owner, err = typedAddress("--owner", c.Owner); err != nil {
			return tx, err
		}
	}
	if d.entry != nil && d.Sends() {
		if err := config.CheckEditable(d.config.Path, d.entry.Name); err != nil {
			return tx, fmt.Errorf("nothing was sent, because the new Desk's address could not be written into the config: %w", err)
		}
	}
	if !c.SealOnly && !d.entry.OwnAgent {
		chain := d.config.Chain
		b.USDG, b.Router, b.Assets = chain.USDG, chain.Router, d.entry.Assets
		b.PerActionCap, b.DailyCap = d.entry.PerActionCap, d.entry.DailyCap
		if !c.NoVault {
			b.Vault = chain.Vault
		}
	}
	if tx, err = d.Deploy(ctx, b); err == nil && tx.IsZero() {
		d.say("Then run this command again, with --tx and the transaction's hash in place of --unsigned and --owner.")
	}
	return tx, err
}

// writeAddress puts a new Desk's address in the config, if the desk is there.
func (d *Desk) writeAddress(address base.Address) error {
	switch {
	case d.entry == nil:
		return nil
	case d.entry.Deployed && d.address != address:
		return fmt.Errorf("%q has another Desk, at %s; to take this one, empty its `address` in %s", d.entry.Name, d.address, d.config.Path)
	}
	if err := config.SetAddress(d.config.Path, d.entry.Name, address); err != nil {
		return fmt.Errorf("the config could not be edited: %w\nGive desk %q the line address = \"%s\" yourself", err, d.entry.Name, address)
	}
	return nil
}
