package judge

import (
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
)

// A Doubt is why a contract that a record reads from may not be the real one.
type Doubt uint8

// The doubts.
const (
	ForeignToken  Doubt = iota // it has the symbol of another, built-in token
	ForeignCash                // it is not USDG, which is Real
	PinnedPool                 // the Desk pins it, but it is not the known factory's
	UnpinnedPool               // the Desk does not pin it, and no factory answers
	LookAlikePool              // neither does the Desk pin it, nor is it the factory's, which is Real
	ForeignQuoter              // from here on: it is not the known chain's
	ForeignVault
	ForeignEthFeed
	ForeignFeed
)

// The causes that are about the contracts that a record reads from.
type (
	// DoubtfulContract is one that nothing vouches for.
	DoubtfulContract struct {
		Doubt         Doubt
		Symbol        string
		Address, Real base.Address
		Chain         *evm.Chain
	}
	// UnreadPools are pools of which the chain could not be asked.
	UnreadPools struct{ Err error }
)

// ComparePools finds nothing if the record's pools are the real ones.
func (d *Decision) ComparePools(p *evidence.Pools) (found Finding) {
	if p.Err != nil {
		return Unchecked.With(UnreadPools{p.Err})
	}
	doubt := func(g Grade, doubt Doubt, symbol string, address, real base.Address) {
		found.Worsen(g.With(&DoubtfulContract{doubt, symbol, address, real, p.Known}))
	}
	for _, a := range d.Assets {
		if p.Known != nil && slices.ContainsFunc(p.Known.Assets, func(known evm.Asset) bool { return known.Symbol == a.Symbol && known.Token != a.Token }) {
			doubt(Unchecked, ForeignToken, a.Symbol, a.Token, base.Address{})
		}
	}
	switch m := d.Mandate; {
	case p.USDG.IsZero():
		return Unchecked.With(NoFactory)
	case m == nil || m.USDG == p.USDG:
	// The owner may wire a Desk to other cash, and paper needs no Desk: not false, but not vouched for.
	case m.Paper != nil || m.USDG == p.DeskUSDG:
		doubt(Unchecked, ForeignCash, "", m.USDG, p.USDG)
		return found
	default:
		doubt(Failed, ForeignCash, "", m.USDG, p.USDG)
		return found
	}
	for _, pool := range p.Unknown {
		switch {
		case pool.FactoryAnswered && pool.FactoryPool == pool.Pool, pool.Pinned && p.Known == nil:
		case pool.Pinned:
			doubt(Unchecked, PinnedPool, pool.Symbol, pool.Pool, pool.FactoryPool)
		case !pool.FactoryAnswered:
			doubt(Unchecked, UnpinnedPool, pool.Symbol, pool.Pool, pool.FactoryPool)
		default:
			doubt(Failed, LookAlikePool, pool.Symbol, pool.Pool, pool.FactoryPool)
		}
	}
	return found
}

// CompareSources finds nothing if the mandate reads its other figures from the known chain's own contracts.
func (d *Decision) CompareSources(chain *evm.Chain) (found Finding) {
	compare := func(doubt Doubt, symbol string, address, real base.Address) {
		if address != real && !address.IsZero() {
			found.Worsen(Unchecked.With(&DoubtfulContract{doubt, symbol, address, real, chain}))
		}
	}
	m := d.Mandate
	compare(ForeignQuoter, "", m.Quoter, chain.Quoter)
	compare(ForeignVault, "", m.Vault, chain.Vault)
	compare(ForeignEthFeed, "", m.EthUsdFeed, chain.EthUsdFeed)
	for _, asset := range m.Assets {
		var feed base.Address
		if known := chain.Asset(asset.Token); known != nil {
			feed = known.Feed
		}
		compare(ForeignFeed, asset.Symbol, asset.Feed, feed)
	}
	return found
}
