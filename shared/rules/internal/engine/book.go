package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// A Book is what a desk held at its last record, and how it has done.
type Book struct {
	Paper    bool
	cash     *big.Int
	holdings []holding
	spends   []spend // on paper, where no contract counts them

	// The baseline is the value at which the return would be nil. Deposits and
	// withdrawals scale it, so that they leave the index where it was.
	baseline              *big.Int
	index, high, dayStart int64
	stopFrom              int64 // the index that the loss stop is measured from
	stopped               bool

	// The benchmark holds the listed assets in equal parts from the prices in
	// holdings, when its index was benchmarkFrom.
	benchmarkFrom, benchmark int64
}

type holding struct {
	token                          base.Address
	balance, value, benchmarkPrice *big.Int
}

// A spend is what was traded in the hour that ends at a time.
type spend struct {
	until base.Time
	usdg  *big.Int
}

func newBook(paper bool) Book {
	return Book{Paper: paper, cash: zero, baseline: zero,
		index: indexOne, high: indexOne, dayStart: indexOne, stopFrom: indexOne, benchmarkFrom: indexOne, benchmark: indexOne}
}

func (b *Book) holding(token base.Address) holding {
	for _, h := range b.holdings {
		if h.token == token {
			return h
		}
	}
	return holding{token, zero, zero, zero}
}

// fill makes a trade in the paper book.
func (b *Book) fill(o *offer, now base.Time) {
	cash, held := sub(zero, o.in), o.out
	if o.side == SideSell {
		cash, held = o.out, sub(zero, o.in)
	}
	b.cash = add(b.cash, cash)
	for i := range b.holdings {
		if h := &b.holdings[i]; h.token == o.token {
			h.balance = add(h.balance, held)
			h.value = worth(h.balance, o.position.price)
		}
	}
	// By the hour, so that the list stays short. Rounding up errs toward the cap.
	until := (now + base.Hour - 1) / base.Hour * base.Hour
	if last := len(b.spends) - 1; last >= 0 && b.spends[last].until == until {
		b.spends[last].usdg = add(b.spends[last].usdg, o.counted)
	} else {
		b.spends = append(b.spends, spend{until, o.counted})
	}
}

// Value writes the book as a record carries it.
func (b *Book) Value() canon.Value {
	var holdings, spends []canon.Value
	for _, h := range b.holdings {
		holdings = append(holdings, canon.Object("token", h.token, "balance", tokens(h.balance), "valueUsdg", usdg(h.value), "benchmarkPrice", price(h.benchmarkPrice)))
	}
	for _, s := range b.spends {
		spends = append(spends, canon.Object("until", s.until, "usdg", usdg(s.usdg)))
	}
	return canon.Object("paper", b.Paper, "cashUsdg", usdg(b.cash), "holdings", holdings, "spends", spends, "baselineUsdg", usdg(b.baseline),
		"index", b.index, "highIndex", b.high, "dayIndex", b.dayStart, "stopIndex", b.stopFrom, "lossStopped", b.stopped,
		"benchmarkFromIndex", b.benchmarkFrom, "benchmarkIndex", b.benchmark)
}

// ReadBook is the reverse of [Book.Value].
func ReadBook(v canon.Value) Book {
	b := Book{
		Paper: v.Get("paper").Bool(), cash: readUSDG(v.Get("cashUsdg")), baseline: readUSDG(v.Get("baselineUsdg")),
		index: ReadInt(v.Get("index")), high: ReadInt(v.Get("highIndex")), dayStart: ReadInt(v.Get("dayIndex")),
		stopFrom: ReadInt(v.Get("stopIndex")), stopped: v.Get("lossStopped").Bool(),
		benchmarkFrom: ReadInt(v.Get("benchmarkFromIndex")), benchmark: ReadInt(v.Get("benchmarkIndex")),
	}
	for _, item := range v.Get("holdings").Items() {
		b.holdings = append(b.holdings, holding{ReadAddress(item.Get("token")), readTokens(item.Get("balance")),
			readUSDG(item.Get("valueUsdg")), readPrice(item.Get("benchmarkPrice"))})
	}
	for _, item := range v.Get("spends").Items() {
		b.spends = append(b.spends, spend{ReadTime(item.Get("until")), readUSDG(item.Get("usdg"))})
	}
	return b
}
