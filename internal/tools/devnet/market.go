package devnet

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"time"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules"
)

// A market is the prices that the pools and feeds are kept at.
type market struct {
	still      bool
	seed       uint64
	volatility float64
	hours      float64 // of trading so far; an hour outside the session counts for little
	stocks     []*stock
}

type stock struct {
	symbol string
	level  float64 // the price about which it wanders
	wander float64 // the logarithm of how far it has
	gap    float64 // of the pool against the price
	manual bool    // the feed is left as SetFeed put it
	wide   bool    // the feed's answers are 10^8 too large
}

// answer is what the feed says of the price.
func (s *stock) answer() *big.Int {
	answer := feedAnswer(s.price())
	if s.wide {
		answer.Mul(answer, big.NewInt(1e8))
	}
	return answer
}

func (s *stock) price() float64 { return s.level * math.Exp(s.wander) }
func (s *stock) pool() float64  { return s.price() * (1 + s.gap) }

func newMarket(o Options, at Contracts) *market {
	m := &market{still: o.Still, seed: o.Seed, volatility: cmp.Or(o.Volatility, 1)}
	for _, a := range at.Assets {
		s := &stock{symbol: a.Symbol, level: 100}
		for _, known := range stocks {
			if known.symbol == a.Symbol {
				s.level = known.price
			}
		}
		m.stocks = append(m.stocks, s)
	}
	m.wander()
	return m
}

func (m *market) stock(symbol string) *stock {
	for _, s := range m.stocks {
		if s.symbol == symbol {
			return s
		}
	}
	panic(fmt.Sprintf("devnet: no asset %q", symbol))
}

// pass lets the time between two instants go by.
func (m *market) pass(from, to time.Time) {
	pace := 0.1
	if inSession(from.Add(to.Sub(from) / 2)) {
		pace = 1
	}
	m.hours += pace * to.Sub(from).Hours()
	m.wander()
}

// wander sums waves of random heights at several scales. That looks like a
// random walk, yet is the same path for a seed however finely time is stepped.
func (m *market) wander() {
	if m.still {
		return
	}
	const hourly = 0.003
	for i, s := range m.stocks {
		s.wander = 0
		for scale, period := range []float64{0.25, 1, 4, 16, 64, 256} {
			height := func(knot float64) float64 {
				return rand.New(rand.NewPCG(m.seed, uint64(i)<<48|uint64(scale)<<40|uint64(knot))).NormFloat64()
			}
			knot, part := math.Modf(m.hours / period)
			s.wander += m.volatility * hourly * math.Sqrt(period) * (height(knot)*(1-part) + height(knot+1)*part)
		}
	}
}

// moveMarket makes a block that brings the pools, and in the session the feeds, to the market's prices.
func (c *Chain) moveMarket() {
	var calls []call
	if !c.market.still {
		for _, a := range c.Assets {
			calls = append(calls, c.movePool(a))
		}
	}
	c.asWorld(append(calls, c.feedUpdates(c.market.still || inSession(c.clock()))...)...)
}

// movePool may fail, since a paused token cannot be traded.
func (c *Chain) movePool(a Asset) call {
	target := c.sqrtPrice(a, c.market.stock(a.Symbol).pool())
	return call{Target: marketAddress, AllowFailure: true, CallData: standIns()["Market"].pack("move", a.Pool, target)}
}

func (c *Chain) feedUpdates(stocksToo bool) []call {
	const ethPrice = 4000
	calls := []call{setFeed(c.EthUsdFeed, feedAnswer(ethPrice), c.clock())}
	for _, a := range c.Assets {
		if s := c.market.stock(a.Symbol); stocksToo && !s.manual {
			calls = append(calls, setFeed(a.Feed, s.answer(), c.clock()))
		}
	}
	return calls
}

func feedAnswer(price float64) *big.Int { return big.NewInt(int64(math.Round(price * 1e8))) }

func setFeed(feed base.Address, answer *big.Int, updatedAt time.Time) call {
	return call{Target: feed, CallData: standIns()["Feed"].pack("set", answer, uint64(updatedAt.Unix()))}
}

// sqrtPrice is a pool's sqrtPriceX96 when a whole token costs price USDG.
func (c *Chain) sqrtPrice(a Asset, price float64) *big.Int {
	ratio := price * 1e6 / 1e18
	if bytes.Compare(c.USDG[:], a.Token[:]) < 0 {
		ratio = 1 / ratio
	}
	root, _ := big.NewFloat(math.Ldexp(math.Sqrt(ratio), 96)).Int(nil)
	return root
}

func inSession(t time.Time) bool { return rules.Session(base.Time(t.UnixMilli())) == "regular" }
