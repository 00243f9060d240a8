package canon

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/internal/jsontext"
)

// Of makes a Value from nil, a bool, an int, int64 or uint64, a string, a
// Value, a []string or []Value (nil is the empty list), or anything with a
// String method, as that string. Bytes that are not UTF-8 become U+FFFD.
// It panics on any other type, which is a mistake in the calling code.
func Of(x any) Value {
	switch x := x.(type) {
	case nil:
		return Value{}
	case Value:
		return x
	case bool:
		return Value{text: strconv.FormatBool(x), canonical: true}
	case int:
		return ofInteger(strconv.Itoa(x))
	case int64:
		return ofInteger(strconv.FormatInt(x, 10))
	case uint64:
		return ofInteger(strconv.FormatUint(x, 10))
	case string:
		return ofString(x)
	case []string:
		items := make([]Value, len(x))
		for i, text := range x {
			items[i] = ofString(text)
		}
		return ofList(items)
	case []Value:
		return ofList(x)
	case interface{ String() string }:
		return ofString(x.String())
	}
	panic("canon: Of was given a type that it does not take")
}

func ofInteger(text string) Value { return Value{text: text, canonical: len(text) <= exactDigits} }

func ofString(text string) Value {
	return Value{text: jsontext.View(appendQuoted(make([]byte, 0, len(text)+2), text)), canonical: true}
}

func ofList(items []Value) Value {
	size, canonical := 2, true
	for _, item := range items {
		size, canonical = size+len(item.source())+1, canonical && item.isCanonical()
	}
	out := append(make([]byte, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item.source()...)
	}
	return Value{text: jsontext.View(append(out, ']')), canonical: canonical}
}

func (v Value) isCanonical() bool { return v.canonical || v.IsNull() }

// Number makes a number from decimal text, such as "-12.50". It panics if the
// text is not a JSON number that RFC 8785 can write.
func Number(text string) Value {
	v, err := Parse([]byte(text))
	if err != nil || v.Kind() != KindNumber {
		panic("canon: not a number: " + text)
	}
	return Value{text: string(v.Bytes()), canonical: true}
}

// Object makes an object from a key, its value, the next key and so on, in any
// order. Values go through [Of]. It panics on a repeated key.
func Object(pairs ...any) Value {
	members, canonical := make([]member, 0, len(pairs)/2), true
	for i := 0; i < len(pairs); i += 2 {
		v := Of(pairs[i+1])
		members, canonical = append(members, member{validKey(pairs[i].(string)), v.source()}), canonical && v.isCanonical()
	}
	slices.SortFunc(members, compareMembers)
	for i := 1; i < len(members); i++ {
		if members[i].key == members[i-1].key {
			panic("canon: Object was given a key twice: " + members[i].key)
		}
	}
	return ofMembers(members, canonical)
}

// With is a copy of an object with one member set. The value goes through [Of].
// A v that is no object counts as an empty one.
func (v Value) With(key string, value any) Value {
	key = validKey(key)
	added, old := Of(value), v.members()
	at, found := v.find(key)
	members := append(append(make([]member, 0, len(old)+1), old[:at]...), member{key, added.source()})
	if found {
		at++
	}
	return ofMembers(append(members, old[at:]...), v.isCanonical() && added.isCanonical())
}

// Without is a copy of an object that lacks one member.
func (v Value) Without(key string) Value {
	at, found := v.find(key)
	if !found {
		return v
	}
	old := v.members()
	return ofMembers(append(old[:at:at], old[at+1:]...), v.canonical)
}

// validKey mends a key before it is sorted, since mending can change its place.
func validKey(key string) string { return strings.ToValidUTF8(key, "\ufffd") }

func ofMembers(members []member, canonical bool) Value {
	size := 2
	for _, m := range members {
		size += len(m.key) + len(m.text) + len(`"":,`)
	}
	out := append(make([]byte, 0, size), '{')
	for i, m := range members {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(appendQuoted(out, m.key), ':'), m.text...)
	}
	return newValue(jsontext.View(append(out, '}')), canonical)
}
