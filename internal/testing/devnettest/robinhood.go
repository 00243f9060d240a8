package devnettest

import (
	"encoding/hex"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/evm"
)

// StartRobinhood runs a chain with Robinhood Chain's id and addresses, so that the
// config's preset works on it once SEALBOOK_RPC_URL names its URL. It has the preset's
// first four assets, its prices stand still, and it follows the wall clock.
func StartRobinhood(t testing.TB) *devnet.Chain {
	t.Helper()
	k := evm.KnownChain(evm.RobinhoodChainID)
	at := devnet.Contracts{
		USDG: k.USDG, Factory: k.Factory, Router: k.Router, Quoter: k.Quoter, Multicall: k.Multicall, Vault: k.Vault, EthUsdFeed: k.EthUsdFeed,
	}
	for _, a := range k.Assets[:4] {
		at.Assets = append(at.Assets, devnet.Asset{Symbol: a.Symbol, Token: a.Token, Feed: a.Feed, FeeTier: a.FeeTier})
	}
	chain := Start(t, devnet.Options{ChainID: k.ID, Mimic: &at, Still: true})
	chain.FollowWallClock()
	return chain
}

// KeyText is devnet.Key as an environment variable holds it.
func KeyText(name string) string { return hex.EncodeToString(crypto.FromECDSA(devnet.Key(name))) }
