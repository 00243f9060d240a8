package txqueue

import (
	"cmp"
	"context"
	"math/big"

	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/evm"
)

// CheckGas gives [transact.ErrLowGas] if a node would refuse the key's next action
// for lack of ETH. It makes no call.
func (q *Queue) CheckGas(ctx context.Context, purpose Purpose, balance *big.Int, baseFee uint64) error {
	return q.checkGas(ctx, purpose, balance, baseFee, new(big.Int))
}

func (q *Queue) checkGas(ctx context.Context, purpose Purpose, balance *big.Int, baseFee uint64, l1Fee *big.Int) error {
	q.gasLow.Store(transact.IsLow(balance, baseFee))
	limit, fee := uint64(transact.SealGas), transact.GuessFee(baseFee)
	if purpose == Move {
		limit = transact.TradeGas
	}
	last, err := findAction(ctx, q.Pool, `chain_id = $1 AND signer = $2 AND EXISTS (SELECT FROM attempts WHERE action_id = id)`, q.ChainID, q.Signer[:])
	if err != nil {
		return err
	}
	if last != nil {
		attempt := last.attempts[len(last.attempts)-1]
		// A rollup adds gas for a transaction's data, so the limit may be well over the usual one.
		if (last.Purpose == Move) == (purpose == Move) {
			limit = max(limit, attempt.Gas())
		}
		// Its nonce is still free, so the next transaction must outbid it.
		if last.status == Dead {
			fee = fee.Outbid(last.attempts, false)
		}
	}
	return transact.CheckBalance(q.Signer, q.ChainID, balance, new(big.Int).Add(fee.Required(limit), l1Fee))
}

// ReadGas is [Queue.CheckGas] at the newest block, and counts the chain's L1 fee if it has one.
func (q *Queue) ReadGas(ctx context.Context, purpose Purpose) error {
	results, err := q.RPC.Batch(ctx, evm.HeaderRequest(evm.Latest), evm.Request{Method: "eth_getBalance", Params: []any{q.Signer, evm.Latest}})
	if err != nil {
		return err
	}
	block, errBlock := results[0].Header()
	balance, errBalance := results[1].Amount()
	if err := cmp.Or(errBlock, errBalance); err != nil {
		return err
	}
	l1Fee, err := transact.L1Fee(ctx, q.RPC, q.ChainID, transact.SealSize)
	if err != nil {
		return err
	}
	return q.checkGas(ctx, purpose, balance, block.BaseFee, l1Fee)
}

// GasWasLow reports whether the balance last checked was so low that the desks
// which share the key may since have spent what a trade needs.
func (q *Queue) GasWasLow() bool { return q.gasLow.Load() }
