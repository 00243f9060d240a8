package verify_test

import (
	"math/big"
	"testing"
	"time"

	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/looptest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/snapshot"
)

// An agent drives the rules against a real Desk, and can be made to lie at each point.
type agent struct {
	*history
	t       testing.TB
	rpc     *evm.Client
	mandate *record.Mandate
	last    *rules.Decision
	rules   int64
	// misread may change the reply to a call before the rules see it.
	misread func(call evm.Call, reply *evm.Reply)
}

func deskSetup(chain *devnet.Chain) contracts.Setup {
	return chain.Setup(devnet.AddressOf(owner), devnet.AddressOf(operator), devnet.Dollars(100), devnet.Dollars(1000))
}

func realDesk(chain *devnet.Chain, setup contracts.Setup) *history {
	return &history{chain: chain, desk: chain.DeployDesk(setup), extra: map[string][]byte{}}
}

func newAgent(t testing.TB, chain *devnet.Chain) *agent {
	a := &agent{history: realDesk(chain, deskSetup(chain)), t: t, rules: rules.Newest(), rpc: evm.NewClient(&nodes{chain: chain}, rpcURL("honest"))}
	chain.Mint(chain.USDG, a.desk, devnet.Dollars(1000))
	a.mandate = &record.Mandate{
		Version: 1, ChainID: chain.ID, Desk: a.desk, Name: "test", Strategy: "rebalance", Mode: "on_its_own",
		USDG: chain.USDG, Quoter: chain.Quoter, EthUsdFeed: chain.EthUsdFeed, Limits: record.DefaultLimits(),
	}
	for _, asset := range chain.Assets[:2] {
		a.mandate.Assets = append(a.mandate.Assets, record.Asset{Symbol: asset.Symbol, Token: asset.Token, Pool: asset.Pool, Feed: asset.Feed, FeeTier: asset.FeeTier, TargetBps: 3000})
	}
	return a
}

func answer(option string) string {
	return `{"option":"` + option + `","partPercent":null,"headline":"In line","confidencePercent":70,` +
		`"reasons":[{"text":"The gap is small.","evidenceIds":["price"]}],"rejected":[],"warnings":[]}`
}

// decide takes one look, a quarter of an hour on, and appends its record.
func (a *agent) decide(option string) *rules.Decision {
	a.chain.Advance(15 * time.Minute)
	return a.decideNow(option)
}

func (a *agent) decideNow(option string) *rules.Decision {
	return a.decideAt(a.chain.Height(), 0, option)
}

// decideAt looks at any block, and dates the record a while after it.
func (a *agent) decideAt(number uint64, after base.Time, option string) *rules.Decision {
	ctx := a.t.Context()
	block := must(a.rpc.Header(ctx, evm.At(number)))
	send := func(calls []evm.Call) []evm.Reply {
		replies := must(a.rpc.Multicall(ctx, a.chain.Multicall, evm.At(block.Number), calls...))
		for i := 0; i < len(calls) && a.misread != nil; i++ {
			a.misread(calls[i], &replies[i])
		}
		return replies
	}
	a.last = looptest.World{
		Block: block, Call: send, Events: must(a.rpc.Events(ctx, a.desk, 0, block.Number)),
		Advise: func(q *rules.Question) *rules.Answer {
			a.extra[archive.SnapshotPath(snapshot.Name(q.Snapshot))] = q.Snapshot
			return &rules.Answer{Model: "some-model", Mode: "raw", Raw: answer(option), FinishReason: "stop", LatencyMs: 3000, TotalTokens: 900}
		},
	}.Step(a.t, loop.Look{
		Rules: a.rules, Mandate: a.mandate, Slot: block.Time + after, Trigger: "schedule", Now: func() base.Time { return block.Time + after + 4*base.Second },
		Tip: loop.Tip{Seq: uint64(len(a.records)), Fingerprint: a.newest(), Decision: a.last},
	})
	a.extra[archive.MandatePath(a.mandate.Fingerprint())] = a.mandate.Bytes()
	a.records = append(a.records, a.last.Record)
	return a.last
}

// trade looks, and sends the trade that comes of it.
func (a *agent) trade() {
	order := a.decide("ACT_NOW").Order
	a.send(operator, a.desk, contracts.Pack(order.Side, order.Token, order.AmountIn, order.MinOut, big.NewInt(order.Deadline.Unix()), a.newest()), a.newest())
}

// seal has a real Desk checkpoint the newest record.
func (h *history) seal() {
	h.send(operator, h.desk, h.checkpointCall(), h.newest())
}

func (h *history) checkpointCall() []byte {
	return contracts.Pack("checkpoint", h.newest(), big.NewInt((h.now() + base.Hour).Unix()))
}
