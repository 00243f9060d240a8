package evidence

import (
	"context"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// Pools is what the chain says of the pools that a record names. Anyone can
// deploy a look-alike that states whatever price suits them.
type Pools struct {
	Known *evm.Chain // nil unless the chain is built in
	// USDG is the known chain's, or else the Desk's. Either is zero if nothing says.
	USDG, DeskUSDG base.Address
	// Unknown are the named pools that are not built in.
	Unknown []Pool
	Err     error // that cut the reading short
}

// A Pool is one that a record names for an asset.
type Pool struct {
	record.Asset
	Pinned bool // the Desk trades the asset there
	// FactoryPool is the factory's pool for the asset and its fee, if FactoryAnswered.
	FactoryPool     base.Address
	FactoryAnswered bool
}

// Pools reads what vouches for some assets' pools, once for each set of them.
// cash is the token that the record prices them in, or zero if it does not say.
func (n *Node) Pools(ctx context.Context, address, cash base.Address, assets []record.Asset) *Pools {
	key := slices.Concat(address[:], cash[:])
	for _, a := range assets {
		key = append(append(append(key, a.Token[:]...), a.Pool[:]...), utoa(uint64(a.FeeTier))+" "+a.Symbol...)
	}
	n.mu.Lock()
	p := n.pools[string(key)]
	n.mu.Unlock()
	if p != nil {
		return p
	}
	p = &Pools{Known: n.known}
	if p.Err = n.readPools(ctx, desk.At(address), cash, assets, p); p.Err != nil {
		return p
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pools == nil || len(n.pools) >= maxCached {
		n.pools = map[string]*Pools{}
	}
	n.pools[string(key)] = p
	return p
}

// readPools needs no old state: a factory's pools are for good, and so are the Desk's USDG and router.
func (n *Node) readPools(ctx context.Context, contract desk.Contract, cash base.Address, assets []record.Asset, p *Pools) error {
	var factory base.Address
	if n.known != nil {
		p.USDG, factory = n.known.USDG, n.known.Factory
	}
	calls := []evm.Call{contract.USDG(), contract.Router()}
	for _, a := range assets {
		if !n.isBuiltIn(a) {
			p.Unknown, calls = append(p.Unknown, Pool{Asset: a}), append(calls, contract.Listing(a.Token))
		}
	}
	if len(p.Unknown) == 0 && (cash.IsZero() || cash == p.USDG) {
		return nil
	}
	wiring, err := n.calls(ctx, evm.Latest, calls...)
	if err != nil {
		return err
	}
	p.DeskUSDG = wiring[0].Address(0)
	allPinned := true
	for i := range p.Unknown {
		pool, listing := &p.Unknown[i], wiring[2+i]
		pool.Pinned = listing.Has(desk.ListingWords) && desk.ParseListing(listing).Pool == pool.Pool
		allPinned = allPinned && pool.Pinned
	}
	if n.known == nil {
		if p.USDG = p.DeskUSDG; p.USDG.IsZero() || allPinned {
			return nil
		}
		router, err := n.calls(ctx, evm.Latest, evm.NewCall(wiring[1].Address(0), "factory()"))
		if err != nil {
			return err
		}
		factory = router[0].Address(0)
	}
	calls = nil
	for _, pool := range p.Unknown {
		calls = append(calls, evm.NewCall(factory, "getPool(address,address,uint24)", evm.AddressWord(p.USDG), evm.AddressWord(pool.Token), evm.UintWord(uint64(pool.FeeTier))))
	}
	replies, err := n.calls(ctx, evm.Latest, calls...)
	for i, reply := range replies {
		p.Unknown[i].FactoryPool, p.Unknown[i].FactoryAnswered = reply.Address(0), reply.Has(1)
	}
	return err
}

func (n *Node) isBuiltIn(a record.Asset) bool {
	if n.known == nil {
		return false
	}
	known := n.known.Asset(a.Token)
	return known != nil && known.Pool == a.Pool && known.FeeTier == a.FeeTier
}
