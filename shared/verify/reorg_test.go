package verify_test

import (
	"math/big"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

// forgetSeals keeps the first so many actions, as the chain has after a reorganisation.
func (h *history) forgetSeals(keep int) {
	h.seals, h.head = h.seals[:keep], [32]byte{}
	for _, seal := range h.seals {
		h.head = evm.NextHead(h.head, uint64(seal.ChainSeq), seal.DecisionHash)
	}
}

func TestAReorganisationDoesNotFailEntries(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	sealed := func() *history {
		h := realDesk(chain, deskSetup(chain))
		h.entry("one", false)
		h.seal()
		return h
	}
	for _, replaced := range []bool{true, false} {
		h := sealed()
		h.entry("two", false)
		chain.Reorg(1, false)
		if h.forgetSeals(0); replaced {
			h.send(owner, h.desk, h.checkpointCall(), h.newest())
		}
		h.seal()
		expect(t, audit(t, h, h.options()), "verdict", "inconclusive", "says", "reorganisation")
		if report := h.checkPage(t, 2); report.Verdict == verify.Failed {
			t.Error(report.Summary)
		}
	}
	t.Run("a false head after the true one", func(t *testing.T) {
		h := sealed()
		h.entry("two", false)
		h.entry("three", false, "chain.headBefore", otherHash)
		h.seal()
		expect(t, audit(t, h, h.options()), "verdict", "failed", "firstBad", 3)
	})
}

// byPercent changes a figure.
func byPercent(percent int64) func(*big.Int) {
	return func(n *big.Int) { n.Quo(n.Mul(n, big.NewInt(100+percent)), big.NewInt(100)) }
}

// misstatePriceInReplacedBlock raises a pool's sqrtPriceX96 by one part in so many, and so its price by about two.
func (a *agent) misstatePriceInReplacedBlock(parts int64) {
	a.misstate(evm.NewCall(a.chain.Assets[0].Pool, "slot0()"), 0, func(n *big.Int) { n.Add(n, new(big.Int).Quo(n, big.NewInt(parts))) })
	a.chain.Mine(1)
	a.decideNow("DECLINE")
	a.chain.Reorg(1, true)
	a.seal()
}

func TestARecordInAReplacedBlock(t *testing.T) {
	chain := tradedChain(t)
	asset := chain.Assets[0]
	// The second record reads the block of the first one's trade, which is then moved, or dropped and checkpointed.
	reorganised := func(t *testing.T, keep bool, lie func(*agent)) *agent {
		a := newAgent(t, chain)
		a.trade()
		first, trade := a.checkpointCall(), a.newest()
		lie(a)
		a.decideNow("DECLINE")
		if chain.Reorg(1, keep); !keep {
			a.forgetSeals(0)
			a.send(operator, a.desk, first, trade)
		}
		a.misread = nil
		a.lookAfterDeposit()
		a.seal()
		return a
	}
	for _, keep := range []bool{true, false} {
		a := reorganised(t, keep, func(*agent) {})
		sampled := a.options()
		sampled.Sample, sampled.Random = 1, zeros{}
		for _, report := range []*verify.AuditReport{a.deepAudit(t), a.auditWithoutState(t, nil), audit(t, a.history, sampled)} {
			expect(t, report, "verdict", "verified", "check.prices", "unknown", "check.balances", "unknown", "balancesChecked", false,
				"caveat.other_block", true, "caveat.unchecked_prices", true)
		}
	}

	for name, lie := range map[string]func(*agent){
		"a price": func(a *agent) { a.misstate(evm.NewCall(asset.Pool, "slot0()"), 0, byPercent(1)) },
		"cash":    func(a *agent) { a.misstate(balanceOf(chain.USDG, a), 0, byPercent(1)) },
		"tokens":  func(a *agent) { a.misstate(balanceOf(a.last.Order.Token, a), 0, byPercent(1)) },
		"an average": func(a *agent) {
			halfHour := evm.NewCall(asset.Pool, "observe(uint32[])", evm.UintWord(32), evm.UintWord(2), evm.UintWord(1800), evm.UintWord(0))
			a.misstate(halfHour, 4, func(n *big.Int) { n.Add(n, big.NewInt(100*1800)) })
		},
	} {
		t.Run("is no cover for "+name, func(t *testing.T) {
			expect(t, reorganised(t, false, lie).deepAudit(t), "verdict", "inconclusive")
		})
	}

	t.Run("is no cover for many small gains on paper", func(t *testing.T) {
		a := newAgent(t, chain)
		a.goOnPaper()
		a.misstate(evm.NewCall(asset.Pool, "slot0()"), 0, func(n *big.Int) { n.Sub(n, new(big.Int).Quo(n, big.NewInt(500))) })
		for _, want := range []string{"verified", "verified", "inconclusive"} {
			chain.Advance(15 * time.Minute)
			chain.Mine(1)
			if d := a.decideNow("ACT_NOW"); d.Outcome != "WOULD_HAVE_ACTED" {
				t.Fatal(d.Outcome)
			}
			chain.Reorg(1, true)
			a.seal()
			expect(t, a.deepAudit(t), "verdict", want)
		}
	})
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func balanceOf(token [20]byte, a *agent) evm.Call {
	return evm.NewCall(token, "balanceOf(address)", evm.AddressWord(a.desk))
}

func TestLogsThatLackASwapFailNoTruePrice(t *testing.T) {
	chain := tradedChain(t)
	for _, asset := range chain.Assets[:2] {
		move := func(factor float64) { chain.SetPrice(asset.Symbol, chain.Price(asset.Symbol)*factor) }
		for _, next := range []float64{1, 1.002, 0.998} {
			honest, liar := newAgent(t, chain), newAgent(t, chain)
			move(1.003)
			lost := chain.Height()
			honest.decideNow("DECLINE")
			liar.inflate(asset.Pool, "slot0()")
			liar.decideNow("DECLINE")
			honest.seal()
			liar.seal()
			if next != 1 {
				move(next)
			}
			o := honest.options("recent")
			o.Transport = &nodes{chain: chain, lostBlock: lost}
			expect(t, must(verify.CheckAt(t.Context(), honest.page(1), o)), "verdict", "inconclusive", "says", "may lack a swap")
			expect(t, liar.checkPage(t, 1, "recent"), "verdict", "failed", "says", "the price of "+asset.Symbol)
		}
	}
}
