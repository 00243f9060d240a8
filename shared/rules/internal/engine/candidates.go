package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// A move is a candidate: a trade or a vault move that arithmetic proposes.
type move struct {
	side, symbol string
	token        base.Address
	amount       *big.Int
	why          string

	// For a trade only.
	position               *position
	driftBps, thresholdBps int64
	capped                 bool // by the per-action cap

	// Blockers are news, and are recorded when they change. Delays only say
	// that the move has had its answer for now.
	blockers, delays reasons
	quoted           bool // it got as far as a quote
}

const (
	tradesPerLook = 3
	// The contract counts a sale at the larger of its proceeds and its feed
	// value, either of which may rise before it lands.
	sellMarginBps = 200
	// Cash kept out of the vault, in per-action caps.
	capsKept = 3
)

func (mv *move) clear() bool { return len(mv.blockers) == 0 && len(mv.delays) == 0 }

// atSpot is what an amount would fetch at the spot price, with no fee or impact.
func (mv *move) atSpot(amount *big.Int) *big.Int {
	spot := mv.position.spot()
	perUnit := mul(spot.den, num(1e12))
	if mv.side == SideBuy {
		return mulDiv(amount, perUnit, spot.num)
	}
	return mulDiv(amount, spot.num, perUnit)
}

// candidates lists the moves in the order in which they get their turn.
func (s *Step) candidates() []*move {
	if s.mandate.Strategy == strategyThesis && s.carried.target == nil {
		return nil
	}
	var moves []*move
	for _, p := range s.valuation.positions {
		mv := s.tradeFor(p)
		if mv == nil {
			continue
		}
		// Sells first, since they pay for the buys; then the larger drift.
		i := len(moves)
		for moves = append(moves, mv); i > 0 && mv.before(moves[i-1]); i-- {
			moves[i], moves[i-1] = moves[i-1], mv
		}
	}
	moves = s.fundBuys(moves)
	if sweep := s.sweep(); sweep != nil {
		moves = append(moves, sweep)
	}
	return moves
}

func (mv *move) before(other *move) bool {
	if mv.side != other.side {
		return mv.side == SideSell
	}
	return abs(mv.driftBps) > abs(other.driftBps)
}

func (s *Step) newTrade(p *position, side string) *move {
	// A round trip pays the fee twice; 2.5 times that, in basis points, is the tier over 20.
	threshold := max(s.mandate.Limits.ToleranceBps, p.FeeTier/20)
	return &move{side: side, symbol: p.Symbol, token: p.Token, position: p, driftBps: p.weightBps - p.targetBps, thresholdBps: threshold}
}

// tradeFor sizes the trade that would bring a position to its target, if it needs one.
func (s *Step) tradeFor(p *position) *move {
	v, limits := &s.valuation, &s.mandate.Limits
	mv, short := s.newTrade(p, SideBuy), sub(ofBps(v.total, p.targetBps), p.value)
	size, usable := short, int64(wholeBps)
	if mv.driftBps > 0 {
		mv.side, size, usable = SideSell, sub(zero, short), wholeBps-sellMarginBps
	}
	if abs(mv.driftBps) <= mv.thresholdBps || less(size, limits.MinTrade) {
		return nil
	}
	// The limits are in USDG; a sale is measured against them at the dearer of the pool's price and the feed's.
	amountFor := func(room *big.Int) *big.Int { return room }
	mv.amount = size
	if mv.side == SideSell {
		dearer := most(p.spot().units(), orZero(p.feedPrice))
		amountFor = func(room *big.Int) *big.Int { return mulDiv(room, priceScale, dearer) }
		if mv.amount = p.held; p.targetBps != 0 {
			mv.amount = least(p.held, mulDiv(size, priceScale, p.price))
		}
	}
	// A limit that is used up blocks the trade and leaves its size alone, so the
	// record shows what was wanted.
	within := func(room *big.Int, code, text string) (binds bool) {
		if room = ofBps(room, usable); less(room, limits.MinTrade) {
			mv.blockers.add(code, text)
			return false
		}
		binds = less(amountFor(room), mv.amount)
		mv.amount = least(mv.amount, amountFor(room))
		return binds
	}
	mv.capped = within(v.perActionCap, "per_action_cap", "The cap on one action is below the smallest trade.")
	within(v.remainingToday(), "daily_cap", "The cap for 24 hours is used up.")
	if mv.side == SideBuy {
		within(above(v.allCash(), s.cashFloor()), "cash_floor", "No cash is left above the cash floor.")
	}
	if s.mandate.Strategy == strategyThesis {
		within(s.turnoverLeft(), "turnover", "The day's turnover is used up.")
		within(p.impactRoom(limits.MaxImpactBps), "impact", "The pool is too thin to trade in.")
	}
	direction := " below"
	if mv.side == SideSell {
		direction = " above"
	}
	mv.why = p.Symbol + " is " + percentText(p.weightBps) + " of the book," + direction + " its target of " + percentText(p.targetBps) + "."
	s.findBlockers(mv)
	return mv
}

func (s *Step) cashFloor() *big.Int { return ofBps(s.valuation.total, s.mandate.Limits.MinCashBps) }

func (s *Step) turnoverLeft() *big.Int {
	return above(ofBps(s.valuation.total, s.mandate.Limits.DailyTurnoverBps), s.valuation.spent)
}

// fundBuys limits the buys to the cash at hand, and puts a redemption before
// them if those that could go ahead in this look need more.
func (s *Step) fundBuys(moves []*move) []*move {
	v := &s.valuation
	wanted, count, firstBuy := zero, 0, len(moves)
	for i, mv := range moves {
		if mv.side != SideBuy {
			continue
		}
		firstBuy = min(firstBuy, i)
		if mv.clear() && count < tradesPerLook {
			wanted, count = add(wanted, mv.amount), count+1
		}
		if !less(v.cash, s.mandate.Limits.MinTrade) {
			mv.amount = least(mv.amount, v.cash)
		} else if mv.clear() {
			mv.delays.add("cash_in_vault", "The cash for it is still in the vault.")
		}
	}
	short := above(least(wanted, v.remainingToday(), above(v.allCash(), s.cashFloor())), v.cash)
	if short.Sign() == 0 || v.shares.Sign() == 0 {
		return moves
	}
	// A unit more, since the vault rounds down.
	shares := least(v.shares, mulDiv(add(short, num(1)), shareScale, v.sharePrice))
	redeem := s.newVaultMove(SideRedeem, shares, "Buying needs "+usdgText(short)+" more than the cash at hand.")
	return append(append(moves[:firstBuy:firstBuy], redeem), moves[firstBuy:]...)
}

func (s *Step) keep() *big.Int { return mul(s.valuation.perActionCap, num(capsKept)) }

// sweep puts into the vault the cash that no trade toward the targets will need.
func (s *Step) sweep() *move {
	if s.mandate.Vault.IsZero() {
		return nil
	}
	v, cashBps := &s.valuation, int64(wholeBps)
	for _, p := range v.positions {
		cashBps -= p.targetBps
	}
	amount := least(above(v.cash, s.keep()), above(ofBps(v.total, cashBps), v.vault))
	if less(amount, s.mandate.Limits.MinSweep) {
		return nil
	}
	return s.newVaultMove(SideSweep, amount, usdgText(amount)+" of cash is idle.")
}

func (s *Step) newVaultMove(side string, amount *big.Int, why string) *move {
	mv := &move{side: side, symbol: vaultSymbol, token: s.mandate.Vault, amount: amount, why: why}
	s.findBlockers(mv)
	return mv
}

// units name what a move puts in and gets out.
func (mv *move) units() (in, out string) {
	if paysCash(mv.side) {
		return "USDG", mv.symbol
	}
	return mv.symbol, "USDG"
}

// value is the candidate without its sentence, as the snapshot shows it.
func (mv *move) value() canon.Value {
	decimals, _ := decimalsOf(mv.side)
	unit, _ := mv.units()
	return canon.Object("id", "c1", "side", mv.side, "token", mv.token, "symbol", mv.symbol, "amountIn", dec(mv.amount, decimals), "amountInUnit", unit)
}
