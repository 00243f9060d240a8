package evidence

import (
	"context"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

var swapTopic = base.Keccak([]byte("Swap(address,address,int256,int256,uint160,uint128,int24)"))

// LastSwaps gives each pool's sqrtPriceX96 at a block from its last Swap log, since
// only a swap moves it, or nil where it finds none. It searches back from the
// block, in windows that widen until the RPC refuses one.
func (n *Node) LastSwaps(ctx context.Context, block uint64, assets []record.Asset) []*big.Int {
	const rounds, firstWidth = 12, 500
	type search struct {
		next, width uint64 // next is one past the newest block not yet seen
		narrowed    bool
	}
	prices, searches := make([]*big.Int, len(assets)), make([]search, len(assets))
	for i := range searches {
		searches[i] = search{next: block + 1, width: firstWidth}
	}
	for range rounds {
		var open []int
		var requests []evm.Request
		for i, s := range searches {
			if prices[i] == nil && s.next > 0 && s.width > 0 {
				filter := evm.Filter{Address: assets[i].Pool, Topics: []base.Hash{swapTopic}, From: s.next - min(s.width, s.next), To: s.next - 1}
				open, requests = append(open, i), append(requests, evm.LogsRequest(filter))
			}
		}
		answers, err := n.batch(ctx, requests...)
		if err != nil {
			break
		}
		for j, i := range open {
			s := &searches[i]
			logs, err := answers[j].Logs()
			if err != nil {
				s.width, s.narrowed = min(s.width, s.next)/8, true
				continue
			}
			prices[i] = lastSwap(logs, assets[i].Pool, block)
			if s.next -= min(s.width, s.next); !s.narrowed {
				s.width *= 8
			}
		}
	}
	return prices
}

func lastSwap(logs []evm.Log, pool base.Address, through uint64) *big.Int {
	var last *evm.Log
	for i := range logs {
		log := &logs[i]
		isSwap := log.Address == pool && !log.Removed && len(log.Topics) == 3 && log.Topics[0] == swapTopic && len(log.Data) == 5*32
		if isSwap && log.BlockNumber <= through && (last == nil || log.BlockNumber > last.BlockNumber || log.BlockNumber == last.BlockNumber && log.Index > last.Index) {
			last = log
		}
	}
	if last == nil {
		return nil
	}
	return evm.Reply{OK: true, Data: last.Data}.Uint(2)
}
