package verify_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"math/big"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/verify"
)

// knownChain has Robinhood Chain's id and addresses, but for USDG if another is given.
func knownChain(t testing.TB, usdg ...base.Address) *devnet.Chain {
	k := evm.KnownChain(evm.RobinhoodChainID)
	mimic := &devnet.Contracts{USDG: append(usdg, k.USDG)[0], Factory: k.Factory, Router: k.Router, Quoter: k.Quoter, Multicall: k.Multicall, Vault: k.Vault, EthUsdFeed: k.EthUsdFeed}
	for _, a := range k.Assets[:4] {
		mimic.Assets = append(mimic.Assets, devnet.Asset{Symbol: a.Symbol, Token: a.Token, Feed: a.Feed, FeeTier: a.FeeTier})
	}
	return startChain(t, devnet.Options{ChainID: k.ID, Mimic: mimic})
}

func (h *history) inAnHour() *big.Int { return big.NewInt((h.now() + base.Hour).Unix()) }

// sendOrder sends a decision's trade with a fresh deadline, whatever the record's own.
func (h *history) sendOrder(key *ecdsa.PrivateKey, d *rules.Decision) {
	o := d.Order
	h.send(key, h.desk, contracts.Pack(o.Side, o.Token, o.AmountIn, o.MinOut, h.inAnHour(), d.Fingerprint), d.Fingerprint)
}

func (h *history) buyCall(usdg int64, hash base.Hash) []byte {
	return contracts.Pack("buy", h.chain.Assets[0].Token, devnet.Dollars(usdg), new(big.Int), h.inAnHour(), hash)
}

func (a *agent) goOnPaper() {
	a.remandate(func(m *record.Mandate) {
		m.Mode, m.Paper = "paper", &record.Paper{Start: devnet.Dollars(1000), PerActionCap: devnet.Dollars(100), DailyCap: devnet.Dollars(1000)}
	})
}

func TestTheOwnersOwnTrades(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	// It stands for a Safe, and passes on a call: a word with the address, and then the data.
	wallet := deploy(chain, program.New().Op(vm.CALLDATASIZE, vm.PUSH0, vm.PUSH0, vm.CALLDATACOPY, vm.PUSH0, vm.PUSH0).
		Push(32).Op(vm.CALLDATASIZE, vm.SUB).Push(32).Op(vm.PUSH0, vm.PUSH0, vm.MLOAD, vm.GAS, vm.CALL, vm.STOP).Bytes())
	for hash, twin := range map[base.Hash]bool{otherHash: true, desk.HandHash(7): false} {
		setup := deskSetup(chain)
		setup.Owner = wallet
		h := realDesk(chain, setup)
		chain.Mint(chain.USDG, h.desk, devnet.Dollars(10))
		h.note()
		h.seal()
		to := evm.AddressWord(h.desk)
		h.send(stranger, wallet, slices.Concat(to[:], h.buyCall(5, hash)), hash)
		report := audit(t, h, h.options("recent"))
		expect(t, report, "verdict", "verified", "unrecorded", 1, "caveat.possible_twin", twin)
		if said := report.Summary + strings.Join(report.Proven, " "); strings.Contains(said, "only one") == twin || strings.Contains(said, "whole") == twin {
			t.Errorf("with a possible twin %t, it says: %s", twin, said)
		}
		h.send(operator, h.desk, h.buyCall(5, desk.HandHash(8)), desk.HandHash(8))
		expect(t, audit(t, h, h.options("recent")), "verdict", "failed", "says", "The operator sent it")
	}
}

func TestPaperInAnotherCashToken(t *testing.T) {
	a := newAgent(t, knownChain(t, base.Address{0x5f, 1}))
	a.history = realDesk(a.chain, contracts.Setup{Owner: devnet.AddressOf(owner), Operator: devnet.AddressOf(operator)})
	a.mandate.Desk = a.desk
	a.goOnPaper()
	a.decide("ACT_NOW")
	a.seal()
	want := []any{"verdict", "verified", "caveat.unchecked_prices", true, "caveat.hindsight", false}
	expect(t, a.checkPage(t, 1), want...)
	report := a.deepAudit(t)
	if expect(t, report, append(want, "caveat.paper", true)...); !report.Claim.Paper {
		t.Errorf("the claim is %+v", report.Claim)
	}
}

func TestATradeReorganisedAway(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	for _, replaced := range []bool{true, false} {
		a := newAgent(t, chain)
		a.trade()
		head := a.head
		a.trade()
		a.decideNow("DECLINE")
		chain.Reorg(1, false)
		a.seals, a.head = a.seals[:1], head
		if replaced {
			a.send(owner, a.desk, a.buyCall(5, otherHash), otherHash)
		}
		// Without the owner's trade, the seal takes the number of an action that the record has seen.
		a.seal()
		expect(t, audit(t, a.history, a.options()), "verdict", "inconclusive", "says", "reorganisation")
		expect(t, a.deepAudit(t), "verdict", "inconclusive")
		expect(t, a.checkPage(t, 3), "verdict", "inconclusive", "says", "reorganisation")
	}

	t.Run("a false head in a block that stands", func(t *testing.T) {
		a := newAgent(t, chain)
		a.trade()
		a.decide("DECLINE")
		a.edit(2, "chain.headBefore", otherHash)
		a.seal()
		expect(t, audit(t, a.history, a.options()), "verdict", "failed", "firstBad", 2)
	})
}

func TestCrossingFromRules1To2(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	a := newAgent(t, chain)
	a.rules = 1
	a.trade()
	before, last := a.clone(), a.last
	a.rules = 2
	a.decide("DECLINE")
	real := *a.mandate
	a.goOnPaper()
	a.send(owner, a.desk, a.buyCall(5, desk.HandHash(1)), desk.HandHash(1))
	a.decide("DECLINE")
	real.Version, a.mandate = 3, &real
	a.trade()
	report := a.deepAudit(t)
	if expect(t, report, "verdict", "verified"); slices.ContainsFunc(report.Checks, func(s verify.Step) bool { return s.Status == verify.Unknown }) {
		t.Errorf("%s", report.JSON())
	}

	// The crossing is no excuse for a fresh book.
	a.history, a.last = before, nil
	a.mandate.Version = last.Mandate().Version
	a.decide("DECLINE")
	expect(t, a.deepAudit(t), "verdict", "failed", "check.carried", "fail")
}

func TestTheClaimIsTheNewestSealedRecords(t *testing.T) {
	a := newAgent(t, startChain(t, devnet.Options{}))
	a.trade()
	a.trade()
	sealed := a.last.Summary()
	a.chain.SetPrice(a.chain.Assets[0].Symbol, 2*a.chain.Price(a.chain.Assets[0].Symbol))
	a.chain.Advance(time.Hour)
	a.decide("DECLINE")
	for _, report := range []*verify.AuditReport{audit(t, a.history, a.options()), a.deepAudit(t)} {
		c := report.Claim
		if c.Seq != 2 || c.Mode != "on_its_own" || c.Paper || c.Value != base.FormatDecimal(sealed.Value, base.USDGDecimals) || *c.ReturnBps != sealed.ReturnBps {
			t.Errorf("the claim is %+v, and record 2 says %+v", c, sealed)
		}
		if proven := strings.Join(report.Proven, " "); strings.Contains(proven, "return") || strings.Contains(proven, "value") {
			t.Errorf("it vouches for the records' return: %s", proven)
		}
	}
}

// outage refuses every request for a while, from the first that asks for something.
type outage struct {
	*nodes
	from   string
	length base.Time

	once  sync.Once
	until base.Time
}

func (o *outage) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	o.mu.Lock()
	if bytes.Contains(body, []byte(o.from)) {
		o.once.Do(func() { o.until = o.elapsed + o.length })
	}
	down := o.elapsed < o.until
	o.mu.Unlock()
	if down {
		return evm.Response{Status: 503}, nil
	}
	return o.nodes.Post(ctx, url, body, limit)
}

func TestAnOutageInADeepAudit(t *testing.T) {
	a := newAgent(t, tradedChain(t))
	a.trade()
	recordsBlock := `["` + string(evm.At(a.last.Block().Number)) + `",false]`
	whole := a.deepAudit(t).JSON()
	for _, from := range []string{"eth_getLogs", "eth_getTransactionReceipt", recordsBlock} {
		during := func(length base.Time) *verify.AuditReport {
			o := a.options()
			o.Deep, o.Transport = true, &outage{nodes: o.Transport.(*nodes), from: from, length: length}
			return audit(t, a.history, o)
		}
		if got := during(90 * base.Second).JSON(); !bytes.Equal(got, whole) {
			t.Errorf("an outage that ends, at %s, gives %s", from, got)
		}
		if report := during(base.Hour); report.Verdict != verify.Inconclusive || !strings.Contains(report.Next, "again later") {
			t.Errorf("an outage that lasts, at %s, gives %s", from, report.JSON())
		}
	}
	// A refusal while the RPC answers others is no outage.
	expect(t, a.deepAudit(t, "no-old-blocks"), "verdict", "verified", "check.date", "unknown", "check.block", "unknown", "caveat.unchecked_dates", true)
}

func TestAKeptFingerprint(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{})).ordinary()
	expecting := func(h *history, kept string, rpc ...string) *verify.AuditReport {
		o := h.options(rpc...)
		o.Expect = kept
		return audit(t, h, o)
	}
	kept := audit(t, h, h.options()).SealedFingerprint.String()
	older := h.clone()
	older.records, older.seals = older.records[:5], older.seals[:2]
	h.act(operator, checkpoint, h.note())
	expect(t, expecting(h, kept), "verdict", "verified", "check.expect", "pass")
	expect(t, expecting(h, " 0x"+strings.ToUpper(kept[2:30])+"\r\n"+kept[30:]), "verdict", "verified")
	expect(t, expecting(older, kept), "verdict", "inconclusive")
	expect(t, expecting(h, otherHash.String()), "verdict", "failed", "says", "not the one that you saw")
	expect(t, expecting(h, otherHash.String(), "gateway"), "verdict", "inconclusive")

	// A history that starts afresh on another Desk holds together, but is not the one that was seen.
	afresh := newPuppet(h.chain).ordinary()
	expect(t, expecting(afresh, kept), "verdict", "failed")
	o := h.options()
	o.Expect = kept[:20]
	if _, err := verify.Audit(t.Context(), h.folder(), o); err == nil || !strings.HasPrefix(err.Error(), "expect: ") {
		t.Errorf("half a fingerprint gives %v", err)
	}
}

func TestTheSuspectIsTheChangedRecord(t *testing.T) {
	truth := newPuppet(startChain(t, devnet.Options{})).ordinary()
	for seq := 1; seq <= 7; seq++ {
		for path, value := range map[string]any{"wake.trigger": "other", "prevHash": otherHash} {
			h := truth.clone()
			h.edit(seq, path, value)
			expect(t, audit(t, h, h.options()), "verdict", "failed", "suspect", seq)
		}
	}
}
