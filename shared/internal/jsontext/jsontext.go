// Package jsontext holds what canon and shape both know about JSON text: where
// a string's plain bytes end, and how a path to a value is written.
package jsontext

import (
	"math/bits"
	"strconv"
	"unicode/utf8"
	"unsafe"
)

// View is data as a string, with no copy. The caller must not change data while the string is in use.
func View(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Verbatim steps from i, inside a string, over everything that RFC 8785 writes
// just as it stands there. It stops at the closing quote, at the end of text,
// or at something that is wrong or must be rewritten.
func Verbatim(text string, i int) int {
	for {
		if i+8 <= len(text) {
			at := stops(Word(text, i))
			if i += bits.TrailingZeros64(at) >> 3; at == 0 {
				continue
			}
		}
		switch {
		case i == len(text) || text[i] == '"' || text[i] < ' ':
			return i
		case text[i] == '\\':
			n := escapeLength(text[i:])
			if n == 0 {
				return i
			}
			i += n
		case text[i] < utf8.RuneSelf:
			i++
		default:
			_, n := utf8.DecodeRuneInString(text[i:])
			if n == 1 {
				return i
			}
			i += n
		}
	}
}

// Plain steps from i, inside a string, over ASCII that needs no escape.
func Plain(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if at := stops(Word(text, i)); at != 0 {
			return i + bits.TrailingZeros64(at)>>3
		}
	}
	for i < len(text) && stops(uint64(text[i]))&0x80 == 0 {
		i++
	}
	return i
}

// Ones and Tops have the lowest and the highest bit of each byte of a word.
const (
	Ones = 0x0101010101010101
	Tops = Ones << 7
)

// stops sets the top bit of the first byte of a word that is not plain, and perhaps of later ones.
func stops(word uint64) uint64 {
	// A byte borrows, and so gains its top bit, if it is less than what is taken from it.
	return (word | (word - ' '*Ones) | ((word ^ '"'*Ones) - Ones) | ((word ^ '\\'*Ones) - Ones)) & Tops
}

// escapeLength is the length of the canonical escape that text starts with, or 0.
func escapeLength(text string) int {
	if len(text) < 2 {
		return 0
	}
	switch text[1] {
	case '"', '\\', 'b', 'f', 'n', 'r', 't':
		return 2
	}
	if len(text) < 6 || text[:4] != `\u00` || text[4] != '0' && text[4] != '1' {
		return 0
	}
	switch low := text[5]; {
	case text[4] == '0' && (low == '8' || low == '9' || low == 'a' || low == 'c' || low == 'd'):
		return 0 // these have short escapes
	case '0' <= low && low <= '9', 'a' <= low && low <= 'f':
		return 6
	}
	return 0
}

// Member is the path of an object's member, such as wake.trigger.
func Member(path, key string) string {
	word := key != "" && len(key) <= maxShown
	for i := 0; word && i < len(key); i++ {
		c := key[i]
		word = 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_'
	}
	switch {
	case !word:
		return path + "[" + Show(key) + "]"
	case path == "":
		return key
	}
	return path + "." + key
}

// Item is the path of a list's item, such as evidence[2].
func Item(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }

const maxShown = 80

// Show quotes a stranger's text for a message: in ASCII, and cut short if long.
func Show(text string) string {
	if len(text) > maxShown {
		return strconv.QuoteToASCII(text[:maxShown]) + "..."
	}
	return strconv.QuoteToASCII(text)
}
