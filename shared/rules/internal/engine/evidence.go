package engine

import (
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/calendar"
)

// A gap this small is within the feeds' own dead band.
const inLineBps = 50

// evidence is the facts about a move, as both the record and the snapshot hold
// them. Each item's id is its kind.
func (s *Step) evidence(mv *move) []canon.Value {
	item := func(kind string, pairs ...any) canon.Value {
		return canon.Object(append(pairs, "id", kind, "kind", kind)...)
	}
	v := &s.valuation
	items := []canon.Value{item("session", "session", calendar.Session(s.now), "anchored", calendar.IsOpen(s.now), "nextRegularOpen", calendar.NextOpen(s.now))}
	switch {
	case mv == nil || s.resolving != nil && s.answer != answerApproved:
		return items
	case mv.position == nil:
		return append(items, item("vault", "vault", mv.token, "netApyBps", nil, "liquidityUsdg", nil, "roundTripFeeUsdg", nil,
			"deskCashUsdg", usdg(v.cash), "deskVaultUsdg", usdg(v.vault), "keepUsdg", usdg(s.keep())))
	}
	p := mv.position
	spot, feed, gap := p.spot().units(), orZero(p.feedPrice), p.gapBps(s.now)
	reference, referencePrice, referenceAt := p.reference(s.now)
	items = append(items, item("price", "poolPrice", price(spot), "poolAverage30m", price(p.average),
		"reference", reference, "referencePrice", price(referencePrice), "referenceAt", referenceAt,
		"gapBps", gap, "inLine", referencePrice.Sign() > 0 && abs(gap) <= inLineBps,
		"lastOfficialUpdate", price(feed), "lastOfficialUpdateAt", p.feedAt,
		"lastOfficialUpdateAgeMarketSeconds", calendar.MarketSeconds(p.feedAt, s.now), "gapToLastOfficialUpdateBps", changeBps(spot, feed)))
	out := zero
	if mv.quoted {
		out = orZero(s.quote(mv, mv.amount))
	}
	if out.Sign() > 0 {
		_, decimals := decimalsOf(mv.side)
		_, unit := mv.units()
		items = append(items, item("cost", "pinnedFeeTier", p.FeeTier, "costBps", mv.costBps(mv.amount, out), "quoteOut", dec(out, decimals), "quoteOutUnit", unit))
	}
	return append(items,
		item("status", "tradingHalt", p.tokenPaused, "oraclePaused", p.oraclePaused, "deskPaused", s.market.paused),
		item("limits", "perActionCapUsdg", usdg(v.perActionCap), "remainingTodayUsdg", usdg(v.remainingToday()), "deskUsdg", usdg(v.cash),
			"deskHolds", tokens(p.held), "countsAgainstLimitsUsdg", usdg(counted(mv.side, mv.amount, out, feed))),
		item("position", "weightBps", p.weightBps, "targetBps", p.targetBps, "driftBps", mv.driftBps, "thresholdBps", mv.thresholdBps))
}
