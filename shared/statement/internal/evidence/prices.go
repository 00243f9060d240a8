package evidence

import (
	"context"
	"errors"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/statement/internal/judge"
)

const benchmarkSymbol = "SPY"

func builtInBenchmark(chain *evm.Chain) (feed base.Address) {
	for i := 0; chain != nil && i < len(chain.Assets); i++ {
		if chain.Assets[i].Symbol == benchmarkSymbol {
			feed = chain.Assets[i].Feed
		}
	}
	return feed
}

// maxAge bounds the days that an RPC's word for a time can make a statement list.
const maxAge = 100 * 365 * base.Day

// readFeeds reads the rounds of the benchmark, and of each token that the desk ever had.
func (r *reader) readFeeds(ctx context.Context) error {
	h := &r.History
	if len(h.Steps) == 0 {
		return nil
	}
	// From the desk's creation, since an audit asks about records that are older than the first deposit.
	first := h.Steps[0].Block
	if at, tx := r.FirstLog(); !tx.IsZero() {
		first = min(first, at.Block)
	}
	if err := r.ReadTimes(ctx, []uint64{first}, func(int, int) {}); err != nil {
		return err
	}
	since, _ := r.Time(first)
	if since > h.Now || since < h.Now-maxAge {
		return errors.New("the RPC dates the desk's first block " + since.String() + ", which cannot be")
	}
	benchmark := builtInBenchmark(r.RPCs.Known)
	var feeds []base.Address
	for i, asset := range h.Assets {
		if benchmark.IsZero() && asset.Symbol == benchmarkSymbol {
			benchmark = asset.Feed
		}
		if asset.Kind == judge.Token && h.Held(i) && !slices.Contains(feeds, asset.Feed) {
			feeds = append(feeds, asset.Feed)
		}
	}
	if !benchmark.IsZero() && !slices.Contains(feeds, benchmark) {
		feeds = append(feeds, benchmark)
	}
	prices := make([]judge.Prices, len(feeds))
	meter := &meter{r, PhasePrices, make([]uint64, len(feeds)), uint64((h.Now - since).Unix()) + 1}
	err := together(ctx, len(feeds), func(i int) error {
		feed, err := r.ReadFeed(ctx, feeds[i], r.Block, r.latest[feeds[i]], since, func(t base.Time) { meter.set(i, uint64(max(h.Now-t, 0).Unix())) })
		if err == nil {
			prices[i] = judge.FeedPrices(feed.Rounds)
			meter.set(i, meter.each)
		}
		return err
	})
	if err != nil {
		return err
	}
	for i := range h.Assets {
		switch asset, at := &h.Assets[i], slices.Index(feeds, h.Assets[i].Feed); {
		case asset.Kind == judge.Token && at >= 0:
			asset.Prices = prices[at]
		case asset.Kind == judge.Vault && r.sharePrice != nil:
			now := judge.Price{At: h.Now, Value: r.sharePrice, Position: history.Position{Block: r.Block.Number + 1}}
			asset.Prices = append(judge.MovePrices(h.Steps), now)
		}
	}
	if at := slices.Index(feeds, benchmark); at >= 0 {
		h.Benchmark = prices[at]
	}
	r.Fault = judge.CheckPrices(h)
	return nil
}

// readTimes reads the time of each step that is not dust, and the vault's share price near each flow.
func (r *reader) readTimes(ctx context.Context) error {
	h := &r.History
	var vault *judge.Asset
	if at := slices.IndexFunc(h.Assets, func(a judge.Asset) bool { return a.Kind == judge.Vault }); at >= 0 {
		vault = &h.Assets[at]
	}
	searched := map[*judge.Step]bool{}
	for before := 0; ; {
		blocks, flows := judge.Needs(h)
		flows = slices.DeleteFunc(flows, func(flow *judge.Step) bool { return searched[flow] })
		if len(blocks) == 0 && len(flows) == 0 {
			return nil
		}
		// What is dust is known only once the times are, so the vault waits for them.
		for i := 0; i < len(flows) && len(blocks) == 0; i++ {
			if err := r.searchVault(ctx, vault, flows[i]); err != nil {
				return err
			}
			searched[flows[i]] = true
			r.OnProgress(PhaseTimes, int64(before+i+1), int64(before+len(flows)))
		}
		err := r.ReadTimes(ctx, blocks, func(done, total int) { r.OnProgress(PhaseTimes, int64(before+done), int64(before+total)) })
		if err != nil {
			return err
		}
		for _, block := range blocks {
			if h.Times[block], _ = r.Time(block); h.Times[block] > h.Now || h.Times[block] < h.Now-maxAge {
				return errors.New("the RPC dates one of the desk's blocks " + h.Times[block].String() + ", which cannot be")
			}
		}
		if before = len(h.Times); vault != nil {
			r.datePrices(vault.Prices)
		}
	}
}

// datePrices gives share prices the times of their blocks. One whose block has not
// been read keeps the time of the flow that it was found for, or of the next price.
func (r *reader) datePrices(prices judge.Prices) {
	for i := len(prices) - 2; i >= 0; i-- {
		if t, known := r.History.Times[prices[i].Position.Block]; known {
			prices[i].At = t
		}
		prices[i].At = min(prices[i].At, prices[i+1].At)
	}
}

var vaultTopics = [...]base.Hash{
	base.Keccak([]byte("Deposit(address,address,uint256,uint256)")),
	base.Keccak([]byte("Withdraw(address,address,address,uint256,uint256)")),
}

func parseSharePrice(log evm.Log) (judge.Price, bool) {
	if len(log.Topics) == 0 || !slices.Contains(vaultTopics[:], log.Topics[0]) || len(log.Data) != 64 {
		return judge.Price{}, false
	}
	data := evm.Reply{OK: true, Data: log.Data}
	return judge.SharePrice(history.PositionOf(log), data.Uint(0), data.Uint(1))
}

// searchVault adds the vault's last event before a flow to its share prices. A busy
// vault has many, so it looks close by first: about half an hour, and then a day.
func (r *reader) searchVault(ctx context.Context, vault *judge.Asset, flow *judge.Step) error {
	var found judge.Prices
	for _, blocks := range [...]uint64{20_000, 900_000} {
		filter := evm.Filter{Address: vault.Token, From: flow.Block - min(blocks, flow.Block), To: min(flow.Block+blocks, r.Block.Number)}
		var err error
		if found, err = history.Scan(ctx, r.Reader, filter, parseSharePrice, nil); err != nil {
			return err
		} else if found.Before(flow.Position) > 0 || filter.From == 0 && filter.To == r.Block.Number {
			break
		}
	}
	next := found.Before(flow.Position)
	if next > 0 && !flow.PaysInShares() {
		found[next-1].At = r.History.Times[flow.Block]
		vault.Prices = vault.Prices.With(found[next-1])
		return nil
	}
	// Here the next event may serve instead, which depends on the times of both.
	for _, price := range found[max(next-1, 0):min(next+1, len(found))] {
		block := price.Position.Block
		if err := r.ReadTimes(ctx, []uint64{block}, func(int, int) {}); err != nil {
			return err
		}
		r.History.Times[block], _ = r.Time(block)
		vault.Prices = vault.Prices.With(price)
	}
	return nil
}
