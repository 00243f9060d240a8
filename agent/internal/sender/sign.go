package sender

import (
	"context"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/shared/evm"
)

const (
	// The least tip that go-ethereum's miner takes, in wei.
	leastTip = 1_000_000
	// Outbidding stops at this many times the going fee.
	feeCeiling = 16
	// A swap in a later block than its trial may also write an oracle observation.
	spareGas = 100_000
)

// A bid is what a transaction offers for each unit of gas.
type bid struct{ tip, feeCap *big.Int }

func (s *Sender) sign(ctx context.Context, a *action, block evm.Header, nonce, gas uint64, refusedAsCheap bool) (*types.Transaction, error) {
	rivals, err := s.rivals(ctx, nonce)
	if err != nil {
		return nil, err
	}
	baseFee := new(big.Int).SetUint64(block.BaseFee)
	// A first attempt guesses the tip, which saves a call; a sequencer ignores it anyway.
	tip := big.NewInt(0).SetUint64(max(block.BaseFee/10, leastTip))
	if len(rivals) > 0 || block.BaseFee == 0 {
		price, err := s.RPC.Do(ctx, evm.Request{Method: "eth_gasPrice"}).Amount()
		if err != nil {
			return nil, err
		}
		tip = larger(tip, price.Sub(price, baseFee))
	}
	going := bid{tip, new(big.Int).Add(new(big.Int).Lsh(baseFee, 1), tip)}
	offer := going.over(rivals, refusedAsCheap)
	to := common.Address(a.desk)
	chainID := new(big.Int).SetUint64(s.ChainID)
	return types.SignNewTx(s.Key, types.LatestSignerForChainID(chainID), &types.DynamicFeeTx{
		ChainID: chainID, Nonce: nonce, GasTipCap: offer.tip, GasFeeCap: offer.feeCap,
		Gas: gas + gas/4 + spareGas, To: &to, Data: a.calldata,
	})
}

// over raises the going bid to 12.5% above the rivals that a node may hold.
//
// A key with no gas, or a sequencer that drops everything, leaves ever more
// rivals at one nonce, and outbidding each would grow without bound. A rival
// far above the going fee would have been mined if any node held it, so past
// the ceiling the bidding starts afresh, unless a node says that it does.
func (going bid) over(rivals []*types.Transaction, refusedAsCheap bool) bid {
	if !refusedAsCheap && len(rivals) > 0 {
		rivals = rivals[len(rivals)-1:]
	}
	offer := going
	for _, rival := range rivals {
		offer = bid{larger(offer.tip, raised(rival.GasTipCap())), larger(offer.feeCap, raised(rival.GasFeeCap()))}
	}
	if !refusedAsCheap && offer.feeCap.Cmp(new(big.Int).Mul(going.feeCap, big.NewInt(feeCeiling))) > 0 {
		return going
	}
	return offer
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
