package owner

import (
	"cmp"
	"context"
	"errors"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A refusal is a revert: the chain's own no, as against a failure to reach it.
type refusal string

// meanings put the Desk's errors in the owner's terms.
var meanings = map[string]string{
	"":              "the chain refuses it and gives no reason",
	"BadRoles":      "the owner and the operator must be two different addresses",
	"BadWiring":     "the USDG, router, vault and tokens do not belong together; `sealbook doctor` checks them",
	"WrongDecimals": "USDG must have 6 decimals, tokens and vault shares 18, and feeds 8; `sealbook doctor` checks them",
	"NoPool":        "an asset has no Uniswap pool at its fee tier; `sealbook doctor` says which",
	"FeedIsFixed":   "the Desk listed this token with another feed, and a token's feed never changes",
	"ZeroHash":      "the hash is zero",
	"Expired":       "its deadline passed",
	"BelowMinOut":   "the price moved, or it would fetch nothing",
	"PartlyFilled":  "the pool cannot take all of it",
	"STF":           "the token will not move",
}

func (r refusal) Error() string { return cmp.Or(meanings[string(r)], base.PlainLine(string(r))) }

// message gives a step's transaction, with a deadline that is life from now if it takes one.
func (x *Session) message(ctx context.Context, from base.Address, st step, life base.Time) (transact.Message, error) {
	if st.withDeadline != nil {
		header, err := x.RPC.Header(ctx, evm.Latest)
		if err != nil {
			return transact.Message{}, err
		}
		// The newest block of an idle chain may be old, hence the wall clock.
		now := max(header.Time, clock.Now())
		st.call.Data = st.withDeadline((now + life).Unix())
	}
	return transact.Message{From: from, To: st.call.To, Value: st.value, Data: st.call.Data}, nil
}

// try gives what a step would return, or its refusal.
func (x *Session) try(ctx context.Context, from base.Address, st step) (evm.Reply, error) {
	m, err := x.message(ctx, from, st, signedLife)
	if err != nil {
		return evm.Reply{}, err
	}
	m.Value = nil // or a lack of ETH would pass for a refusal
	result := x.RPC.Do(ctx, evm.Request{Method: "eth_call", Params: []any{m.JSON(), evm.Latest}})
	reply, err := deskstate.ReplyOf(result)
	if err == nil && !reply.OK {
		err = refusal(transact.RevertOf(result))
	}
	return reply, err
}

// send signs a step and waits for it. It gives the hash of whatever it has sent, even with an error.
func (x *Session) send(ctx context.Context, from base.Address, st step) (base.Hash, error) {
	m, err := x.message(ctx, from, st, signedLife)
	if err != nil {
		return base.Hash{}, err
	}
	tx, err := x.Sign(ctx, m, st.gasMargin)
	if revert, reverted := errors.AsType[transact.Revert](err); reverted {
		return base.Hash{}, refusal(revert)
	} else if err != nil {
		return base.Hash{}, err
	}
	// Said first, so that the owner has it however this ends.
	hash := base.Hash(tx.Hash())
	x.say("Sending %s", hash)
	receipt, err := x.Deliver(ctx, tx)
	if err == nil && !receipt.OK {
		err = refusal("its transaction reverted")
	}
	return hash, err
}
