package engine

import (
	"errors"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A deposit or a withdrawal is any change in the Desk's balances that its own
// events do not explain. That equals the sum of the Transfer logs outside its
// trades, but a lagging RPC cannot hide one by answering with no logs: the
// events are counted by seq, so a missing one shows.

// A leg is how much of one token the Desk's actions brought in and paid out.
type leg struct {
	token           base.Address
	received, spent *big.Int
}

type legs []leg

// tradedBetween sums the actions after one seq, up to and including another.
// A trade in something that the book does not value is left out, so it counts
// as cash leaving or entering the book.
func (k *Market) tradedBetween(actions []evm.Event, after, through uint64) (legs, error) {
	m, vault := k.mandate, k.mandate.Vault
	all := legs{{m.USDG, zero, zero}}
	if !m.Vault.IsZero() {
		all = append(all, leg{m.Vault, zero, zero})
	}
	for _, a := range m.Assets {
		all = append(all, leg{a.Token, zero, zero})
	}
	for _, a := range k.unlisted {
		if all = append(all, leg{a.Token, zero, zero}); a.isVault() {
			vault = a.Token
		}
	}
	next := after + 1
	for _, action := range actions {
		if action.Seq != next || next > through {
			continue
		}
		next++
		token := action.Token
		if action.Kind == evm.Swept || action.Kind == evm.Redeemed {
			token = vault
		}
		from, to := all.find(token), &all[0]
		if action.Kind == evm.Checkpoint || from == nil {
			continue
		}
		if action.Kind == evm.Bought || action.Kind == evm.Swept {
			from, to = to, from
		}
		from.spent, to.received = add(from.spent, action.In), add(to.received, action.Out)
	}
	if next <= through {
		return nil, errors.New("the Desk's action " + itoa(int64(next)) + " is not among its events")
	}
	var moved legs
	for _, l := range all {
		if l.received.Sign() != 0 || l.spent.Sign() != 0 {
			moved = append(moved, l)
		}
	}
	return moved, nil
}

func (all legs) find(token base.Address) *leg {
	for i := range all {
		if all[i].token == token {
			return &all[i]
		}
	}
	return nil
}

// after is what a balance would be, had only the Desk's actions changed it.
func (all legs) after(token base.Address, balance *big.Int) *big.Int {
	if l := all.find(token); l != nil {
		return sub(add(balance, l.received), l.spent)
	}
	return balance
}

func decimalsOfToken(m *record.Mandate, token base.Address) int {
	if token == m.USDG {
		return base.USDGDecimals
	}
	return base.TokenDecimals
}

func (all legs) value(m *record.Mandate) canon.Value {
	var items []canon.Value
	for _, l := range all {
		decimals := decimalsOfToken(m, l.token)
		items = append(items, canon.Object("token", l.token, "received", dec(l.received, decimals), "spent", dec(l.spent, decimals)))
	}
	return canon.Of(items)
}

func readLegs(m *record.Mandate, v canon.Value) (all legs) {
	for _, item := range v.Items() {
		token := ReadAddress(item.Get("token"))
		decimals := decimalsOfToken(m, token)
		all = append(all, leg{token, readDec(item.Get("received"), decimals), readDec(item.Get("spent"), decimals)})
	}
	return all
}
