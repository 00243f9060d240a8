package owner

import (
	"context"
	"errors"
	"math/big"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

var (
	ownerKey, operatorKey = devnet.Key("owner"), devnet.Key("operator")
	owner                 = devnet.AddressOf(ownerKey)
	oneToken              = devnet.Units("1", 18)
)

// A bench is a Desk that holds 1,000 USDG, one of each token at 100 USDG, and 100 USDG in the vault.
type bench struct {
	Session
	t     *testing.T
	chain *devnet.Chain
	proxy *devnettest.Proxy
	desk  base.Address
	log   strings.Builder
}

func newBench(t *testing.T) *bench {
	c := devnettest.Start(t, devnet.Options{Still: true})
	b := &bench{t: t, chain: c, proxy: devnettest.NewProxy(t, c, devnettest.Faults{})}
	b.desk = c.DeployDesk(c.Setup(owner, devnet.AddressOf(operatorKey), devnet.Dollars(100), devnet.Dollars(500)))
	c.Mint(c.USDG, b.desk, devnet.Dollars(1100))
	for _, a := range c.Assets {
		c.SetPrice(a.Symbol, 100)
		c.Mint(a.Token, b.desk, oneToken)
	}
	b.operate("sweep", devnet.Dollars(100))
	b.Session = Session{
		Account: transact.Account{RPC: transport.RPC(b.proxy.URL), ChainID: c.ID, Key: ownerKey}, Out: &b.log, Log: &b.log,
		Confirm: func(context.Context) error { return nil },
	}
	return b
}

func (b *bench) operate(function string, args ...any) {
	args = append(args, new(big.Int), big.NewInt(1<<40), desk.AmountWord(big.NewInt(int64(b.chain.Height()))))
	if _, err := b.chain.Send(operatorKey, b.desk, contracts.Pack(function, args...)); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) state() *deskstate.State {
	b.t.Helper()
	s, err := deskstate.Read(b.t.Context(), b.RPC, b.desk)
	if err != nil {
		b.t.Fatal(err)
	}
	return s
}

// ownerHas checks the owner's USDG, to within the pools' fees.
func (b *bench) ownerHas(whole int64) {
	b.t.Helper()
	if has := b.chain.Balance(b.chain.USDG, owner); has.Cmp(devnet.Dollars(whole)) > 0 || has.Cmp(devnet.Dollars(whole-1)) <= 0 {
		b.t.Errorf("the owner has %s, want about %d:\n%s", deskstate.USDG(has), whole, &b.log)
	}
}

func TestCloseTakesInKindWhatItCannotSellFairly(t *testing.T) {
	b := newBench(t)
	c := b.chain
	c.KillFeed("SPY")       // still sold, at the pool's price
	c.SetGap("NVDA", -3000) // someone has pushed the pool down
	c.PauseToken("AAPL", true)
	err := b.Close(t.Context(), b.state(), desk.BandBps)
	if err == nil || !strings.Contains(err.Error(), "still holds 1 AAPL") || !strings.Contains(b.log.String(), "token is paused") {
		t.Fatalf("%v:\n%s", err, &b.log)
	}
	b.ownerHas(1300)
	if c.Balance(c.Asset("NVDA").Token, owner).Cmp(oneToken) != 0 {
		t.Errorf("NVDA did not leave in kind:\n%s", &b.log)
	}

	c.PauseToken("AAPL", false)
	c.Mint(c.Asset("MSFT").Token, b.desk, big.NewInt(5)) // dust, which fetches nothing
	if err := b.Close(t.Context(), b.state(), desk.BandBps); err != nil || !b.state().Paused || b.state().Operator.IsZero() {
		t.Fatalf("%v:\n%s", err, &b.log)
	}
	b.ownerHas(1400)
}

func TestCloseFinishesThoughThingsChangeWhileItAsks(t *testing.T) {
	b, asked := newBench(t), 0
	b.Confirm = func(context.Context) error {
		if asked++; asked == 1 {
			b.chain.SetPrice("SPY", 90)
			b.operate("buy", b.chain.Asset("NVDA").Token, devnet.Dollars(50))
		}
		return nil
	}
	if err := b.Close(t.Context(), b.state(), desk.BandBps); err != nil || asked != 2 || b.state().Value().Sign() != 0 {
		t.Fatalf("asked %d times, %v:\n%s", asked, err, &b.log)
	}
	b.ownerHas(1490)
}

func TestAnRPCThatFailsIsNoReasonToTakeATokenInKind(t *testing.T) {
	b := newBench(t)
	s := b.state()
	height := b.chain.Height()
	ctx, cancel := context.WithCancel(t.Context())
	b.proxy.Set(devnettest.Faults{Before: func(call devnettest.Call) devnettest.Fault {
		if call.Method == "eth_call" {
			cancel()
			return devnettest.Disconnect
		}
		return devnettest.Pass
	}})
	if err := b.Close(ctx, s, desk.BandBps); err == nil || b.chain.Height() != height {
		t.Fatalf("%v:\n%s", err, &b.log)
	}
}

func TestMoneyMovesOnceThroughAFaultyRPC(t *testing.T) {
	b := newBench(t)
	var sends atomic.Int32
	faults := devnettest.PublicRPC()
	faults.Before = func(call devnettest.Call) devnettest.Fault {
		if call.Method == "eth_sendRawTransaction" && sends.Add(1) == 1 {
			return devnettest.Swallow
		}
		return devnettest.Pass
	}
	faults.After = func(call devnettest.Call) devnettest.Fault {
		if call.Method == "eth_sendRawTransaction" && sends.Load() == 2 {
			return devnettest.Disconnect
		}
		return devnettest.Pass
	}
	b.proxy.Set(faults)
	if err := b.Withdraw(t.Context(), b.state(), "250", "usdg"); err != nil || sends.Load() < 3 {
		t.Fatalf("after %d sends: %v", sends.Load(), err)
	}
	b.ownerHas(250)
}

func TestAHeldTransactionIsWaitedFor(t *testing.T) {
	b := newBench(t)
	b.chain.SetIntake(devnet.Hold)
	var sends atomic.Int32
	b.proxy.Set(devnettest.Faults{After: func(call devnettest.Call) devnettest.Fault {
		if call.Method == "eth_sendRawTransaction" && sends.Add(1) == 3 {
			b.chain.SetIntake(devnet.MineAtOnce)
		}
		return devnettest.Pass
	}})
	if err := b.Withdraw(t.Context(), b.state(), "all", "vault"); err != nil || b.chain.Balance(b.chain.Vault, owner).Sign() == 0 {
		t.Fatalf("%v:\n%s", err, &b.log)
	}
}

func TestNothingIsSentUnlessItCanBeAndTheOwnerAgrees(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	s, c := b.state(), b.chain
	c.PauseToken("SPY", true)
	// A contract whose code is one endless loop.
	looping, err := c.Send(ownerKey, base.Address{}, common.FromHex("635b6000566000526004601cf3"))
	if err != nil {
		t.Fatal(err)
	}
	height := c.Height()
	refused := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) || c.Height() != height {
			t.Errorf("got %v, want %q and no transaction", err, want)
		}
	}
	refused(b.Withdraw(ctx, s, "1000.000001", "USDG"), "holds only 1000 USDG")
	refused(b.Withdraw(ctx, s, "1,5", "USDG"), "not an amount")
	refused(b.Withdraw(ctx, s, "all", "TSLA"), `knows no token "TSLA"`)
	refused(b.Withdraw(ctx, s, "all", owner.String()), "is not a token")
	refused(b.Withdraw(ctx, s, "all", looping.ContractAddress.Hex()), "is not a token")
	refused(b.Withdraw(ctx, s, "all", "SPY"), "token is paused")
	refused(b.Deposit(ctx, s, devnet.Dollars(5), nil), "send it 5 USDG more")
	refused(b.Deposit(ctx, s, nil, devnet.Units("150", 18)), "send it at least 51 ETH")
	refused(b.SetOperator(ctx, s, owner), "two different addresses")
	refused(b.Checkpoint(ctx, s, base.Hash{}), "the hash is zero")
	_, err = deskstate.Read(ctx, b.RPC, c.Vault)
	refused(err, "is not a Desk")

	b.Confirm = func(context.Context) error { return errors.New("no") }
	refused(b.Close(ctx, s, desk.BandBps), "no")
	b.Key = operatorKey
	refused(b.Withdraw(ctx, s, "1", "USDG"), "the Desk's owner is")
	b.Key = devnet.Key("pauper")
	b.Confirm = func(context.Context) error { return nil }
	_, err = b.Deploy(ctx, Blueprint{Owner: devnet.AddressOf(b.Key), Operator: owner})
	refused(err, "has 0 ETH, which is too little for gas: send it at least 0.000")
}

func TestSellLeavesOnePositionUnderAHashThatSealsNothing(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	c, height := b.chain, b.chain.Height()
	c.SetGap("NVDA", -3000)
	for _, bad := range [][3]string{
		{"2", "SPY", "holds only 1 SPY"}, {"0", "SPY", "is zero"}, {"1", "USDG", "desk withdraw"}, {"all", "TSLA", "lists no token"},
		{"0.5", "NVDA", "it is worth 50 USDG and would fetch only 3"},
	} {
		if err := b.Sell(ctx, b.state(), bad[0], bad[1], desk.BandBps); err == nil || !strings.Contains(err.Error(), bad[2]) {
			t.Errorf("selling %s %s gave %v, want %q", bad[0], bad[1], err, bad[2])
		}
	}
	for _, sale := range [][2]string{{"0.25", "spy"}, {"all", "AAPL"}, {"all", "vault"}} {
		if err := b.Sell(ctx, b.state(), sale[0], sale[1], desk.BandBps); err != nil {
			t.Fatalf("%v:\n%s", err, &b.log)
		}
	}
	status := b.state().Status()
	if held := status.Balances; status.State != deskstate.Live || !strings.HasPrefix(held.CashUsdg, "1224.") || held.VaultUsdg != "0" ||
		held.Tokens[c.Asset("SPY").Token] != "0.75" || held.Tokens[c.Asset("AAPL").Token] != "0" {
		t.Errorf("the Desk is %s, and holds %+v", status.State, held)
	}
	events, err := b.RPC.Events(ctx, b.desk, height+1, c.Height())
	if err != nil || len(events) != 3 || events[2].Kind != evm.Redeemed {
		t.Fatalf("events %+v, %v", events, err)
	}
	for _, event := range events {
		if !desk.IsHandHash(event.DecisionHash) {
			t.Errorf("action %d carries %s", event.Seq, event.DecisionHash)
		}
	}
}
