package config

import "github.com/sealbook/sealbook/shared/evm"

// Feeds are the chain's feeds that the config has a symbol for.
func (c Chain) Feeds() (feeds []evm.Feed) {
	for _, asset := range c.Assets {
		feeds = append(feeds, evm.Feed{Symbol: asset.Symbol, Address: asset.Feed})
	}
	if !c.EthUsdFeed.IsZero() {
		feeds = append(feeds, evm.Feed{Symbol: "ETH", Address: c.EthUsdFeed})
	}
	return feeds
}
