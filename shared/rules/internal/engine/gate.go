package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/desk"
)

// feedLive, bandFloor, counted and deskRefusals are Desk.sol's arithmetic, to the unit.

func feedLive(answer *big.Int, updatedAt, now base.Time) bool {
	return answer != nil && answer.Sign() > 0 && now <= updatedAt+desk.FeedLife
}

// bandFloor is the least that the Desk accepts for an amount.
func bandFloor(side string, in, feedPrice *big.Int) *big.Int {
	if side == SideBuy {
		return mulDiv(mul(in, priceScale), num(wholeBps-desk.BandBps), mul(feedPrice, num(wholeBps)))
	}
	return ofBps(worth(in, feedPrice), wholeBps-desk.BandBps)
}

// counted is what a trade takes from the caps.
func counted(side string, in, out, feedPrice *big.Int) *big.Int {
	if side == SideBuy {
		return in
	}
	return most(out, worth(in, feedPrice))
}

// deskRefusals are the reasons for which the contract itself would revert a trade.
func deskRefusals(side string, in, out, feedPrice *big.Int, feedAt, now base.Time, f *funds) (all reasons) {
	count := counted(side, in, out, feedPrice)
	all.addIf(!feedLive(feedPrice, feedAt, now), "feed_dead", "The official price is missing, or over 6 days old.")
	all.addIf(out.Sign() == 0 || less(out, bandFloor(side, in, feedPrice)), "band", "The quote is over 8% worse than the official price.")
	all.addIf(less(f.perActionCap, count), "per_action_cap", usdgText(count)+" is over the cap of "+usdgText(f.perActionCap)+" on one action.")
	all.addIf(less(f.dailyCap, add(f.spent, count)), "daily_cap", usdgText(count)+" is more than the "+usdgText(above(f.dailyCap, f.spent))+" left of the cap for 24 hours.")
	return all
}

// An offer is a move at a size, with its quote and the gate's judgement.
type offer struct {
	*move
	in, out                *big.Int
	counted, floor, minOut *big.Int
	refusals               reasons
}

func (s *Step) gate(mv *move, in *big.Int) *offer {
	v, limits := &s.valuation, &s.mandate.Limits
	o := &offer{move: mv, in: in, out: orZero(s.quote(mv, in)), counted: zero, floor: zero}
	held := v.cash
	if mv.side == SideRedeem {
		held = v.shares
	}
	if p := mv.position; p != nil {
		feed := orZero(p.feedPrice)
		o.counted, o.floor = counted(mv.side, in, o.out, feed), bandFloor(mv.side, in, feed)
		o.refusals = deskRefusals(mv.side, in, o.out, feed, p.feedAt, s.now, &v.funds)
		s.checkMandateLimits(o)
		if mv.side == SideSell {
			held = p.held
		}
	}
	o.refusals.addIf(less(held, in), "balance", "The desk does not hold that much.")
	o.minOut = most(ofBps(o.out, wholeBps-limits.SlippageBps), o.floor)
	return o
}

// checkMandateLimits adds the owner's limits, which the contract does not know.
func (s *Step) checkMandateLimits(o *offer) {
	v, limits, p, all := &s.valuation, &s.mandate.Limits, o.position, &o.refusals
	all.addIf(less(o.counted, limits.MinTrade), "too_small", "It is below the smallest trade, "+usdgText(limits.MinTrade)+".")
	if o.side == SideBuy {
		all.addIf(less(ofBps(v.total, limits.MaxWeightBps), add(p.value, o.in)), "max_weight", p.Symbol+" would pass "+percentText(limits.MaxWeightBps)+" of the book.")
		all.addIf(less(v.allCash(), add(s.cashFloor(), o.in)), "cash_floor", "Cash would fall below "+percentText(limits.MinCashBps)+" of the book.")
	}
	cost, gap := o.costBps(o.in, o.out), abs(p.gapBps(s.now))
	all.addIf(cost > limits.MaxCostBps, "cost", "It would cost "+percentText(cost)+"; the limit is "+percentText(limits.MaxCostBps)+".")
	all.addIf(gap > limits.MaxGapBps, "gap", "The pool's price is "+percentText(gap)+" from its reference; the limit is "+percentText(limits.MaxGapBps)+".")
	if s.mandate.Strategy == strategyThesis {
		all.addIf(less(s.turnoverLeft(), o.counted), "turnover", "It would pass the day's turnover of "+percentText(limits.DailyTurnoverBps)+".")
		all.addIf(less(p.impactRoom(limits.MaxImpactBps), o.counted), "impact", "It would move the pool by over "+percentText(limits.MaxImpactBps)+".")
	}
}

func (o *offer) gateValue() canon.Value {
	result := "allow"
	if len(o.refusals) > 0 {
		result = "deny"
	}
	_, decimals := decimalsOf(o.side)
	return canon.Object("result", result, "reasons", o.refusals.value("code"), "countedUsdg", usdg(o.counted), "oracleFloor", dec(o.floor, decimals))
}
