package engine

import (
	"errors"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// An unlisted token is valued and never traded. None of its reads is vital: an
// owner may have taken it off the list because it no longer answers.

func (a *asset) isVault() bool { return a.Pool.IsZero() }

func (k *Market) unlistedReads(a *asset) (reads []read) {
	if k.funds != nil {
		reads = append(reads, read{k.balanceCall(a.Token), 1, "", func(w evm.Reply) { a.balance = w.Uint(0) }})
	}
	if a.isVault() {
		return append(reads, read{sharePriceCall(a.Token), 1, "", func(w evm.Reply) { a.sharePrice = positive(w.Uint(0)) }})
	}
	return append(reads, a.feedRead(), observe(a.Pool, 0, 30*base.Minute, &a.halfHour),
		read{evm.NewCall(a.Pool, "slot0()"), 1, "", func(w evm.Reply) { a.sqrtPrice = positive(w.Uint(0)) }})
}

// withOnly is the market with just these unlisted tokens. One market serves
// several steps, and a later one may value fewer.
func (k *Market) withOnly(unlisted []record.Asset) (*Market, error) {
	only := *k
	only.unlisted = nil
	for i, want := range unlisted {
		for _, a := range k.unlisted {
			if a.Asset == want {
				only.unlisted = append(only.unlisted, a)
			}
		}
		if len(only.unlisted) == i {
			return nil, errors.New("the book values " + want.Symbol + ", which the market lacks: read it with the last decision")
		}
	}
	return &only, nil
}

// withUnlisted adds the member unlisted to a record's inputs, if there is any such token.
func (k *Market) withUnlisted(inputs canon.Value) canon.Value {
	var items []canon.Value
	for _, a := range k.unlisted {
		items = append(items, canon.Object("symbol", a.Symbol, "token", a.Token, "balance", tokens(a.balance),
			"sqrtPriceX96", dec(a.sqrtPrice, 0), "average30m", a.halfHour.value(), "sharePriceUsdg", dec(a.sharePrice, sharePriceDecimals),
			"feedPrice", price(a.feedPrice), "feedUpdatedAt", when(!a.isVault(), a.feedAt)))
	}
	if items == nil {
		return inputs
	}
	return inputs.With("unlisted", items)
}

func (k *Market) loadUnlisted(inputs canon.Value) {
	items := inputs.Get("unlisted").Items()
	for i, a := range k.unlisted[:min(len(items), len(k.unlisted))] {
		item := items[i]
		if balance := item.Get("balance"); k.funds != nil && !balance.IsNull() {
			a.balance = readTokens(balance)
		}
		if a.isVault() {
			a.sharePrice = positive(readDec(item.Get("sharePriceUsdg"), sharePriceDecimals))
			continue
		}
		a.sqrtPrice = positive(readDec(item.Get("sqrtPriceX96"), 0))
		a.feedPrice, a.feedAt = positive(readPrice(item.Get("feedPrice"))), ReadTime(item.Get("feedUpdatedAt"))
		if halfHour := item.Get("average30m"); !halfHour.IsNull() {
			a.halfHour = &average{tick: readTick(halfHour)}
		}
	}
}

// valueUnlisted adds the unlisted tokens to the valuation. A balance that cannot be
// read is what the Desk's actions left, and a price that cannot be had is the last one.
func (s *Step) valueUnlisted(before *Book) {
	v := &s.valuation
	for _, a := range s.market.unlisted {
		last := before.holding(a.Token)
		p := &position{asset: a, held: a.balance}
		if p.held == nil {
			p.held = most(s.traded.after(a.Token, last.balance), zero)
		}
		switch {
		case a.sharePrice != nil:
			p.price = mulDiv(a.sharePrice, priceScale, shareScale)
		case a.halfHour != nil || a.sqrtPrice != nil:
			s.setPrice(p, a.poolPrice())
		case feedLive(a.feedPrice, a.feedAt, s.now):
			s.setPrice(p, zero)
		default:
			// Rounded up, so that the value comes out as it was.
			p.price = mulDiv(add(mul(last.value, priceScale), above(last.balance, num(1))), num(1), last.balance)
		}
		p.value = worth(p.held, p.price)
		v.unlisted, v.total = append(v.unlisted, p), add(v.total, p.value)
	}
}
