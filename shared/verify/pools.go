package verify

import (
	"context"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A poolFinding says whether a decision's pools are the real ones. Anyone can
// deploy a look-alike that states whatever price suits them.
type poolFinding struct {
	finding
	usdg base.Address // that the prices are in; zero if nothing says
}

// holdPools judges a decision's pools, once for each set of them.
func (w *witness) holdPools(ctx context.Context, d *decision) poolFinding {
	var key []byte
	if d.mandate != nil {
		key = append(append(key, d.mandate.Mode...), d.mandate.USDG[:]...)
	}
	for _, c := range d.claims {
		key = append(append(append(key, c.Token[:]...), c.Pool[:]...), itoa(c.FeeTier)+" "+c.Symbol...)
	}
	w.mu.Lock()
	found, ok := w.pools[string(key)]
	w.mu.Unlock()
	if ok {
		return found
	}
	found, err := w.readPools(ctx, d)
	if d.mandate != nil {
		found.usdg = d.mandate.USDG
	}
	if err != nil {
		found.finding = finding{unchecked, "The pools could not be shown to be the real ones: " + err.Error() + "."}
		return found
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pools) >= maxCached {
		clear(w.pools)
	}
	w.pools[string(key)] = found
	return found
}

// readPools needs no old state: a factory's pools are for good, and so are the Desk's USDG and router.
func (w *witness) readPools(ctx context.Context, d *decision) (found poolFinding, err error) {
	open := slices.Clone(d.claims)
	var factory base.Address
	if w.known != nil {
		found.usdg, factory = w.known.USDG, w.known.Factory
		for _, c := range open {
			if slices.ContainsFunc(w.known.Assets, func(a evm.Asset) bool { return a.Symbol == c.Symbol && a.Token != c.Token }) {
				found.worsen(unchecked, "The token called "+c.Symbol+" here, "+c.Token.String()+", is not "+w.known.Name+"'s "+c.Symbol+".")
			}
		}
		open = slices.DeleteFunc(open, func(c claim) bool {
			asset := w.known.Asset(c.Token)
			return asset != nil && asset.Pool == c.Pool && asset.FeeTier == c.FeeTier
		})
	}
	otherCash := func() bool { return d.mandate != nil && d.mandate.USDG != found.usdg }
	if len(open) == 0 && !otherCash() {
		return found, nil
	}

	calls := []evm.Call{evm.NewCall(d.desk, "usdg()"), evm.NewCall(d.desk, "router()")}
	for _, c := range open {
		calls = append(calls, listingCall(d.desk, c.Token))
	}
	desk, err := w.calls(ctx, evm.Latest, calls...)
	if err != nil {
		return found, err
	}
	pinned := func(i int) bool { return desk[2+i].Has(4) && desk[2+i].Address(0) == open[i].Pool }
	allPinned := true
	for i := range open {
		allPinned = allPinned && pinned(i)
	}
	if w.known == nil {
		if found.usdg = desk[0].Address(0); found.usdg.IsZero() {
			found.worsen(unchecked, "No Desk pins these pools and this chain has no known factory, so they could be look-alikes.")
			return found, nil
		}
	}
	if otherCash() {
		// The owner may wire a Desk to other cash, and paper needs no Desk: not false, but not vouched for.
		g := broken
		if d.mandate.Paper != nil && w.known == nil || d.mandate.USDG == desk[0].Address(0) {
			g = unchecked
		}
		found.worsen(g, "The mandate prices everything in the token "+d.mandate.USDG.String()+", but USDG is "+found.usdg.String()+".")
		return found, nil
	}
	if w.known == nil {
		if allPinned {
			return found, nil
		}
		router, err := w.calls(ctx, evm.Latest, evm.NewCall(desk[1].Address(0), "factory()"))
		if err != nil {
			return found, err
		}
		factory = router[0].Address(0)
	}

	calls = nil
	for _, c := range open {
		calls = append(calls, evm.NewCall(factory, "getPool(address,address,uint24)", evm.AddressWord(found.usdg), evm.AddressWord(c.Token), evm.UintWord(uint64(c.FeeTier))))
	}
	pools, err := w.calls(ctx, evm.Latest, calls...)
	if err != nil {
		return found, err
	}
	for i, c := range open {
		switch subject := "The pool named for " + c.Symbol + ", " + c.Pool.String(); {
		case pools[i].Has(1) && pools[i].Address(0) == c.Pool, pinned(i) && w.known == nil:
		case pinned(i):
			found.worsen(unchecked, subject+", is the one that the Desk pins, but not the known factory's.")
		case !pools[i].Has(1):
			found.worsen(unchecked, subject+", is not the one that the Desk pins, and no factory answers.")
		default:
			found.worsen(broken, subject+", is a look-alike: it is not the one that the Desk pins, and the factory's is "+pools[i].Address(0).String()+".")
		}
	}
	return found, nil
}

// strangers lowers a finding about a record's inputs if its mandate reads them
// from contracts that are not the known chain's.
func strangers(chain *evm.Chain, m *record.Mandate, found finding) finding {
	differs := func(what string, got, want base.Address) {
		if got != want && !got.IsZero() {
			found.worsen(unchecked, "The figures are those of the mandate's contracts, but its "+what+", "+got.String()+", is not one that is known on "+chain.Name+".")
		}
	}
	differs("quoter", m.Quoter, chain.Quoter)
	differs("vault", m.Vault, chain.Vault)
	differs("ETH feed", m.EthUsdFeed, chain.EthUsdFeed)
	for _, asset := range m.Assets {
		var feed base.Address
		if known := chain.Asset(asset.Token); known != nil {
			feed = known.Feed
		}
		differs("feed for "+asset.Symbol, asset.Feed, feed)
	}
	return found
}
