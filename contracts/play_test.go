package contracts_test

import (
	"crypto/ecdsa"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A game plays random calls at a Desk, and keeps its own account of what the Desk has promised.
type game struct {
	*rig
	*rand.Rand
	evil, evilFeed helper
	feeds          map[base.Address]base.Address // by token
	tokens         []base.Address                // USDG, the vault, then those listed
	seen           map[string]int

	operator         *ecdsa.PrivateKey // nil once dismissed
	paused           bool
	perAction, daily *big.Int
	unlisted         map[base.Address]bool
	spent            map[base.Hash]bool
	trades           []trade
	seq              uint64
	head             base.Hash
	held             map[base.Address]*big.Int
}

type trade struct {
	at      time.Time
	counted *big.Int
}

func TestRandomCallsKeepEveryPromise(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := newGame(t, seed, seen)
			for range 600 {
				g.turn()
				g.checkState()
			}
		})
	}
	// A game that never meets a limit would prove nothing about it.
	for _, outcome := range strings.Fields(`Bought Sold Swept Redeemed Checkpoint withdraw NotOwner NotOwnerOrOperator DeskPaused
		ZeroHash HashSpent Expired NotListed FeedDead OutsideBand OverActionCap OverDailyCap BelowMinOut PartlyFilled`) {
		if seen[outcome] == 0 {
			t.Errorf("never saw %s in %v", outcome, seen)
		}
	}
}

func newGame(t *testing.T, seed uint64, seen map[string]int) *game {
	g := &game{
		rig: newRig(t), Rand: rand.New(rand.NewPCG(seed, 0)), seen: seen, operator: operator, perAction: usd(100), daily: usd(250),
		unlisted: map[base.Address]bool{}, spent: map[base.Hash]bool{}, held: map[base.Address]*big.Int{},
	}
	g.evil, g.evilFeed = g.listHostile()
	g.tokens = []base.Address{g.USDG, g.Vault, g.Assets[0].Token, g.Assets[1].Token, g.evil.at}
	g.feeds = map[base.Address]base.Address{g.tokens[2]: g.Assets[0].Feed, g.tokens[3]: g.Assets[1].Feed, g.evil.at: g.evilFeed.at}
	for _, token := range g.tokens[2:] {
		g.Mint(token, g.desk, devnet.Units("5", 18))
	}
	for _, token := range g.tokens {
		g.held[token] = g.Balance(token, g.desk)
	}
	return g
}

func pick[T any](g *game, from ...T) T { return from[g.IntN(len(from))] }

func (g *game) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *game) turn() {
	key := pick(g, operator, operator, operator, operator, owner, stranger)
	if g.operator == stranger && !g.oneIn(4) {
		key = stranger
	}
	switch n := g.IntN(10); {
	case n < 2:
		g.moveTheWorld()
	case n < 4:
		g.control(pick(g, key, owner))
	default:
		g.act(key)
	}
}

func (g *game) moveTheWorld() {
	symbol := g.Assets[g.IntN(2)].Symbol
	switch g.IntN(8) {
	case 0, 1:
		g.Advance(pick(g, time.Second, time.Hour, 12*time.Hour, 24*time.Hour-time.Second, 24*time.Hour))
	case 2, 3:
		g.SetPrice(symbol, g.Price(symbol)*(0.9+0.2*g.Float64()))
		g.evilFeed.do("set", big.NewInt(100e8), uint64(g.Now().Unix()))
	case 4:
		g.SetGap(symbol, g.IntN(2400)-1200)
	case 5:
		g.SetFeed(symbol, big.NewInt(pick(g, 0, -1, int64(g.Price(symbol)*1e8))), g.Now().Add(-pick(g, 143*time.Hour, 145*time.Hour)))
	default:
		inner := pick(g, pack("withdraw", g.USDG, usd(1)), g.buy(g.spy, usd(1)), pack("setOperator", g.evil.at), pack("pause"))
		g.evil.do("arm", pick(g, honest, skim, vanish, overcharge, overcharge, refuse, callBack), g.desk, inner)
	}
}

// send reports whether the Desk took a call, which only the owner's and the operator's may be.
func (g *game) send(key *ecdsa.PrivateKey, data []byte) ([]evm.Event, bool) {
	receipt, err := g.Send(key, g.desk, data)
	if reason := devnet.Revert(""); errors.As(err, &reason) {
		g.seen[string(reason)]++
		return nil, false
	}
	g.promise(err == nil, "the chain takes the transaction")
	g.promise(key == owner || key == g.operator, "a stranger can do nothing")
	return g.actions(receipt), true
}

func (g *game) promise(kept bool, promise string) {
	g.t.Helper()
	if !kept {
		g.t.Fatalf("broken at block %d: %s", g.Height(), promise)
	}
}

func (g *game) control(key *ecdsa.PrivateKey) {
	var data []byte
	var then func()
	token, ownerOnly, mayFail := pick(g, g.tokens[2:]...), true, false
	switch g.IntN(12) {
	case 0:
		data, then, ownerOnly = pack("pause"), func() { g.paused = true }, false
	case 1, 2, 3:
		data, then = pack("resume"), func() { g.paused = false }
	case 4:
		perAction, daily := usd(50+g.Int64N(150)), usd(100+g.Int64N(600))
		data, then = pack("setLimits", perAction, daily), func() { g.perAction, g.daily = perAction, daily }
	case 5, 6:
		next, address := pick(g, operator, operator, operator, operator, stranger, nil), base.Address{}
		if next != nil {
			address = addr(next)
		}
		data, then = pack("setOperator", address), func() { g.operator = next }
	case 7:
		data, then = pack("unlist", token), func() { g.unlisted[token] = true }
	case 8, 9, 10:
		data, then = pack("list", token, g.feeds[token], big.NewInt(500)), func() { g.unlisted[token] = false }
	default:
		token = pick(g, g.tokens...)
		amount, had := new(big.Int).Rsh(g.held[token], 5), g.Balance(token, addr(owner))
		data, mayFail = pack("withdraw", token, amount), token == g.evil.at
		then = func() {
			if g.seen["withdraw"]++; token == g.evil.at {
				g.held[token] = g.Balance(token, g.desk) // its own books are its own affair
				return
			}
			g.held[token].Sub(g.held[token], amount)
			g.equal("the owner's balance", g.Balance(token, addr(owner)), had.Add(had, amount))
		}
	}
	events, took := g.send(key, data)
	g.promise(took || key != owner || mayFail, "the owner's controls always work")
	g.promise(!took || key == owner || !ownerOnly, "the controls are the owner's alone")
	g.promise(len(events) == 0, "controls are outside seq")
	if took {
		then()
	}
}

func (g *game) act(key *ecdsa.PrivateKey) {
	hash, deadline, minOut := g.fresh(), big.NewInt(g.Now().Unix()), zero
	if g.oneIn(8) {
		hash = evm.UintWord(g.Uint64N(g.hashes) * pick[uint64](g, 0, 1, 1, 1))
	}
	if g.oneIn(20) {
		deadline = plus(deadline, -1)
	}
	if g.oneIn(8) {
		minOut = new(big.Int).Lsh(big.NewInt(1), g.UintN(70))
	}
	token := pick(g, g.tokens[2:]...)
	cash := pick(g, g.perAction, plus(g.perAction, 1), big.NewInt(1+g.Int64N(120e6)), big.NewInt(1+g.Int64N(20e6)))
	amount := big.NewInt(1 + g.Int64N(pick[int64](g, 1e18, 1e17)))
	type move struct {
		from, to base.Address
		in       *big.Int
		data     []byte
	}
	buy := move{g.USDG, token, cash, pack("buy", token, cash, minOut, deadline, hash)}
	sell := move{token, g.USDG, amount, pack("sell", token, amount, minOut, deadline, hash)}
	m := pick(g, buy, buy, buy, sell, sell, sell, move{data: pack("checkpoint", hash, deadline)},
		move{g.USDG, g.Vault, cash, pack("sweep", cash, minOut, deadline, hash)},
		move{g.Vault, g.USDG, amount, pack("redeem", amount, minOut, deadline, hash)})

	events, took := g.send(key, m.data)
	if !took {
		return
	}
	g.promise(len(events) == 1 && events[0].DecisionHash == hash && !hash.IsZero(), "an action emits one event, with its hash")
	g.promise(deadline.Int64() >= g.Now().Unix(), "deadlines hold")
	e := events[0]
	g.seen[e.Kind.String()]++
	g.seq++
	if g.head = evm.NextHead(g.head, g.seq, hash); e.Kind == evm.Checkpoint {
		return
	}
	g.promise(!g.spent[hash], "a hash pays once")
	g.promise(e.In.Cmp(m.in) == 0 && e.Out.Cmp(minOut) >= 0 && e.Out.Sign() > 0, "the Desk pays what was asked, and gets its minOut")
	g.spent[hash] = true
	g.held[m.from].Sub(g.held[m.from], e.In)
	g.held[m.to].Add(g.held[m.to], e.Out)
	if key != owner {
		g.promise(!g.paused, "a pause stops the operator")
		if e.Kind == evm.Bought || e.Kind == evm.Sold {
			g.checkLimits(e)
		}
	}
}

// checkLimits judges an operator's trade in exact fractions, not in the contract's arithmetic.
func (g *game) checkLimits(e evm.Event) {
	round := g.read(evm.NewCall(g.feeds[e.Token], "latestRoundData()"))
	g.promise(!g.unlisted[e.Token], "the operator trades only what is allowed")
	g.promise(round.Int(1).Sign() > 0 && g.Now().Sub(time.Unix(round.Uint(3).Int64(), 0)) <= 6*24*time.Hour, "the feed is live")
	value := func(tokens *big.Int) *big.Rat {
		return new(big.Rat).SetFrac(new(big.Int).Mul(tokens, round.Int(1)), devnet.Units("1", 20))
	}
	gave, got, counted := new(big.Rat).SetInt(e.In), value(e.Out), e.In
	if e.Kind == evm.Sold {
		gave, got = value(e.In), new(big.Rat).SetInt(e.Out)
		counted = slices.MaxFunc([]*big.Int{e.Out, new(big.Int).Quo(gave.Num(), gave.Denom())}, (*big.Int).Cmp)
	}
	rounding := big.NewRat(2, 1) // millionths of a USDG
	g.promise(got.Add(got, rounding).Cmp(gave.Mul(gave, big.NewRat(92, 100))) >= 0, "a trade loses at most 8% against the feed")
	g.trades = append(g.trades, trade{g.Now(), counted})
	g.promise(counted.Cmp(g.perAction) <= 0, "the per-action cap")
	g.promise(g.spentToday().Cmp(g.daily) <= 0, "the daily cap")
}

func (g *game) spentToday() *big.Int {
	sum := new(big.Int)
	for _, t := range g.trades {
		if g.Now().Sub(t.at) < 24*time.Hour {
			sum.Add(sum, t.counted)
		}
	}
	return sum
}

func (g *game) checkState() {
	g.promise(g.view("owner").Address(0) == addr(owner), "the owner is fixed")
	g.promise(g.view("seq").Word(0) == evm.UintWord(g.seq) && g.view("head").Word(0) == g.head, "head commits to every action")
	g.promise((g.view("paused").Uint(0).Sign() != 0) == g.paused, "only a pause pauses")
	g.equal("spentToday", g.view("spentToday").Uint(0), g.spentToday())
	for _, token := range g.tokens {
		g.equal("the Desk's balance", g.Balance(token, g.desk), g.held[token])
	}
	for _, spender := range []base.Address{g.Router, g.Vault} {
		allowance := evm.NewCall(g.USDG, "allowance(address,address)", evm.AddressWord(g.desk), evm.AddressWord(spender))
		g.equal("an allowance left standing", g.read(allowance).Uint(0), zero)
	}
	token := pick(g, g.tokens...)
	g.promise(g.Balance(token, addr(operator)).Sign()+g.Balance(token, addr(stranger)).Sign() == 0, "money leaves only to the owner")
}
