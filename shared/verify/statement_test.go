package verify_test

import (
	"bytes"
	"context"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

// auditWithoutState audits deeply through an RPC that keeps no old state. edit may change its answers.
func (a *agent) auditWithoutState(t *testing.T, edit func(asked []byte, answer *evm.Response)) *verify.AuditReport {
	a.chain.Mine(1)
	o := a.options("recent")
	if o.Deep = true; edit != nil {
		o.Transport = editedRPC{o.Transport, edit}
	}
	return must(verify.Audit(t.Context(), a.folder(), o))
}

type editedRPC struct {
	evm.Transport
	edit func(asked []byte, answer *evm.Response)
}

func (e editedRPC) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	answer, err := e.Transport.Post(ctx, url, body, limit)
	e.edit(body, &answer)
	return answer, err
}

// misstate makes the agent read another number in one word of a call's reply.
func (a *agent) misstate(lied evm.Call, word int, change func(*big.Int)) {
	a.misread = func(call evm.Call, reply *evm.Reply) {
		if call.To == lied.To && bytes.Equal(call.Data, lied.Data) {
			n := reply.Uint(word)
			change(n)
			reply.Data = slices.Clone(reply.Data)
			n.FillBytes(reply.Data[32*word:][:32])
		}
	}
}

// lookAfterDeposit makes sure of a record, since a look with nothing new makes none.
func (a *agent) lookAfterDeposit() {
	a.chain.Mint(a.chain.USDG, a.desk, devnet.Dollars(1))
	a.decide("DECLINE")
}

func (a *agent) remandate(edit func(*record.Mandate)) {
	next := *a.mandate
	next.Version++
	edit(&next)
	a.mandate = &next
}

func TestRecordsAgainstLogsAndRounds(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	asset := chain.Assets[0]
	balance := func(a *agent, token base.Address) evm.Call {
		return evm.NewCall(token, "balanceOf(address)", evm.AddressWord(a.desk))
	}
	latest, oneMore := evm.NewCall(asset.Feed, "latestRoundData()"), func(n *big.Int) { n.Add(n, big.NewInt(1)) }
	lying := func(t *testing.T, lie func(*agent)) *agent {
		a := newAgent(t, chain)
		a.trade()
		lie(a)
		a.lookAfterDeposit()
		a.misread = nil
		a.lookAfterDeposit()
		a.seal()
		chain.Advance(2 * time.Minute)
		return a
	}
	for name, c := range map[string]struct {
		lie  func(*agent)
		step string
	}{
		"cash that is not there":    {func(a *agent) { a.misstate(balance(a, chain.USDG), 0, oneMore) }, "check.balances"},
		"a token that is not there": {func(a *agent) { a.misstate(balance(a, asset.Token), 0, oneMore) }, "check.balances"},
		"an answer never given":     {func(a *agent) { a.misstate(latest, 1, oneMore) }, "check.feeds"},
		"an answer not yet given":   {func(a *agent) { a.misstate(latest, 3, func(n *big.Int) { n.Add(n, big.NewInt(15*60)) }) }, "check.feeds"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, lying(t, c.lie).auditWithoutState(t, nil), "verdict", "failed", c.step, "fail", "firstBad", 2)
		})
	}
	t.Run("a token that the Desk never listed", func(t *testing.T) {
		a, setup := newAgent(t, chain), deskSetup(chain)
		setup.Assets = setup.Assets[1:]
		a.history = realDesk(chain, setup)
		a.mandate.Desk = a.desk
		a.misstate(balance(a, asset.Token), 0, func(n *big.Int) { n.SetInt64(1e18) })
		a.lookAfterDeposit()
		a.seal()
		expect(t, a.auditWithoutState(t, nil), "verdict", "failed", "says", "held 1 of the token")
	})
	t.Run("a block that the chain replaced", func(t *testing.T) {
		a := newAgent(t, chain)
		a.lookAfterDeposit()
		chain.Reorg(2, false) // the deposit, and the block that the record quotes
		chain.Mine(3)
		a.seal()
		expect(t, a.auditWithoutState(t, nil), "verdict", "inconclusive", "firstBad", nil)
	})

	a := lying(t, func(*agent) {})
	whenAsked := func(text string, edit func(*evm.Response)) func([]byte, *evm.Response) {
		return func(asked []byte, answer *evm.Response) {
			if bytes.Contains(asked, []byte(text)) {
				edit(answer)
			}
		}
	}
	const transferTopic = "0xddf252ad"
	t.Run("an honest agent", func(t *testing.T) {
		report := a.auditWithoutState(t, nil)
		expect(t, report, "verdict", "verified", "check.statement", "pass", "check.balances", "pass", "check.feeds", "pass",
			"caveat.return_differs", false, "caveat.unchecked_return", false)
		if report.Statement == nil || len(report.Statement.Entries) != 4 || len(report.Statement.Earlier) != 1 {
			t.Errorf("the statement is %v", report.Statement)
		}
	})
	t.Run("logs that do not rebuild the balances", func(t *testing.T) {
		report := a.auditWithoutState(t, whenAsked(transferTopic, func(answer *evm.Response) {
			v := must(canon.Parse(answer.Body))
			logs := v.Get("result").Items()
			answer.Body = v.With("result", logs[min(1, len(logs)):]).Bytes()
		}))
		expect(t, report, "verdict", "verified", "statement", nil, "check.balances", "unknown", "balancesChecked", false, "caveat.unchecked_return", true)
	})
	t.Run("logs that are refused", func(t *testing.T) {
		report := a.auditWithoutState(t, whenAsked(transferTopic, func(answer *evm.Response) { *answer = evm.Response{Status: 413} }))
		expect(t, report, "verdict", "verified", "statement", nil, "check.statement", "unknown", "check.feeds", "pass")
	})
	t.Run("an outage in the statement", func(t *testing.T) {
		down, goDown := context.WithCancel(t.Context())
		defer goDown()
		report := a.auditWithoutState(t, func(asked []byte, answer *evm.Response) {
			if bytes.Contains(asked, []byte(transferTopic)) || down.Err() != nil {
				goDown()
				*answer = evm.Response{Status: 502}
			}
		})
		expect(t, report, "verdict", "inconclusive", "statement", nil)
	})
}

// Each of these histories is hashed, sealed and replayed properly under rules 1.
func TestReturnsThatTheChainDoesNotBearOut(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	asset := chain.Assets[0]
	move := func(by float64) {
		chain.Advance(time.Minute)
		for _, a := range chain.Assets[:2] {
			chain.SetPrice(a.Symbol, chain.Price(a.Symbol)*by)
		}
		chain.Advance(time.Hour)
	}
	byHand := func(a *agent, side string, amount *big.Int) {
		hash := base.Keccak([]byte(side), a.desk[:])
		a.send(owner, a.desk, contracts.Pack(side, asset.Token, amount, new(big.Int), big.NewInt((a.now()+base.Hour).Unix()), hash), hash)
	}
	for name, trick := range map[string]func(*agent){
		"the losers are taken off the mandate for their fall": func(a *agent) {
			listed := a.mandate.Assets
			move(0.5)
			other := chain.Assets[2]
			a.remandate(func(m *record.Mandate) {
				m.Assets = []record.Asset{{Symbol: other.Symbol, Token: other.Token, Pool: other.Pool, Feed: other.Feed, FeeTier: other.FeeTier}}
			})
			a.lookAfterDeposit()
			a.remandate(func(m *record.Mandate) { m.Assets = listed })
		},
		"the book starts again after a spell on paper": func(a *agent) {
			move(0.5)
			a.remandate(func(m *record.Mandate) {
				m.Mode, m.Paper = "paper", &record.Paper{Start: devnet.Dollars(10), PerActionCap: devnet.Dollars(1), DailyCap: devnet.Dollars(1)}
			})
			a.decide("DECLINE")
			a.remandate(func(m *record.Mandate) { m.Mode, m.Paper = "on_its_own", nil })
		},
		"money is lent between two records": func(a *agent) {
			had := chain.Balance(asset.Token, a.desk)
			chain.Mint(chain.USDG, a.desk, devnet.Dollars(10_000))
			byHand(a, "buy", devnet.Dollars(10_000))
			move(1.05)
			byHand(a, "sell", had.Sub(chain.Balance(asset.Token, a.desk), had))
			must(chain.Send(owner, a.desk, contracts.Pack("withdraw", chain.USDG, devnet.Dollars(10_000))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, chain)
			a.rules = 1
			a.trade()
			a.trade()
			a.lookAfterDeposit()
			a.seal()
			trick(a)
			a.lookAfterDeposit()
			// Only a sealed record's return is compared.
			if name == "the book starts again after a spell on paper" {
				expect(t, a.auditWithoutState(t, nil), "verdict", "verified", "caveat.return_differs", false)
			}
			a.seal()
			expect(t, a.auditWithoutState(t, nil), "verdict", "verified", "caveat.return_differs", true)
		})
	}
}

// The logs of a token that was bought and sold again add up just as well when all are left out.
func TestAnRPCThatLeavesLogsOutAccusesNobody(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	a := newAgent(t, chain)
	a.trade()
	a.lookAfterDeposit()
	for _, asset := range chain.Assets {
		if held := chain.Balance(asset.Token, a.desk); held.Sign() > 0 {
			hash := base.Keccak(asset.Token[:])
			a.send(owner, a.desk, contracts.Pack("sell", asset.Token, held, new(big.Int), big.NewInt((a.now()+base.Hour).Unix()), hash), hash)
		}
	}
	a.seal()
	for _, topic := range []string{"0xddf252ad", ""} {
		report := a.auditWithoutState(t, func(asked []byte, answer *evm.Response) {
			if v := must(canon.Parse(answer.Body)); v.Has("result") && bytes.Contains(asked, []byte("eth_getLogs")) && bytes.Contains(asked, []byte(topic)) {
				answer.Body = v.With("result", []canon.Value{}).Bytes()
			}
		})
		expect(t, report, "verdict", "verified", "statement", nil, "check.balances", "unknown", "balancesChecked", false)
	}
}

func TestARecordCannotQuoteABlockAfterItsSeal(t *testing.T) {
	a := newAgent(t, startChain(t, devnet.Options{}))
	a.decide("DECLINE")
	a.edit(1, "rules", nil)
	a.edit(1, "block.number", 1<<40)
	a.seal()
	expect(t, a.deepAudit(t), "verdict", "inconclusive", "says", "comes after block")
}
