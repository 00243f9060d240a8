package owner

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
)

// FundOperator gives gas to an operator that deploys its own Desk, which may have no owner to ask.
func (d *Desk) FundOperator(ctx context.Context, wei *big.Int) error {
	operator := d.entry.Deployer
	if state, err := deskstate.Read(ctx, d.RPC, d.address); err == nil {
		operator = state.Operator
	} else if !errors.Is(err, deskstate.ErrNoCode) {
		return err
	}
	from, err := d.signer(ctx, d.entry.Owner, "Gas", "Connect any account that has ETH on this chain.")
	if err != nil {
		return err
	}
	return d.fund(ctx, from, operator, wei)
}

// RefundTo sends the operator's ETH to the address that was typed, or else to the wallet's. Unless
// told to abandon the desk, it seals first. The key is the config's unless a keystore is named.
func (d *Desk) RefundTo(ctx context.Context, typed, keystore string, abandon bool) (err error) {
	var to base.Address
	if typed != "" {
		to, err = typedAddress("ADDRESS", typed)
	} else {
		to, err = d.Wallet.Account(ctx, "The operator's ETH", "It goes to the account that you connect, which signs nothing. The terminal asks first.")
		d.Wallet.Close(err)
	}
	if err != nil {
		return err
	}
	key, err := d.config.ChooseOperator(d.address, keystore).Load()
	if err != nil {
		return UsageError{err}
	}
	if err := d.checkRefund(ctx, keys.AddressOf(key), to); err != nil {
		return err
	}
	if d.entry != nil && d.onConfigsChain() && !abandon {
		if err := d.retire(ctx, key); err != nil {
			return fmt.Errorf("nothing was refunded, since the desk must be sealed first: %w\n"+
				"`sealbook desk refund --abandon` refunds all the same. If the Desk does not exist yet, its records can then never be sealed", err)
		}
	}
	return d.refund(ctx, key, to)
}

func (d *Desk) retire(ctx context.Context, key *ecdsa.PrivateKey) error {
	if !d.entry.Deployed && !d.DeploysItself() {
		return nil
	}
	db, err := d.OpenDB()
	if err != nil {
		return err
	}
	defer db.Close()
	t := seal.Target{Config: d.config, Desk: d.address, RPC: d.rpc, Key: key, Log: slog.New(slog.NewTextHandler(d.Log, nil))}
	sealer, err := t.Open(ctx, db.Pool)
	if err != nil {
		return err
	}
	return sealer.Retire(ctx, func(plan string) error {
		d.say("%s", plan)
		return d.Confirm(ctx)
	})
}

// OfferRefund follows Close, and offers the owner the operator's ETH. Where agree is
// nil or says no, or the refund is not safe to make from here, it only says how.
func (d *Desk) OfferRefund(ctx context.Context, agree func() bool) error {
	operator, owner := d.State.Operator, d.State.Owner
	if operator.IsZero() || !d.Sends() {
		return nil
	}
	quote, err := transact.ReadQuote(ctx, d.RPC, d.ChainID, operator, 0)
	if err != nil || quote.Balance.Cmp(quote.Required(transact.SealGas)) <= 0 {
		return nil //nolint:nilerr // the Desk is closed, which is all that was asked
	}
	d.say("The operator %s still has %s, for gas.", operator, transact.ExactETH(quote.Balance))
	if d.sharesOperator() {
		d.say("Another desk in the config needs it too. Once none does, `sealbook desk refund %s` returns it.", owner)
		return nil
	}
	if agree != nil && d.entry != nil && d.hasKeyOf(operator) {
		hasDB := d.HasDB()
		if hasDB {
			d.say("It can seal the last records now, and send you the rest. Stop the agent first: nothing is sealed after that.")
		} else {
			d.say("There is no database here, so nothing is sealed first. If the agent has run elsewhere, say no, " +
				"or its last records stay unsealed.")
		}
		if agree() {
			d.Confirm = func(context.Context) error { return nil }
			return d.RefundTo(ctx, owner.String(), "", !hasDB)
		}
	}
	d.say("To have it back, stop the agent and run `sealbook desk refund %s` on its machine.", owner)
	return nil
}

func (d *Desk) hasKeyOf(operator base.Address) bool {
	address, err := d.OperatorKey().Address()
	return err == nil && address == operator
}

func (d *Desk) sharesOperator() bool {
	return d.config != nil && slices.ContainsFunc(d.config.Desks, func(other config.Desk) bool {
		if other.Address == d.address || !other.Deployed && !other.DeploysItself() {
			return false
		}
		address, err := other.Operator.Address()
		return err == nil && address == d.State.Operator
	})
}
