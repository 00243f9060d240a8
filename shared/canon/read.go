package canon

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sealbook/sealbook/shared/internal/jsontext"
)

// A reader checks text and rewrites it in one pass. The output so far is out
// followed by text[copied:at], so nothing is copied until something must change.
type reader struct {
	text   string
	at     int
	out    []byte
	copied int
	room   int // levels of nesting left
	err    *Error
	steps  []string // the error's path, innermost first; see path
}

// rewrite gives the canonical form of text, or nil when text is that form.
func rewrite(text string, depth int) ([]byte, *Error) {
	r := reader{text: text, room: depth}
	r.space()
	if r.value() {
		r.space()
		if r.at < len(text) {
			r.fail("not JSON: more text follows the end of the value")
		}
	}
	if r.err != nil {
		if cause := foreign(text); cause != "" {
			return nil, &Error{Cause: cause}
		}
		r.err.Path = r.path()
		return nil, r.err
	}
	if r.out != nil {
		r.drop(r.at)
	}
	return r.out, nil
}

// foreign names the kinds of file that people hand over by mistake.
func foreign(text string) string {
	switch start := text[skipSpace(text, 0):]; {
	case start == "":
		return "not JSON: it is empty"
	case start[0] == '<':
		return "not JSON: it looks like HTML, such as a web page or a host's error page"
	case strings.HasPrefix(text, bom):
		return "not JSON: it starts with a byte order mark (BOM)"
	case strings.HasPrefix(text, "\x1f\x8b"):
		return "not JSON: it is compressed with gzip; unpack it first"
	case len(text) > 3 && (text[0] == 0) != (text[1] == 0) && (text[2] == 0) != (text[3] == 0):
		return "not JSON: it looks like UTF-16 with no byte order mark; save it as UTF-8"
	}
	return ""
}

func (r *reader) path() string {
	path := ""
	for i := len(r.steps) - 1; i >= 0; i-- {
		if step := r.steps[i]; step[0] == '"' {
			path = jsontext.Member(path, unquote(step))
		} else {
			path += step
		}
	}
	return path
}

func (r *reader) fail(cause string) bool {
	before := r.text[:r.at]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	r.err = &Error{Cause: cause, Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1}
	return false
}

func (r *reader) unexpected(want string) bool {
	if r.at == len(r.text) {
		return r.fail("not JSON: it is cut off where " + want + " should follow")
	}
	_, n := utf8.DecodeRuneInString(r.text[r.at:])
	return r.fail("not JSON: want " + want + ", found " + jsontext.Show(r.text[r.at:r.at+n]))
}

// drop leaves text[from:at] out of the output, and makes out the whole of it.
func (r *reader) drop(from int) {
	if r.out == nil {
		r.out = make([]byte, 0, len(r.text))
	}
	r.out = append(r.out, r.text[r.copied:from]...)
	r.copied = r.at
}

// next is the byte to be read, or 0 at the end.
func (r *reader) next() byte {
	if r.at < len(r.text) {
		return r.text[r.at]
	}
	return 0
}

func (r *reader) take(c byte) bool {
	if r.next() != c {
		return false
	}
	r.at++
	return true
}

func (r *reader) space() {
	if from := r.at; isSpace(r.next()) {
		r.at = skipSpace(r.text, from)
		r.drop(from)
	}
}

func (r *reader) value() bool {
	switch c := r.next(); {
	case c == '"':
		return r.string()
	case c == '-' || isDigit(c):
		return r.number()
	case c == '{' || c == '[':
		if r.room == 0 {
			return r.fail("nested deeper than the limit of " + strconv.Itoa(MaxDepth))
		}
		r.room--
		ok := c == '{' && r.object() || c == '[' && r.list()
		r.room++
		return ok
	}
	for _, word := range [...]string{"null", "true", "false"} {
		if strings.HasPrefix(r.text[r.at:], word) {
			r.at += len(word)
			return true
		}
	}
	return r.unexpected("a value")
}

func (r *reader) list() bool {
	r.at++
	r.space()
	if r.take(']') {
		return true
	}
	for i := 0; ; i++ {
		if !r.value() {
			r.steps = append(r.steps, jsontext.Item("", i))
			return false
		}
		r.space()
		if !r.take(',') {
			return r.take(']') || r.unexpected("a comma or ]")
		}
		r.space()
	}
}

func (r *reader) object() bool {
	start, outStart := r.at, len(r.out)+r.at-r.copied
	r.at++
	r.space()
	if r.take('}') {
		return true
	}
	sorted, last := true, ""
	for i := 0; ; i++ {
		from := r.at
		if r.next() != '"' {
			return r.unexpected("a key in double quotes")
		}
		if !r.string() {
			return false
		}
		quoted := r.text[from:r.at]
		if sorted {
			key := unquote(quoted)
			sorted, last = i == 0 || compareKeys(last, key) < 0, key
		}
		r.space()
		if !r.take(':') {
			return r.unexpected("a colon")
		}
		r.space()
		if !r.value() {
			r.steps = append(r.steps, quoted)
			return false
		}
		r.space()
		if !r.take(',') {
			return (r.take('}') || r.unexpected("a comma or }")) && (sorted || r.sort(start, outStart, i+1))
		}
		r.space()
	}
}

// sort orders the members of the object just read, which began at start in the
// text and at outStart in the output.
func (r *reader) sort(start, outStart, count int) bool {
	r.drop(r.at)
	members := sortedMembers(string(r.out[outStart:]), count)
	for i := 1; i < len(members); i++ {
		if key := members[i].key; key == members[i-1].key {
			r.at = start + repeat(r.text[start:r.at], key)
			return r.fail("duplicate key " + jsontext.Show(key))
		}
	}
	r.out = r.out[:outStart+1]
	for _, m := range members {
		r.out = append(append(appendQuoted(r.out, m.key), ':'), m.text...)
		r.out = append(r.out, ',')
	}
	r.out[len(r.out)-1] = '}'
	return true
}

// repeat is where key stands in an object for the second time.
func repeat(object, key string) int {
	seen := false
	for at := first(object); ; {
		m, next := memberAt(object, at)
		if m.key == key && seen {
			return at
		}
		seen, at = seen || m.key == key, next
	}
}

func sortedMembers(object string, sizeHint int) []member {
	members := make([]member, 0, sizeHint)
	for at := first(object); object[at] != '}'; {
		var m member
		m, at = memberAt(object, at)
		members = append(members, m)
	}
	slices.SortFunc(members, compareMembers)
	return members
}
