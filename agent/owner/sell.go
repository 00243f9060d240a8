package owner

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"

	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// How far below its quote a sale may fill.
const slippageBps = 50

// Sell turns some of one holding into USDG, which stays in the Desk. The amount is
// in whole units, or "all". It refuses a price over maxDiscountBps below the feed's.
func (x *Session) Sell(ctx context.Context, s *deskstate.State, amount, name string, maxDiscountBps int64) error {
	h := s.Holding(name)
	switch {
	case s.SealOnly():
		return errSealOnly
	case h == nil:
		return fmt.Errorf("the Desk lists no token %q; `sealbook desk status` shows those that it does", name)
	case h.Token == s.USDG:
		return errors.New("USDG is the Desk's cash; `sealbook desk withdraw` takes it out")
	}
	units, err := parseAmount(h, amount)
	if err != nil {
		return err
	}
	st, _, err := x.quotedSale(ctx, s, *h, units, maxDiscountBps)
	if err != nil {
		return fmt.Errorf("cannot sell %s: %w", h.Amount(units), err)
	}
	p := planFor(s, st)
	p.notes = []string{"The USDG stays in the Desk, and readers see this as the owner's own trade."}
	if h.Allowed && !s.Paused && !s.Operator.IsZero() {
		p.notes = append(p.notes, "The agent may buy "+h.Symbol+" again, unless you take it out of the config first.")
	}
	return x.do(ctx, p)
}

// quotedSale is the step that sells so many units, and what they would fetch. The quote
// is held against the feed, where that is live, since whoever trades last sets a pool's price.
func (x *Session) quotedSale(ctx context.Context, s *deskstate.State, h deskstate.Holding, units *big.Int, maxDiscountBps int64) (step, *big.Int, error) {
	reply, err := x.try(ctx, s.Owner, sale(s, h, units, new(big.Int)))
	if h.Token == s.Vault && errors.Is(err, refusal("")) {
		err = refusal("the vault cannot pay now, most likely because its cash is lent out")
	}
	if err != nil {
		return step{}, nil, err
	}
	quote, fair := reply.Uint(0), mulDiv(cmp.Or(h.FeedValue, h.Value), units, h.Balance)
	if quote.Cmp(ofBps(fair, 10_000-maxDiscountBps)) < 0 {
		return step{}, nil, refusal(fmt.Sprintf("it is worth %s and would fetch only %s (see --max-discount)", deskstate.USDG(fair), deskstate.USDG(quote)))
	}
	least := leastFor(quote)
	st := sale(s, h, units, least)
	st.says += fmt.Sprintf(" for about %s, and at least %s", deskstate.USDG(quote), deskstate.USDG(least))
	return st, quote, nil
}

func leastFor(quote *big.Int) *big.Int { return ofBps(quote, 10_000-slippageBps) }

// sale has no record behind it, so it carries a hash that shows any reader that it seals nothing.
func sale(s *deskstate.State, h deskstate.Holding, units, minOut *big.Int) step {
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	hash := desk.HandHash(binary.BigEndian.Uint64(random[:]))
	kind := evm.Sold
	if h.Token == s.Vault {
		kind = evm.Redeemed
	}
	return step{
		says: kind.Side() + " " + h.Amount(units), gasMargin: transact.SwapMargin,
		call: evm.Call{To: s.Address}, emits: acted(kind, hash),
		withDeadline: func(deadline int64) []byte {
			move := desk.Move{Kind: kind, Token: h.Token, AmountIn: units, MinOut: minOut, Deadline: deadline}
			return s.Contract().Move(move, hash).Data
		},
	}
}
