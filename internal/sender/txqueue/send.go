package txqueue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// An attempt that has not landed after this long is outbid.
const outbidAfter = 30 * time.Second

// send broadcasts the newest attempt, or signs a new one when that cannot or does not land.
func (q *Queue) send(ctx context.Context, a *action, block evm.Header, nonce uint64, w *wait) (changed bool, err error) {
	if len(a.attempts) > 0 {
		last := a.attempts[len(a.attempts)-1]
		outbid := last.Nonce() == nonce && w.sent == base.Hash(last.Hash()) &&
			(w.underpriced || w.obstacle == "" && w.elapsed-w.sentAt >= outbidAfter)
		// With its nonce used up by something else, the attempt can never land.
		if overtaken := last.Nonce() < nonce; !outbid && !overtaken || a.signer != q.Signer {
			return false, q.broadcast(ctx, last, w)
		}
	}
	if a.signer != q.Signer {
		return false, fmt.Errorf("it is to be signed by %s, whose key is not here", a.signer)
	}
	if err := q.checkNonce(ctx, nonce); errors.Is(err, errReserved) {
		return q.holdBack(ctx, a, block, w, err.Error())
	} else if err != nil {
		return false, err
	}
	gas, err := transact.Estimate(ctx, q.RPC, a.message(), evm.At(block.Number))
	switch revert, reverted := errors.AsType[transact.Revert](err); {
	case reverted && len(a.attempts) == 0:
		// Nothing is signed, so nothing can land: there is no need to pay gas or keep the turn.
		return true, q.fail(ctx, a, result{
			status: Reverted, reason: "the Desk refused it in a trial call, so it was not sent: " + revert.Error(), at: q.Now(), block: block.Number,
		})
	case reverted:
		w.obstacle, w.underpriced = revert.Error(), false
		return false, nil
	case err != nil:
		w.note(err)
		return false, err
	}
	signed, err := q.sign(ctx, a, block, nonce, gas, w.underpriced)
	if err != nil {
		return false, err
	}
	if added, err := q.addAttempt(ctx, a, signed); !added {
		return true, err
	}
	q.Log.Info("sending", "desk", a.Desk, "seq", a.RecordSeq, "for", a.Purpose, "tx", signed.Hash(), "nonce", nonce)
	return false, q.broadcast(ctx, signed, w)
}

func (q *Queue) sign(ctx context.Context, a *action, block evm.Header, nonce, gas uint64, underpriced bool) (*types.Transaction, error) {
	earlier, err := q.attemptsWithNonce(ctx, nonce)
	if err != nil {
		return nil, err
	}
	// A first attempt guesses the fee, which saves a call.
	fee := transact.GuessFee(block.BaseFee)
	if len(earlier) > 0 || block.BaseFee == 0 {
		if fee, err = transact.ReadFee(ctx, q.RPC, block.BaseFee); err != nil {
			return nil, err
		}
	}
	limit := transact.GasLimit(gas)
	if a.Purpose == Move {
		limit += transact.SwapMargin
	}
	return transact.Sign(q.key, q.ChainID, a.message(), nonce, limit, fee.Outbid(earlier, underpriced))
}

func (q *Queue) broadcast(ctx context.Context, attempt *types.Transaction, w *wait) error {
	if hash := base.Hash(attempt.Hash()); w.sent != hash {
		w.sent, w.sentAt = hash, w.elapsed
	}
	err := transact.Broadcast(ctx, q.RPC, attempt)
	if transact.IsNonceUsed(err) {
		err = nil // it may be further along than this process has seen
	}
	w.note(err)
	return err
}

// note keeps what a node said, if err is its refusal, as text that Postgres takes.
func (w *wait) note(err error) {
	w.obstacle, w.underpriced = "", transact.IsUnderpriced(err)
	if refusal := evm.Refusal(err); refusal != nil {
		w.obstacle = strings.ToValidUTF8(strings.ReplaceAll(refusal.Message, "\x00", ""), "")
	}
}
