package owner

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/sealbook/sealbook/internal/deskstate"
)

// Close pauses the Desk, sells and redeems what it holds, and withdraws it all.
// What cannot be sold, or only for over maxDiscountBps below its worth, leaves in kind.
// The operator stays, so that the last records can still be sealed.
func (x *Session) Close(ctx context.Context, s *deskstate.State, maxDiscountBps int64) error {
	if s.SealOnly() {
		return errSealOnly
	}
	// A price may move, or the agent trade, between a plan and its pause. The next round takes what that leaves.
	for round := range 3 {
		p, err := x.closing(ctx, s, maxDiscountBps)
		if err != nil {
			return err
		}
		if len(p.steps) == 0 {
			for _, note := range p.notes {
				x.say("%s", note)
			}
			break
		}
		if round > 0 {
			x.say("Something is left.")
		}
		if err := x.do(ctx, p); err != nil {
			return err
		}
		if !x.Sends() {
			x.say("Then run this command again, to see that nothing is left.")
			return nil
		}
		if s, err = deskstate.Read(ctx, x.RPC, s.Address); err != nil {
			return err
		}
	}
	var left []string
	for _, h := range s.Holdings {
		if h.Mute {
			left = append(left, "any "+h.Symbol+" (the token will not give its balance)")
		} else if h.Balance.Sign() > 0 {
			left = append(left, h.Amount(h.Balance))
		}
	}
	if left != nil {
		return fmt.Errorf("the Desk still holds %s, which stays yours: run this command again later", strings.Join(left, " and "))
	}
	x.say("The Desk is empty and paused.")
	return nil
}

// closing plans one round of Close.
func (x *Session) closing(ctx context.Context, s *deskstate.State, maxDiscountBps int64) (plan, error) {
	p, cash := planFor(s), s.Holdings[0]
	if !s.Paused {
		p.steps = append(p.steps, pause(s))
	}
	expected := new(big.Int).Set(cash.Balance)
	for _, h := range s.Holdings[1:] {
		if h.Balance.Sign() == 0 {
			continue
		}
		st, proceeds, err := x.exit(ctx, s, h, maxDiscountBps)
		if why, refused := errors.AsType[refusal](err); refused {
			p.notes = append(p.notes, fmt.Sprintf("%s can be neither sold nor moved now: %v.", h.Amount(h.Balance), why))
			continue
		} else if err != nil {
			return p, err
		}
		st.optional = true
		p.steps = append(p.steps, st)
		expected.Add(expected, proceeds)
	}
	if expected.Sign() > 0 {
		p.steps = append(p.steps, withdrawAll(s, cash, "all the cash, about "+deskstate.USDG(expected)+","))
	}
	return p, nil
}

// exit is the step that takes a holding out: its sale if it can be sold, or else its withdrawal.
func (x *Session) exit(ctx context.Context, s *deskstate.State, h deskstate.Holding, maxDiscountBps int64) (st step, proceeds *big.Int, err error) {
	st, proceeds, err = x.quotedSale(ctx, s, h, h.Balance, maxDiscountBps)
	if why, refused := errors.AsType[refusal](err); refused {
		st = withdrawAll(s, h, h.Amount(h.Balance))
		st.says += ", unsold: " + why.Error()
		_, err = x.try(ctx, s.Owner, st)
		return st, new(big.Int), err
	}
	return st, proceeds, err
}
