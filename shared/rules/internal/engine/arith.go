package engine

import (
	"math/big"
	"strconv"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// Amounts are never changed in place, so they can be shared freely. Dividing by
// zero gives zero: a record that is replayed may hold anything.

const (
	wholeBps = 10_000
	// An index of value starts here.
	indexOne = 1_000_000_000
	// The largest integer that a record may hold.
	maxInt = 1<<53 - 1
)

var (
	zero = new(big.Int)
	// Token units times an 8-decimal price, over this, are USDG units.
	priceScale = mul(num(1e10), num(1e10))
)

func num(n int64) *big.Int       { return big.NewInt(n) }
func add(a, b *big.Int) *big.Int { return new(big.Int).Add(a, b) }
func sub(a, b *big.Int) *big.Int { return new(big.Int).Sub(a, b) }
func mul(a, b *big.Int) *big.Int { return new(big.Int).Mul(a, b) }
func less(a, b *big.Int) bool    { return a.Cmp(b) < 0 }
func abs(n int64) int64          { return max(n, -n) }
func itoa(n int64) string        { return strconv.FormatInt(n, 10) }

// mulDiv is a×b/c, rounded toward zero as the contract rounds.
func mulDiv(a, b, c *big.Int) *big.Int {
	if c.Sign() == 0 {
		return zero
	}
	product := mul(a, b)
	return product.Quo(product, c)
}

func least(first *big.Int, rest ...*big.Int) *big.Int {
	for _, n := range rest {
		if less(n, first) {
			first = n
		}
	}
	return first
}

func most(a, b *big.Int) *big.Int {
	if less(a, b) {
		return b
	}
	return a
}

// above is how far a exceeds b, or zero.
func above(a, b *big.Int) *big.Int { return most(sub(a, b), zero) }

func ofBps(amount *big.Int, bps int64) *big.Int { return mulDiv(amount, num(bps), num(wholeBps)) }

// small limits n to the range of a record's integers.
func small(n *big.Int) int64 { return most(least(n, num(maxInt)), num(-maxInt)).Int64() }

// bpsOf is part/whole in basis points, rounded half away from zero.
func bpsOf(part, whole *big.Int) int64 {
	halves := small(mulDiv(part, num(2*wholeBps), whole))
	return halves/2 + halves%2
}

func changeBps(now, then *big.Int) int64 { return bpsOf(sub(now, then), then) }

// worth is the USDG value of tokens at an 8-decimal price.
func worth(tokens, price *big.Int) *big.Int { return mulDiv(tokens, price, priceScale) }

// A ratio is an exact price, in whole USDG for one whole token.
type ratio struct{ num, den *big.Int }

func exact(n, d *big.Int) ratio { return ratio{n, d} }

// units is the price to 8 decimals, as feeds state it.
func (r ratio) units() *big.Int { return mulDiv(r.num, num(1e8), r.den) }

// dec writes an amount as a record does; nil is null.
func dec(units *big.Int, decimals int) canon.Value {
	if units == nil {
		return canon.Value{}
	}
	return canon.Of(base.FormatDecimal(units, decimals))
}

func usdg(units *big.Int) canon.Value   { return dec(units, base.USDGDecimals) }
func tokens(units *big.Int) canon.Value { return dec(units, base.TokenDecimals) }
func price(units *big.Int) canon.Value  { return dec(units, base.PriceDecimals) }

func percentText(bps int64) string { return base.FormatDecimal(num(bps), 2) + "%" }
func usdgText(units *big.Int) string {
	return base.FormatDecimal(units, base.USDGDecimals) + " USDG"
}

// when is x, or null if it does not apply.
func when(applies bool, x any) canon.Value {
	if !applies {
		return canon.Value{}
	}
	return canon.Of(x)
}

// The readers below take members of a record that has passed its schema. What
// they cannot hold becomes zero, and so differs when replay writes it back.

func readDec(v canon.Value, decimals int) *big.Int {
	units, err := base.ParseDecimal(v.Str(), decimals)
	if err != nil {
		return zero
	}
	return units
}

func readUSDG(v canon.Value) *big.Int   { return readDec(v, base.USDGDecimals) }
func readTokens(v canon.Value) *big.Int { return readDec(v, base.TokenDecimals) }
func readPrice(v canon.Value) *big.Int  { return readDec(v, base.PriceDecimals) }

// ReadInt reads an integer.
func ReadInt(v canon.Value) int64 {
	n, _ := v.Int()
	return n
}

// ReadTime reads a time.
func ReadTime(v canon.Value) base.Time {
	t, _ := base.ParseTime(v.Str())
	return t
}

func readHash(v canon.Value) base.Hash {
	h, _ := base.ParseHash(v.Str())
	return h
}

// ReadAddress reads an address.
func ReadAddress(v canon.Value) base.Address {
	a, _ := base.ParseAddress(v.Str())
	return a
}
