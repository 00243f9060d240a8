package engine

import (
	"cmp"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/calendar"
)

// A valuation is the book at the market's prices, with the caps that bind it.
type valuation struct {
	funds
	total, vault         *big.Int
	positions, unlisted  []*position
	deposited, withdrawn *big.Int // since the last record
}

type position struct {
	*asset
	held, price, value   *big.Int
	weightBps, targetBps int64
	average              *big.Int // the pool's own price
	priced               Price
}

func (s *Step) setPrice(p *position, pool *big.Int) {
	p.priced = s.version.Price(Prices{Pool: pool, Feed: p.feedPrice, FeedLive: feedLive(p.feedPrice, p.feedAt, s.now)})
	p.price = p.priced.Units
}

// Below one USDG, rounding would pass for a return, so the index stands still.
var dust = num(1_000_000)

func (v *valuation) remainingToday() *big.Int { return above(v.dailyCap, v.spent) }
func (v *valuation) allCash() *big.Int        { return add(v.cash, v.vault) }

// all is every position, the listed first.
func (v *valuation) all() []*position {
	return append(v.positions[:len(v.positions):len(v.positions)], v.unlisted...)
}

// valueBook values the book and brings s.book up to this block.
func (s *Step) valueBook() {
	before, v := s.carried.Book, &s.valuation
	s.book = before
	s.book.spends, s.book.holdings = nil, nil
	if f := s.market.funds; f != nil {
		v.funds = *f
	} else {
		paper := s.mandate.Paper
		v.funds = funds{before.cash, zero, zero, paper.PerActionCap, paper.DailyCap, zero}
		if s.newBook() {
			v.cash = paper.Start
		}
		for _, spend := range before.spends {
			if spend.until+base.Day > s.now {
				s.book.spends, v.spent = append(s.book.spends, spend), add(v.spent, spend.usdg)
			}
		}
	}
	v.vault = mulDiv(v.shares, v.sharePrice, shareScale)
	v.total = v.allCash()
	for _, a := range s.market.assets {
		p := &position{asset: a, held: a.balance, average: a.poolPrice(), targetBps: a.TargetBps}
		s.setPrice(p, p.average)
		if s.book.Paper {
			p.held = before.holding(a.Token).balance
		}
		if t := s.carried.target; t != nil {
			p.targetBps = weightOf(t.weights, a.Symbol)
		}
		p.value = worth(p.held, p.price)
		v.positions, v.total = append(v.positions, p), add(v.total, p.value)
	}
	s.valueUnlisted(&before)
	for _, p := range v.all() {
		p.weightBps = bpsOf(p.value, v.total)
	}
	s.measureReturn(&before)
	s.measureBenchmark(&before)
	s.book.cash = v.cash
	if vault := s.mandate.Vault; !vault.IsZero() {
		s.book.holdings = append(s.book.holdings, holding{vault, v.shares, v.vault, zero})
	}
	for _, p := range v.unlisted {
		s.book.holdings = append(s.book.holdings, holding{p.Token, p.held, p.value, zero})
	}
}

// measureReturn moves the index by what the last record's holdings have earned,
// and the baseline by what was paid in or taken out.
func (s *Step) measureReturn(before *Book) {
	v, b := &s.valuation, &s.book
	v.deposited, v.withdrawn = zero, zero
	earned, advanced := zero, zero
	account := func(expected, actual *big.Int) {
		v.deposited, v.withdrawn = add(v.deposited, above(actual, expected)), add(v.withdrawn, above(expected, actual))
		// What was traded without being held must have been deposited first, and so was at risk.
		earned, advanced = add(earned, most(expected, zero)), add(advanced, above(zero, expected))
	}
	account(s.traded.after(s.mandate.USDG, before.cash), v.cash)
	vault := s.mandate.Vault
	if !vault.IsZero() {
		account(mulDiv(s.traded.after(vault, before.holding(vault).balance), v.sharePrice, shareScale), v.vault)
	}
	for _, p := range v.all() {
		account(worth(s.traded.after(p.Token, before.holding(p.Token).balance), p.price), p.value)
	}
	for _, h := range before.holdings {
		if h.token != vault && find(v.all(), h.token) == nil {
			account(h.value, zero) // no longer valued, so it leaves at its last value
		}
	}

	baseline := add(b.baseline, mulDiv(advanced, num(indexOne), num(b.index)))
	if !less(baseline, dust) {
		b.index = max(small(mulDiv(earned, num(indexOne), baseline)), 1)
	}
	if s.moneyMoved() {
		b.baseline = mulDiv(v.total, num(indexOne), num(b.index))
	}
	b.high = max(b.high, b.index)
	if calendar.DayOf(s.now) != calendar.DayOf(s.carried.At) {
		b.dayStart = b.index
	}
	if s.lifted = s.lifted && b.stopped; s.lifted {
		b.stopped, b.stopFrom = false, b.index
	}
	if less(mul(num(b.index), num(wholeBps)), mul(num(b.stopFrom), num(wholeBps-s.mandate.Limits.LossStopBps))) {
		b.stopped = true
	}
}

func (s *Step) moneyMoved() bool {
	return s.valuation.deposited.Sign() != 0 || s.valuation.withdrawn.Sign() != 0
}

// measureBenchmark follows equal parts of the listed assets, bought when the desk
// was funded and bought afresh whenever the list changes.
func (s *Step) measureBenchmark(before *Book) {
	b, positions := &s.book, s.valuation.positions
	funded := !less(before.baseline, dust)
	sum, count, kept := zero, int64(0), 0
	for _, h := range before.holdings {
		if h.benchmarkPrice.Sign() == 0 {
			continue
		}
		count++
		if p := s.position(h.token); p != nil {
			sum, kept = add(sum, mulDiv(num(b.benchmarkFrom), p.price, h.benchmarkPrice)), kept+1
		}
	}
	if funded && kept > 0 && int64(kept) == count {
		b.benchmark = small(mulDiv(sum, num(1), num(count)))
	}
	afresh := !funded || int64(kept) != count || kept != len(positions)
	if afresh {
		b.benchmarkFrom = b.benchmark
	}
	for _, p := range positions {
		from := before.holding(p.Token).benchmarkPrice
		if afresh {
			from = p.price
		}
		b.holdings = append(b.holdings, holding{p.Token, p.held, p.value, from})
	}
}

// position is that of a listed asset, or nil.
func (s *Step) position(token base.Address) *position { return find(s.valuation.positions, token) }

func find(positions []*position, token base.Address) *position {
	for _, p := range positions {
		if p.Token == token {
			return p
		}
	}
	return nil
}

func (b *Book) returnBps() int64 { return changeBps(num(b.index), num(indexOne)) }

func (b *Book) benchmarkValue() *big.Int { return mulDiv(b.baseline, num(b.benchmark), num(indexOne)) }

func (v *valuation) value() canon.Value {
	var holdings []canon.Value
	source := "pool_twap_30m"
	for _, p := range v.all() {
		source = cmp.Or(p.priced.Source, source)
		holdings = append(holdings, canon.Object("token", p.Token, "symbol", p.Symbol, "balance", tokens(p.held), "priceUsdg", price(p.price),
			"lastOfficialUpdate", price(orZero(p.feedPrice)), "valueUsdg", usdg(p.value), "weightBps", p.weightBps, "targetBps", p.targetBps))
	}
	return canon.Object("priceSource", source, "totalUsdg", usdg(v.total), "cashUsdg", usdg(v.cash), "vaultUsdg", usdg(v.vault), "holdings", holdings)
}

func (s *Step) performance() canon.Value {
	b := &s.book
	return canon.Object("returnBps", b.returnBps(), "benchmarkReturnBps", changeBps(num(b.benchmark), num(indexOne)),
		"baselineUsdg", usdg(b.baseline), "benchmarkUsdg", usdg(b.benchmarkValue()),
		"depositedUsdg", usdg(s.valuation.deposited), "withdrawnUsdg", usdg(s.valuation.withdrawn))
}

func orZero(n *big.Int) *big.Int {
	if n == nil {
		return zero
	}
	return n
}
