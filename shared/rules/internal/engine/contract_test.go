package engine_test

import (
	"errors"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

// A trial is one trade, put to both the gate and a Desk on the EVM.
type trial struct {
	t     *testing.T
	chain *devnet.Chain
	desk  base.Address
	asset devnet.Asset
	side  string
	call  []byte

	in, out, spent               *big.Int
	feed, perActionCap, dailyCap *big.Int
	feedAt                       time.Time
}

var (
	deskOwner, deskOperator = devnet.Key("owner"), devnet.Key("operator")
	// The gate's code for each of the Desk's errors. A trade that fetches nothing is outside any band.
	gateCodes = map[devnet.Revert]string{
		"FeedDead": "feed_dead", "OutsideBand": "band", "BelowMinOut": "band", "OverActionCap": "per_action_cap", "OverDailyCap": "daily_cap",
	}
)

func (c trial) gate() []string {
	at := func(t time.Time) base.Time { return base.Time(t.UnixMilli()) }
	return strings.Fields(engine.DeskRefusals(c.side, c.in, c.out, c.feed, at(c.feedAt), at(c.chain.Now()), c.perActionCap, c.dailyCap, c.spent))
}

// agree puts the Desk in the trial's state, and reports whether both allow the trade.
func (c trial) agree() bool {
	c.t.Helper()
	c.chain.SetFeed(c.asset.Symbol, c.feed, c.feedAt)
	if _, err := c.chain.Send(deskOwner, c.desk, contracts.Pack("setLimits", c.perActionCap, c.dailyCap)); err != nil {
		c.t.Fatal(err)
	}
	_, err := c.chain.Call(devnet.AddressOf(deskOperator), c.desk, c.call)
	var reason devnet.Revert
	if codes := c.gate(); err == nil && len(codes) > 0 || err != nil && (!errors.As(err, &reason) || !slices.Contains(codes, gateCodes[reason])) {
		c.t.Fatalf("the Desk says %v and the gate %q, for a %s of %s for %s; feed %s of %s; caps %s and %s, %s spent",
			err, codes, c.side, c.in, c.out, c.feed, c.feedAt, c.perActionCap, c.dailyCap, c.spent)
	}
	return err == nil
}

// edge holds that the trade is allowed at a limit and one unit inside it, and refused one unit outside.
func (c trial) edge(name string, inside func(c *trial, units int64)) {
	c.t.Helper()
	for units := int64(-1); units <= 1; units++ {
		moved := c
		if inside(&moved, units); moved.agree() != (units >= 0) {
			c.t.Fatalf("%d inside the %s, both give the wrong answer to a %s of %s", units, name, c.side, c.in)
		}
	}
}

func offBy(n *big.Int, units int64) *big.Int { return new(big.Int).Add(n, big.NewInt(units)) }

func scaled(a, b, divisor *big.Int) *big.Int {
	product := new(big.Int).Mul(a, b)
	return product.Quo(product, divisor)
}

// lastFeedInBand is the feed price, found through the gate, beyond which the trade leaves the band.
func (c trial) lastFeedInBand() *big.Int {
	good, bad := c.feed, new(big.Int).Lsh(c.feed, 20)
	if c.side == "buy" {
		bad = big.NewInt(1)
	}
	for new(big.Int).Sub(good, bad).CmpAbs(big.NewInt(1)) > 0 {
		c.feed = new(big.Int).Add(good, bad)
		if c.feed.Rsh(c.feed, 1); slices.Contains(c.gate(), "band") {
			bad = c.feed
		} else {
			good = c.feed
		}
	}
	return good
}

func TestTheGateAndTheDeskAgree(t *testing.T) {
	chain := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true})
	desk := chain.DeployDesk(chain.Setup(devnet.AddressOf(deskOwner), devnet.AddressOf(deskOperator), nil, nil))
	plenty, priceScale := devnet.Units("1", 30), devnet.Units("1", 20)
	chain.Mint(chain.USDG, desk, plenty)
	for _, a := range chain.Assets {
		chain.Mint(a.Token, desk, plenty)
	}
	random, exact := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for round := range uint64(60) {
		chain.Advance(time.Duration(random.IntN(8*3600)) * time.Second)
		c := trial{t: t, chain: chain, desk: desk, asset: chain.Assets[random.IntN(4)], side: "buy", perActionCap: plenty, dailyCap: plenty, feedAt: chain.Now()}
		// Only for a very dear token does the feed's last digit move a buy's floor by under one unit.
		price := []float64{0.5, 180, 1e9}[random.IntN(3)] * (1 + random.Float64())
		chain.SetGap(c.asset.Symbol, random.IntN(1000)-500)
		chain.SetPrice(c.asset.Symbol, price)
		c.feed, c.in = big.NewInt(int64(price*1e8)), big.NewInt(10_000+random.Int64N(1<<random.IntN(31)))
		if round%2 == 1 {
			c.side, c.in = "sell", offBy(scaled(c.in, priceScale, c.feed), random.Int64N(1000))
		}
		c.call = contracts.Pack(c.side, c.asset.Token, c.in, new(big.Int), plenty, evm.UintWord(round+1))
		// No limit binds the owner, so the owner's call gives the quote.
		quote, errQuote := chain.Call(devnet.AddressOf(deskOwner), desk, c.call)
		spent, errSpent := chain.Call(desk, desk, contracts.Pack("spentToday"))
		if err := errors.Join(errQuote, errSpent); err != nil {
			t.Fatal(err)
		}
		c.out, c.spent = new(big.Int).SetBytes(quote), new(big.Int).SetBytes(spent)

		counted, last, safer := c.in, c.lastFeedInBand(), int64(1)
		floor := scaled(c.in, devnet.Units("0.92", 20), last)
		if c.side == "sell" {
			counted, safer = slices.MaxFunc([]*big.Int{c.out, scaled(c.in, c.feed, priceScale)}, (*big.Int).Cmp), -1
			floor = scaled(scaled(c.in, last, priceScale), big.NewInt(92), big.NewInt(100))
		}
		if floor.Cmp(c.out) == 0 {
			exact[c.side]++
		}
		c.edge("per-action cap", func(c *trial, units int64) { c.perActionCap = offBy(counted, units) })
		c.edge("daily cap", func(c *trial, units int64) { c.dailyCap = offBy(new(big.Int).Add(c.spent, counted), units) })
		c.edge("band", func(c *trial, units int64) { c.feed = offBy(last, units*safer) })
		c.edge("feed's life", func(c *trial, units int64) { c.feedAt = c.feedAt.Add(time.Duration(units-6*24*3600) * time.Second) })

		wild := c
		wild.feed = big.NewInt(random.Int64N(3) - 1)
		wild.agree()
		wild.feed, wild.perActionCap = scaled(c.feed, big.NewInt(80+random.Int64N(40)), big.NewInt(100)), offBy(counted, random.Int64N(2000)-1000)
		wild.agree()

		// Trade, so that later rounds meet a part-used day.
		c.agree()
		if _, err := chain.Send(deskOperator, desk, c.call); err != nil {
			t.Fatal(err)
		}
	}
	if exact["buy"] == 0 || exact["sell"] == 0 {
		t.Errorf("quotes exactly on the band's floor: %v; want some on each side", exact)
	}
}
