package devnet_test

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"net/http"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/evm"
)

func ask(t *testing.T, c *devnet.Chain, at evm.Block, call evm.Call) evm.Reply {
	t.Helper()
	replies, err := transport.RPC(c.URL).Multicall(t.Context(), c.Multicall, at, call)
	if err != nil {
		t.Fatal(err)
	}
	return replies[0]
}

func poolPrice(t *testing.T, c *devnet.Chain, at evm.Block, a devnet.Asset) float64 {
	t.Helper()
	price, _ := new(big.Rat).SetFrac(evm.Pool{Token: a.Token, USDG: c.USDG}.Spot(ask(t, c, at, evm.NewCall(a.Pool, "slot0()")).Uint(0))).Float64()
	return price
}

func near(a, b float64) bool { return math.Abs(a/b-1) < 1e-6 }

func observe(a devnet.Asset, ago time.Duration) evm.Call {
	return evm.NewCall(a.Pool, "observe(uint32[])", evm.UintWord(32), evm.UintWord(1), evm.UintWord(uint64(ago.Seconds())))
}

func TestPoolsFollowTheMarketAndKeepTheirPast(t *testing.T) {
	c := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Assets: 16})
	then, sides := evm.At(c.Height()), map[int]int{}
	opening := c.Price("SPY")
	c.Advance(2 * time.Hour)
	for _, a := range c.Assets {
		sides[bytes.Compare(a.Token[:], c.USDG[:])]++
		if got := poolPrice(t, c, evm.Latest, a); !near(got, c.Price(a.Symbol)) {
			t.Errorf("%s: the pool is at %v and the market at %v", a.Symbol, got, c.Price(a.Symbol))
		}
		if !ask(t, c, then, observe(a, 73*time.Hour)).OK {
			t.Errorf("%s has no 3-day average at the start", a.Symbol)
		}
	}
	if sides[-1] != 8 || sides[1] != 8 {
		t.Errorf("tokens on each side of USDG: %v", sides)
	}
	if near(opening, c.Price("SPY")) || !near(poolPrice(t, c, then, c.Asset("SPY")), opening) {
		t.Error("the price must have moved, and the old one must still be readable")
	}
}

func TestASeedGivesOneChain(t *testing.T) {
	tip := func(seed uint64) evm.Header {
		c := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Seed: seed})
		header, err := transport.RPC(c.URL).Header(t.Context(), evm.Latest)
		if err != nil || header.Time.Unix() != devnettest.Tuesday.Unix() {
			t.Fatal(header, err)
		}
		return header
	}
	if first := tip(1); first != tip(1) || first == tip(2) {
		t.Error("the same seed, and no other, must give the same blocks")
	}
}

func TestFeedsStandStillWhileTheMarketIsClosed(t *testing.T) {
	c := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday.Add(8 * time.Hour), Observations: 1})
	spy := c.Asset("SPY")
	round := func() []byte { return ask(t, c, evm.Latest, evm.NewCall(spy.Feed, "latestRoundData()")).Data }
	atNight, price := round(), c.Price("SPY")
	if c.Advance(6 * time.Hour); !bytes.Equal(round(), atNight) || price == c.Price("SPY") {
		t.Error("at night only the pool moves")
	}
	if c.Advance(10 * time.Hour); bytes.Equal(round(), atNight) {
		t.Error("the feed must move again in the session")
	}
	if ask(t, c, evm.Latest, observe(spy, time.Hour)).OK {
		t.Error("a pool with one observation has no past")
	}
}

func TestThePresetsPoolsAreWhereUniswapPutsThem(t *testing.T) {
	c := devnettest.StartRobinhood(t)
	for i, a := range c.Assets {
		if want := evm.KnownChain(c.ID).Assets[i].Pool; a.Pool != want {
			t.Errorf("%s: the factory made %s, and the preset says %s", a.Symbol, a.Pool, want)
		}
	}
}

// A payer sends transactions over RPC, as go-ethereum's own client does.
type payer struct {
	*ethclient.Client
	t     *testing.T
	chain *devnet.Chain
}

func newPayer(t *testing.T, c *devnet.Chain, url string) payer {
	client, err := ethclient.Dial(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	c.Fund(devnet.AddressOf(devnet.Key("payer")))
	return payer{client, t, c}
}

func (p payer) pay(nonce uint64, gwei int64) (common.Hash, error) {
	fee := big.NewInt(gwei * 1e9)
	tx := types.MustSignNewTx(devnet.Key("payer"), types.LatestSignerForChainID(big.NewInt(int64(p.chain.ID))),
		&types.DynamicFeeTx{Nonce: nonce, Gas: 21_000, GasFeeCap: fee, GasTipCap: fee, To: &common.Address{1}})
	return tx.Hash(), p.SendTransaction(p.t.Context(), tx)
}

// block is where a transaction was mined, or 0.
func (p payer) block(tx common.Hash) uint64 {
	p.t.Helper()
	receipt, err := p.TransactionReceipt(p.t.Context(), tx)
	if errors.Is(err, ethereum.NotFound) {
		return 0
	} else if err != nil {
		p.t.Fatal(err)
	}
	return receipt.BlockNumber.Uint64()
}

func TestIntakes(t *testing.T) {
	c := devnettest.Start(t, devnet.Options{Still: true})
	p := newPayer(t, c, c.URL)
	if tx, err := p.pay(0, 10); err != nil || p.block(tx) != c.Height() {
		t.Fatal("not mined at once:", err)
	}
	for _, nonce := range []uint64{0, 2} {
		if _, err := p.pay(nonce, 11); err == nil {
			t.Errorf("nonce %d was taken", nonce)
		}
	}
	c.SetIntake(devnet.Drop)
	dropped, errDropped := p.pay(1, 10)
	c.SetIntake(devnet.Hold)
	replaced, errReplaced := p.pay(1, 100)
	_, errCheap := p.pay(1, 109)
	held, errHeld := p.pay(1, 110)
	if err := errors.Join(errDropped, errReplaced, errHeld); err != nil || errCheap == nil || p.block(held) != 0 {
		t.Fatal(err, errCheap)
	}
	if nonce, _ := p.PendingNonceAt(t.Context(), common.Address(devnet.AddressOf(devnet.Key("payer")))); nonce != 2 {
		t.Errorf("the pending nonce is %d", nonce)
	}
	if c.SetIntake(devnet.MineAtOnce); p.block(held) == 0 || p.block(replaced) != 0 || p.block(dropped) != 0 {
		t.Error("only the last one held must be mined")
	}
}

func TestReorg(t *testing.T) {
	c := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday})
	p := newPayer(t, c, c.URL)
	tx, _ := p.pay(0, 1)
	was := p.block(tx)
	c.Advance(time.Hour)
	if c.Reorg(2, true); p.block(tx) != was+1 {
		t.Errorf("kept, it moved from block %d to %d", was, p.block(tx))
	}
	if c.Reorg(2, false); p.block(tx) != 0 || !near(poolPrice(t, c, evm.Latest, c.Assets[0]), c.Price("SPY")) {
		t.Error("the transaction must be gone, and the market's move must not")
	}
	if _, _, err := p.TransactionByHash(t.Context(), tx); !errors.Is(err, ethereum.NotFound) {
		t.Errorf("it is still known: %v", err)
	}
	if _, err := p.pay(0, 2); err != nil {
		t.Errorf("its nonce is not free: %v", err)
	}
	final, err := transport.RPC(c.URL).Header(t.Context(), evm.Finalized)
	if err != nil || final.Time.Unix() != devnettest.Tuesday.Unix() {
		t.Errorf("the finalized block must be the last one that is 15 minutes old: %v, %v", final, err)
	}
}

func TestAnyPageMayCallButNotAdminister(t *testing.T) {
	c := devnettest.Start(t, devnet.Options{Still: true})
	preflight, _ := http.NewRequest(http.MethodOptions, c.URL, nil)
	response, err := http.DefaultClient.Do(preflight)
	if err != nil || response.Header.Get("Access-Control-Allow-Origin") != "*" || response.Header.Get("Access-Control-Allow-Headers") == "" {
		t.Fatal(response, err)
	}
	if modules := transport.RPC(c.URL).Do(t.Context(), evm.Request{Method: "rpc_modules"}).Value; modules.Has("admin") || modules.Has("debug") || !modules.Has("eth") {
		t.Errorf("%s", modules.Bytes())
	}
}

func BenchmarkAnHourOfMarket(b *testing.B) {
	c := devnettest.Start(b, devnet.Options{Start: devnettest.Tuesday})
	for b.Loop() {
		c.Advance(time.Hour)
	}
}
