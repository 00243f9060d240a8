package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A quote is what a pool or the vault would give for an amount.
type quote struct {
	side  string
	token base.Address
	in    *big.Int
	out   *big.Int // nil if it would give nothing
}

// paysCash reports whether a side puts USDG in, rather than taking it out.
func paysCash(side string) bool { return side == SideBuy || side == SideSweep }

// decimalsOf gives the decimal places of what a side puts in and gets out.
func decimalsOf(side string) (in, out int) {
	if paysCash(side) {
		return base.USDGDecimals, base.TokenDecimals
	}
	return base.TokenDecimals, base.USDGDecimals
}

func (q *quote) call(m *record.Mandate) evm.Call {
	switch q.side {
	case SideSweep:
		return evm.NewCall(m.Vault, "previewDeposit(uint256)", amountWord(q.in))
	case SideRedeem:
		return evm.NewCall(m.Vault, "previewRedeem(uint256)", amountWord(q.in))
	}
	in, out, fee := q.token, m.USDG, int64(0)
	if q.side == SideBuy {
		in, out = out, in
	}
	for _, a := range m.Assets {
		if a.Token == q.token {
			fee = a.FeeTier
		}
	}
	return evm.NewCall(m.Quoter, "quoteExactInputSingle((address,address,uint256,uint24,uint160))",
		evm.AddressWord(in), evm.AddressWord(out), amountWord(q.in), evm.UintWord(uint64(fee)), base.Hash{})
}

func quoteCalls(m *record.Mandate, quotes []quote) []evm.Call {
	var calls []evm.Call
	for i := range quotes {
		calls = append(calls, quotes[i].call(m))
	}
	return calls
}

// answered is the quotes with their replies. One with no reply gives nothing.
func answered(quotes []quote, replies []evm.Reply) []quote {
	var all []quote
	for i, q := range quotes {
		q.out = nil
		if i < len(replies) {
			q.out = positive(replies[i].Uint(0))
		}
		all = append(all, q)
	}
	return all
}

// quote looks up what an amount would fetch, and notes the quote as one of the record's inputs.
func (s *Step) quote(mv *move, amount *big.Int) *big.Int {
	find := func(quotes []quote) (*big.Int, bool) {
		for _, q := range quotes {
			if q.side == mv.side && q.token == mv.token && q.in.Cmp(amount) == 0 {
				return q.out, true
			}
		}
		return nil, false
	}
	out, noted := find(s.used)
	if !noted {
		out, _ = find(s.quotes)
		s.used = append(s.used, quote{mv.side, mv.token, amount, out})
	}
	// No pool pays better than its spot price, so a paper book cannot gain from a false quoter.
	if out != nil && mv.position != nil && less(mv.atSpot(amount), out) {
		return nil
	}
	return out
}

func quotesValue(quotes []quote) (items []canon.Value) {
	for _, q := range quotes {
		in, out := decimalsOf(q.side)
		items = append(items, canon.Object("side", q.side, "token", q.token, "amountIn", dec(q.in, in), "amountOut", dec(q.out, out)))
	}
	return items
}

func readQuotes(v canon.Value) (quotes []quote) {
	for _, item := range v.Items() {
		side := item.Get("side").Str()
		in, out := decimalsOf(side)
		quotes = append(quotes, quote{side, ReadAddress(item.Get("token")), readDec(item.Get("amountIn"), in), positive(readDec(item.Get("amountOut"), out))})
	}
	return quotes
}
