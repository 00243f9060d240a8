package owner

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

const whoMayNotBuy = "Stock tokens may not be offered or delivered to US persons, and are restricted in Canada, the UK and " +
	"Switzerland. Check https://docs.robinhood.com/rhj/restricted-jurisdictions before you put money in."

var transferTopic = base.Keccak([]byte("Transfer(address,address,uint256)"))

// Deposit moves the owner's USDG into the Desk, and the owner's ETH to the operator for gas. Either may be nil.
func (x *Session) Deposit(ctx context.Context, s *deskstate.State, usdg, wei *big.Int) error {
	p := planFor(s)
	if usdg != nil {
		if s.SealOnly() {
			return errSealOnly
		}
		held, err := deskstate.Ask(ctx, x.RPC, evm.Latest, deskstate.BalanceOf(s.USDG, s.Owner))
		if err != nil {
			return err
		}
		if has := held[0].Uint(0); has.Cmp(usdg) < 0 {
			return fmt.Errorf("the owner %s has %s: send it %s more on chain %d, or deposit less",
				s.Owner, deskstate.USDG(has), deskstate.USDG(new(big.Int).Sub(usdg, has)), x.ChainID)
		}
		transfer := evm.NewCall(s.USDG, "transfer(address,uint256)", evm.AddressWord(s.Address), desk.AmountWord(usdg))
		says := fmt.Sprintf("move %s into the Desk, which is worth %s now", deskstate.USDG(usdg), deskstate.USDG(s.Value()))
		emits := []base.Hash{transferTopic, evm.AddressWord(s.Owner), evm.AddressWord(s.Address)}
		p.steps = append(p.steps, step{says: says, call: transfer, emits: emits})
		if s.IsEmpty() {
			p.notes = append(p.notes, whoMayNotBuy)
		}
	}
	if wei != nil {
		if s.Operator.IsZero() {
			return errNoOperator
		}
		p.steps = append(p.steps, giveGas(s.Operator, wei))
	}
	return x.do(ctx, p)
}

// Withdraw sends a token to the owner. The amount is in whole units, or "all";
// the token is a symbol, or the address of any token that has reached the Desk.
func (x *Session) Withdraw(ctx context.Context, s *deskstate.State, amount, token string) error {
	h, err := x.holding(ctx, s, token)
	if err != nil {
		return err
	}
	units, err := parseAmount(h, amount)
	if errors.Is(err, errHoldsLess) && h.Token == s.USDG && s.Value().Cmp(h.Balance) > 0 && amount != "all" {
		return fmt.Errorf("%w; with --sell, it sells to raise the rest", err)
	} else if err != nil {
		return err
	}
	if amount == "all" {
		return x.do(ctx, planFor(s, withdrawAll(s, *h, h.Amount(units))))
	}
	says := fmt.Sprintf("withdraw %s to the owner, of %s", h.Amount(units), h.Amount(h.Balance))
	return x.do(ctx, planFor(s, withdrawal(s, *h, units, says)))
}

// errHoldsLess begins the refusal of an amount that is more than the Desk has.
var errHoldsLess = errors.New("the Desk holds")

// parseAmount reads a part of a holding, in whole units or as "all".
func parseAmount(h *deskstate.Holding, amount string) (*big.Int, error) {
	switch {
	case h.Mute:
		return nil, fmt.Errorf("%s will not say what the Desk holds of it", h.Symbol)
	case h.Balance.Sign() == 0:
		return nil, fmt.Errorf("%w no %s", errHoldsLess, h.Symbol)
	case amount == "all":
		return h.Balance, nil
	}
	units, err := parseUnits(amount, h.Decimals)
	if err == nil && units.Cmp(h.Balance) > 0 {
		return nil, fmt.Errorf("%w only %s", errHoldsLess, h.Amount(h.Balance))
	}
	return units, err
}

func parseUnits(amount string, decimals int) (*big.Int, error) {
	units, err := base.ParseDecimal(amount, decimals)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q: %w", amount, err)
	case units.Sign() == 0:
		return nil, errors.New("the amount is zero")
	}
	return units, nil
}

func withdrawal(s *deskstate.State, h deskstate.Holding, units *big.Int, says string) step {
	return step{says: says, call: s.Contract().Withdraw(h.Token, units), emits: changed(desk.Withdrawn, h.Token)}
}

func withdrawAll(s *deskstate.State, h deskstate.Holding, what string) step {
	says := "withdraw " + what + " to the owner"
	return step{says: says, call: s.Contract().WithdrawAll(h.Token), emits: changed(desk.Withdrawn, h.Token)}
}

func (x *Session) holding(ctx context.Context, s *deskstate.State, name string) (*deskstate.Holding, error) {
	if h := s.Holding(name); h != nil {
		return h, nil
	}
	token, err := base.ParseAddress(name)
	if err != nil {
		return nil, fmt.Errorf("the Desk knows no token %q: give a symbol from `sealbook desk status`, or the token's address", name)
	}
	replies, err := deskstate.Ask(ctx, x.RPC, evm.Latest, deskstate.BalanceOf(token, s.Address), evm.NewCall(token, "decimals()"), evm.NewCall(token, "symbol()"))
	if err != nil {
		return nil, err
	}
	if !replies[0].Has(1) {
		return nil, fmt.Errorf("%s is not a token", token)
	}
	decimals := replies[1].Word(0)
	return &deskstate.Holding{Token: token, Symbol: deskstate.SymbolOf(token, replies[2]), Decimals: int(decimals[31]), Balance: replies[0].Uint(0)}, nil
}
