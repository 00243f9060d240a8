package evidence

import (
	"context"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Sequel is what came after a block in a pool: its next swap, or if the logs show none, its price now.
type Sequel struct {
	Root *big.Int // sqrtPriceX96, after the swap
	// The rest are nil without a swap. An amount that the pool paid out is negative.
	Amount0, Amount1, Liquidity *big.Int
}

// Sequel gives nil if the RPC does not show one.
func (n *Node) Sequel(ctx context.Context, pool base.Address, block uint64) *Sequel {
	answers, err := n.batch(ctx, evm.HeaderRequest(evm.Latest))
	if err != nil {
		return nil
	}
	newest, err := answers[0].Header()
	if err != nil {
		return nil
	}
	// The window widens until the RPC refuses one, as in the search backwards.
	from, width, growth := block+1, uint64(firstWidth), uint64(8)
	for round := 0; from <= newest.Number; round++ {
		to := min(from+width-1, newest.Number)
		answers, err := n.batch(ctx, swapsRequest(pool, from, 0, to))
		if err != nil || round == searchRounds {
			return nil
		}
		logs, err := answers[0].Logs()
		if err != nil {
			width, growth = max((to-from+1)/8, 1), 1
		} else if first := firstSwap(logs, pool, block); first != nil {
			data := evm.Reply{OK: true, Data: first.Data}
			return &Sequel{data.Uint(2), data.Int(0), data.Int(1), data.Uint(3)}
		} else {
			from, width = to+1, width*growth
		}
	}
	replies, err := n.calls(ctx, evm.At(newest.Number), evm.NewCall(pool, "slot0()"))
	if err != nil {
		return nil
	}
	return &Sequel{Root: replies[0].Uint(0)}
}

func firstSwap(logs []evm.Log, pool base.Address, after uint64) (first *evm.Log) {
	for i := range logs {
		if log := &logs[i]; isSwap(log, pool) && log.BlockNumber > after && (first == nil || isBefore(log, first)) {
			first = log
		}
	}
	return first
}
