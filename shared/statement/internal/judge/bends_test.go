package judge

import (
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/history"
)

// shift moves a true price, once the follower has had an answer at which to copy the desk.
func (p *play) shift(token int, by float64) {
	p.wait(base.Hour)
	p.answer(token)
	p.wait(base.Hour)
	p.price[token] *= by
	p.answer(token)
}

// inflate doubles the desk's own return with a pushed fill, so that the follower's is shown.
func (p *play) inflate() {
	p.deposit(cash, 1e6)
	p.trade(cash, gamma, 1e6, 2)
}

func TestSchemes(t *testing.T) {
	const year = 365 * base.Day
	for name, c := range map[string]struct {
		play func(p *play)
		// The return that is shown, in bps. No fee is charged.
		want int64
	}{
		"earn one move ten times while the feed sleeps": {func(p *play) {
			for range 10 {
				p.trade(cash, alpha, everything, 1)
				p.withdraw(alpha, everything)
				p.deposit(cash, 1000)
			}
			p.wait(base.Day)
			p.price[alpha] *= 1.025
			p.answer(alpha)
		}, 0},
		"buy seconds before each answer that is seen coming": {func(p *play) {
			for range 20 {
				p.answer(alpha)
				p.wait(base.Hour)
				p.trade(cash, alpha, everything, 1)
				p.wait(20 * base.Second)
				p.answer(alpha)
				p.wait(10 * base.Second)
				p.price[alpha] *= 1.005
				p.answer(alpha)
				p.trade(alpha, cash, everything, 1)
				p.wait(base.Hour)
			}
		}, 0},
		"be funded only if a slow feed's next answer is up": {func(p *play) {
			// At 99 cents by the last answers, and over a dollar by the next ones.
			p.withdraw(cash, everything)
			p.deposit(alpha, 0.005)
			p.deposit(beta, 0.0049)
			p.trade(alpha, cash, 1e-6, 1)
			p.shift(alpha, 1.1)
			p.price[beta] *= 1.1
			p.answer(beta)
			p.inflate()
		}, 0},
		"hold tokens for a year, and shares just when the year's yield shows": {func(p *play) {
			p.trade(cash, vault, 2, 1)
			p.trade(cash, alpha, everything, 1)
			p.shift(alpha, 1)
			p.wait(year)
			p.trade(alpha, cash, everything, 1)
			p.shift(alpha, 1)
			p.trade(cash, beta, everything, 2)
			p.price[vault] = 1.04
			p.trade(vault, cash, 1, 1)
		}, 1},
		"be in the vault at each rise that is only rounding": {func(p *play) {
			for range 1000 {
				p.price[vault] = 1 - 1e-6
				p.answer(vault)
				p.withdraw(cash, 999)
				p.deposit(vault, 999)
				p.price[vault] = 1
				p.trade(vault, cash, everything, 1)
			}
			p.inflate()
		}, 0},
		"a stranger's gift to a closed desk falls": {func(p *play) {
			p.trade(cash, alpha, everything, 1)
			p.shift(alpha, 1.1)
			p.withdraw(alpha, everything)
			p.deposit(beta, 1)
			p.shift(beta, 0.5)
		}, 1000},
		"a desk that was emptied trades what is left": {func(p *play) {
			p.withdraw(cash, 995)
			p.trade(cash, alpha, everything, 1)
			p.shift(alpha, 0.5)
		}, -5000},
		"cash earns the vault's yield for the follower too": {func(p *play) {
			p.trade(cash, vault, 500, 1)
			p.wait(year)
			p.price[vault] = 1.1
			p.answer(vault)
			p.inflate()
		}, 500},
		"list a cheaper pool afterwards": {func(p *play) {
			p.Assets[alpha].Fees[0].Tier = 10_000
			p.trade(cash, alpha, everything, 1.5)
			p.shift(alpha, 1)
			p.Assets[alpha].Fees = append(p.Assets[alpha].Fees, Fee{From: history.Position{Block: 99}})
		}, -100},
	} {
		p := newPlay(0)
		p.deposit(cash, 1000)
		c.play(p)
		if f := Judge(&p.History); f.ReturnBps != c.want {
			t.Errorf("%s: got %d bps, want %d. Its own is %d, and the follower's %d", name, f.ReturnBps, c.want, f.OwnBps, f.FollowerBps)
		}
	}
}

func TestTheFollowerEarnsFromTheVaultsFirstPriceOn(t *testing.T) {
	const year = 365 * base.Day
	for name, save := range map[string]func(p *play){
		"swept": func(p *play) {
			p.deposit(cash, 1000)
			p.wait(year)
			p.trade(cash, vault, everything, 1)
		},
		"paid in before any price is known": func(p *play) {
			p.deposit(vault, 1000)
			p.wait(year)
			p.answer(vault)
		},
	} {
		p := newPlay(0)
		p.Assets[vault].Prices = nil
		save(p)
		p.wait(year)
		p.price[vault] = 1.05
		p.answer(vault)
		if f := Judge(&p.History); f.OwnBps != 500 || f.FollowerBps != 500 {
			t.Errorf("%s: its own return is %d bps, and the follower's %d", name, f.OwnBps, f.FollowerBps)
		}
	}
}

func TestTokensPaidIntoAnEmptyDeskAreTheOwnersMove(t *testing.T) {
	p := newPlay(0)
	p.deposit(cash, 10_000)
	p.withdraw(cash, everything)
	p.deposit(alpha, 9)
	p.deposit(cash, 200)
	p.shift(alpha, 1.2)
	if f := Judge(&p.History); !f.ManagedByOwner || USDG(f.OwnerMoves).Int64() != 900e6 {
		t.Errorf("the owner's moves are %d", USDG(f.OwnerMoves))
	}
}

func TestOnlyFundedTimeCounts(t *testing.T) {
	p := newPlay(0)
	p.deposit(cash, 1000)
	p.shift(beta, 1.1)
	p.wait(2*base.Day - 2*base.Hour)
	p.withdraw(cash, everything)
	p.shift(beta, 0.5)
	p.wait(100 * base.Day)
	p.deposit(cash, 4000)
	p.shift(beta, 1.1)
	p.wait(base.Day - 2*base.Hour)
	p.Benchmark = p.Assets[beta].Prices
	f := Judge(&p.History)
	if f.Funded != 3*base.Day || f.Empty/base.Day != 100 || *f.BenchmarkBps != 2100 || USDG(f.Average).Int64() != 2000e6 {
		t.Errorf("funded for %d and empty for %d, with a benchmark of %d and an average of %d", f.Funded, f.Empty, *f.BenchmarkBps, USDG(f.Average))
	}
}

func TestAPurchaseAfterAWeekendsFallIsNoDrawdown(t *testing.T) {
	p := newPlay(0)
	p.deposit(cash, 1000)
	p.price[alpha] = 90
	p.trade(cash, alpha, everything, 1)
	p.shift(beta, 1)
	p.shift(alpha, 1)
	if f := Judge(&p.History); f.MaxDrawdownBps != 0 || f.FillGains {
		t.Errorf("a fall of %d bps", f.MaxDrawdownBps)
	}
}

func TestAFeedThatHasDiedUnderTheFollowerAlone(t *testing.T) {
	p := newPlay(0)
	p.deposit(cash, 1000)
	p.trade(cash, alpha, everything, 1)
	p.shift(alpha, 1)
	died := p.Now
	p.wait(7 * base.Day)
	p.trade(alpha, cash, everything, 1)
	if f := Judge(&p.History); f.OldestAnswer != died || f.PricesAt != 0 {
		t.Errorf("the oldest answer is of %s, and the desk's own of %s", f.OldestAnswer, f.PricesAt)
	}
}
