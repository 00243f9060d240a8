// Package base holds the small values that every other package speaks in:
// hashes, addresses, times and exact decimals. Each is parsed once, at the edge.
package base

import "errors"

// A Hash is a 32-byte digest: a fingerprint, a transaction or a block.
type Hash [32]byte

// An Address names an account or a contract. It has the layout of
// go-ethereum's common.Address, so the two convert freely.
type Address [20]byte

var (
	errHash    = errors.New("not a hash: want 0x and 64 hex digits")
	errAddress = errors.New("not an address: want 0x and 40 hex digits")
)

// ParseHash reads 0x and 64 hex digits in either case.
func ParseHash[T string | []byte](text T) (Hash, error) {
	var h Hash
	if !decodeHex(h[:], text) {
		return Hash{}, errHash
	}
	return h, nil
}

// ParseAddress reads 0x and 40 hex digits in either case.
func ParseAddress[T string | []byte](text T) (Address, error) {
	var a Address
	if !decodeHex(a[:], text) {
		return Address{}, errAddress
	}
	return a, nil
}

// String is 0x and lower-case hex.
func (h Hash) String() string { return Hex(h[:]) }

// Digits is the lower-case hex with no 0x, as in a snapshot's name.
func (h Hash) Digits() string { return h.String()[2:] }

// IsZero reports whether every byte is zero.
func (h Hash) IsZero() bool { return h == Hash{} }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) (err error) {
	*h, err = ParseHash(text)
	return err
}

// String is 0x and lower-case hex.
func (a Address) String() string { return Hex(a[:]) }

// IsZero reports whether every byte is zero.
func (a Address) IsZero() bool { return a == Address{} }

// MarshalText implements encoding.TextMarshaler.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Address) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAddress(text)
	return err
}

// Hex writes data as 0x and lower-case hex.
func Hex(data []byte) string {
	const digits = "0123456789abcdef"
	out := append(make([]byte, 0, 2+2*len(data)), "0x"...)
	for _, b := range data {
		out = append(out, digits[b>>4], digits[b&15])
	}
	return string(out)
}

// ParseHex reads 0x and any even number of hex digits.
func ParseHex(text string) ([]byte, bool) {
	data := make([]byte, max(len(text)-2, 0)/2)
	if !decodeHex(data, text) {
		return nil, false
	}
	return data, true
}

func decodeHex[T string | []byte](dst []byte, text T) bool {
	if len(text) != 2+2*len(dst) || text[0] != '0' || text[1] != 'x' {
		return false
	}
	var seen byte
	for i := range dst {
		hi, lo := nibbles[text[2+2*i]], nibbles[text[3+2*i]]
		seen |= hi | lo
		dst[i] = hi<<4 | lo
	}
	return seen < 16
}

var nibbles = func() (table [256]byte) {
	for i := range table {
		table[i] = 0xff
	}
	for i := range byte(16) {
		table["0123456789abcdef"[i]], table["0123456789ABCDEF"[i]] = i, i
	}
	return table
}()
