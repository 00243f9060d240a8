package statement

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// JSON is the statement in canonical JSON, the same bytes on every platform.
func (s *Statement) JSON() []byte {
	var caveats, feeds, holdings, entries, earlier []canon.Value
	for _, caveat := range s.Caveats {
		caveats = append(caveats, canon.Object("id", caveat.ID, "text", caveat.Text))
	}
	for _, f := range s.UntrustedFeeds {
		feeds = append(feeds, canon.Object("token", f.Token, "symbol", f.Symbol, "feed", f.Feed))
	}
	for _, e := range s.Earlier {
		earlier = append(earlier, canon.Object(
			"time", e.Time.String(), "valueUsdg", usdg(e.Value),
			"returnBps", e.ReturnBps, "ownReturnBps", e.OwnReturnBps, "benchmarkReturnBps", number(e.BenchmarkReturnBps),
		))
	}
	for _, h := range s.Holdings {
		holdings = append(holdings, canon.Object(append(h.members(), "kind", h.Kind, "priceUsdg", decimal(h.Price, base.PriceDecimals),
			"priceAt", second(h.PriceAt), "valueUsdg", usdg(h.Value), "weightBps", h.WeightBps)...))
	}
	for _, e := range s.Entries {
		entries = append(entries, canon.Object(
			"kind", e.Kind, "time", second(e.Time), "block", e.Block, "txHash", only(!e.TxHash.IsZero(), e.TxHash), "seq", only(e.Seq != 0, e.Seq),
			"by", only(e.By != "", e.By), "sent", e.Sent.value(), "received", e.Received.value(), "priceUsdg", decimal(e.Price, base.PriceDecimals),
			"valueUsdg", usdg(e.Value), "depositUsdg", usdg(e.Deposit), "deskValueUsdg", usdg(e.DeskValue), "returnBps", e.ReturnBps,
		))
	}
	return canon.Object(
		"verdict", string(s.Verdict), "summary", s.Summary, "caveats", caveats,
		"chainId", only(s.ChainID != 0, s.ChainID), "desk", address(s.Desk), "block", only(s.Time != 0, s.Block), "time", second(s.Time),
		"rpcs", rpcValues(s.RPCs), "unaskedRpc", only(s.UnaskedRPC != "", s.UnaskedRPC),
		"explorer", only(s.Explorer != "", s.Explorer), "owner", address(s.Owner), "operator", address(s.Operator),
		"state", only(s.State != "", s.State), "prices", only(s.Prices != "", s.Prices), "pricesAt", second(s.PricesAt), "since", second(s.Since),
		"valueUsdg", usdg(s.Value), "depositedUsdg", usdg(s.Deposited), "withdrawnUsdg", usdg(s.Withdrawn),
		"gainUsdg", usdg(s.Gain), "fillSurplusUsdg", usdg(s.FillSurplus), "averageValueUsdg", usdg(s.AverageValue),
		"returnBps", number(s.ReturnBps), "benchmarkReturnBps", number(s.BenchmarkReturnBps),
		"maxDrawdownBps", number(s.MaxDrawdownBps), "fillGainBps", number(s.FillGainBps),
		"ownReturnBps", number(s.OwnReturnBps), "followerReturnBps", number(s.FollowerReturnBps), "follower", Follower,
		"fundedDays", number(s.FundedDays), "untrustedFeeds", feeds, "earlier", earlier, "others", s.Others.value(),
		"holdings", holdings, "days", periodValues(s.Days, "date"), "months", periodValues(s.Months, "month"), "entries", entries,
	).Bytes()
}

func rpcValues(rpcs []RPC) (all []canon.Value) {
	for _, rpc := range rpcs {
		all = append(all, canon.Object("url", rpc.URL, "chosenBy", rpc.ChosenBy))
	}
	return all
}

func periodValues(periods []Period, name string) (all []canon.Value) {
	for _, p := range periods {
		all = append(all, canon.Object(name, p.Name, "time", second(p.Time), "valueUsdg", usdg(p.Value), "returnBps", p.ReturnBps, "benchmarkReturnBps", number(p.BenchmarkReturnBps)))
	}
	return all
}

func (a *Amount) members() []any {
	return []any{"token", a.Token, "symbol", a.Symbol, "amount", decimal(a.Units, a.Decimals)}
}

func (a *Amount) value() any {
	if a == nil {
		return nil
	}
	return canon.Object(a.members()...)
}

func only(known bool, value any) any {
	if !known {
		return nil
	}
	return value
}

func address(a base.Address) any { return only(!a.IsZero(), a) }

// second writes a time without a fraction, which blocks and feeds do not have.
func second(t base.Time) any { return only(t != 0, t.String()[:len("2026-09-22T06:00:03")]+"Z") }

func usdg(units *big.Int) any { return decimal(units, base.USDGDecimals) }

func decimal(units *big.Int, decimals int) any {
	if units == nil {
		return nil
	}
	return base.FormatDecimal(units, decimals)
}

func number(n *int64) any {
	if n == nil {
		return nil
	}
	return *n
}
