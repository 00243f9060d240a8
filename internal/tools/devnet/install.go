package devnet

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"

	"github.com/sealbook/sealbook/shared/base"
)

// stocks are the stand-in tokens, with made-up opening prices.
var stocks = []struct {
	symbol  string
	price   float64
	feeTier int64
}{
	{"SPY", 660, 500}, {"NVDA", 180, 500}, {"AAPL", 250, 500}, {"MSFT", 510, 3000},
	{"QQQ", 590, 500}, {"GOOGL", 245, 500}, {"AMZN", 225, 3000}, {"META", 740, 3000},
	{"TSLA", 420, 3000}, {"SGOV", 100, 3000}, {"MU", 160, 3000}, {"SPCX", 130, 500},
	{"CRCL", 125, 3000}, {"USO", 75, 3000}, {"SLV", 40, 3000}, {"GME", 25, 500},
}

// place is an address for a name. Its first byte decides a token's order in a pool.
func place(first byte, name string) base.Address {
	address := base.Address(crypto.Keccak256([]byte("sealbook devnet " + name)))
	address[0] = first
	return address
}

var marketAddress = place(0x10, "market")

// layout gives every address but the pools', which the factory chooses.
func layout(o Options) Contracts {
	if o.Mimic != nil {
		at := *o.Mimic
		at.Assets = slices.Clone(at.Assets)
		return at
	}
	at := Contracts{
		USDG: place(0x80, "USDG"), Factory: place(0x11, "factory"), Router: place(0x12, "router"),
		Quoter: place(0x13, "quoter"), Vault: place(0x14, "vault"), EthUsdFeed: place(0xfe, "ETH feed"),
		Multicall: must(base.ParseAddress("0xcA11bde05977b3631167028862bE2a173976CA11")),
	}
	for i, s := range stocks[:o.Assets] {
		side := [2]byte{0x40, 0xc0}[i%2]
		at.Assets = append(at.Assets, Asset{
			Symbol: s.symbol, Token: place(side+byte(i), s.symbol), Feed: place(0xfe, s.symbol+" feed"), FeeTier: s.feeTier,
		})
	}
	return at
}

// install makes block 1, in which every contract appears and the pools open.
func (c *Chain) install(o Options) {
	d, ours, none := c.next(), standIns(), base.Address{}
	factory := c.uniswap["UniswapV3Factory"]
	d.create(c.Multicall, ours["Multicall3"].pack(""))
	d.create(marketAddress, ours["Market"].pack(""))
	d.create(c.USDG, ours["Token"].pack("", "USDG", uint8(base.USDGDecimals)))
	d.create(c.Vault, ours["Vault"].pack("", c.USDG))
	d.create(c.EthUsdFeed, ours["Feed"].pack(""))
	d.create(c.Factory, factory.pack(""))
	// Neither Uniswap v2, positions nor wrapped ETH are used.
	d.create(c.Router, c.uniswap["SwapRouter02"].pack("", none, c.Factory, none, none))
	d.create(c.Quoter, c.uniswap["QuoterV2"].pack("", c.Factory, none))

	var opening []call
	for i := range c.Assets {
		a := &c.Assets[i]
		d.create(a.Token, ours["Token"].pack("", a.Symbol, uint8(base.TokenDecimals)))
		d.create(a.Feed, ours["Feed"].pack(""))
		a.Pool = base.Address(must(d.run(c.Factory, factory.pack("createPool", c.USDG, a.Token, big.NewInt(a.FeeTier))))[12:])
		opening = append(opening, c.openPool(*a, c.market.stock(a.Symbol).pool(), float64(cmp.Or(o.Depth, 5_000_000))))
	}
	d.asWorld(append(opening, c.feedUpdates(true)...)...)
	for _, a := range c.Assets {
		d.growOracle(a.Pool, cmp.Or(o.Observations, 8192))
	}
	d.mine()
}

// openPool fills a pool over the whole range of prices with depth USDG and as much in tokens.
func (c *Chain) openPool(a Asset, price, depth float64) call {
	liquidity, _ := big.NewFloat(math.Sqrt(depth * 1e6 * depth / price * 1e18)).Int(nil)
	return call{Target: marketAddress, CallData: standIns()["Market"].pack("open", a.Pool, c.sqrtPrice(a, price), liquidity)}
}

// create runs a constructor at an address of our choosing, as no transaction could.
func (d *draft) create(at base.Address, creation []byte) {
	d.state.SetNonce(common.Address(at), 1, tracing.NonceChangeUnspecified)
	d.state.SetCode(common.Address(at), creation, tracing.CodeChangeUnspecified)
	d.state.SetCode(common.Address(at), must(d.run(at, nil)), tracing.CodeChangeUnspecified)
}

// run makes a call outside any transaction.
func (d *draft) run(to base.Address, data []byte) ([]byte, error) {
	d.evm.SetTxContext(vm.TxContext{GasPrice: new(uint256.Int)})
	out, _, err := d.evm.Call(common.Address(AddressOf(world)), common.Address(to), data, vm.NewGasBudget(blockGas, 0), new(uint256.Int))
	return out, err
}

// growOracle sets observationCardinalityNext in a pool's slot0. The pool's own
// function would also write to each of the thousands of slots, only to prepay gas.
func (d *draft) growOracle(pool base.Address, observations uint16) {
	slot0 := d.state.GetState(common.Address(pool), common.Hash{})
	binary.BigEndian.PutUint16(slot0[3:], observations)
	d.state.SetState(common.Address(pool), common.Hash{}, slot0)
}
