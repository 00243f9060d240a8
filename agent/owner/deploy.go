package owner

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"strings"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A Blueprint is a Desk to deploy. One with no USDG only seals, and has nothing but its roles.
type Blueprint struct {
	Owner, Operator        base.Address
	USDG, Router, Vault    base.Address
	PerActionCap, DailyCap *big.Int
	Assets                 []record.Asset
}

// signer is the key's account, or else the one that the browser's wallet connects, or else the one that was named.
func (x *Session) signer(ctx context.Context, named base.Address, title, note string) (base.Address, error) {
	switch {
	case x.Key != nil:
		return keys.AddressOf(x.Key), nil
	case x.Wallet != nil:
		return x.Wallet.Account(ctx, title, note)
	}
	return named, nil
}

const newDesk = "A new Desk"

// creator is the account that sends a Desk's creation. It is the owner, which may not
// be known yet, unless that is a smart account: those cannot create a contract.
func (x *Session) creator(ctx context.Context, owner base.Address) (base.Address, error) {
	note := "The account that you connect will own the Desk, for good. You will see the rest before you sign."
	if x.Wallet != nil && !owner.IsZero() {
		if smart, err := x.isContract(ctx, owner); err != nil || !smart {
			return owner, err
		}
		note = "The owner, " + owner.String() + ", is a smart account. Connect an ordinary account, which only pays for the creation."
	}
	from, err := x.signer(ctx, owner, newDesk, note)
	if err != nil || x.Wallet == nil {
		return from, err
	}
	smart, err := x.isContract(ctx, from)
	if smart {
		err = fmt.Errorf("%s is a smart account, which cannot create a contract. "+
			"For it to own the Desk, run this again with --owner and its address, and connect an ordinary account", from)
	}
	return from, err
}

// Deploy creates a Desk and gives its transaction, or the zero hash if that was only printed.
// Where the blueprint names no owner, it is whoever signs.
func (x *Session) Deploy(ctx context.Context, b Blueprint) (base.Hash, error) {
	from, err := x.creator(ctx, b.Owner)
	if err != nil {
		return base.Hash{}, err
	}
	b.Owner = cmp.Or(b.Owner, from)
	setup := contracts.Setup{Owner: b.Owner, Operator: b.Operator}
	says := "create a Desk that only seals"
	notes := []string{"     owner     " + b.Owner.String() + ", for good: only it can withdraw", "     operator  " + b.Operator.String()}
	if !b.USDG.IsZero() {
		setup.USDG, setup.Router, setup.Vault = b.USDG, b.Router, b.Vault
		setup.PerActionCap, setup.DailyCap = b.PerActionCap, b.DailyCap
		var symbols []string
		for _, a := range b.Assets {
			setup.Assets = append(setup.Assets, contracts.Asset{Token: a.Token, Feed: a.Feed, FeeTier: a.FeeTier})
			symbols = append(symbols, a.Symbol)
		}
		vault := "none, for good"
		if !setup.Vault.IsZero() {
			vault = setup.Vault.String() + "; the agent uses it only if the config says vault = true"
		}
		says = "create a Desk"
		notes = append(notes,
			"     assets    "+strings.Join(symbols, ", "),
			"     caps      "+deskstate.USDG(b.PerActionCap)+" an action, "+deskstate.USDG(b.DailyCap)+" in any 24 hours",
			"     vault     "+vault,
			whoMayNotBuy)
	}
	creation := step{says: says, call: evm.Call{Data: contracts.Deploy(setup)}}
	return x.perform(ctx, plan{title: newDesk, from: from, steps: []step{creation}, notes: notes})
}

// deployedBy reads the Desk that a transaction created.
func deployedBy(ctx context.Context, rpc *evm.Client, tx base.Hash) (*deskstate.State, error) {
	result := rpc.Do(ctx, evm.ReceiptRequest(tx))
	receipt, err := result.Receipt()
	if err != nil {
		return nil, fmt.Errorf("transaction %s: %w", tx, err)
	}
	address, err := base.ParseAddress(result.Value.Get("contractAddress").Str())
	if err != nil || !receipt.OK {
		return nil, fmt.Errorf("transaction %s created no contract", tx)
	}
	return deskstate.Read(ctx, rpc, address)
}
