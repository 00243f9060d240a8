package devnet

import (
	"crypto/ecdsa"
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/shared/base"
)

// A call is one of Multicall3's.
type call struct {
	Target       base.Address
	AllowFailure bool
	CallData     []byte
}

// asWorld makes a block with the calls in one transaction.
func (c *Chain) asWorld(calls ...call) {
	d := c.next()
	d.asWorld(calls...)
	d.mine()
}

func (d *draft) asWorld(calls ...call) {
	tx := d.sign(world, d.chain.Multicall, nil, standIns()["Multicall3"].pack("aggregate3", calls))
	if must(d.include(tx)).Status != types.ReceiptStatusSuccessful {
		check(errors.New("a lever's transaction reverted"))
	}
}

// Asset finds an asset by its symbol.
func (c *Chain) Asset(symbol string) Asset {
	for _, a := range c.Assets {
		if a.Symbol == symbol {
			return a
		}
	}
	panic(fmt.Sprintf("devnet: no asset %q", symbol))
}

// Price is the market's price of a whole token in USDG, apart from any gap.
func (c *Chain) Price(symbol string) (price float64) {
	c.locked(func() { price = c.market.stock(symbol).price() })
	return price
}

// SetPrice moves the pool and the feed now, at any hour, and brings a dead feed
// back. The market carries on from there. The pool's averages follow as time passes.
func (c *Chain) SetPrice(symbol string, price float64) {
	c.locked(func() {
		a, s := c.Asset(symbol), c.market.stock(symbol)
		s.level, s.manual = price/math.Exp(s.wander), false
		c.asWorld(c.movePool(a), setFeed(a.Feed, s.answer(), c.clock()))
	})
}

// SetGap holds the pool so many basis points from the feed's price, until it is set to 0.
func (c *Chain) SetGap(symbol string, bps int) {
	c.locked(func() {
		c.market.stock(symbol).gap = float64(bps) / 10_000
		c.asWorld(c.movePool(c.Asset(symbol)))
	})
}

// OpenPool gives a token another pool, of so many whole USDG, at any price. Anyone could do that.
func (c *Chain) OpenPool(symbol string, feeTier int64, price, depth float64) (pool base.Address) {
	c.locked(func() {
		a, factory := c.Asset(symbol), c.uniswap["UniswapV3Factory"]
		c.asWorld(call{Target: c.Factory, CallData: factory.pack("createPool", c.USDG, a.Token, big.NewInt(feeTier))})
		a.Pool = base.Address(must(c.next().run(c.Factory, factory.pack("getPool", c.USDG, a.Token, big.NewInt(feeTier))))[12:])
		c.asWorld(c.openPool(a, price, depth))
		pool = a.Pool
	})
	return pool
}

// SetFeed makes a feed give this answer, in 8 decimals, until SetPrice.
func (c *Chain) SetFeed(symbol string, answer *big.Int, updatedAt time.Time) {
	c.locked(func() {
		c.market.stock(symbol).manual = true
		c.asWorld(setFeed(c.Asset(symbol).Feed, answer, updatedAt))
	})
}

// KillFeed leaves a feed a week old, until SetPrice.
func (c *Chain) KillFeed(symbol string) {
	c.SetFeed(symbol, feedAnswer(c.Price(symbol)), c.Now().Add(-7*24*time.Hour))
}

// SleepFeed makes a feed give no new answer, as over a weekend, until SetPrice.
func (c *Chain) SleepFeed(symbol string) {
	c.locked(func() { c.market.stock(symbol).manual = true })
}

// NextFeedPhase puts a new aggregator behind a feed. Its round 1 is today's price.
func (c *Chain) NextFeedPhase(symbol string) {
	c.locked(func() {
		feed := c.Asset(symbol).Feed
		c.asWorld(call{Target: feed, CallData: standIns()["Feed"].pack("nextPhase")}, setFeed(feed, c.market.stock(symbol).answer(), c.clock()))
	})
}

// MisscaleFeed makes a feed's next answers 10^8 too large, as the real feeds' early rounds are, or right again.
func (c *Chain) MisscaleFeed(symbol string, on bool) {
	c.locked(func() { c.market.stock(symbol).wide = on })
}

// PauseToken stops or restarts every transfer of a stock token.
func (c *Chain) PauseToken(symbol string, paused bool) {
	c.tokenLever(c.Asset(symbol).Token, "setPaused", paused)
}

// PauseOracle sets what a stock token's oraclePaused() says.
func (c *Chain) PauseOracle(symbol string, paused bool) {
	c.tokenLever(c.Asset(symbol).Token, "setOraclePaused", paused)
}

// Mint gives USDG or a stock token, in its smallest unit. USDG minted to the vault is its yield.
func (c *Chain) Mint(token, to base.Address, amount *big.Int) {
	c.tokenLever(token, "mint", to, amount)
}

func (c *Chain) tokenLever(token base.Address, function string, args ...any) {
	c.locked(func() { c.asWorld(call{Target: token, CallData: standIns()["Token"].pack(function, args...)}) })
}

// LendOutVault makes the vault lend all its cash, so that it quotes redemptions that it cannot pay, or take it back.
func (c *Chain) LendOutVault(lent bool) {
	c.locked(func() { c.asWorld(call{Target: c.Vault, CallData: standIns()["Vault"].pack("setLentOut", lent)}) })
}

// Fund gives each account 100 ETH for gas.
func (c *Chain) Fund(accounts ...base.Address) {
	for _, to := range accounts {
		c.SendETH(to, Units("100", 18))
	}
}

// SendETH gives an account so many wei.
func (c *Chain) SendETH(to base.Address, wei *big.Int) {
	c.locked(func() {
		d := c.next()
		must(d.include(d.sign(world, to, wei, nil)))
		d.mine()
	})
}

// SetBaseFee sets the price of gas, in wei, and makes a block that shows it.
func (c *Chain) SetBaseFee(wei int64) {
	c.locked(func() {
		c.baseFee = big.NewInt(wei)
		c.next().mine()
	})
}

// Balance is what an account holds of a token.
func (c *Chain) Balance(token, holder base.Address) *big.Int {
	out, err := c.Call(holder, token, standIns()["Token"].pack("balanceOf", holder))
	if !errors.Is(err, errClosed) {
		check(err)
	}
	return new(big.Int).SetBytes(out)
}

// Units reads an amount such as "25.5" in a token's smallest unit.
func Units(amount string, decimals int) *big.Int { return must(base.ParseDecimal(amount, decimals)) }

// Dollars is whole USDG in its smallest unit.
func Dollars(whole int64) *big.Int { return big.NewInt(whole * 1_000_000) }

// Setup is a Desk's wiring for this chain, with its vault and all its assets.
func (c *Chain) Setup(owner, operator base.Address, perActionCap, dailyCap *big.Int) contracts.Setup {
	s := contracts.Setup{
		Owner: owner, Operator: operator, USDG: c.USDG, Router: c.Router, Vault: c.Vault,
		PerActionCap: perActionCap, DailyCap: dailyCap,
	}
	for _, a := range c.Assets {
		s.Assets = append(s.Assets, contracts.Asset{Token: a.Token, Feed: a.Feed, FeeTier: a.FeeTier})
	}
	return s
}

// DeployDesk creates a Desk and funds its owner and operator with ETH. Mint gives it USDG.
func (c *Chain) DeployDesk(s contracts.Setup) (desk base.Address) {
	c.Fund(s.Owner, s.Operator)
	receipt, err := c.Send(world, base.Address{}, contracts.Deploy(s))
	if errors.Is(err, errClosed) {
		return desk
	}
	return base.Address(must(receipt, err).ContractAddress)
}

// sign makes a key's next transaction. To the zero address, it creates a contract.
func (d *draft) sign(key *ecdsa.PrivateKey, to base.Address, value *big.Int, data []byte) *types.Transaction {
	tx := &types.DynamicFeeTx{
		Nonce: d.state.GetNonce(common.Address(AddressOf(key))), Gas: blockGas / 2, GasFeeCap: d.header.BaseFee,
		Value: value, Data: data,
	}
	if !to.IsZero() {
		tx.To = (*common.Address)(&to)
	}
	return types.MustSignNewTx(key, d.chain.signer, tx)
}
