package canon

import (
	"math"
	"sync"
)

// A Kind is one of JSON's six kinds of value.
type Kind uint8

// The kinds of value.
const (
	KindNull Kind = iota
	KindBool
	KindNumber
	KindString
	KindList
	KindObject
)

// A Value is a JSON value. It never changes, and is safe for concurrent use.
// The zero Value is null. Asking a Value for what it is not gives a zero.
//
// A Value keeps its text and finds its parts when they are asked for, so that
// a large file costs its own size and its numbers stay exact.
type Value struct {
	text      string // accepted JSON with no space around it; empty for null
	canonical bool   // text is known to be canonical
	object    *object
}

// An object remembers its members, sorted, and the objects among them.
type object struct {
	once    sync.Once
	members []member
	inner   []*object
}

func newValue(text string, canonical bool) Value {
	switch text[0] {
	case 'n':
		return Value{}
	case '{':
		return Value{text, canonical, new(object)}
	}
	return Value{text, canonical, nil}
}

// Kind is what sort of value v is.
func (v Value) Kind() Kind {
	if v.text == "" {
		return KindNull
	}
	switch v.text[0] {
	case 't', 'f':
		return KindBool
	case '"':
		return KindString
	case '[':
		return KindList
	case '{':
		return KindObject
	}
	return KindNumber
}

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.text == "" }

// Bool reports whether v is true.
func (v Value) Bool() bool { return v.text == "true" }

// Str is the text of a string.
func (v Value) Str() string {
	if v.Kind() != KindString {
		return ""
	}
	return unquote(v.text)
}

// Int is the exact value of a number that is an integer of at most 2^53-1 in
// size: 5.0 is 5, and 1.0000000000000000001 is no integer.
func (v Value) Int() (int64, bool) {
	if v.Kind() != KindNumber {
		return 0, false
	}
	return readDecimal(v.text).integer()
}

func (v Value) members() []member {
	o := v.object
	if o == nil {
		return nil
	}
	o.once.Do(func() {
		o.members = sortedMembers(v.text, 8)
		o.inner = make([]*object, len(o.members))
		for i, m := range o.members {
			if m.text[0] == '{' {
				o.inner[i] = new(object)
			}
		}
	})
	return o.members
}

// find gives the place of key among the members, or where it would go.
func (v Value) find(key string) (at int, found bool) {
	members := v.members()
	for end := len(members); at < end; {
		middle := (at + end) / 2
		switch order := compareKeys(members[middle].key, key); {
		case order == 0:
			return middle, true
		case order < 0:
			at = middle + 1
		default:
			end = middle
		}
	}
	return at, false
}

// Has reports whether v is an object with this key.
func (v Value) Has(key string) bool {
	_, found := v.find(key)
	return found
}

// Get is an object's member, or null if there is none.
func (v Value) Get(key string) Value {
	i, found := v.find(key)
	if !found || v.object.members[i].text == "null" {
		return Value{}
	}
	return Value{v.object.members[i].text, v.canonical, v.object.inner[i]}
}

// Keys are an object's keys, in canonical order.
func (v Value) Keys() []string {
	members := v.members()
	keys := make([]string, len(members))
	for i, m := range members {
		keys[i] = m.key
	}
	return keys
}

// All yields a list's items with their indexes, holding one at a time:
//
//	for i, item := range list.All { ... }
func (v Value) All(yield func(int, Value) bool) {
	if v.Kind() != KindList {
		return
	}
	for i, at := 0, first(v.text); v.text[at] != ']'; i++ {
		var item string
		if item, at = itemAt(v.text, at); !yield(i, newValue(item, v.canonical)) {
			return
		}
	}
}

// Items are a list's items. Each call finds them anew.
func (v Value) Items() (items []Value) {
	for _, item := range v.All {
		items = append(items, item)
	}
	return items
}

func (v Value) source() string {
	if v.text == "" {
		return "null"
	}
	return v.text
}

// Raw is v as JSON with every number as it was written, also after [Value.With].
// A record is to be validated from these bytes, since [Value.Bytes] rounds.
func (v Value) Raw() []byte { return []byte(v.source()) }

// Bytes is v in canonical form.
func (v Value) Bytes() []byte {
	if !v.canonical {
		// A built value may be deeper than one that is read. Nothing else can be wrong with it.
		if out, _ := rewrite(v.source(), math.MaxInt); out != nil {
			return out
		}
	}
	return v.Raw()
}

// Equal reports whether v and w have the same canonical form.
func (v Value) Equal(w Value) bool {
	return v.text == w.text || (!v.canonical || !w.canonical) && string(v.Bytes()) == string(w.Bytes())
}

// MarshalJSON implements json.Marshaler, for programs that use encoding/json.
func (v Value) MarshalJSON() ([]byte, error) { return v.Bytes(), nil }
