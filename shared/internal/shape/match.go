package shape

import (
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/internal/jsontext"
)

// Capture is an object whose Match stores the text of the member at path, such
// as "chain.seqBefore", in captures[slot]. It is nil if there is no such member.
func (s *Shape) Capture(path string, slot int) *Shape {
	key, rest, deeper := strings.Cut(path, ".")
	at, found := s.find(key)
	if !found {
		return nil
	}
	t := *s
	t.Fields = slices.Clone(s.Fields)
	field := &t.Fields[at]
	if !deeper {
		field.slot = slot + 1
	} else if field.Shape = field.Shape.Capture(rest, slot); field.Shape == nil {
		return nil
	}
	return &t
}

// Match reports whether text is canonical and has this shape, in one pass and
// with no allocation. True is final. False says nothing: it is also the answer
// for what only Check follows, such as a key that an open object does not name.
func (s *Shape) Match(text string, captures []Span) bool {
	return s.match(text, 0, captures) == len(text)
}

// A Span is the place of a value in a text. It is empty for a value that is absent.
type Span struct{ From, To int }

// no is what a match gives in place of the end of the value.
const no = -1

func (s *Shape) match(text string, at int, captures []Span) (end int) {
	if at >= len(text) {
		return no
	}
	switch rest := text[at:]; rest[0] {
	case '"':
		end = jsontext.Verbatim(text, at+1)
		// Text with an escape is left as it is, since only a String can allow it.
		if end < len(text) && text[end] == '"' && (s.Kind == KindString || s.allowsText(text[at+1:end])) {
			return end + 1
		}
	case '{':
		if s.Kind == KindObject {
			return s.matchObject(text, at, captures)
		}
		for _, variant := range s.Variants {
			if end = variant.matchObject(text, at, captures); end != no {
				return end
			}
		}
	case '[':
		if s.Kind == KindList {
			return s.matchList(text, at, captures)
		}
	case 'n':
		if s.Nullable && strings.HasPrefix(rest, "null") {
			return at + 4
		}
	case 't':
		if s.Kind == KindBool && strings.HasPrefix(rest, "true") {
			return at + 4
		}
	case 'f':
		if s.Kind == KindBool && strings.HasPrefix(rest, "false") {
			return at + 5
		}
	default:
		if n, length := ReadInt(rest); length > 0 && s.Kind == KindInt && s.allowsInt(n) {
			return at + length
		}
	}
	return no
}

// ReadInt reads the canonical integer of up to 16 digits that text starts with. length is 0 if there is none.
func ReadInt(text string) (n int64, length int) {
	start := 0
	if text != "" && text[0] == '-' {
		start = 1
	}
	for length = start; length < len(text) && text[length]-'0' <= 9; length++ {
		n = n*10 + int64(text[length]-'0')
	}
	switch {
	case length == start || length-start > 16 || text[start] == '0' && length > 1:
		return 0, 0
	case start == 1:
		return -n, length
	}
	return n, length
}

func (s *Shape) matchList(text string, at int, captures []Span) int {
	if strings.HasPrefix(text[at:], "[]") {
		return at + 2
	}
	for {
		if at = s.Item.match(text, at+1, captures); at == no || at == len(text) {
			return no
		}
		if text[at] == ']' {
			return at + 1
		}
		if text[at] != ',' {
			return no
		}
	}
}

func (s *Shape) matchObject(text string, at int, captures []Span) int {
	// text[at] is what must come before the next key: the brace, and then commas.
	before := byte('{')
	for i := range s.Fields {
		field := &s.Fields[i]
		if at == len(text) || text[at] != before || !strings.HasPrefix(text[at+1:], field.lead) {
			if field.Optional {
				continue
			}
			return no
		}
		start := at + 1 + len(field.lead)
		if at = field.Shape.match(text, start, captures); at == no {
			return no
		}
		if field.slot != 0 {
			captures[field.slot-1] = Span{start, at}
		}
		before = ','
	}
	if before == '{' {
		at++
	}
	if at == len(text) || text[at] != '}' {
		return no
	}
	return at + 1
}
