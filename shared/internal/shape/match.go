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
// for the rare things that only Check follows, such as a key that is not plain ASCII.
func (s *Shape) Match(text string, captures []Span) bool {
	m := matcher{text: text, captures: captures}
	return m.value(s, 0) == len(text)
}

// A Span is the place of a value in a text. It is empty for a value that is absent.
type Span struct{ From, To int }

// A matcher's methods take where a value starts, and give where it ends, or no.
type matcher struct {
	text     string
	captures []Span
	depth    int // of containers inside Any, which alone can nest without end
}

const no = -1

// maxAnyDepth leaves the reader's limit on nesting well alone.
const maxAnyDepth = 16

func (m *matcher) value(s *Shape, at int) int {
	text := m.text
	if at >= len(text) {
		return no
	}
	switch rest := text[at:]; rest[0] {
	case '"':
		var end int
		if s.Kind == KindDec {
			end = decEnd(text, at+1)
		} else {
			end = jsontext.Verbatim(text, at+1)
		}
		if end != no && end < len(text) && text[end] == '"' &&
			(s.Kind == KindDec || s.Kind == KindString || s.Kind == KindAny || s.allowsText(text[at+1:end])) {
			return end + 1
		}
	case '{':
		if s.Kind == KindObject && s.Item == nil {
			return m.closedObject(s, at)
		}
		return m.container(s, at)
	case '[':
		return m.container(s, at)
	case 'n':
		if (s.Nullable || s.Kind == KindAny) && strings.HasPrefix(rest, "null") {
			return at + 4
		}
	case 't':
		if (s.Kind == KindBool || s.Kind == KindAny) && strings.HasPrefix(rest, "true") {
			return at + 4
		}
	case 'f':
		if (s.Kind == KindBool || s.Kind == KindAny) && strings.HasPrefix(rest, "false") {
			return at + 5
		}
	default:
		if n, length := ReadInt(rest); length > 0 && (s.Kind == KindInt && s.allowsInt(n) || s.Kind == KindAny && Int.allowsInt(n)) {
			return at + length
		}
	}
	return no
}

func (m *matcher) container(s *Shape, at int) (end int) {
	switch list := m.text[at] == '['; {
	case s.Kind == KindAny && m.depth < maxAnyDepth:
		if m.depth++; list {
			end = m.list(s, at)
		} else {
			end = m.openObject(s, at)
		}
		m.depth--
		return end
	case list:
		if s.Kind == KindList {
			return m.list(s.Item, at)
		}
	case s.Kind == KindObject || s.Kind == KindMap:
		return m.openObject(s, at)
	default:
		for _, variant := range s.Variants {
			if end = m.value(variant, at); end != no {
				return end
			}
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

func (m *matcher) list(item *Shape, at int) int {
	text := m.text
	if strings.HasPrefix(text[at:], "[]") {
		return at + 2
	}
	for {
		if at = m.value(item, at+1); at == no || at == len(text) {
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

// A lead is what stands before a field's value in canonical text: its key, quoted, and a colon.
// The start of it is kept as words too, to be compared without a loop.
type lead struct {
	text         string
	words, masks [leadWords]uint64
}

const leadWords = 3

func leadOf(key string) lead {
	l := lead{text: `"` + key + `":`}
	for i := range min(len(l.text), leadWords*8) {
		l.words[i/8] |= uint64(l.text[i]) << (i % 8 * 8)
		l.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	return l
}

// closedObject knows the next key before it looks.
func (m *matcher) closedObject(s *Shape, at int) int {
	// text[at] is what must come before the next key: the brace, and then commas.
	text, before := m.text, byte('{')
	for i := range s.Fields {
		field := &s.Fields[i]
		lead := &field.lead
		var found bool
		if at+leadWords*8 < len(text) && len(lead.text) <= leadWords*8 {
			found = text[at] == before && jsontext.Word(text, at+1)&lead.masks[0] == lead.words[0] &&
				jsontext.Word(text, at+9)&lead.masks[1] == lead.words[1] && jsontext.Word(text, at+17)&lead.masks[2] == lead.words[2]
		} else {
			found = at < len(text) && text[at] == before && strings.HasPrefix(text[at+1:], lead.text)
		}
		if !found {
			if field.Optional {
				continue
			}
			return no
		}
		start := at + 1 + len(lead.text)
		if at, before = m.value(field.Shape, start), ','; at == no {
			return no
		}
		m.capture(field, start, at)
	}
	if before == '{' {
		at++
	}
	if at == len(text) || text[at] != '}' {
		return no
	}
	return at + 1
}

func (m *matcher) capture(field *Field, from, to int) {
	if field.slot != 0 {
		m.captures[field.slot-1] = Span{from, to}
	}
}

func (m *matcher) openObject(s *Shape, at int) int {
	text, fields, last := m.text, s.Fields, ""
	more := !strings.HasPrefix(text[at:], "{}")
	for at++; more; {
		end := jsontext.Plain(text, min(at+1, len(text)))
		if !strings.HasPrefix(text[end:], `":`) || text[at] != '"' || text[at+1:end] <= last {
			return no
		}
		for last = text[at+1 : end]; len(fields) > 0 && fields[0].Optional && fields[0].Key < last; {
			fields = fields[1:]
		}
		if len(fields) > 0 && fields[0].Key == last {
			at = m.value(fields[0].Shape, end+2)
			m.capture(&fields[0], end+2, at)
			fields = fields[1:]
		} else {
			at = m.value(s.inside(), end+2)
		}
		if at == no || at == len(text) {
			return no
		}
		if more = text[at] == ','; more {
			at++
		}
	}
	// A required field that was passed over is still the first of these.
	if text[at] != '}' || slices.ContainsFunc(fields, func(f Field) bool { return !f.Optional }) {
		return no
	}
	return at + 1
}
