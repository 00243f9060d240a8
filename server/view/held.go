package view

import (
	"cmp"
	"context"
	"math/big"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// held is what the desk holds as far as the ledger knows, at the prices of its
// newest valued record. That record was written before its own trade, and before
// whatever the owner has done since.
func (v *View) held(ctx context.Context, r *record.Record, status ledger.StoredStatus) (canon.Value, error) {
	entries, err := v.entries(ctx, []*record.Record{r})
	if err != nil {
		return canon.Value{}, err
	}
	e := entries[0]
	valuation, paper := e.body.Get("valuation"), r.Mode == "paper"
	b, at := readBook(valuation), r.Date
	if e.trade != nil {
		at = max(at, e.trade.At)
	}
	switch read := status.Balances; {
	case read != nil && !paper && status.BalancesAfter >= r.Seq && (e.trade == nil || status.BalancesAt >= e.trade.At):
		b.replace(read)
		at = max(at, status.BalancesAt)
	case e.trade != nil || isPaperTrade(paper, r.Outcome):
		b.trade(r.Side, r.Token, cmp.Or(e.result.Get("amountIn").Str(), r.AmountIn),
			cmp.Or(e.result.Get("amountOut").Str(), e.body.Get("preview").Get("expectedOut").Str()))
	default:
		return canon.Object("at", at, "valuation", valuation), nil
	}
	if revalued := b.revalue(valuation); !b.unreadable {
		return canon.Object("at", at, "valuation", revalued), nil
	}
	return canon.Object("at", r.Date, "valuation", valuation), nil
}

// amounts reads decimals, and remembers whether any could not be read. Another agent's may be anything.
type amounts struct{ unreadable bool }

func (a *amounts) read(text string, decimals int) *big.Int {
	n, err := base.ParseDecimal(text, decimals)
	if err != nil {
		a.unreadable = true
		return new(big.Int)
	}
	return n
}

func (a *amounts) usdg(text string) *big.Int   { return a.read(text, base.USDGDecimals) }
func (a *amounts) tokens(text string) *big.Int { return a.read(text, base.TokenDecimals) }

// A book is the balances of a valuation, with the vault's in USDG.
type book struct {
	amounts
	cash, vault *big.Int
	held        map[base.Address]*big.Int
}

func tokenOf(holding canon.Value) base.Address {
	token, _ := base.ParseAddress(holding.Get("token").Str())
	return token
}

func readBook(valuation canon.Value) *book {
	b := &book{held: map[base.Address]*big.Int{}}
	b.cash, b.vault = b.usdg(valuation.Get("cashUsdg").Str()), b.usdg(valuation.Get("vaultUsdg").Str())
	for _, holding := range valuation.Get("holdings").All {
		b.held[tokenOf(holding)] = b.tokens(holding.Get("balance").Str())
	}
	return b
}

func (b *book) replace(read *ledger.Balances) {
	b.cash, b.vault = b.usdg(cmp.Or(read.CashUsdg, "0")), b.usdg(cmp.Or(read.VaultUsdg, "0"))
	for token := range b.held {
		b.held[token] = b.tokens(cmp.Or(read.Tokens[token], "0"))
	}
}

func (b *book) trade(side string, token base.Address, in, out string) {
	move := func(from, paid, to, received *big.Int) {
		if from.Sub(from, paid).Sign() < 0 { // the vault's shares may have earned since they were valued
			from.SetInt64(0)
		}
		to.Add(to, received)
	}
	switch held := b.held[token]; {
	case side == "buy" && held != nil:
		move(b.cash, b.usdg(in), held, b.tokens(out))
	case side == "sell" && held != nil:
		move(held, b.tokens(in), b.cash, b.usdg(out))
	case side == "sweep":
		move(b.cash, b.usdg(in), b.vault, b.usdg(in))
	case side == "redeem":
		move(b.vault, b.usdg(out), b.cash, b.usdg(out))
	default:
		b.unreadable = true
	}
}

// revalue gives a valuation with the book's balances in place of its own.
func (b *book) revalue(valuation canon.Value) canon.Value {
	// Prices are read with as many places as tokens, since another agent's may be finer than ours.
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(2*base.TokenDecimals-base.USDGDecimals), nil)
	holdings := valuation.Get("holdings").Items()
	values, total := make([]*big.Int, len(holdings)), new(big.Int).Add(b.cash, b.vault)
	for i, holding := range holdings {
		values[i] = new(big.Int).Mul(b.held[tokenOf(holding)], b.tokens(holding.Get("priceUsdg").Str()))
		total.Add(total, values[i].Quo(values[i], scale))
	}
	usdg := func(n *big.Int) string { return base.FormatDecimal(n, base.USDGDecimals) }
	for i, holding := range holdings {
		halfBps := new(big.Int)
		if total.Sign() > 0 {
			halfBps.Quo(halfBps.Mul(values[i], big.NewInt(20_000)), total)
		}
		holdings[i] = holding.With("balance", base.FormatDecimal(b.held[tokenOf(holding)], base.TokenDecimals)).
			With("valueUsdg", usdg(values[i])).With("weightBps", (halfBps.Int64()+1)/2)
	}
	return valuation.With("totalUsdg", usdg(total)).With("cashUsdg", usdg(b.cash)).With("vaultUsdg", usdg(b.vault)).With("holdings", holdings)
}
