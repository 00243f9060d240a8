package owner

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/shared/base"
)

// WithdrawSelling sends so much USDG to the owner. Where cash is short it first redeems vault
// shares, and then sells the same part of every token, at no more than maxDiscountBps below its worth.
func (x *Session) WithdrawSelling(ctx context.Context, s *deskstate.State, amount string, maxDiscountBps int64) error {
	if s.SealOnly() {
		return errSealOnly
	}
	if amount == "all" {
		return errors.New("`sealbook desk close` sells and withdraws everything; with --sell, give an amount of USDG")
	}
	units, err := parseUnits(amount, base.USDGDecimals)
	if err != nil {
		return err
	}
	cash := s.Holdings[0]
	var vault, tokens []deskstate.Holding
	for _, h := range s.Holdings[1:] {
		switch {
		case h.Value.Cmp(oneCent) < 0:
		case h.Token == s.Vault:
			vault = append(vault, h)
		default:
			tokens = append(tokens, h)
		}
	}
	p, short := planFor(s), new(big.Int).Sub(units, cash.Balance)
	for _, holdings := range [][]deskstate.Holding{vault, tokens} {
		raised, err := x.raise(ctx, s, &p, holdings, short, maxDiscountBps)
		if err != nil {
			return err
		}
		short.Sub(short, raised)
	}
	if short.Sign() > 0 {
		for _, note := range p.notes {
			x.say("%s", note)
		}
		return fmt.Errorf("the Desk can be sure of raising only %s now; `sealbook desk close` takes out everything",
			deskstate.USDG(short.Sub(units, short)))
	}
	if len(p.steps) > 0 {
		p.notes = append(p.notes, "Readers see the sales as the owner's own trades. What they fetch beyond the amount stays in the Desk.")
	}
	if len(p.steps) > 0 && !s.Paused && !s.Operator.IsZero() {
		p.notes = append(p.notes, "A running agent may spend the cash before the last step. `sealbook desk pause` keeps it from that.")
	}
	p.steps = append(p.steps, withdrawal(s, cash, units, "withdraw "+cash.Amount(units)+" to the owner"))
	return x.do(ctx, p)
}

var (
	oneCent = big.NewInt(10_000)
	// A part of a holding is counted in these.
	whole = big.NewInt(1e12)
)

// raise adds to a plan the sales of one part of each holding that are sure to fetch
// what is wanted, or else of all that can be sold. It gives the least that they fetch.
func (x *Session) raise(
	ctx context.Context, s *deskstate.State, p *plan, holdings []deskstate.Holding, wanted *big.Int, maxDiscountBps int64,
) (*big.Int, error) {
	// worth is what all of them would fetch at the last quotes' prices, which fall as the part grows.
	worth := new(big.Int)
	for _, h := range holdings {
		worth.Add(worth, ofBps(h.Value, 10_000-slippageBps))
	}
	for wanted.Sign() > 0 && worth.Sign() > 0 {
		// A little more than the sum says, so that this ends in a few rounds.
		part := mulDiv(new(big.Int).Add(ofBps(wanted, 10_005), oneCent), whole, worth)
		if part.Cmp(whole) > 0 {
			part = whole
		}
		var steps []step
		least := new(big.Int)
		for i, h := range holdings {
			st, quote, err := x.quotedSale(ctx, s, h, mulDiv(h.Balance, part, whole), maxDiscountBps)
			if why, refused := errors.AsType[refusal](err); refused {
				p.notes = append(p.notes, fmt.Sprintf("None of the %s is sold: %v.", h.Amount(h.Balance), why))
				return x.raise(ctx, s, p, slices.Delete(holdings, i, i+1), wanted, maxDiscountBps)
			} else if err != nil {
				return nil, err
			}
			steps = append(steps, st)
			least.Add(least, leastFor(quote))
		}
		if least.Cmp(wanted) >= 0 || part == whole {
			p.steps = append(p.steps, steps...)
			return least, nil
		}
		worth = mulDiv(least, whole, part)
	}
	return new(big.Int), nil
}
