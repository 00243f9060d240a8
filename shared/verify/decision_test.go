package verify_test

import (
	"bytes"
	"context"
	"math/big"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/snapshot"
	"github.com/sealbook/sealbook/shared/verify"
)

func (h *history) checkPage(t testing.TB, seq int, behaviours ...string) *verify.Report {
	return must(verify.CheckAt(t.Context(), h.page(seq), h.options(behaviours...)))
}

func (h *history) deepAudit(t testing.TB, behaviours ...string) *verify.AuditReport {
	o := h.options(behaviours...)
	o.Deep = true
	return audit(t, h, o)
}

// tradedChain has a swap in each pool, some way back.
func tradedChain(t testing.TB) *devnet.Chain {
	chain := startChain(t, devnet.Options{})
	for _, asset := range chain.Assets {
		chain.SetPrice(asset.Symbol, chain.Price(asset.Symbol)*1.001)
	}
	chain.Mine(5)
	return chain
}

func TestAnHonestAgent(t *testing.T) {
	a := newAgent(t, tradedChain(t))
	a.trade()
	a.trade()
	a.decide("WAIT_REOPEN")
	a.seal()

	for _, rpc := range []string{"honest", "no-multicall", "unbatched+throttled", "unindexed"} {
		report := a.checkPage(t, 2, rpc)
		expect(t, report, "verdict", "verified", "trade", "matched", "code", "recognised", "caveats", []string{},
			"check.replay", "pass", "check.prices", "pass", "check.state", "pass", "notBefore", "2026-09-22T15:30:00Z")
	}
	for _, rpcs := range []string{"recent", "honest recent"} {
		report := a.checkPage(t, 1, strings.Fields(rpcs)...)
		expect(t, report, "verdict", "verified", "check.prices", "pass", "check.state", "unknown", "caveat.unchecked_state", true)
		if !slices.ContainsFunc(report.OperatorsWord, func(word string) bool { return strings.Contains(word, "balances") }) {
			t.Errorf("without old state the operator's word is %q", report.OperatorsWord)
		}
	}
	expect(t, a.checkPage(t, 1, "recent+logless"), "verdict", "verified", "check.prices", "unknown", "caveat.unchecked_prices", true)

	report := a.deepAudit(t)
	expect(t, report, "verdict", "verified", "code", "recognised", "balancesChecked", true, "caveats", []string{})
	if slices.ContainsFunc(report.Checks, func(s verify.Step) bool { return s.Status != verify.Pass }) {
		t.Errorf("%s", report.JSON())
	}
	expect(t, a.deepAudit(t, "recent"), "verdict", "verified", "check.prices", "pass", "check.balances", "pass", "balancesChecked", true, "caveat.unchecked_state", true)

	t.Run("without its files", func(t *testing.T) {
		p := a.proof(3)
		expect(t, check(t, p, a.options()), "verdict", "verified", "check.replay", "unknown", "caveat.not_replayed", true, "caveat.unchecked_prices", true)
		for path := range a.extra {
			h := a.clone()
			delete(h.extra, path)
			expect(t, h.deepAudit(t), "verdict", "inconclusive", "says", path)
			h.extra[path] = a.extra[path][:100]
			expect(t, h.deepAudit(t), "verdict", "inconclusive", "says", "cut off")
		}
	})
	t.Run("its facts are read beside its seal", func(t *testing.T) {
		o := a.options()
		o.Transport = &receiptLast{Transport: o.Transport, t: t, other: make(chan struct{})}
		expect(t, check(t, a.proof(3), o), "verdict", "verified", "check.block", "pass")
	})
}

// receiptLast holds a request for a receipt back until some other has been made.
type receiptLast struct {
	evm.Transport
	t     *testing.T
	other chan struct{}
	once  sync.Once
}

func (r *receiptLast) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	if !bytes.Contains(body, []byte("eth_getTransactionReceipt")) {
		r.once.Do(func() { close(r.other) })
	}
	select {
	case <-r.other:
	case <-time.After(30 * time.Second):
		r.t.Error("nothing else was asked until the receipt came")
	}
	return r.Transport.Post(ctx, url, body, limit)
}

// forwarder passes every view call on, so that it answers exactly as the real pool does.
func forwarder(to base.Address) []byte {
	return program.New().Op(vm.CALLDATASIZE, vm.PUSH0, vm.PUSH0, vm.CALLDATACOPY, vm.PUSH0, vm.PUSH0, vm.CALLDATASIZE, vm.PUSH0).
		Push(to[:]).Op(vm.GAS, vm.STATICCALL, vm.RETURNDATASIZE, vm.PUSH0, vm.PUSH0, vm.RETURNDATACOPY, vm.RETURNDATASIZE, vm.PUSH0, vm.RETURN).Bytes()
}

// inflate makes the agent read the first word of a view as slightly more than it is.
func (a *agent) inflate(to base.Address, view string) {
	a.misread = func(call evm.Call, reply *evm.Reply) {
		if call.To == to && bytes.HasPrefix(call.Data, evm.NewCall(to, view).Data) {
			n := reply.Uint(0)
			n.Add(n, new(big.Int).Quo(n, big.NewInt(100_000))).FillBytes(reply.Data[:32])
		}
	}
}

func TestADishonestAgent(t *testing.T) {
	chain := tradedChain(t)
	first := chain.Assets[0]
	for name, c := range map[string]struct {
		lie       func(a *agent)
		says      string
		needState bool // that only an RPC with old state can see
	}{
		"a gate that allows over the cap": {says: "gate.countedUsdg", lie: func(a *agent) {
			a.decide("ACT_NOW")
			for _, path := range []string{"candidate.amountIn", "preview.amountIn", "gate.countedUsdg"} {
				a.edit(1, path, "250")
			}
		}},
		"a cap that is not the Desk's": {says: "perActionCapUsdg", needState: true, lie: func(a *agent) {
			a.inflate(a.desk, "perActionCap()")
			a.decide("ACT_NOW")
		}},
		"a false balance": {says: "1000.01", needState: true, lie: func(a *agent) {
			a.inflate(chain.USDG, "balanceOf(address)")
			a.decide("ACT_NOW")
		}},
		"an outcome against the answer": {says: `outcome is "ACTED" but should be "DECLINED"`, lie: func(a *agent) {
			a.decide("ACT_NOW")
			a.edit(1, "serv.raw", answer("DECLINE"))
			a.edit(1, "serv.decision.option", "DECLINE")
		}},
		"a parsed answer against the raw one": {says: "serv.decision.confidencePercent", lie: func(a *agent) {
			a.decide("ACT_NOW")
			a.edit(1, "serv.decision.confidencePercent", 99)
		}},
		"a false price": {says: "the price of " + first.Symbol, lie: func(a *agent) {
			a.inflate(first.Pool, "slot0()")
			a.decide("ACT_NOW")
		}},
		"a false price, and no rules to run": {says: "the price of " + first.Symbol, lie: func(a *agent) {
			a.inflate(first.Pool, "slot0()")
			a.decide("ACT_NOW")
			a.edit(1, "rules", nil)
		}},
		"a look-alike pool": {says: "look-alike", lie: func(a *agent) {
			a.mandate.Assets[0].Pool = deploy(chain, forwarder(first.Pool))
			a.decide("ACT_NOW")
		}},
		"a snapshot swapped after the answer": {says: "snapshot.nyseSession", lie: func(a *agent) {
			a.decide("ACT_NOW")
			shown := must(canon.Parse(a.extra[archive.SnapshotPath(must(record.Parse(a.records[0])).Snapshot)]))
			swapped := shown.With("nyseSession", "closed").Bytes()
			a.extra[archive.SnapshotPath(snapshot.Name(swapped))] = swapped
			a.edit(1, "snapshot.sha256", snapshot.Name(swapped).Digits())
		}},
		"another snapshot under the old name": {says: "not the one that record 1 names", lie: func(a *agent) {
			a.decide("ACT_NOW")
			path := archive.SnapshotPath(must(record.Parse(a.records[0])).Snapshot)
			a.extra[path] = must(canon.Parse(a.extra[path])).With("nyseSession", "closed").Bytes()
		}},
		"a false block time, and no rules to run": {says: "that block's time", lie: func(a *agent) {
			a.decide("ACT_NOW")
			a.edit(1, "rules", nil)
			a.edit(1, "block.time", a.now()-base.Minute)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, chain)
			c.lie(a)
			expect(t, a.checkPage(t, 1), "verdict", "failed", "says", c.says)
			a.seal()
			expect(t, audit(t, a.history, recordsOnly(a.options())), "verdict", "verified")
			expect(t, a.checkPage(t, 1), "verdict", "failed", "says", c.says)
			expect(t, a.deepAudit(t), "verdict", "failed", "says", c.says, "firstBad", 1)
			if c.needState {
				expect(t, a.checkPage(t, 1, "recent"), "verdict", "verified", "check.state", "unknown")
				expect(t, a.checkPage(t, 1, "recent", "honest"), "verdict", "inconclusive")
			} else {
				expect(t, a.checkPage(t, 1, "recent"), "verdict", "failed", "says", c.says)
			}
		})
	}

	t.Run("a baseline that starts afresh", func(t *testing.T) {
		a := newAgent(t, chain)
		a.trade()
		a.last = nil
		a.trade()
		expect(t, a.checkPage(t, 2), "verdict", "verified")
		expect(t, a.deepAudit(t), "verdict", "failed", "firstBad", 2, "check.carried", "fail")
	})
	t.Run("rules or a prompt from the future", func(t *testing.T) {
		for path, value := range map[string]any{"rules.version": 99, "serv.promptVersion": "timing-99"} {
			a := newAgent(t, chain)
			a.decide("ACT_NOW")
			a.edit(1, path, value)
			a.seal()
			expect(t, a.checkPage(t, 1), "verdict", "verified", "check.replay", "unknown", "check.prices", "pass", "caveat.not_replayed", true)
			expect(t, a.deepAudit(t), "verdict", "verified", "check.replay", "unknown", "caveat.not_replayed", true)
		}
	})
}

func TestAReorganisationIsNoEvidence(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	a := newAgent(t, chain)
	symbol := chain.Assets[0].Symbol
	a.decide("DECLINE")
	chain.Reorg(1, true)
	a.seal()
	expect(t, a.checkPage(t, 1), "check.block", "unknown", "notBefore", nil)
	if verdict := a.checkPage(t, 1).Verdict; verdict == verify.Failed {
		t.Errorf("a true record is %s", verdict)
	}

	a.inflate(chain.Asset(symbol).Pool, "slot0()")
	a.decide("DECLINE")
	chain.Reorg(1, true)
	a.seal()
	expect(t, a.checkPage(t, 2), "verdict", "inconclusive", "says", "another block")
	expect(t, a.deepAudit(t), "verdict", "inconclusive")

	t.Run("a made-up hash does not make an old block fresh", func(t *testing.T) {
		a := newAgent(t, chain)
		a.decide("DECLINE")
		chain.Advance(time.Hour)
		a.edit(1, "rules", nil)
		a.edit(1, "block.hash", otherHash)
		a.seal()
		expect(t, a.checkPage(t, 1), "verdict", "verified", "caveat.other_block", true)
		a.edit(1, "block.time", a.now())
		a.seals = nil
		a.seal()
		expect(t, a.checkPage(t, 1), "verdict", "inconclusive", "says", "another block")
	})
}
