package evm

import "github.com/sealbook/sealbook/shared/base"

// A Feed is a Chainlink feed of one asset's price in dollars.
type Feed struct {
	Symbol  string
	Address base.Address
}

// BuiltInFeeds are the feeds that a reader need not take anyone's word for. Most chains have none.
func BuiltInFeeds(chainID uint64) (feeds []Feed) {
	if chainID == ArbitrumChainID {
		// From Chainlink's own list, data/feeds/arbitrum.json in its package @chainlink/mcp-server.
		return []Feed{
			{"ETH", address("0x639Fe6ab55C921f74e7fac1ee960C0B6293ba612")},
			{"BTC", address("0x6ce185860a4963106506C203335A2910413708e9")},
		}
	}
	if chain := KnownChain(chainID); chain != nil {
		for _, a := range chain.Assets {
			feeds = append(feeds, Feed{a.Symbol, a.Feed})
		}
		feeds = append(feeds, Feed{"ETH", chain.EthUsdFeed})
	}
	return feeds
}
