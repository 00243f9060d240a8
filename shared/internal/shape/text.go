package shape

import (
	"math/bits"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/jsontext"
)

// Text is judged eight bytes at a time, because each turn of a loop is dear in Go's WebAssembly.

// allowsText judges the inside of a string. Only a String allows a quote or a backslash.
func (s *Shape) allowsText(text string) bool {
	switch s.Kind {
	case KindString, KindAny:
		return true
	case KindHash:
		return len(text) == 66 && text[:2] == "0x" && isHex(text[2:], eitherCase)
	case KindAddress:
		return len(text) == 42 && text[:2] == "0x" && isHex(text[2:], eitherCase)
	case KindDigest:
		return len(text) == 64 && isHex(text, 0)
	case KindDec:
		return decEnd(text, 0) == len(text)
	case KindTime:
		_, err := base.ParseTime(text)
		return err == nil
	case KindDate:
		return len(text) == 10 && text[4] == '-' && text[7] == '-' &&
			digitsEnd(text, 0) == 4 && digitsEnd(text, 5) == 7 && digitsEnd(text, 8) == 10
	default:
		return slices.Contains(s.Words, text)
	}
}

// between sets the top bit of each byte of a word that is from low to high.
// It is right up to the first byte that is not ASCII, whose bit it leaves clear.
func between(word, low, high uint64) uint64 {
	return (word + (0x80-low)*jsontext.Ones) &^ (word + (0x7f-high)*jsontext.Ones) &^ word & jsontext.Tops
}

// eitherCase makes letters lower case.
const eitherCase = 0x20 * jsontext.Ones

// isHex takes text whose length is a multiple of eight.
func isHex(text string, fold uint64) bool {
	all := uint64(jsontext.Tops)
	for i := 0; i < len(text); i += 8 {
		word := jsontext.Word(text, i)
		all &= between(word, '0', '9') | between(word|fold, 'a', 'f')
	}
	return all == jsontext.Tops
}

func digitsEnd(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if others := between(jsontext.Word(text, at), '0', '9') ^ jsontext.Tops; others != 0 {
			return at + bits.TrailingZeros64(others)>>3
		}
	}
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	return at
}

// decEnd is the end of the Dec that starts at from, or no.
func decEnd(text string, from int) int {
	end := digitsEnd(text, from)
	if end > from && end < len(text) && text[end] == '.' {
		from = end + 1
		end = digitsEnd(text, from)
	}
	if end == from {
		return no
	}
	return end
}
