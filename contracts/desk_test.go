package contracts_test

import (
	"bytes"
	"errors"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/accounts/abi"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

var pack = contracts.Pack

func TestEachActionMovesTheHeadAndSaysWhatMoved(t *testing.T) {
	r := newRig(t)
	var head base.Hash
	var seq uint64
	act := func(kind evm.EventKind, from, to base.Address, data []byte) evm.Event {
		t.Helper()
		hadFrom, hadTo := r.Balance(from, r.desk), r.Balance(to, r.desk)
		e := r.ok(operator, data)
		seq++
		head = evm.NextHead(head, seq, evm.UintWord(r.hashes))
		if e.Kind != kind || e.Seq != seq || e.DecisionHash != evm.UintWord(r.hashes) || r.view("head").Word(0) != head || r.view("seq").Word(0) != evm.UintWord(seq) {
			t.Fatalf("%s: %+v", kind, e)
		}
		if kind != evm.Checkpoint {
			r.equal("in", e.In, hadFrom.Sub(hadFrom, r.Balance(from, r.desk)))
			r.equal("out", e.Out, hadTo.Sub(r.Balance(to, r.desk), hadTo))
		}
		return e
	}
	// USDG is token1 of the first pool and token0 of the second.
	for _, a := range r.Assets[:2] {
		bought := act(evm.Bought, r.USDG, a.Token, r.buy(a.Token, usd(50)))
		r.equal("the feed's price", bought.FeedPrice, big.NewInt(int64(r.Price(a.Symbol)*1e8)))
		act(evm.Sold, a.Token, r.USDG, r.sell(a.Token, bought.Out))
	}
	swept := act(evm.Swept, r.USDG, r.Vault, pack("sweep", usd(5000), zero, never, r.fresh()))
	act(evm.Redeemed, r.Vault, r.USDG, pack("redeem", swept.Out, zero, never, r.fresh()))
	act(evm.Checkpoint, r.USDG, r.USDG, pack("checkpoint", r.fresh(), never))

	for _, control := range [][]byte{
		pack("pause"), pack("resume"), pack("setLimits", usd(1), usd(2)), pack("setOperator", addr(stranger)),
		pack("unlist", r.spy), pack("list", r.spy, r.Asset("SPY").Feed, big.NewInt(500)), pack("withdraw", r.USDG, usd(1)),
	} {
		receipt, err := r.Send(owner, r.desk, control)
		if err != nil || base.Address(receipt.Logs[len(receipt.Logs)-1].Address) != r.desk || r.view("head").Word(0) != head {
			t.Fatalf("%x must emit an event outside seq: %v", control[:4], err)
		}
	}
}

func TestCaps(t *testing.T) {
	r := newRig(t)
	r.refused("OverActionCap", operator, r.buy(r.spy, plus(usd(100), 1)))
	r.ok(operator, r.buy(r.spy, usd(100)))
	r.Advance(12 * time.Hour)
	r.ok(operator, r.buy(r.spy, usd(100)))
	r.refused("OverDailyCap", operator, r.buy(r.spy, plus(usd(50), 1)))
	r.ok(operator, r.buy(r.spy, usd(50)))

	// The window rolls: midnight frees nothing, and each trade leaves it 24 hours on.
	r.Advance(12*time.Hour - time.Second)
	r.refused("OverDailyCap", operator, r.buy(r.spy, big.NewInt(1)))
	r.Advance(time.Second)
	r.equal("spentToday", r.view("spentToday").Uint(0), usd(150))
	r.ok(operator, r.buy(r.spy, usd(100)))

	// Neither a new operator nor new limits wipe the slate; the vault and the owner are not counted.
	r.ok(owner, pack("setOperator", addr(stranger)))
	r.ok(owner, pack("setLimits", usd(100), usd(200)))
	r.refused("OverDailyCap", stranger, r.buy(r.spy, big.NewInt(1)))
	r.ok(stranger, pack("sweep", usd(5000), zero, never, r.fresh()))
	r.ok(owner, r.buy(r.spy, usd(1000)))
	r.equal("spentToday", r.view("spentToday").Uint(0), usd(250))
}

func TestASaleCountsTheLargerOfProceedsAndValue(t *testing.T) {
	r := newRig(t)
	r.SetPrice("SPY", 100)
	one := devnet.Units("1", 18)
	r.Mint(r.spy, r.desk, devnet.Units("10", 18))
	r.SetGap("SPY", -500)
	r.refused("OverActionCap", operator, r.sell(r.spy, devnet.Units("1.01", 18)))
	r.equal("counted", r.ok(operator, r.sell(r.spy, one)).Counted, usd(100))
	r.SetGap("SPY", 500)
	r.refused("OverActionCap", operator, r.sell(r.spy, one))
	sold := r.ok(operator, r.sell(r.spy, devnet.Units("0.9", 18)))
	r.equal("counted", sold.Counted, sold.Out)
}

func TestBand(t *testing.T) {
	r := newRig(t)
	r.ok(owner, r.buy(r.spy, usd(1000)))
	tenth := devnet.Units("0.01", 18)
	r.SetGap("SPY", 900)
	r.refused("OutsideBand", operator, r.buy(r.spy, usd(10)))
	r.ok(operator, r.sell(r.spy, tenth))
	r.SetGap("SPY", -850)
	r.refused("OutsideBand", operator, r.sell(r.spy, tenth))
	r.ok(operator, r.buy(r.spy, usd(10)))
	r.SetGap("SPY", -750)
	r.ok(operator, r.sell(r.spy, tenth))
}

func TestDeadFeed(t *testing.T) {
	r := newRig(t)
	price, sixDaysAgo := big.NewInt(660e8), r.Now().Add(-6*24*time.Hour)
	r.SetFeed("SPY", price, sixDaysAgo)
	held := r.ok(operator, r.buy(r.spy, usd(10))).Out
	for answer, at := range map[*big.Int]time.Time{price: sixDaysAgo.Add(-time.Second), zero: r.Now(), big.NewInt(-1): r.Now()} {
		r.SetFeed("SPY", answer, at)
		r.refused("FeedDead", operator, r.buy(r.spy, usd(10)))
		r.refused("FeedDead", operator, r.sell(r.spy, held))
	}
}

// moves are the four calls that move tokens, on a Desk that can make each.
func (r *rig) moves() func(minOut, deadline *big.Int, hash base.Hash) [][]byte {
	r.ok(owner, r.buy(r.spy, usd(1000)))
	r.ok(owner, pack("sweep", usd(1000), zero, never, r.fresh()))
	return func(minOut, deadline *big.Int, hash base.Hash) [][]byte {
		return [][]byte{
			pack("buy", r.spy, usd(1), minOut, deadline, hash), pack("sell", r.spy, big.NewInt(1e15), minOut, deadline, hash),
			pack("sweep", usd(1), minOut, deadline, hash), pack("redeem", big.NewInt(1e18), minOut, deadline, hash),
		}
	}
}

func TestAHashPaysOnce(t *testing.T) {
	r := newRig(t)
	moves := r.moves()
	for i := range 4 {
		hash := r.fresh()
		r.ok(operator, pack("checkpoint", hash, never))
		if r.view("spent", hash).Uint(0).Sign() != 0 {
			t.Fatal("a checkpoint spent its hash")
		}
		r.ok(operator, moves(zero, never, hash)[i])
		for _, again := range moves(zero, never, hash) {
			r.refused("HashSpent", operator, again)
			r.refused("HashSpent", owner, again)
		}
		r.ok(operator, pack("checkpoint", hash, never))
	}
}

func TestEveryActionNeedsAHashADeadlineAndItsMinOut(t *testing.T) {
	r := newRig(t)
	moves, now := r.moves(), big.NewInt(r.Now().Unix())
	for _, data := range append(moves(zero, never, base.Hash{}), pack("checkpoint", base.Hash{}, never)) {
		r.refused("ZeroHash", operator, data)
	}
	for _, data := range append(moves(zero, plus(now, -1), r.fresh()), pack("checkpoint", r.fresh(), plus(now, -1))) {
		r.refused("Expired", operator, data)
	}
	for i := range 4 {
		hash := r.fresh()
		quote, err := r.Call(addr(operator), r.desk, moves(zero, now, hash)[i])
		if err != nil {
			t.Fatal(err)
		}
		out := new(big.Int).SetBytes(quote)
		r.refused("BelowMinOut", operator, moves(plus(out, 1), now, hash)[i])
		r.ok(operator, moves(out, now, hash)[i])
	}
	// To Uniswap's router, an amount of 0 means all that the router holds.
	r.refused("ZeroAmount", operator, r.buy(r.spy, zero))
	r.refused("BelowMinOut", operator, r.sell(r.spy, big.NewInt(1000)))
}

func TestRoles(t *testing.T) {
	r := newRig(t)
	for _, data := range [][]byte{
		pack("withdraw", r.USDG, usd(1)), pack("resume"), pack("setLimits", never, never), pack("setOperator", addr(stranger)),
		pack("list", r.spy, r.Asset("SPY").Feed, big.NewInt(500)), pack("unlist", r.spy),
	} {
		r.refused("NotOwner", operator, data)
		r.refused("NotOwner", stranger, data)
	}
	actions := append(r.moves()(zero, never, r.fresh()), pack("checkpoint", r.fresh(), never), pack("pause"))
	r.refused("BadRoles", owner, pack("setOperator", addr(owner)))
	r.ok(owner, pack("setOperator", base.Address{}))
	for _, data := range actions {
		r.refused("NotOwnerOrOperator", stranger, data)
		r.refused("NotOwnerOrOperator", operator, data)
	}
}

func TestPause(t *testing.T) {
	r := newRig(t)
	moves := r.moves()
	r.ok(operator, pack("pause"))
	for i, data := range moves(zero, never, r.fresh()) {
		r.refused("DeskPaused", operator, data)
		r.ok(owner, moves(zero, never, r.fresh())[i])
	}
	r.ok(operator, pack("checkpoint", r.fresh(), never))
	r.ok(owner, pack("resume"))
	r.ok(operator, r.buy(r.spy, usd(1)))
}

func TestNothingKeepsTheOwnerFromTheMoney(t *testing.T) {
	r := newRig(t)
	held := r.ok(owner, r.buy(r.spy, usd(5000))).Out
	r.ok(operator, pack("pause"))
	r.ok(owner, pack("unlist", r.spy))
	r.ok(owner, pack("setLimits", zero, zero))
	r.SetGap("SPY", -2000)
	r.KillFeed("SPY")
	sold := r.ok(owner, r.sell(r.spy, plus(held, -7)))
	r.ok(owner, pack("withdraw", r.spy, big.NewInt(7)))
	r.ok(owner, pack("withdraw", r.USDG, abi.MaxUint256))
	r.equal("the owner's SPY", r.Balance(r.spy, addr(owner)), big.NewInt(7))
	r.equal("the owner's USDG", r.Balance(r.USDG, addr(owner)), new(big.Int).Add(usd(5000), sold.Out))
}

func TestListing(t *testing.T) {
	r := newRig(t)
	spy, tier := r.Asset("SPY"), big.NewInt(500)
	if l := r.view("listing", r.spy); l.Address(0) != spy.Pool || l.Address(1) != spy.Feed {
		t.Fatalf("%x", l.Data)
	}
	r.refused("NotListed", operator, r.buy(r.Vault, usd(1)))
	r.refused("NotListed", owner, r.buy(r.Vault, usd(1)))
	r.ok(owner, pack("unlist", r.spy))
	r.refused("NotListed", operator, r.buy(r.spy, usd(1)))
	r.refused("FeedIsFixed", owner, pack("list", r.spy, r.EthUsdFeed, tier))
	r.refused("NoPool", owner, pack("list", r.spy, spy.Feed, big.NewInt(10_000)))
	r.refused("BadWiring", owner, pack("list", r.USDG, spy.Feed, tier))
	r.refused("BadWiring", owner, pack("list", r.Vault, spy.Feed, tier))
	r.ok(owner, pack("list", r.spy, spy.Feed, tier))
	r.ok(operator, r.buy(r.spy, usd(1)))
	var tokens []base.Address
	if err := contracts.Unpack("tokens", r.view("tokens").Data, &tokens); err != nil || len(tokens) != 4 || tokens[0] != r.spy {
		t.Fatal(tokens, err)
	}
}

func TestABadSetupIsRefused(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		reason string
		spoil  func(*contracts.Setup)
	}{
		{"BadRoles", func(s *contracts.Setup) { s.Operator = s.Owner }},
		{"BadRoles", func(s *contracts.Setup) { s.Owner = base.Address{} }},
		{"BadWiring", func(s *contracts.Setup) { s.Router = base.Address{} }},
		{"BadWiring", func(s *contracts.Setup) { s.Vault = r.deploy(standIns, "Vault", r.spy).at }},
		{"WrongDecimals", func(s *contracts.Setup) { s.USDG = r.spy }},
		{"WrongDecimals", func(s *contracts.Setup) { s.Assets[0].Feed = r.USDG }},
	} {
		setup := r.Setup(addr(owner), addr(operator), zero, zero)
		c.spoil(&setup)
		if _, err := r.Call(addr(owner), base.Address{}, contracts.Deploy(setup)); !errors.Is(err, devnet.Revert(c.reason)) {
			t.Errorf("got %v, want %s", err, c.reason)
		}
	}
}

func TestADeskThatOnlySealsHasTheSameCode(t *testing.T) {
	r := newRig(t)
	code := func() []byte {
		code, err := transport.RPC(r.URL).Do(t.Context(), evm.CodeRequest(r.desk, evm.Latest)).Bytes()
		if err != nil {
			t.Fatal(err)
		}
		return code
	}
	full := code()
	r.desk = r.DeployDesk(contracts.Setup{Owner: addr(stranger), Operator: addr(operator)})
	if !bytes.Equal(code(), full) || !evm.IsDeskCode(full) || bytes.Contains(full, []byte("solc")) {
		t.Fatal("every Desk must have the released code, with no metadata")
	}
	r.ok(operator, pack("checkpoint", r.fresh(), never))
	r.refused("NotListed", operator, r.buy(r.spy, usd(1)))
	r.refused("NoVault", operator, pack("sweep", usd(1), zero, never, r.fresh()))
	r.Mint(r.USDG, r.desk, usd(5))
	r.ok(stranger, pack("withdraw", r.USDG, usd(5)))
}

func TestAHostileTokenIsJudgedByBalances(t *testing.T) {
	r := newRig(t)
	evil, _ := r.listHostile()
	held := r.ok(operator, r.buy(evil.at, usd(10))).Out
	part := new(big.Int).Rsh(held, 2)
	for _, c := range []struct {
		trick  uint8
		data   []byte
		reason string
	}{
		{skim, r.buy(evil.at, usd(10)), "OutsideBand"},
		{skim, pack("buy", evil.at, usd(10), plus(held, -1e15), never, r.fresh()), "BelowMinOut"},
		{vanish, r.buy(evil.at, usd(10)), "BelowMinOut"},
		{overcharge, r.sell(evil.at, part), "PartlyFilled"},
		{refuse, r.sell(evil.at, part), "STF"},
	} {
		evil.do("arm", c.trick, r.desk, []byte{})
		r.refused(c.reason, operator, c.data)
	}

	// Even as the operator it cannot act in the middle of an action.
	r.ok(owner, pack("setOperator", evil.at))
	for _, inner := range slices.Concat(r.moves()(zero, never, r.fresh()), [][]byte{pack("checkpoint", r.fresh(), never)}) {
		evil.do("arm", callBack, r.desk, inner)
		evil.do("relay", r.desk, r.buy(evil.at, usd(1)))
	}
	r.equal("accepted calls", r.read(evm.NewCall(evil.at, "accepted()")).Uint(0), zero)
	evil.do("arm", callBack, r.desk, pack("pause"))
	evil.do("relay", r.desk, r.buy(evil.at, usd(1)))
	r.equal("accepted calls, once it only pauses", r.read(evm.NewCall(evil.at, "accepted()")).Uint(0), big.NewInt(1))
}
