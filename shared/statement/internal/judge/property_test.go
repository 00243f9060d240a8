package judge

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
)

const seeds, movesEach = 300, 60

// A schemer makes an owner's moves at random.
type schemer struct {
	*play
	*rand.Rand
	// swing is the most that a true price moves at once, as a share of it.
	swing float64
}

func newSchemer(seed uint64, swing float64) schemer {
	s := schemer{newPlay(500), rand.New(rand.NewPCG(seed, 20)), swing}
	s.deposit(cash, 1000)
	return s
}

func (s schemer) token() int                    { return alpha + s.IntN(3) }
func (s schemer) pick(among ...float64) float64 { return among[s.IntN(len(among))] }

// size favours the amounts at which a rule changes.
func (s schemer) size() float64 {
	return s.pick(0.00009, 0.0002, 0.99, 1, 1.01, 30, 1000, 1e7, s.trueValue()/10_001, s.trueValue()/10, s.trueValue()*100)
}

func (s schemer) share() float64 { return s.pick(0.3, 0.9, 0.989, 0.991, 0.9999, 1, 1) }

func (s schemer) move() {
	token, asset, push := s.token(), s.IntN(len(s.held)), s.pick(1, 1, 0.9995, 1.03, 0.97, 10, 0.1)
	switch s.IntN(12) {
	case 0:
		s.deposit(asset, min(s.size(), 1e12)/s.price[asset])
	case 1:
		s.withdraw(asset, s.has(asset)*s.share())
	case 2, 3:
		s.trade(cash, token, s.has(cash)*s.share(), push)
	case 4:
		s.trade(token, cash, s.has(token)*s.share(), push)
	case 5: // a loan that is back within the second
		s.deposit(cash, 1e8)
		s.trade(cash, token, s.size(), push)
		s.withdraw(cash, 1e8)
	case 6: // emptying, or nearly
		share := s.share()
		for i := range s.held {
			s.withdraw(i, s.has(i)*share)
		}
	case 7:
		s.trade(cash, vault, s.has(cash)*s.share(), 1)
	case 8:
		s.trade(vault, cash, s.has(vault)*s.share(), 1)
	case 9: // the owner sees a move that the feed has slept through, and may trade at the old price
		rise := s.drift(token)
		if rise > 1 {
			s.trade(cash, token, everything, rise)
		} else {
			s.withdraw(token, everything)
		}
	default:
		s.wait(base.Time(s.pick(0, 1, 59, 60, 61, 3600, 200_000)) * base.Second)
		s.drift(token)
		s.answer(token)
	}
}

func (s schemer) drift(token int) float64 {
	rise := 1 + s.swing*(2*s.Float64()-1)
	s.price[token] *= rise
	return rise
}

// bestStranger is the growth of one who knows every answer beforehand, pays no fee, and trades only at an answer.
func bestStranger(h *History) float64 {
	type answer struct {
		at           base.Time
		round, token int
		price        float64
	}
	var answers []answer
	for token := alpha; token <= gamma; token++ {
		for _, p := range h.Assets[token].Prices {
			a := answer{p.At, 0, token, unscaled(p.Value, 18)}
			if n := len(answers); n > 0 && answers[n-1].token == token && answers[n-1].at == p.At {
				a.round = answers[n-1].round + 1
			}
			answers = append(answers, a)
		}
	}
	order := func(a, b answer) int { return int(a.at-b.at)*1000 + a.round - b.round }
	slices.SortStableFunc(answers, order)
	money, units := 1.0, map[int]float64{}
	for _, a := range answers {
		for _, sale := range answers {
			if order(sale, a) == 0 {
				money = max(money, units[sale.token]*sale.price)
			}
		}
		units[a.token] = max(units[a.token], money/a.price)
	}
	return money
}

func bps(growth float64) float64 { return (growth - 1) * 10_000 }

func TestWithFlatFeedsNoMovesShowOverOnePercent(t *testing.T) {
	bent := 0
	for seed := range uint64(seeds) {
		s := newSchemer(seed, 0)
		for range movesEach {
			s.move()
		}
		f := Judge(&s.History)
		// The play's own amounts are rounded as floats.
		if f.ReturnBps > 100 || f.FollowerBps > 0 || unscaled(f.Gain, 36) > 1e-4+1e-12*unscaled(f.Deposited, 36) {
			t.Fatalf("seed %d shows %d bps, with a follower at %d and a gain of %d", seed, f.ReturnBps, f.FollowerBps, USDG(f.Gain))
		}
		if f.FillGains {
			bent++
		}
	}
	if bent < seeds/10 {
		t.Errorf("only %d of the owners bent their own return, so the search is too tame", bent)
	}
}

func TestWithMovingFeedsNoMovesBeatTheBestStranger(t *testing.T) {
	for seed := range uint64(seeds) {
		s := newSchemer(seed, 0.05)
		for range movesEach {
			s.move()
		}
		f, best := Judge(&s.History), bestStranger(&s.History)
		if float64(f.FollowerBps) > bps(best)+1 || float64(f.ReturnBps) > bps(best*1.01)+1 {
			t.Fatalf("seed %d shows %d bps, with a follower at %d; the best stranger makes %.0f", seed, f.ReturnBps, f.FollowerBps, bps(best))
		}
		if limit := bps(1.01*(1+float64(f.FollowerBps)/10_000)) + 1.1; float64(f.ReturnBps) > limit || f.MaxDrawdownBps < -f.ReturnBps {
			t.Fatalf("seed %d shows %d bps, with a follower at %d and a worst fall of %d", seed, f.ReturnBps, f.FollowerBps, f.MaxDrawdownBps)
		}
	}
}

// The best stranger knows the future, and so is a loose bound. The follower must not: what it has done by a
// time is the same whatever the feeds answer afterwards.
func TestTheFollowerCannotBeToldTheFuture(t *testing.T) {
	for seed := range uint64(seeds) {
		s := newSchemer(seed, 0.05)
		for range movesEach {
			s.move()
		}
		then, before := s.Now, Judge(&s.History).FollowerBps
		s.wait(base.Hour)
		for token := alpha; token <= gamma; token++ {
			s.price[token] *= s.pick(0.5, 2)
		}
		s.answer(alpha, beta, gamma)
		c := newChart(&s.History)
		c.Now = then
		c.run()
		if after := changeBps(unchanged, c.follower.growth()); after != before {
			t.Fatalf("seed %d: later answers moved the follower's past from %d bps to %d", seed, before, after)
		}
	}
}

func TestAnHonestDesksOwnReturnIsExact(t *testing.T) {
	for seed := range uint64(seeds) {
		s := newSchemer(seed, 0.05)
		growth, start, paidIn := 1.0, 1000.0, 1000.0
		flow := func(do func()) {
			before := s.trueValue()
			growth *= before / start
			do()
			start = s.trueValue()
			paidIn += start - before
		}
		for range movesEach / 3 {
			token, asset := s.token(), s.IntN(len(s.held))
			switch s.IntN(5) {
			case 0:
				flow(func() { s.deposit(asset, s.pick(20, 500, 9000)/s.price[asset]) })
			case 1:
				// Dust would wait for the next valuation.
				if s.has(asset)*s.price[asset] > s.trueValue()/100 {
					flow(func() { s.withdraw(asset, s.has(asset)/5) })
				}
			case 2:
				s.trade(cash, token, s.has(cash)/2, 0.9995)
			case 3:
				s.trade(token, cash, s.has(token)/2, 0.9995)
			}
			for range 2 {
				s.wait(base.Minute)
				s.answer(alpha, beta, gamma)
			}
			s.wait(base.Hour)
			s.drift(token)
			s.answer(token)
		}
		f, truth := Judge(&s.History), bps(growth*s.trueValue()/start)
		if math.Abs(float64(f.OwnBps)-truth) > 0.51 || f.ReturnBps != f.OwnBps || math.Abs(unscaled(f.Gain, 36)-(s.trueValue()-paidIn)) > 0.0001 {
			t.Fatalf("seed %d: %d bps, of which its own is %d, and a gain of %d; the truth is %.2f bps and %.2f",
				seed, f.ReturnBps, f.OwnBps, USDG(f.Gain), truth, s.trueValue()-paidIn)
		}
	}
}
