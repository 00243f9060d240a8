package statement_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/tools/devnet"
)

// TestAgainstAModel plays random histories on real contracts. The model is told
// each true price and each flow, which the statement must find out from the chain.
func TestAgainstAModel(t *testing.T) {
	w := newWorld(t)
	symbols := []string{"SPY", "QQQ", "NVDA", "OWN"}
	w.OpenPool("NVDA", 10_000, w.Price("NVDA")/2, 1e7)
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			b, random := w.open(t), rand.New(rand.NewPCG(seed, 11))
			b.trusted = []string{w.Asset("OWN").Feed.String()}
			b.payIntoVault(devnet.Dollars(1000))
			for range 30 {
				b.play(random, symbols[random.IntN(len(symbols))])
			}
			for _, symbol := range symbols {
				b.shift(symbol, 1)
			}
			s := b.wantTruth()
			if last := s.Entries[len(s.Entries)-1]; *s.MaxDrawdownBps < -*s.ReturnBps || last.Time > s.Time || returnAt(s, s.Time) != *s.ReturnBps {
				t.Errorf("the figures do not fit together: %s", s.JSON())
			}
		})
	}
}

// play makes one random move.
func (b *book) play(random *rand.Rand, symbol string) {
	// A desk that stays funded leaves the model only the periods to multiply.
	if units(b.held(b.USDG), 6) < 20 {
		b.deposit(500)
	}
	token, listed := b.token(symbol), slices.Contains(b.counted, symbol)
	part := func(of *big.Int) *big.Int { return of.Mul(of, big.NewInt(1+random.Int64N(3))).Rsh(of, 2) }
	hasCash, hasToken := units(b.held(b.USDG), 6) > 20, units(b.held(token), 18) > 0.05
	switch move := random.IntN(14); {
	case move == 0:
		b.deposit(100 + random.Int64N(5000))
	case move == 1 && hasCash:
		b.withdraw(b.USDG, part(b.held(b.USDG)))
	case move == 2 && hasToken:
		b.withdraw(token, part(b.held(token)))
	case move == 3:
		b.give(token, big.NewInt(1e17+random.Int64N(5e18)))
	case move == 4 && !listed:
		b.flow(func() { b.list(symbol, 500) })
	case move == 4:
		b.send(owner, b.call("unlist", token))
	case (move == 5 || move == 6) && listed && hasCash:
		b.send(owner, b.move("buy", token, part(b.held(b.USDG))))
	case move == 7 && listed && hasToken:
		b.send(owner, b.move("sell", token, part(b.held(token))))
	// A true price moves once in a sleep, since the feed can show only where it ended.
	case move == 8 && b.truth[symbol] == 0:
		b.shiftUnseen(symbol, 0.8+0.4*random.Float64())
	case move == 9 && hasCash:
		b.send(owner, b.move("sweep", part(b.held(b.USDG))))
	case move == 10:
		b.yield()
		b.payIntoVault(devnet.Dollars(10))
	case move == 11 && hasCash:
		b.list("NVDA", 10_000)
		b.send(owner, b.move("buy", b.token("NVDA"), part(b.held(b.USDG))))
		b.list("NVDA", 500)
	default:
		// The feed first says what it had missed.
		b.shift(symbol, 1)
		b.shift(symbol, 0.85+0.3*random.Float64())
		b.Advance(time.Duration(random.IntN(72)) * time.Hour)
	}
}
