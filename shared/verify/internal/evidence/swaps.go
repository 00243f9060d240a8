package evidence

import (
	"context"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

var swapTopic = base.Keccak([]byte("Swap(address,address,int256,int256,uint160,uint128,int24)"))

// Widths of a search for swaps, in blocks. The public RPC allows about 100,000 in
// a request for several addresses, and 10,000,000 in a request for one.
const (
	firstWidth, busyWidth, quietWidth = 500, 100_000, 2_000_000
	searchRounds                      = 12
	// maxKeptSwaps bounds what is remembered of one pool.
	maxKeptSwaps = 1000
)

// swapMemory is what earlier searches have shown of a pool.
type swapMemory struct {
	width uint64 // that should hold a swap
	// logs are all of the pool's swaps from some block through this one.
	logs    []evm.Log
	through uint64
}

// A swapSearch goes back from a block through one pool's logs.
type swapSearch struct {
	swapMemory
	pool     base.Address
	next     uint64 // one past the newest block not yet seen
	narrowed bool
	found    *evm.Log
}

// LastSwaps gives each pool's sqrtPriceX96 at a block from its last Swap log, since
// only a swap moves it, or nil where it finds none.
//
// An audit asks this of thousands of blocks. So busy pools share one request, and a
// quiet one is read ahead, for the records to come. With fresh, each pool is asked
// for by itself, and nothing is remembered.
func (n *Node) LastSwaps(ctx context.Context, block uint64, assets []record.Asset, fresh bool) []*big.Int {
	searches := make([]swapSearch, len(assets))
	n.mu.Lock()
	for i, asset := range assets {
		s := &searches[i]
		if s.pool, s.next = asset.Pool, block+1; !fresh {
			s.swapMemory = n.swaps[s.pool]
		}
		if s.width = max(s.width, firstWidth); block <= s.through {
			s.found = lastSwap(s.logs, s.pool, block)
		}
	}
	n.mu.Unlock()
	if !fresh {
		n.searchTogether(ctx, block, searches)
	}
	n.searchApart(ctx, block, searches)

	roots := make([]*big.Int, len(assets))
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.swaps == nil || len(n.swaps) > 4*maxCached {
		n.swaps = map[base.Address]swapMemory{}
	}
	for i, s := range searches {
		if s.found == nil {
			continue
		}
		if roots[i] = (evm.Reply{OK: true, Data: s.found.Data}).Uint(2); !s.narrowed {
			s.width = min(max(4*(block-s.found.BlockNumber), s.width-s.width/16), quietWidth)
		}
		n.swaps[s.pool] = s.swapMemory
	}
	return roots
}

func swapsRequest(pool base.Address, next, width, through uint64) evm.Request {
	return evm.LogsRequest(evm.Filter{Address: pool, Topics: []base.Hash{swapTopic}, From: next - min(width, next), To: through})
}

// searchTogether makes one request for all the busy pools.
func (n *Node) searchTogether(ctx context.Context, block uint64, searches []swapSearch) {
	var pools []canon.Value
	var width uint64
	for _, s := range searches {
		if s.found == nil && s.width <= busyWidth {
			pools, width = append(pools, canon.Of(s.pool)), max(width, s.width)
		}
	}
	if len(pools) < 2 || n.listsRefused.Load() >= refusalsToLearn {
		return
	}
	request := swapsRequest(base.Address{}, block+1, width, block)
	request.Params[0] = canon.Of(request.Params[0]).With("address", pools)
	answers, err := n.batch(ctx, request)
	if err != nil {
		return
	}
	logs, err := answers[0].Logs()
	if n.listsRefused.Add(1); err != nil {
		return
	}
	n.listsRefused.Store(0)
	for i := range searches {
		if s := &searches[i]; s.found == nil && s.width <= busyWidth {
			if s.found = lastSwap(logs, s.pool, block); s.found == nil {
				s.width = 8 * width
			}
		}
	}
}

// searchApart goes back in windows that widen until the RPC refuses one.
func (n *Node) searchApart(ctx context.Context, block uint64, searches []swapSearch) {
	for range searchRounds {
		var open []*swapSearch
		var ends []uint64
		var requests []evm.Request
		for i := range searches {
			if s := &searches[i]; s.found == nil && s.next > 0 && s.width > 0 {
				through := s.next - 1
				if through == block && s.width > busyWidth && !s.narrowed {
					through = max(block, min(block+4*min(s.width, quietWidth), n.newest))
				}
				open, ends, requests = append(open, s), append(ends, through), append(requests, swapsRequest(s.pool, s.next, s.width, through))
			}
		}
		answers, err := n.batch(ctx, requests...)
		if err != nil {
			return
		}
		for i, s := range open {
			logs, err := answers[i].Logs()
			if err != nil {
				s.width, s.narrowed = min(s.width, s.next)/8, true
				continue
			}
			if ends[i] > block && len(logs) <= maxKeptSwaps {
				s.logs, s.through = logs, ends[i]
			}
			s.found, s.next = lastSwap(logs, s.pool, block), s.next-min(s.width, s.next)
			if s.found == nil && !s.narrowed {
				s.width *= 8
			}
		}
	}
}

func lastSwap(logs []evm.Log, pool base.Address, through uint64) (last *evm.Log) {
	for i := range logs {
		if log := &logs[i]; isSwap(log, pool) && log.BlockNumber <= through && (last == nil || isBefore(last, log)) {
			last = log
		}
	}
	return last
}

func isSwap(log *evm.Log, pool base.Address) bool {
	return log.Address == pool && !log.Removed && len(log.Topics) == 3 && log.Topics[0] == swapTopic && len(log.Data) == 5*32
}

func isBefore(a, b *evm.Log) bool {
	return a.BlockNumber < b.BlockNumber || a.BlockNumber == b.BlockNumber && a.Index < b.Index
}
