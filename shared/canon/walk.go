package canon

import "github.com/sealbook/sealbook/shared/internal/jsontext"

// The functions here step through text that a reader has accepted, and check nothing.

// A member is a key, unquoted, and its value's text.
type member struct{ key, text string }

func compareMembers(a, b member) int { return compareKeys(a.key, b.key) }

func isDigit(c byte) bool { return c-'0' <= 9 }

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipSpace(text string, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

// first is where a container's first item or member starts, or its closing bracket.
func first(container string) int { return skipSpace(container, 1) }

// itemAt gives the value that starts at at, and where the next one, or the closing bracket, is.
func itemAt(container string, at int) (item string, next int) {
	end := valueEnd(container, at)
	if next = skipSpace(container, end); container[next] == ',' {
		next = skipSpace(container, next+1)
	}
	return container[at:end], next
}

func memberAt(object string, at int) (m member, next int) {
	end := stringEnd(object, at)
	m.key = unquote(object[at:end])
	m.text, next = itemAt(object, skipSpace(object, skipSpace(object, end)+1))
	return m, next
}

func stringEnd(text string, at int) int {
	for {
		switch at = jsontext.Plain(text, at+1); text[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
}

// valueEnd finds the end of a value that is inside a container.
func valueEnd(text string, at int) int {
	switch text[at] {
	case '"':
		return stringEnd(text, at)
	case '{', '[':
	default:
		for text[at] != ',' && text[at] != ']' && text[at] != '}' && text[at] > ' ' {
			at++
		}
		return at
	}
	for depth := 0; ; at++ {
		switch text[at] {
		case '"':
			at = stringEnd(text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
}
