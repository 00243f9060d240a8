// Package shape declares what a JSON value must look like, as data. One
// declaration gives [Shape.Check], which names every fault, [Shape.Match], the
// audit's fast path, and the published JSON Schema.
//
//	need := shape.Object(
//		"driftBps", shape.Int,
//		"limited", shape.Bool.OrNull(), // may be null; the key is still required
//		"[rule]", shape.String,         // the key may be absent
//	)
//
// A Shape never changes once it is made: methods that vary one return a copy.
package shape

import (
	"slices"
	"strings"
)

// A Kind is a sort of shape.
type Kind uint8

// The kinds of shape. Those from KindString to KindOneOf are strings.
const (
	KindAny Kind = iota
	KindBool
	KindInt
	KindNumber
	KindString
	KindHash
	KindAddress
	KindDigest
	KindDec
	KindTime
	KindDate
	KindOneOf
	KindList
	KindMap
	KindObject
	KindUnion
)

// MaxInt is 2^53-1, the largest size of an integer.
const MaxInt = 1<<53 - 1

// A Shape is a set of JSON values.
type Shape struct {
	Kind     Kind
	Nullable bool
	Min, Max int64    // KindInt
	Ints     []int64  // KindInt: the only values allowed, if there are any
	Words    []string // KindOneOf
	Item     *Shape   // KindList and KindMap; for KindObject the shape of any other key's value, nil if none is allowed
	Fields   []Field  // KindObject, in canonical order
	Tag      string   // KindUnion: the key whose word picks one of the Variants
	Variants []*Shape
	Floats   bool // KindAny: numbers need not be integers
}

// A Field is a named member of an object.
type Field struct {
	Key      string
	Shape    *Shape
	Optional bool
	lead     lead
	slot     int // 1 + its place among Match's captures, or 0
}

// The plain shapes.
var (
	Any     = &Shape{Kind: KindAny}               // any value in which every number is an Int
	AnyJSON = &Shape{Kind: KindAny, Floats: true} // any value at all
	Bool    = &Shape{Kind: KindBool}
	Int     = &Shape{Kind: KindInt, Min: -MaxInt, Max: MaxInt} // judged by its exact value
	Number  = &Shape{Kind: KindNumber}
	String  = &Shape{Kind: KindString}
	Hash    = &Shape{Kind: KindHash}    // 0x and 64 hex digits in either case
	Address = &Shape{Kind: KindAddress} // 0x and 40 hex digits in either case
	Digest  = &Shape{Kind: KindDigest}  // 64 lower-case hex digits, as in a snapshot's name
	Dec     = &Shape{Kind: KindDec}     // a string of digits, with a point before any fraction
	Time    = &Shape{Kind: KindTime}    // as base.ParseTime reads it
	Date    = &Shape{Kind: KindDate}    // digits as YYYY-MM-DD, which need not be a real day
	Strings = List(String)
)

// Range is an integer from least to most, both included.
func Range(least, most int64) *Shape { return &Shape{Kind: KindInt, Min: least, Max: most} }

// From is an integer that is no less than least.
func From(least int64) *Shape { return Range(least, MaxInt) }

// Ints is one of these integers.
func Ints(values ...int64) *Shape {
	return &Shape{Kind: KindInt, Min: -MaxInt, Max: MaxInt, Ints: values}
}

// OneOf is one of these words, which are plain ASCII.
func OneOf(words ...string) *Shape { return &Shape{Kind: KindOneOf, Words: words} }

// List is a list of any length.
func List(item *Shape) *Shape { return &Shape{Kind: KindList, Item: item} }

// Map is an object with any keys.
func Map(value *Shape) *Shape { return &Shape{Kind: KindMap, Item: value} }

// Object has the given keys, each followed by its *Shape, and no other. Keys are
// plain ASCII, and one in square brackets may be absent.
func Object(pairs ...any) *Shape { return (&Shape{Kind: KindObject}).With(pairs...) }

// Union is one of several Objects, told apart by the OneOf that each has at tag.
func Union(tag string, variants ...*Shape) *Shape {
	return (&Shape{Kind: KindUnion, Tag: tag}).Or(variants...)
}

// OrNull is s or null.
func (s *Shape) OrNull() *Shape {
	t := *s
	t.Nullable = true
	return &t
}

// Open is an object that also allows any other key, with a value of [Any].
func (s *Shape) Open() *Shape { return s.OpenTo(Any) }

// OpenTo is an object that also allows any other key, with a value of this shape.
func (s *Shape) OpenTo(other *Shape) *Shape {
	t := *s
	t.Item = other
	return &t
}

// With is an object with keys added or replaced, given as for [Object]. It stays nullable or open if s is.
func (s *Shape) With(pairs ...any) *Shape {
	t := *s
	t.Fields = slices.Clone(s.Fields)
	for i := 0; i < len(pairs); i += 2 {
		written := pairs[i].(string)
		key := strings.Trim(written, "[]")
		at, found := t.find(key)
		if !found {
			t.Fields = append(t.Fields, Field{})
			copy(t.Fields[at+1:], t.Fields[at:])
		}
		t.Fields[at] = Field{Key: key, Shape: pairs[i+1].(*Shape), Optional: key != written, lead: leadOf(key)}
	}
	return &t
}

// Also is a OneOf with more words.
func (s *Shape) Also(words ...string) *Shape {
	t := *s
	t.Words = append(slices.Clone(s.Words), words...)
	return &t
}

// Or is a Union with more variants. One with the tag of an earlier one replaces it.
func (s *Shape) Or(variants ...*Shape) *Shape {
	t := *s
	t.Variants = slices.Clone(s.Variants)
	for _, variant := range variants {
		if at := t.variant(variant.Get(t.Tag).Words[0]); at >= 0 {
			t.Variants[at] = variant
		} else {
			t.Variants = append(t.Variants, variant)
		}
	}
	return &t
}

// Get is the shape of one of an object's keys, or nil.
func (s *Shape) Get(key string) *Shape {
	if at, found := s.find(key); found {
		return s.Fields[at].Shape
	}
	return nil
}

// find gives the place of key among the fields, or where it would go.
func (s *Shape) find(key string) (at int, found bool) {
	for at < len(s.Fields) && s.Fields[at].Key < key {
		at++
	}
	return at, at < len(s.Fields) && s.Fields[at].Key == key
}

func (s *Shape) variant(word string) int {
	for i, variant := range s.Variants {
		if slices.Contains(variant.Get(s.Tag).Words, word) {
			return i
		}
	}
	return -1
}
