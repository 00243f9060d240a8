package owner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

var errSealOnly = errors.New("this Desk only seals: it has no USDG, pools or caps")

func (x *Session) already(what string) error {
	x.say("Nothing to do: %s.", what)
	return nil
}

// Pause stops the operator's trades. The operator's key will do, and nobody is asked.
func (x *Session) Pause(ctx context.Context, s *deskstate.State) error {
	if s.Paused {
		return x.already("the Desk is paused")
	}
	p := planFor(s, pause(s))
	if p.urgent = true; x.Key != nil && keys.AddressOf(x.Key) == s.Operator {
		p.from = s.Operator
	}
	return x.do(ctx, p)
}

func pause(s *deskstate.State) step {
	return step{says: "pause the operator's trading; seals go on", call: s.Contract().Pause(), emits: changed(desk.Paused)}
}

// Resume ends a pause.
func (x *Session) Resume(ctx context.Context, s *deskstate.State) error {
	if !s.Paused {
		return x.already("the Desk is not paused")
	}
	resume := step{says: "let the operator trade again", call: s.Contract().Resume(), emits: changed(desk.Resumed)}
	return x.do(ctx, planFor(s, resume))
}

// SetLimits changes the caps. A nil one stays as it is.
func (x *Session) SetLimits(ctx context.Context, s *deskstate.State, perAction, daily *big.Int) error {
	if s.SealOnly() {
		return errSealOnly
	}
	perAction, daily = cmp.Or(perAction, s.PerActionCap), cmp.Or(daily, s.DailyCap)
	says := fmt.Sprintf("set the caps to %s an action and %s in any 24 hours", deskstate.USDG(perAction), deskstate.USDG(daily))
	p := planFor(s, step{says: says, call: s.Contract().SetLimits(perAction, daily), emits: changed(desk.LimitsSet)})
	p.notes = []string{
		"They are now " + s.Limits() + ".",
		"A stolen operator's key could then lose about " + deskstate.USDG(ofBps(daily, desk.BandBps)) + " a day.",
	}
	return x.do(ctx, p)
}

// SetOperator replaces the operator. The zero address dismisses it.
func (x *Session) SetOperator(ctx context.Context, s *deskstate.State, operator base.Address) error {
	says := "make " + operator.String() + " the operator"
	switch {
	case operator == s.Operator && operator.IsZero():
		return x.already("the Desk has no operator")
	case operator == s.Operator:
		return x.already("that is the operator")
	case operator.IsZero():
		says = "dismiss the operator " + s.Operator.String() + ", which can then neither trade nor seal"
	}
	set := step{says: says, call: s.Contract().SetOperator(operator), emits: changed(desk.OperatorSet, operator)}
	return x.do(ctx, planFor(s, set))
}

// Allow lists those of the assets that the operator cannot yet trade.
func (x *Session) Allow(ctx context.Context, s *deskstate.State, assets []record.Asset) error {
	if s.SealOnly() {
		return errSealOnly
	}
	p := planFor(s)
	for _, a := range s.Unlisted(assets) {
		says := fmt.Sprintf("let the operator trade %s (%s) in its %s%% pool, against the feed %s",
			a.Symbol, a.Token, base.FormatDecimal(big.NewInt(a.FeeTier), 4), a.Feed)
		list := s.Contract().List(a.Token, a.Feed, a.FeeTier)
		p.steps = append(p.steps, step{says: says, call: list, emits: changed(desk.Listed, a.Token)})
	}
	if len(p.steps) == 0 {
		return x.already("the Desk allows every asset in the config")
	}
	return x.do(ctx, p)
}

// Disallow ends the operator's trading in one token.
func (x *Session) Disallow(ctx context.Context, s *deskstate.State, name string) error {
	h := s.Holding(name)
	if h == nil || h.Pool.IsZero() {
		return fmt.Errorf("the Desk lists no token %q; `sealbook desk status` shows those that it does", name)
	}
	if !h.Allowed {
		return x.already(h.Symbol + " is not allowed")
	}
	return x.do(ctx, planFor(s, step{
		says: "stop the operator buying or selling " + h.Symbol,
		call: s.Contract().Unlist(h.Token), emits: changed(desk.Unlisted, h.Token),
	}))
}

// Checkpoint seals a hash as the owner.
func (x *Session) Checkpoint(ctx context.Context, s *deskstate.State, hash base.Hash) error {
	p := planFor(s, step{
		says: fmt.Sprintf("seal %s as action %d", hash, s.Seq+1), call: evm.Call{To: s.Address}, emits: acted(evm.Checkpoint, hash),
		withDeadline: func(deadline int64) []byte { return s.Contract().Checkpoint(hash, deadline).Data },
	})
	p.notes = []string{"This cannot be undone. If the hash is no published record's, every audit of this desk will be inconclusive."}
	return x.do(ctx, p)
}

func ofBps(amount *big.Int, bps int64) *big.Int {
	return mulDiv(amount, big.NewInt(bps), big.NewInt(10_000))
}

func mulDiv(a, b, c *big.Int) *big.Int {
	product := new(big.Int).Mul(a, b)
	return product.Quo(product, c)
}
