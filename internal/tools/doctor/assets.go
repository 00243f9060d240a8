package doctor

import (
	"context"
	"fmt"
	"math/big"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// checkAssets checks each asset once, at the largest trade that any desk may make in it.
func (e *exam) checkAssets(ctx context.Context) {
	for _, a := range e.Config.Chain.Assets {
		var boldest *config.Desk
		for i, d := range e.Desks {
			for _, held := range d.Assets {
				if held.Token == a.Token && (boldest == nil || d.PerActionCap.Cmp(boldest.PerActionCap) > 0) {
					boldest = &e.Desks[i]
				}
			}
		}
		if boldest != nil {
			e.checkAsset(ctx, a, boldest)
		}
	}
}

func (e *exam) checkAsset(ctx context.Context, a record.Asset, d *config.Desk) {
	c := e.Config.Chain
	usdg, token, fee := evm.AddressWord(c.USDG), evm.AddressWord(a.Token), evm.UintWord(uint64(a.FeeTier))
	var size base.Hash
	d.PerActionCap.FillBytes(size[:])
	replies, err := e.calls(ctx,
		evm.NewCall(a.Token, "decimals()"),
		evm.NewCall(a.Feed, "decimals()"),
		evm.NewCall(e.factory, "getPool(address,address,uint24)", usdg, token, fee),
		evm.NewCall(a.Pool, "slot0()"),
		evm.NewCall(a.Feed, "latestRoundData()"),
		evm.NewCall(a.Token, "paused()"),
		evm.NewCall(a.Token, "oraclePaused()"),
		evm.NewCall(a.Pool, "observe(uint32[])", evm.UintWord(32), evm.UintWord(1), evm.UintWord(30*60)),
		evm.NewCall(c.Quoter, "quoteExactInputSingle((address,address,uint256,uint24,uint160))", usdg, token, size, fee, base.Hash{}),
	)
	if !e.answered(a.Symbol, err) {
		return
	}
	tokenDecimals, feedDecimals, pool := replies[0], replies[1], replies[2].Address(0)
	spot, feed := deskstate.SpotPrice(a.Token, c.USDG, replies[3]), deskstate.LivePrice(replies[4], e.block.Time)
	paused, oraclePaused, average, quote := replies[5].Uint(0), replies[6].Uint(0), replies[7], replies[8].Uint(0)
	correct := func(key string) string { return "correct `" + key + "` in its [[chain.asset]]" }
	wait := "the agent will not trade it until that passes; if it lasts, take " + a.Symbol + " out of the desk"

	switch {
	case !hasDecimals(tokenDecimals, base.TokenDecimals):
		e.fail(a.Symbol, fmt.Sprintf("%s is not a token with 18 decimals", a.Token), correct("token"))
	case !hasDecimals(feedDecimals, base.PriceDecimals):
		e.fail(a.Symbol, fmt.Sprintf("%s is not a price feed with 8 decimals", a.Feed), correct("feed"))
	case pool.IsZero():
		e.fail(a.Symbol, fmt.Sprintf("Uniswap has no pool of it and USDG at fee tier %d", a.FeeTier), correct("fee_tier"))
	case pool != a.Pool:
		e.fail(a.Symbol, fmt.Sprintf("its pool at fee tier %d is %s, not %s", a.FeeTier, pool, a.Pool), correct("pool"))
	case paused.Sign() != 0 || oraclePaused.Sign() != 0:
		e.warn(a.Symbol, "its issuer has paused the token or its oracle", wait)
	case feed == nil:
		e.warn(a.Symbol, "its feed is dead: not positive, or over 6 days old", wait)
	case quote.Sign() == 0 || spot.Sign() == 0:
		e.fail(a.Symbol, "its pool is empty", "name the fee tier and pool that have liquidity, or take "+a.Symbol+" out of the desk")
	case !average.OK:
		e.warn(a.Symbol, "its pool cannot give a 30-minute average, which the book is valued on",
			"call increaseObservationCardinalityNext(1800) on "+a.Pool.String()+"; anyone may")
	default:
		e.checkPrices(a, d, spot, feed, quote)
	}
}

func (e *exam) checkPrices(a record.Asset, d *config.Desk, spot, feed, quote *big.Int) {
	gap, cost := shortfallBps(spot, feed), shortfallBps(deskstate.Worth(quote, spot), d.PerActionCap)
	prices := fmt.Sprintf("pool %s, feed %s", cents(spot), cents(feed))
	buy := fmt.Sprintf("a buy of %s costs %s%%", deskstate.USDG(d.PerActionCap), base.FormatDecimal(cost, 2))
	switch {
	case gap.CmpAbs(big.NewInt(desk.BandBps)) > 0:
		e.warn(a.Symbol, prices+": over 8% apart, so the Desk would refuse trades", "check that the feed is this token's, or wait for the market to open")
	case cost.Cmp(big.NewInt(d.Limits.MaxCostBps)) > 0:
		e.warn(a.Symbol, buy+", which is over limits.max_cost_pct", "lower the per-action cap, or choose a deeper pool")
	default:
		e.ok(a.Symbol, "%s; %s", prices, buy)
	}
}

// shortfallBps is how far part falls short of whole.
func shortfallBps(part, whole *big.Int) *big.Int {
	short := new(big.Int).Sub(whole, part)
	return short.Mul(short, big.NewInt(10_000)).Quo(short, whole)
}

func cents(price *big.Int) string {
	return new(big.Rat).SetFrac(price, big.NewInt(1e8)).FloatString(2)
}
