package judge

import (
	"math"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
)

// The tokens of a play, after cash and the vault's shares.
const alpha, beta, gamma = 2, 3, 4

// A play writes a history move by move, as an owner would make it. Amounts are in whole units.
type play struct {
	History
	held []*big.Int
	// price is the true one, which a feed shows only when it answers.
	price []float64
}

func newPlay(feeTier int64) *play {
	p := &play{History: History{Times: map[uint64]base.Time{}, Now: base.Date(2026, 9, 22)}, price: []float64{1, 1, 100, 100, 100}}
	token := Asset{Kind: Token, Fees: []Fee{{Tier: feeTier}}}
	p.Assets = []Asset{{Kind: Cash}, {Kind: Vault}, token, token, token}
	p.held = p.nothing()
	p.answer(vault, alpha, beta, gamma)
	p.wait(base.Minute)
	return p
}

func scaled(x float64, decimals int) *big.Int {
	n, _ := big.NewFloat(x * math.Pow10(decimals)).Int(nil)
	return n
}

func unscaled(n *big.Int, decimals int) float64 {
	x, _ := n.Float64()
	return x / math.Pow10(decimals)
}

func decimalsOf(asset int) int {
	if asset == cash {
		return 6
	}
	return 18
}

func (p *play) wait(t base.Time)      { p.Now += t }
func (p *play) has(asset int) float64 { return unscaled(p.held[asset], decimalsOf(asset)) }
func (p *play) next() history.Position {
	return history.Position{Block: uint64(len(p.Steps) + 1), Index: uint64(len(p.Assets[vault].Prices))}
}

// answer has feeds, or the vault, show the true price.
func (p *play) answer(assets ...int) {
	for _, i := range assets {
		p.Assets[i].Prices = append(p.Assets[i].Prices, Price{At: p.Now, Value: scaled(p.price[i], 18), Position: p.next()})
	}
}

// amount is so many whole units, but of what the desk sends no more than it has.
func (p *play) amount(asset int, whole float64, sent bool) Amount {
	units := scaled(whole, decimalsOf(asset))
	if sent && (whole >= p.has(asset) || units.Cmp(p.held[asset]) > 0) {
		units = p.held[asset]
	}
	return Amount{asset, units}
}

func (p *play) step(s Step) {
	for _, a := range [...]Amount{s.Sent, s.Received} {
		if a.Units != nil && a.Units.Sign() <= 0 {
			return
		}
	}
	s.Position = p.next()
	p.Times[s.Block] = p.Now
	apply(p.held, &s)
	p.Steps = append(p.Steps, s)
}

func (p *play) deposit(asset int, whole float64) {
	p.step(Step{Kind: Deposit, Received: p.amount(asset, whole, false)})
}

func (p *play) withdraw(asset int, whole float64) {
	p.step(Step{Kind: Withdrawal, Sent: p.amount(asset, whole, true)})
}

// trade pays up to so much of one asset for another, and gets push times what that is truly worth.
func (p *play) trade(from, to int, whole, push float64) {
	kind := Buy
	switch {
	case to == vault:
		kind = Sweep
	case from == vault:
		kind = Redeem
	case to == cash:
		kind = Sell
	}
	if from == vault || to == vault {
		p.answer(vault)
	}
	sent := p.amount(from, whole, true)
	got := unscaled(sent.Units, decimalsOf(from)) * p.price[from] / p.price[to] * push
	p.step(Step{Kind: kind, Action: &evm.Event{}, Sent: sent, Received: p.amount(to, got, false)})
}

func (p *play) trueValue() (value float64) {
	for i := range p.held {
		value += p.has(i) * p.price[i]
	}
	return value
}

const everything = 1e30
