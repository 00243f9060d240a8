package canon

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sealbook/sealbook/shared/internal/jsontext"
)

// The letters of the short escapes, and what each stands for. "/" is read but never written.
const (
	escapeLetters = `"\bfnrt/`
	escapedBytes  = "\"\\\b\f\n\r\t/"
)

func (r *reader) string() bool {
	for r.at++; ; {
		r.at = jsontext.Verbatim(r.text, r.at)
		switch c := r.next(); {
		case c == '"':
			r.at++
			return true
		case r.at == len(r.text):
			return r.unexpected("the closing quote")
		case c < ' ':
			return r.fail("not JSON: a string holds the control character " + jsontext.Show(r.text[r.at:r.at+1]) + " unescaped")
		case c != '\\':
			return r.fail("bad Unicode: the text is not valid UTF-8")
		}
		char, n := unescape(r.text[r.at:])
		if n == 0 {
			return r.fail("not JSON: a string holds a bad escape")
		}
		if utf16.IsSurrogate(char) {
			return r.fail("bad Unicode: " + r.text[r.at:r.at+n] + " is a lone surrogate")
		}
		r.at += n
		r.drop(r.at - n)
		r.out = appendChar(r.out, char)
	}
}

// unescape reads the escape that text starts with, a surrogate pair as one. n is 0 if it is none.
func unescape(text string) (char rune, n int) {
	if len(text) > 1 {
		if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
			return rune(escapedBytes[i]), 2
		}
	}
	if char = codeUnit(text); char < 0 {
		return 0, 0
	}
	if pair := utf16.DecodeRune(char, codeUnit(text[6:])); pair != utf8.RuneError {
		return pair, 12
	}
	return char, 6
}

// codeUnit reads the \uXXXX that text starts with, or gives -1.
func codeUnit(text string) (unit rune) {
	if len(text) < 6 || text[:2] != `\u` {
		return -1
	}
	for i := 2; i < 6; i++ {
		switch c := text[i]; {
		case isDigit(c):
			unit = unit<<4 | rune(c-'0')
		case 'a' <= c|0x20 && c|0x20 <= 'f':
			unit = unit<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return unit
}

// unquote gives the text of a string that has been accepted.
func unquote(quoted string) string {
	rest := quoted[1 : len(quoted)-1]
	i := strings.IndexByte(rest, '\\')
	if i < 0 {
		return rest
	}
	out := make([]byte, 0, len(rest))
	for ; i >= 0; i = strings.IndexByte(rest, '\\') {
		char, n := unescape(rest[i:])
		out, rest = utf8.AppendRune(append(out, rest[:i]...), char), rest[i+n:]
	}
	return jsontext.View(append(out, rest...))
}

func appendChar(out []byte, char rune) []byte {
	const hex = "0123456789abcdef"
	if char >= ' ' && char != '"' && char != '\\' {
		return utf8.AppendRune(out, char)
	}
	if i := strings.IndexByte(escapedBytes, byte(char)); i >= 0 {
		return append(out, '\\', escapeLetters[i])
	}
	return append(out, '\\', 'u', '0', '0', hex[char>>4], hex[char&15])
}

// appendQuoted writes text as a canonical string, with U+FFFD for each byte that is not UTF-8.
func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for _, char := range text {
		if char < utf8.RuneSelf && char > '"' && char != '\\' {
			out = append(out, byte(char))
		} else {
			out = appendChar(out, char)
		}
	}
	return append(out, '"')
}

// compareKeys orders by UTF-16 code units. That is the order of the UTF-8 bytes,
// except that U+E000 to U+FFFF, which start with 0xEE or 0xEF, come last.
func compareKeys(a, b string) int {
	for i := range min(len(a), len(b)) {
		if x, y := int(a[i]), int(b[i]); x != y {
			if x >= 0xee && y >= 0xee && (x >= 0xf0) != (y >= 0xf0) {
				return y - x
			}
			return x - y
		}
	}
	return len(a) - len(b)
}
