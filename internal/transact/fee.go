package transact

import (
	"context"
	"math/big"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/shared/evm"
)

const (
	// The least tip that go-ethereum's miner takes, in wei.
	leastTip = 1_000_000
	// Outbidding stops at this many times the going fee.
	feeCeiling = 16
)

// A Fee is what a transaction offers for each unit of gas, in wei.
type Fee struct{ Tip, Cap *big.Int }

// GuessFee is the going fee, worked out without a call. A sequencer ignores the tip anyway.
func GuessFee(baseFee uint64) Fee {
	return feeWith(baseFee, new(big.Int).SetUint64(max(baseFee/10, leastTip)))
}

// ReadFee is the going fee, with the tip that the node suggests if that is more than the guess.
func ReadFee(ctx context.Context, rpc *evm.Client, baseFee uint64) (Fee, error) {
	price, err := rpc.Do(ctx, evm.Request{Method: "eth_gasPrice"}).Amount()
	if err != nil {
		return Fee{}, err
	}
	suggested := price.Sub(price, new(big.Int).SetUint64(baseFee))
	return feeWith(baseFee, larger(GuessFee(baseFee).Tip, suggested)), nil
}

// feeWith leaves room for the base fee to double before the transaction is mined.
func feeWith(baseFee uint64, tip *big.Int) Fee {
	doubled := new(big.Int).SetUint64(baseFee)
	return Fee{tip, doubled.Lsh(doubled, 1).Add(doubled, tip)}
}

// Outbid raises the going fee to 12.5% above earlier transactions with the same
// nonce, given oldest first, so that a node which holds one replaces it.
//
// A sequencer that drops everything leaves ever more transactions at one nonce,
// and outbidding each would grow without bound. One far above the going fee would
// have been mined if any node held it. So past a ceiling the bidding starts afresh,
// unless a node has refused the last offer as underpriced.
func (f Fee) Outbid(earlier []*types.Transaction, underpriced bool) Fee {
	if !underpriced && len(earlier) > 0 {
		earlier = earlier[len(earlier)-1:]
	}
	offer := f
	for _, tx := range earlier {
		offer = Fee{larger(offer.Tip, raised(tx.GasTipCap())), larger(offer.Cap, raised(tx.GasFeeCap()))}
	}
	if !underpriced && offer.Cap.Cmp(new(big.Int).Mul(f.Cap, big.NewInt(feeCeiling))) > 0 {
		return f
	}
	return offer
}

// Required is the balance that a node demands of a sender: the gas limit at the fee cap.
func (f Fee) Required(gasLimit uint64) *big.Int {
	return new(big.Int).Mul(f.Cap, new(big.Int).SetUint64(gasLimit))
}

// raised is 12.5% more, rounded up.
func raised(fee *big.Int) *big.Int {
	eighth := new(big.Int).Add(fee, big.NewInt(7))
	return eighth.Add(fee, eighth.Rsh(eighth, 3))
}

func larger(a, b *big.Int) *big.Int {
	if a.Cmp(b) >= 0 {
		return a
	}
	return b
}
