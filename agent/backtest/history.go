package backtest

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/statement"
)

// A history is what the chain says of one asset. It is cached as JSON.
type history struct {
	// Prices are all the feed's answers up to the block, oldest first.
	Prices    []statement.FeedPrice
	Block     uint64
	BlockHash base.Hash
	Through   base.Time // the block's time

	Liquidity   *big.Int // the pool's
	LiquidityAt base.Time
}

func (h *history) usable() bool {
	missing := func(p statement.FeedPrice) bool { return p.Answer == nil || p.Answer.Sign() <= 0 }
	return len(h.Prices) > 0 && !slices.ContainsFunc(h.Prices, missing) && h.Liquidity != nil && h.Liquidity.Sign() > 0
}

func (b *Backtest) cacheName(a record.Asset) string {
	return fmt.Sprintf("%d-%s-%s.json", b.mandate.ChainID, a.Feed, a.Pool)
}

// readHistories asks nothing of the RPC if the cache covers the last day that was named.
func (b *Backtest) readHistories(ctx context.Context, rpc *evm.Client) error {
	var cachedThrough []base.Time
	for _, a := range b.mandate.Assets {
		h := &history{}
		if !b.cache.load(b.cacheName(a), h) || !h.usable() {
			h = &history{}
		}
		b.histories, cachedThrough = append(b.histories, h), append(cachedThrough, h.Through)
	}
	cached, wanted := slices.Min(cachedThrough), b.options.To+base.Day
	if b.options.To != 0 && cached >= wanted {
		return nil
	}
	newest, err := newestBlock(ctx, rpc, b.mandate.ChainID)
	if err != nil && cached != 0 {
		return fmt.Errorf("%w\nWith --to %s or earlier, the cached prices are enough", err, base.FormatDate(cached-base.Day))
	} else if err != nil {
		return err
	}
	if b.options.To == 0 {
		wanted = dayOf(newest.Time)
	}
	for i, a := range b.mandate.Assets {
		if err := b.update(ctx, rpc, a, b.histories[i], newest, wanted); err != nil {
			return fmt.Errorf("reading %s's past prices: %w", a.Symbol, err)
		}
	}
	return nil
}

func newestBlock(ctx context.Context, rpc *evm.Client, chainID uint64) (evm.Header, error) {
	id, err := rpc.ChainID(ctx)
	if err != nil {
		return evm.Header{}, err
	}
	if id != chainID {
		return evm.Header{}, fmt.Errorf("the RPC at %s is on chain %d, and the config on chain %d", rpc.Name(), id, chainID)
	}
	return rpc.Header(ctx, evm.Latest)
}

// update brings a history up to the newest block, unless it already reaches the time that is wanted.
func (b *Backtest) update(
	ctx context.Context, rpc *evm.Client, a record.Asset, h *history, newest evm.Header, wanted base.Time,
) error {
	if h.Through != 0 {
		// A local chain starts afresh with the same id and addresses.
		then, err := rpc.Header(ctx, evm.At(min(h.Block, newest.Number)))
		if err != nil {
			return err
		}
		if then.Hash != h.BlockHash {
			*h = history{}
		}
	}
	if h.Through >= wanted {
		return nil
	}
	b.options.Note("Reading " + a.Symbol + "'s past prices.")
	// An answer may reach the chain some time after its date, so the last day is read again.
	since := max(h.Through-base.Day, 0)
	fresh, err := statement.FeedPrices(ctx, rpc, b.mandate.ChainID, a.Feed, since)
	if err != nil {
		return err
	}
	if len(fresh) == 0 {
		return fmt.Errorf("its feed at %s has no answers; `sealbook doctor` checks the config's addresses", a.Feed)
	}
	h.Prices = slices.Concat(
		slices.DeleteFunc(h.Prices, func(p statement.FeedPrice) bool { return p.At >= since }),
		slices.DeleteFunc(fresh, func(p statement.FeedPrice) bool { return p.At < since }))
	h.Block, h.BlockHash, h.Through = newest.Number, newest.Hash, newest.Time

	// Liquidity changes by the minute. It is read once a day, so that a second run gives the same result.
	if dayOf(h.LiquidityAt) != dayOf(newest.Time) {
		replies, err := rpc.Calls(ctx, evm.Latest, evm.NewCall(a.Pool, "liquidity()"))
		if err != nil {
			return err
		}
		h.Liquidity, h.LiquidityAt = replies[0].Uint(0), newest.Time
	}
	if !h.usable() {
		return fmt.Errorf("its pool at %s has no liquidity now, so no fill can be modelled; try later, or without it", a.Pool)
	}
	b.cache.store(b.cacheName(a), h)
	return nil
}
