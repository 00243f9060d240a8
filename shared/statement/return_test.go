package statement_test

import (
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/statement"
)

func TestHonestDesks(t *testing.T) {
	w := newWorld(t)
	t.Run("every figure", func(t *testing.T) {
		w.SetPrice("NVDA", 100)
		b := w.open(t)
		b.give(b.token("NVDA"), devnet.Units("10", 18))
		b.shift("NVDA", 1.2) // 2,200: +10%
		b.shift("SPY", 1.05)
		b.AdvanceTo(time.Date(2026, 10, 1, 15, 0, 0, 0, time.UTC))
		b.shift("NVDA", 0.45) // 1,540: -30%
		b.withdraw(b.USDG, devnet.Dollars(540))
		b.shift("NVDA", 2) // 1,540 from 1,000
		s := b.wantTruth()
		want(t, "caveats, with a gain of 3.6% of the average", caveats(s), "small_base", "owner_moves")
		want(t, "entries", kinds(s), "deposit", "deposit", "withdrawal")
		want(t, "words", []string{s.State, s.Prices, s.Holdings[1].Symbol, s.Entries[2].By}, "live", "known", "NVDA", "owner")
		want(t, "money", []int64{s.Value.Int64(), s.Deposited.Int64(), s.Withdrawn.Int64(), s.Gain.Int64()}, 1540e6, 2000e6, 540e6, 80e6)
		want(t, "bps", []int64{*s.ReturnBps, *s.BenchmarkReturnBps, *s.MaxDrawdownBps, *s.FundedDays, s.Holdings[1].WeightBps}, 1858, 500, 3001, 9, 7013)
		wantNear(t, "the follower, who pays the fee on half its money and on a little more", *s.FollowerReturnBps, 1854)
		if average := units(s.AverageValue, 6); average < 2199 || average > 2200 {
			t.Errorf("the average is %f, after nine days at 2,200", average)
		}
		first, last := s.Days[0], s.Days[len(s.Days)-1]
		want[any](t, "days", []any{len(s.Days), first.Name, first.Time.String(), last.Name, last.ReturnBps}, 7, "2026-09-22", "2026-09-22T20:00:00.000Z", "2026-09-30", int64(1000))
		want(t, "months", []int64{s.Months[0].ReturnBps, *s.Months[0].BenchmarkReturnBps, s.Months[1].ReturnBps, *s.Months[1].BenchmarkReturnBps}, 1000, 500, 780, 0)
		want(t, "earlier returns", []int64{returnAt(s, s.Since-1), returnAt(s, last.Time), returnAt(s, s.Entries[2].Time), returnAt(s, s.Time+base.Day)}, 0, 1000, -2300, 1858)
	})
	t.Run("each state", func(t *testing.T) {
		b := w.open(t)
		b.buy(operator, "NVDA", 500)
		b.shift("NVDA", 0.8)
		b.send(owner, b.call("setOperator", base.Address{}))
		states := []string{b.wantTruth().State}
		b.send(owner, b.call("pause"))
		states = append(states, b.wantTruth().State)
		b.send(owner, b.move("sell", b.token("NVDA"), b.held(b.token("NVDA"))))
		b.withdraw(b.USDG, b.held(b.USDG))
		b.Advance(100 * 24 * time.Hour)
		s := b.wantTruth()
		want(t, "caveats of a desk that closed long ago", caveats(s))
		if !strings.Contains(s.Summary, "stood empty, or nearly so, for 100 days") || *s.FundedDays != 0 {
			t.Errorf("after %d funded days: %s", *s.FundedDays, s.Summary)
		}
		want(t, "senders", []string{s.Entries[1].By, s.Entries[2].By}, "operator", "owner")
		empty := w.bookAt(t, w.create(contracts.Deploy(w.setup(devnet.AddressOf(owner), "SPY")))).read(wire{})
		sealing := w.bookAt(t, w.create(contracts.Deploy(contracts.Setup{Owner: devnet.AddressOf(owner)}))).read(wire{})
		want(t, "states", append(states, s.State, empty.State, sealing.State), "no_operator", "paused", "closed", "live", "seal_only")
		want(t, "returns of desks that never held anything", []*int64{empty.ReturnBps, sealing.ReturnBps, empty.FollowerReturnBps}, nil, nil, nil)
	})
	t.Run("money sent before the deployment", func(t *testing.T) {
		next := crypto.CreateAddress(crypto.PubkeyToAddress(stranger.PublicKey), 0)
		b := w.bookAt(t, base.Address(next), "NVDA")
		b.Mint(b.token("NVDA"), b.address, devnet.Units("3", 18))
		b.Mint(b.USDG, b.address, devnet.Dollars(100))
		b.shift("NVDA", 2)
		b.flow(func() {
			must(w.Send(stranger, base.Address{}, contracts.Deploy(w.setup(devnet.AddressOf(owner), "NVDA"))))
		})
		b.paidIn = b.start
		b.shift("NVDA", 1.1)
		b.wantTruth()
	})
	t.Run("a wallet pays in and trades in one transaction", func(t *testing.T) {
		// It runs the code at the address that it is sent.
		wallet := w.create(program.New().ReturnViaCodeCopy(program.New().Op(vm.PUSH0, vm.PUSH0, vm.PUSH0, vm.PUSH0, vm.PUSH0, vm.CALLDATALOAD, vm.GAS, vm.DELEGATECALL).Bytes()).Bytes())
		b := w.bookAt(t, w.create(contracts.Deploy(w.setup(wallet, "NVDA"))), "NVDA")
		b.deposit(10)
		b.Mint(b.USDG, wallet, devnet.Dollars(50_000))
		script := calling(program.New(), erc20(b.USDG, "transfer", b.address, devnet.Dollars(50_000)), b.move("buy", b.token("NVDA"), devnet.Dollars(50_000)))
		word := evm.AddressWord(w.create(program.New().ReturnViaCodeCopy(script.Bytes()).Bytes()))
		b.send(owner, evm.Call{To: wallet, Data: word[:]})
		b.start, b.paidIn = b.start+50_000, b.paidIn+50_000
		s := b.wantTruth()
		want(t, "entries", kinds(s), "deposit", "deposit", "buy")
		wantNear(t, "the return, which is the pool's fee", *s.ReturnBps, -5.5)
	})
	t.Run("the vault", func(t *testing.T) {
		b := w.open(t)
		b.send(operator, b.move("sweep", devnet.Dollars(800)))
		b.Advance(30 * 24 * time.Hour)
		b.yield()
		b.payIntoVault(devnet.Dollars(100))
		b.payIntoVault(big.NewInt(3)) // too little to show a price
		b.deposit(9000)
		b.Advance(30 * 24 * time.Hour)
		b.yield()
		// No event has shown that yield yet, so the next one must.
		b.flow(func() {
			b.send(stranger, erc20(b.Vault, "transfer", b.address, b.Balance(b.Vault, devnet.AddressOf(stranger))))
		})
		b.send(owner, b.move("redeem", devnet.Units("100", 18)))
		b.yield()
		s := b.wantTruth()
		want(t, "entries", kinds(s), "deposit", "sweep", "deposit", "deposit", "redeem")
		want(t, "senders", []string{s.Entries[1].By, s.Entries[4].By, s.Holdings[1].Symbol}, "operator", "owner", "vUSDG")
	})
	t.Run("feeds that change phase and scale", func(t *testing.T) {
		w.MisscaleFeed("NVDA", true)
		b := w.open(t)
		b.give(b.token("NVDA"), devnet.Units("5", 18))
		b.shift("NVDA", 1.3)
		for range 130 { // more rounds than one call reads
			b.Advance(time.Minute)
		}
		b.deposit(700)
		w.MisscaleFeed("NVDA", false)
		for _, by := range []float64{0.7, 1.1} {
			w.NextFeedPhase("NVDA")
			b.shift("NVDA", by)
			b.withdraw(b.token("NVDA"), devnet.Units("1", 18))
		}
		b.wantTruth()
	})
	t.Run("a claim from just before a withdrawal", func(t *testing.T) {
		b := w.open(t)
		read := b.Height()
		b.withdraw(b.USDG, devnet.Dollars(900))
		s := b.wantTruth()
		var values []int64
		for _, m := range []statement.Moment{
			{Time: s.Entries[1].Time - 1},
			{Time: s.Entries[1].Time + 30*base.Second, Block: read},
			{Time: s.Entries[1].Time + 30*base.Second},
			{Time: s.Entries[1].Time + base.Hour, Block: read}, // an old block under a new date
		} {
			values = append(values, s.At(m).Value.Int64())
		}
		want(t, "values", values, 1000e6, 1000e6, 100e6, 100e6)
	})
	t.Run("dust", func(t *testing.T) {
		b := w.open(t)
		b.buy(operator, "NVDA", 500)
		b.rpc.Take()
		b.wantTruth()
		before, _ := b.rpc.Take()
		b.flow(func() {
			for range 40 {
				b.Mint(b.USDG, b.address, big.NewInt(2000))
			}
			b.send(stranger, evm.NewCall(b.USDG, "transferFrom(address,address,uint256)", evm.AddressWord(b.address), base.Hash{31: 9}, base.Hash{}))
		})
		s := b.wantTruth()
		if after, _ := b.rpc.Take(); len(after) > len(before)+2 {
			t.Errorf("dust raised the calls from %d to %d", len(before), len(after))
		}
		want(t, "entries", kinds(s), "deposit", "buy", "dust")
		want(t, "the dust", []int64{s.Entries[2].Received.Units.Int64(), s.Entries[2].Deposit.Int64()}, 80_000, 80_000)
		// Together with that, this is over 0.01%.
		b.give(b.USDG, big.NewInt(30_000))
		want(t, "entries", kinds(b.wantTruth()), "deposit", "buy", "dust", "deposit")
	})
	t.Run("a feed that has died", func(t *testing.T) {
		b := w.open(t)
		b.buy(operator, "NVDA", 500)
		b.SleepFeed("NVDA")
		answered := base.Time(b.Now().UnixMilli())
		b.Advance(7 * 24 * time.Hour)
		s := b.wantTruth()
		want(t, "caveats", caveats(s), "stale_prices")
		want(t, "the oldest price", []base.Time{s.PricesAt}, answered)
		b.shift("NVDA", 1)
		b.KillFeed("NVDA")
		want(t, "caveats, when the newest answer is dated a week back", caveats(b.wantTruth()), "stale_prices")
	})
}

func TestOwnersWhoBendTheReturn(t *testing.T) {
	w := newWorld(t)
	t.Run("drop the loser, and list the winner afterwards", func(t *testing.T) {
		b := w.open(t)
		b.buy(operator, "NVDA", 500)
		b.Mint(b.token("QQQ"), b.address, devnet.Units("2", 18))
		b.send(owner, b.call("unlist", b.token("NVDA")))
		b.shift("NVDA", 0.5)
		b.shift("QQQ", 3)
		b.flow(func() { b.list("QQQ", 500) })
		b.list("NVDA", 500)
		s := b.wantTruth()
		want(t, "entries", kinds(s), "deposit", "buy", "deposit")
		wantNear(t, "the return", *s.ReturnBps, -2501)
	})
	t.Run("take the loser out while its feed sleeps", func(t *testing.T) {
		b := w.open(t)
		b.buy(operator, "NVDA", 800)
		b.shiftUnseen("NVDA", 0.75)
		b.withdraw(b.token("NVDA"), b.held(b.token("NVDA")))
		saturday := base.Time(b.Now().UnixMilli())
		b.shift("NVDA", 1)
		s := b.wantTruth()
		wantNear(t, "the return", *s.ReturnBps, -2003)
		wantNear(t, "the return as it was known meanwhile", returnAt(s, saturday), -4)
	})
	t.Run("trade in a pool of their own", func(t *testing.T) {
		b := w.open(t)
		b.OpenPool("NVDA", 10_000, b.Price("NVDA")/10, 1e6)
		b.list("NVDA", 10_000)
		b.buy(operator, "NVDA", 100)
		s := b.wantTruth()
		wantNear(t, "the return, which is the built-in pool's fee on half the money", *s.ReturnBps, -2.6)
		if gift := units(s.FillSurplus, 6); gift < 880 || gift > 900 || s.Gain.Sign() > 0 || s.Entries[1].ReturnBps > 0 {
			t.Errorf("the gain is %d, and leaves out %f", s.Gain, gift)
		}
		// The way back is a loss.
		b.send(owner, b.move("sell", b.token("NVDA"), b.held(b.token("NVDA"))))
		if s = b.wantTruth(); *s.MaxDrawdownBps < 4500 {
			t.Errorf("the worst fall is %d", *s.MaxDrawdownBps)
		}
	})
	t.Run("push the built-in pool", func(t *testing.T) {
		b := w.open(t)
		b.SetGap("NVDA", -500)
		b.buy(owner, "NVDA", 500)
		b.SetGap("NVDA", 0)
		s := b.wantTruth()
		want(t, "caveats", caveats(s), "fill_gains", "owner_moves")
		wantNear(t, "the return", *s.ReturnBps, -2.6)
		want(t, "the month's", []int64{s.Months[0].ReturnBps}, *s.FollowerReturnBps)
		wantNear(t, "the fills' gain", *s.FillGainBps, 5000*(0.9995/0.95-1)+2.6)
	})
	t.Run("gain on a little, and lose on a lot", func(t *testing.T) {
		b := w.open(t)
		b.withdraw(b.USDG, devnet.Dollars(997))
		b.buy(owner, "NVDA", 3)
		b.shift("NVDA", 2)
		b.deposit(50_000)
		b.buy(owner, "NVDA", 50_000)
		b.shift("NVDA", 0.8)
		want(t, "caveats", caveats(b.wantTruth()), "small_base", "owner_moves")
	})
	t.Run("gain on under 1 USDG", func(t *testing.T) {
		b := w.open(t)
		b.withdraw(b.USDG, big.NewInt(999_500_000))
		b.send(owner, b.move("buy", b.token("NVDA"), b.held(b.USDG)))
		b.shift("NVDA", 1.5)
		b.deposit(1000)
		s := b.read(wire{})
		want(t, "the return and the gain", []int64{*s.ReturnBps, s.Gain.Int64()}, 0, 0)
	})
	t.Run("list a token with a feed of their own", func(t *testing.T) {
		b := w.open(t)
		b.list("OWN", 500)
		want(t, "caveats, while it has never been held", caveats(b.wantTruth()))
		b.buy(operator, "OWN", 500)
		b.shift("OWN", 1.1)
		feed := b.Asset("OWN").Feed
		b.trusted = []string{b.Asset("SPY").Feed.String()}
		s := b.read(wire{})
		wantInconclusive(t, s, "--trust-feed "+feed.String())
		want(t, "feeds", s.UntrustedFeeds, statement.Feed{Token: b.token("OWN"), Feed: feed, Symbol: "OWN"})
		b.trusted = []string{strings.ToUpper(feed.String())}
		s = b.wantTruth()
		want(t, "caveats and prices", append(caveats(s), s.Prices), "owner_prices", "owner")
	})
	t.Run("approve a spender in the constructor", func(t *testing.T) {
		b := w.rigged(t, func(p *program.Program) {
			calling(p, erc20(w.USDG, "approve", devnet.AddressOf(stranger), devnet.Dollars(1e6)))
		})
		b.deposit(1000)
		b.buy(operator, "SPY", 1)
		b.send(stranger, evm.NewCall(b.USDG, "transferFrom(address,address,uint256)", evm.AddressWord(b.address), evm.AddressWord(devnet.AddressOf(owner)), desk.AmountWord(devnet.Dollars(400))))
		s := b.wantTruth()
		want(t, "caveats", caveats(s), "foreign_approval")
		want(t, "entries", kinds(s), "deposit", "buy", "loss")
		wantNear(t, "the return", *s.ReturnBps, -4000)
	})
}
