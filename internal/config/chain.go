package config

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// Multicall3 has this address on nearly every chain.
var multicall3 = evm.KnownChain(evm.RobinhoodChainID).Multicall

// LocalChainID is the id of the demo's chain, and by custom of any chain that a developer runs locally.
const LocalChainID = 31337

// Presets are the names of the built-in chains, the default first.
var Presets = []string{"robinhood", "robinhood-testnet", "arbitrum"}

var presetIDs = []uint64{evm.RobinhoodChainID, evm.TestnetChainID, evm.ArbitrumChainID}

// A Chain is an EVM chain. Sealing needs only its ID and RPC, and trading needs Uniswap v3.
type Chain struct {
	ID  uint64
	RPC string // may hold a secret

	USDG, Router, Quoter, Multicall base.Address
	Vault, EthUsdFeed               base.Address // zero when there is none

	Assets []record.Asset // all that a desk may choose from; no targets
}

// HasMarket reports whether Sealbook's agent can trade on the chain.
func (c Chain) HasMarket() bool { return !c.USDG.IsZero() && !c.Router.IsZero() && !c.Quoter.IsZero() }

// IsRehearsal reports whether this is a local chain, at a URL that has no room for a secret.
func (c Chain) IsRehearsal() bool {
	u, err := url.Parse(c.RPC)
	if err != nil || c.ID != LocalChainID || strings.TrimSuffix(c.RPC, "/") != u.Scheme+"://"+u.Host {
		return false
	}
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// Robinhood is the preset for Robinhood Chain and its stock tokens.
func Robinhood() Chain { return preset(evm.RobinhoodChainID) }

func preset(id uint64) Chain {
	c := Chain{ID: id, RPC: evm.BuiltInChain(id).RPC, Multicall: multicall3}
	known := evm.KnownChain(id)
	if known == nil {
		return c
	}
	c.USDG, c.Router, c.Quoter = known.USDG, known.Router, known.Quoter
	c.Vault, c.EthUsdFeed = known.Vault, known.EthUsdFeed
	for _, a := range known.Assets {
		c.Assets = append(c.Assets, record.Asset{Symbol: a.Symbol, Token: a.Token, Pool: a.Pool, Feed: a.Feed, FeeTier: a.FeeTier})
	}
	return c
}

// presetName is "" for a chain that is not built in.
func presetName(id uint64) string {
	if i := slices.Index(presetIDs, id); i >= 0 {
		return Presets[i]
	}
	return ""
}

// namedChain reads a preset's name, or the id of any chain whose RPC is in the environment.
func namedChain(name string) (Chain, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	name = cmp.Or(map[string]string{"testnet": "robinhood-testnet", "arbitrum-one": "arbitrum"}[name], name)
	if i := slices.Index(Presets, name); i >= 0 {
		return preset(presetIDs[i]), nil
	}
	id, err := strconv.ParseUint(name, 10, 64)
	switch {
	case err != nil:
		return Chain{}, fmt.Errorf("--chain must be one of %s, or another chain's id", strings.Join(Presets, ", "))
	case presetName(id) != "":
		return preset(id), nil
	case os.Getenv(EnvRPC) == "":
		return Chain{}, fmt.Errorf("chain %d is not built in: set %s to its RPC", id, EnvRPC)
	}
	return Chain{ID: id}, nil
}

// requireMarket notes what a desk of Sealbook's own agent lacks.
func (c Chain) requireMarket(t *table) {
	if !c.HasMarket() {
		t.require("Sealbook's agent needs it to trade, and only a desk with own_agent = true does without", "usdg", "router", "quoter")
	}
}

func readChain(t *table) Chain {
	c := Chain{Multicall: multicall3}
	name := t.choice("preset", Presets...)
	if t.has("preset") || !t.has("id") {
		c = preset(presetIDs[slices.Index(Presets, name)])
		if t.integer("id", int64(c.ID), 1, maxSafe) != int64(c.ID) {
			t.fail("id", "is not the preset's; remove `preset` to describe another chain")
		}
	} else {
		c.ID = uint64(t.integer("id", -1, 1, maxSafe))
		if builtIn := evm.BuiltInChain(c.ID); builtIn != nil {
			c.RPC = builtIn.RPC
		} else if os.Getenv(EnvRPC) == "" {
			t.require("give it here or in "+EnvRPC, "rpc")
		}
	}
	c.RPC = cmp.Or(t.url("rpc", ""), c.RPC)
	c.USDG = t.address("usdg", c.USDG)
	c.Router = t.address("router", c.Router)
	c.Quoter = t.address("quoter", c.Quoter)
	c.Multicall = t.address("multicall", c.Multicall)
	c.Vault = t.address("vault", c.Vault)
	c.EthUsdFeed = t.address("eth_usd_feed", c.EthUsdFeed)
	for _, entry := range t.list("asset") {
		c.Assets = append(c.Assets, readAsset(entry, c.Assets))
	}
	return c
}

func readAsset(t *table, earlier []record.Asset) record.Asset {
	t.require("every asset needs it", "symbol", "token", "pool", "feed", "fee_tier")
	a := record.Asset{
		Symbol: t.text("symbol", ""), Token: t.address("token", base.Address{}), Pool: t.address("pool", base.Address{}),
		Feed: t.address("feed", base.Address{}), FeeTier: t.integer("fee_tier", -1, 1, 999_999),
	}
	if !symbolName.MatchString(a.Symbol) {
		t.fail("symbol", "must be up to 16 letters, digits, points or dashes")
	}
	for key, address := range map[string]base.Address{"token": a.Token, "pool": a.Pool, "feed": a.Feed} {
		if address.IsZero() {
			t.fail(key, "must be an address")
		}
	}
	if findAsset(earlier, a.Symbol) >= 0 {
		t.fail("symbol", "the chain has %s already", a.Symbol)
	} else if i := slices.IndexFunc(earlier, func(e record.Asset) bool { return e.Token == a.Token }); i >= 0 {
		t.fail("token", "is %s's already", earlier[i].Symbol)
	}
	return a
}

func findAsset(assets []record.Asset, symbol string) int {
	return slices.IndexFunc(assets, func(a record.Asset) bool { return strings.EqualFold(a.Symbol, symbol) })
}
