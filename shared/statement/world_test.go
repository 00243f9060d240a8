package statement_test

import (
	"context"
	"crypto/ecdsa"
	"math"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/statement"
)

var owner, operator, stranger = devnet.Key("owner"), devnet.Key("operator"), devnet.Key("stranger")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A world is a chain with Robinhood Chain's id and addresses, behind an RPC that
// has no old state and gives logs no time. Its token OWN has no built-in feed.
type world struct {
	*devnet.Chain
	rpc *devnettest.Proxy
}

var public = devnettest.Faults{StateBlocks: 2, LogBlocks: 1000, Nitro: true}

func newWorld(t testing.TB) *world {
	k := evm.KnownChain(evm.RobinhoodChainID)
	at := devnet.Contracts{USDG: k.USDG, Factory: k.Factory, Router: k.Router, Quoter: k.Quoter, Multicall: k.Multicall, Vault: k.Vault, EthUsdFeed: k.EthUsdFeed}
	for _, a := range k.Assets[:3] {
		at.Assets = append(at.Assets, devnet.Asset{Symbol: a.Symbol, Token: a.Token, Feed: a.Feed, FeeTier: a.FeeTier})
	}
	at.Assets = append(at.Assets, devnet.Asset{Symbol: "OWN", Token: base.Address{0xa1}, Feed: base.Address{0xa2}, FeeTier: 500})
	chain := devnettest.Start(t, devnet.Options{ChainID: k.ID, Mimic: &at, Still: true, Start: devnettest.Tuesday, Depth: 1e9})
	chain.Fund(devnet.AddressOf(owner), devnet.AddressOf(operator), devnet.AddressOf(stranger))
	return &world{chain, devnettest.NewProxy(t, chain, public)}
}

// wire is a transport that lets no time pass, and may edit what an RPC answers.
type wire struct {
	edit func(url string, asked, answer []byte) []byte
}

func (w wire) Wait(ctx context.Context, _ base.Time) error { return ctx.Err() }

func (w wire) Post(ctx context.Context, url string, body []byte, _ base.Time) (evm.Response, error) {
	response, err := transport.Native{}.Post(ctx, url, body, base.Minute)
	if response.Took = 0; w.edit != nil && err == nil {
		response.Body = w.edit(url, body, response.Body)
	}
	return response, err
}

// A book is one Desk, beside a model in floating point that knows its true return.
type book struct {
	*world
	t       *testing.T
	address base.Address
	// counted are the symbols that the Desk has listed, and truth the prices of those whose feeds sleep.
	counted []string
	truth   map[string]float64
	trusted []string // feeds
	// The growth up to the last flow, the value just after it, and the sum of all flows.
	growth, start, paidIn float64
}

func (w *world) setup(who base.Address, symbols ...string) contracts.Setup {
	s := w.Setup(who, devnet.AddressOf(operator), devnet.Dollars(1e6), devnet.Dollars(1e9))
	s.Assets = nil
	for _, symbol := range symbols {
		a := w.Asset(symbol)
		s.Assets = append(s.Assets, contracts.Asset{Token: a.Token, Feed: a.Feed, FeeTier: a.FeeTier})
	}
	return s
}

func (w *world) create(code []byte) base.Address {
	return base.Address(must(w.Send(owner, base.Address{}, code)).ContractAddress)
}

func (w *world) bookAt(t *testing.T, address base.Address, symbols ...string) *book {
	return &book{world: w, t: t, address: address, counted: symbols, truth: map[string]float64{}, growth: 1}
}

// open makes a Desk that lists SPY and NVDA, and pays 1,000 USDG in.
func (w *world) open(t *testing.T) *book {
	b := w.bookAt(t, w.create(contracts.Deploy(w.setup(devnet.AddressOf(owner), "SPY", "NVDA"))), "SPY", "NVDA")
	b.deposit(1000)
	return b
}

// rigged makes a genuine Desk's code and storage, in a constructor that then does more.
func (w *world) rigged(t *testing.T, more func(*program.Program)) *book {
	genuine := w.create(program.New().ReturnViaCodeCopy(contracts.Deploy(w.setup(devnet.AddressOf(owner), "SPY", "NVDA"))).Bytes())
	const code = 0x1000 // where the runtime code waits in memory, with its size on the stack
	p := program.New().DelegateCall(nil, genuine[:], 0, 0, 0, 0).Op(vm.POP, vm.RETURNDATASIZE, vm.DUP1, vm.PUSH0).Push(code).Op(vm.RETURNDATACOPY)
	more(p)
	return w.bookAt(t, w.create(p.Push(code).Op(vm.RETURN).Bytes()), "SPY", "NVDA")
}

func calling(p *program.Program, calls ...evm.Call) *program.Program {
	for _, call := range calls {
		p.Mstore(call.Data, 0).Call(nil, call.To[:], 0, 0, len(call.Data), 0, 0).Op(vm.POP)
	}
	return p
}

func erc20(token base.Address, signature string, to base.Address, amount *big.Int) evm.Call {
	return evm.NewCall(token, signature+"(address,uint256)", evm.AddressWord(to), desk.AmountWord(amount))
}

func (b *book) send(key *ecdsa.PrivateKey, call evm.Call) {
	b.t.Helper()
	if receipt, err := b.Send(key, call.To, call.Data); err != nil || receipt.Status != 1 {
		b.t.Fatalf("the call %x reverted: %v", call.Data[:4], err)
	}
}

func (b *book) call(function string, args ...any) evm.Call {
	return evm.Call{To: b.address, Data: contracts.Pack(function, args...)}
}

// move is a call of buy, sell, sweep or redeem, at any price.
func (b *book) move(side string, args ...any) evm.Call {
	return b.call(side, append(args, new(big.Int), big.NewInt(b.Now().Unix()+3600), desk.HandHash(b.Height()))...)
}

func (b *book) token(symbol string) base.Address { return b.Asset(symbol).Token }
func (b *book) held(token base.Address) *big.Int { return b.Balance(token, b.address) }

func (b *book) buy(key *ecdsa.PrivateKey, symbol string, usdg int64) {
	b.t.Helper()
	b.send(key, b.move("buy", b.token(symbol), devnet.Dollars(usdg)))
	b.Advance(time.Minute)
}

func (b *book) list(symbol string, feeTier int64) {
	b.send(owner, b.call("list", b.token(symbol), b.Asset(symbol).Feed, big.NewInt(feeTier)))
	if !slices.Contains(b.counted, symbol) {
		b.counted = append(b.counted, symbol)
	}
}

func (b *book) price(symbol string) float64 {
	if price, asleep := b.truth[symbol]; asleep {
		return price
	}
	return b.Price(symbol)
}

// shift moves a price, and wakes its feed.
func (b *book) shift(symbol string, by float64) {
	b.Advance(time.Minute)
	b.SetPrice(symbol, b.price(symbol)*by)
	delete(b.truth, symbol)
	b.Advance(time.Minute)
}

// shiftUnseen moves a true price while the feed sleeps and the pool stands still.
func (b *book) shiftUnseen(symbol string, by float64) {
	b.SleepFeed(symbol)
	b.truth[symbol] = b.price(symbol) * by
}

func units(n *big.Int, decimals int) float64 {
	x, _ := n.Float64()
	return x / math.Pow10(decimals)
}

func (b *book) worth() float64 {
	shares := evm.NewCall(b.Vault, "convertToAssets(uint256)", desk.AmountWord(b.held(b.Vault)))
	total := units(b.held(b.USDG), 6) + units(new(big.Int).SetBytes(must(b.Call(b.address, b.Vault, shares.Data))), 6)
	for _, symbol := range b.counted {
		total += units(b.held(b.token(symbol)), 18) * b.price(symbol)
	}
	return total
}

func (b *book) grown(value float64) float64 {
	if b.start < 1 {
		return b.growth
	}
	return b.growth * value / b.start
}

// flow does something whose change of value is no gain or loss. Then each feed that is awake answers.
func (b *book) flow(do func()) {
	before := b.worth()
	b.growth = b.grown(before)
	do()
	b.start = b.worth()
	b.paidIn += b.start - before
	b.Advance(time.Minute)
}

func (b *book) deposit(usdg int64) { b.give(b.USDG, devnet.Dollars(usdg)) }

func (b *book) give(token base.Address, amount *big.Int) {
	b.flow(func() { b.Mint(token, b.address, amount) })
}

func (b *book) withdraw(token base.Address, amount *big.Int) {
	b.flow(func() { b.send(owner, b.call("withdraw", token, amount)) })
}

// payIntoVault is a stranger's deposit, whose event shows the share price.
func (b *book) payIntoVault(usdg *big.Int) {
	who := devnet.AddressOf(stranger)
	b.Mint(b.USDG, who, usdg)
	b.send(stranger, erc20(b.USDG, "approve", b.Vault, usdg))
	b.send(stranger, evm.NewCall(b.Vault, "deposit(uint256,address)", desk.AmountWord(usdg), evm.AddressWord(who)))
}

// yield raises the share price by a hundredth.
func (b *book) yield() {
	b.Mint(b.USDG, b.Vault, new(big.Int).Quo(b.Balance(b.USDG, b.Vault), big.NewInt(100)))
}

func (b *book) options(w wire) statement.Options {
	return statement.Options{Transport: w, RPC: []string{b.rpc.URL}, TrustFeeds: b.trusted}
}

func returnAt(s *statement.Statement, t base.Time) int64 {
	return s.At(statement.Moment{Time: t}).ReturnBps
}

func (b *book) read(w wire) *statement.Statement {
	b.Mine(3)
	return must(statement.Read(b.t.Context(), b.address.String(), b.options(w)))
}

func caveats(s *statement.Statement) (ids []string) {
	for _, caveat := range s.Caveats {
		ids = append(ids, caveat.ID)
	}
	return ids
}

func kinds(s *statement.Statement) (all []string) {
	for _, entry := range s.Entries {
		all = append(all, entry.Kind)
	}
	return all
}

// wantTruth requires the model's own return to a basis point, and its value and gain to a cent.
func (b *book) wantTruth() *statement.Statement {
	b.t.Helper()
	s, value := b.read(wire{}), b.worth()
	if s.Verdict != statement.Verified || s.ReturnBps == nil {
		b.t.Fatalf("%s: %s", s.Verdict, s.Summary)
	}
	bps := (b.grown(value) - 1) * 1e4
	if math.Abs(float64(*s.OwnReturnBps)-bps) > 1 || math.Abs(units(s.Value, 6)-value) > 0.01 || math.Abs(units(s.Gain, 6)+units(s.FillSurplus, 6)-(value-b.paidIn)) > 0.01 {
		b.t.Errorf("%s\nThe truth is %.1f bps, a value of %.2f and a gain of %.2f.", s.Summary, bps, value, value-b.paidIn)
	}
	return s
}

func want[T comparable](t *testing.T, what string, got []T, wanted ...T) {
	t.Helper()
	if !slices.Equal(got, wanted) {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantNear(t *testing.T, what string, got int64, wanted float64) {
	t.Helper()
	if math.Abs(float64(got)-wanted) > 1.5 {
		t.Errorf("%s: got %d, want %.1f", what, got, wanted)
	}
}
