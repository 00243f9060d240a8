// Package edwards verifies Ed25519 signatures (RFC 8032) with math/big, which the wasm
// module has already, where crypto/ed25519 would take it over its size limit. It takes
// exactly the signatures that crypto/ed25519 takes. It handles no secret, so it need
// not run in constant time.
package edwards

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
)

// The curve is -x² + y² = 1 + d·x²·y² over the integers modulo p.
var (
	p           = fromHex("7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed")
	d           = fromHex("52036cee2b6ffe738cc740797779e89800700a4d4141d8ab75eb4dca135978a3")
	rootOfMinus = fromHex("2b8324804fc1df0b2b4d00993dfbd7a72f431806ad2fe478c4ee1b274a0ea0b0") // its square is -1
	// The base point, and how many multiples it has.
	baseX = fromHex("216936d3cd6e53fec0a4e231fdd6dc5c692cc7609525a7b2c9562d608f25d51a")
	baseY = fromHex("6666666666666666666666666666666666666666666666666666666666666658")
	order = fromHex("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed")

	zero, one = big.NewInt(0), big.NewInt(1)
)

// Verify reports whether signature is that of message by the public key.
func Verify(key [32]byte, message []byte, signature [64]byte) bool {
	r, s := signature[:32], littleEndian(signature[32:])
	x, y, onCurve := decode(key)
	if !onCurve || s.Cmp(order) >= 0 {
		return false
	}
	digest := sha512(append(append(slices.Clone(r), key[:]...), message...))
	k := littleEndian(digest[:])
	k.Mod(k, order)

	// R must be s·Base - k·Key. Both products share one pass over the bits.
	generator, minusKey := at(baseX, baseY), at(sub(zero, x), y)
	addends := [...]point{1: generator, 2: minusKey, 3: generator.plus(minusKey)}
	sum := at(zero, one)
	for i := order.BitLen() - 1; i >= 0; i-- {
		sum = sum.plus(sum)
		if which := s.Bit(i) + 2*k.Bit(i); which != 0 {
			sum = sum.plus(addends[which])
		}
	}
	return sum.encoded().Cmp(littleEndian(r)) == 0
}

// A point is (x/z, y/z), with t = x·y/z.
type point struct{ x, y, z, t *big.Int }

func at(x, y *big.Int) point { return point{x, y, one, mul(x, y)} }

// plus is the addition of RFC 8032, section 5.1.4, which also doubles.
func (q point) plus(r point) point {
	a := mul(sub(q.y, q.x), sub(r.y, r.x))
	b := mul(add(q.y, q.x), add(r.y, r.x))
	c := mul(mul(q.t, r.t), add(d, d))
	zz := mul(add(q.z, q.z), r.z)
	e, f, g, h := sub(b, a), sub(zz, c), add(zz, c), add(b, a)
	return point{mul(e, f), mul(g, h), mul(f, g), mul(e, h)}
}

// encoded is y, with the lowest bit of x as bit 255.
func (q point) encoded() *big.Int {
	inverse := power(q.z, sub(p, big.NewInt(2)))
	y := mul(q.y, inverse)
	return y.SetBit(y, 255, mul(q.x, inverse).Bit(0))
}

// decode is section 5.1.3. Like crypto/ed25519, it takes a y of p or more, and an x of minus zero.
func decode(key [32]byte) (x, y *big.Int, onCurve bool) {
	odd := uint(key[31] >> 7)
	key[31] &= 0x7f
	y = littleEndian(key[:])
	yy := mul(y, y)
	xx := mul(sub(yy, one), power(add(mul(d, yy), one), sub(p, big.NewInt(2))))
	x = power(xx, new(big.Int).Rsh(add(p, big.NewInt(3)), 3))
	if mul(x, x).Cmp(xx) != 0 {
		x = mul(x, rootOfMinus)
	}
	if x.Bit(0) != odd {
		x = sub(zero, x)
	}
	return x, y, mul(x, x).Cmp(xx) == 0
}

// Only mul reduces its result, to the range from 0 to p-1.
func add(a, b *big.Int) *big.Int { return new(big.Int).Add(a, b) }
func sub(a, b *big.Int) *big.Int { return new(big.Int).Sub(a, b) }

func mul(a, b *big.Int) *big.Int {
	product := new(big.Int).Mul(a, b)
	return product.Mod(product, p)
}

// power is written out since big.Int's Exp is large.
func power(a, exponent *big.Int) *big.Int {
	result := one
	for i := exponent.BitLen() - 1; i >= 0; i-- {
		result = mul(result, result)
		if exponent.Bit(i) == 1 {
			result = mul(result, a)
		}
	}
	return result
}

func littleEndian(data []byte) *big.Int {
	data = slices.Clone(data)
	slices.Reverse(data)
	return new(big.Int).SetBytes(data)
}

func fromHex(digits string) *big.Int {
	data, _ := base.ParseHex("0x" + digits)
	return new(big.Int).SetBytes(data)
}
