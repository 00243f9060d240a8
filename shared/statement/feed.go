package statement

import (
	"context"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/statement/internal/judge"
)

// A FeedPrice is a feed's answer, to 8 decimals, and the time from which it stood.
type FeedPrice struct {
	At     base.Time
	Answer *big.Int
}

// FeedPrices reads a feed's past answers, back to a time at least, as a statement takes them. The oldest is first.
func FeedPrices(
	ctx context.Context, rpc *evm.Client, chainID uint64, feed base.Address, since base.Time,
) ([]FeedPrice, error) {
	reader := history.NewReader(&rpcs.Set{ChainID: chainID, Clients: []*evm.Client{rpc}}, base.Address{})
	read, err := reader.Feed(ctx, feed, since)
	if err != nil {
		return nil, err
	}
	var prices []FeedPrice
	for _, price := range judge.FeedPrices(read.Rounds) {
		prices = append(prices, FeedPrice{price.At, new(big.Int).Quo(price.Value, big.NewInt(1e10))})
	}
	return prices, nil
}
