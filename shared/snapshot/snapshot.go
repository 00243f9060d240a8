// Package snapshot names and checks snapshots, and rounds their figures.
//
// A snapshot is all that a model is shown, as RFC 8785 bytes with ordinary
// numbers allowed. Its name is the SHA-256 of those exact bytes. Its figures are
// rounded once, from exact values, half away from zero: prices to 4 decimals
// and percentages to 2. A checker never rounds again.
package snapshot

import (
	"bytes"
	"errors"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// Name is the SHA-256 of a snapshot's exact bytes. [base.Hash.Digits] writes it as a file's name does.
func Name(data []byte) base.Hash { return base.SHA256(data) }

// Check says why data is not the snapshot of this name, or nil if it is. It
// takes any engine's snapshots, whatever their members.
func Check(name base.Hash, data []byte) error {
	text, err := canon.Decode(data)
	var clean []byte
	if err == nil {
		clean, err = canon.Canonical(text)
	}
	switch got := Name(data); {
	case got == name && err != nil:
		return errors.New("its SHA-256 is its name, but it is not canonical JSON: " + err.Error())
	case got == name && !bytes.Equal(clean, data):
		return errors.New("its SHA-256 is its name, but it is not in canonical form: it has " + saving(data, text, clean))
	case got == name:
		return nil
	case err == nil && Name(clean) == name:
		return errors.New("the content is right, but saving has changed the bytes: it has " + saving(data, text, clean) + ". Download it again without opening it")
	default:
		return errors.New("its SHA-256 is " + got.Digits() + ", not " + name.Digits())
	}
}

// saving names what sets a file apart from its canonical form. text is the file as plain UTF-8.
func saving(file, text, clean []byte) string {
	var found string
	note := func(holds bool, what string) {
		if holds {
			found += " and " + what
		}
	}
	utf8Mark := bytes.HasPrefix(file, []byte("\xef\xbb\xbf"))
	note(utf8Mark, "a byte order mark (BOM)")
	note(!utf8Mark && !bytes.Equal(file, text), "UTF-16 with a byte order mark (BOM) in place of UTF-8")
	body := bytes.TrimRight(text, "\r\n")
	note(len(body) < len(text), "a final newline")
	// Neither can stand raw inside a JSON string.
	indented := bytes.ContainsAny(body, "\n\t")
	note(indented, "indentation")
	note(!indented && !bytes.Equal(body, clean), "other spacing, key order or spelling")
	return found[len(" and "):]
}

// Price is num/den to 4 decimals, or null if den is zero.
func Price(num, den *big.Int) canon.Value { return round(num, den, 1e4, 4) }

// Percent is the fraction num/den as a percentage to 2 decimals, or null if den is zero.
func Percent(num, den *big.Int) canon.Value { return round(num, den, 1e4, 2) }

func round(num, den *big.Int, scale int64, decimals int) canon.Value {
	if den.Sign() == 0 {
		return canon.Value{}
	}
	halves := new(big.Int).Mul(num, big.NewInt(2*scale))
	halves.Quo(halves, den)
	units, odd := halves.QuoRem(halves, big.NewInt(2), new(big.Int))
	// Past this a double has no such number.
	if units.BitLen() > 1000 {
		return canon.Value{}
	}
	return canon.Number(base.FormatDecimal(units.Add(units, odd), decimals))
}
