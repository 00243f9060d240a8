package shape

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/jsontext"
)

// A Fault is one way in which a value breaks its shape.
type Fault struct {
	Path    string // such as evidence[2].gapBps; empty for the whole value
	Problem string
}

func (f Fault) String() string {
	if f.Path == "" {
		return f.Problem
	}
	return f.Path + ": " + f.Problem
}

// maxFaults is more than a person can mend. Checking stops there, with a last fault that says so.
const maxFaults = 500

// Check gives every fault of v, in the order of its canonical text.
func (s *Shape) Check(v canon.Value) []Fault {
	c := checker{steps: make([]step, 0, 8)}
	c.value(s, v)
	return c.faults
}

// Err is the faults of v as one error, or nil.
func (s *Shape) Err(v canon.Value) error {
	if faults := s.Check(v); faults != nil {
		return faultsError(faults)
	}
	return nil
}

type faultsError []Fault

func (e faultsError) Error() string {
	texts := make([]string, len(e))
	for i, fault := range e {
		texts[i] = fault.String()
	}
	return strings.Join(texts, "; ")
}

type checker struct {
	steps  []step
	faults []Fault
}

// A step leads to a list's item, or with an index of -1 to an object's member.
type step struct {
	key   string
	index int
}

func (c *checker) fault(problem string, last ...step) {
	if len(c.faults) >= maxFaults {
		c.faults = append(c.faults[:maxFaults], Fault{Problem: "and more"})
		return
	}
	path := ""
	for _, step := range append(c.steps, last...) {
		if step.index < 0 {
			path = jsontext.Member(path, step.key)
		} else {
			path = jsontext.Item(path, step.index)
		}
	}
	c.faults = append(c.faults, Fault{path, problem})
}

func (c *checker) inner(at step, s *Shape, v canon.Value) {
	if len(c.faults) <= maxFaults {
		c.steps = append(c.steps, at)
		c.value(s, v)
		c.steps = c.steps[:len(c.steps)-1]
	}
}

func (c *checker) value(s *Shape, v canon.Value) {
	kind := v.Kind()
	switch {
	case kind == canon.KindNull && s.Nullable, s.Floats:
	case kind == canon.KindList && (s.Kind == KindList || s.Kind == KindAny):
		for i, item := range v.All {
			c.inner(step{index: i}, s.inside(), item)
		}
	case kind == canon.KindObject && (s.Kind == KindMap || s.Kind == KindObject || s.Kind == KindAny):
		c.object(s, v)
	case kind == canon.KindObject && s.Kind == KindUnion:
		c.union(s, v)
	case !s.allows(v):
		want := s.wanted()
		if s.Nullable {
			want += ", or null"
		}
		c.fault("want " + want + "; found " + found(v))
	}
}

// inside is the shape of an item, or of a member that has no Field.
func (s *Shape) inside() *Shape {
	if s.Kind == KindAny {
		return s
	}
	return s.Item
}

func (c *checker) object(s *Shape, v canon.Value) {
	for _, field := range s.Fields {
		if v.Has(field.Key) {
			c.inner(step{field.Key, -1}, field.Shape, v.Get(field.Key))
		} else if !field.Optional {
			problem := "missing"
			if field.Shape.Nullable {
				problem += "; write null if it does not apply"
			}
			c.fault(problem, step{field.Key, -1})
		}
	}
	for _, key := range v.Keys() {
		if _, known := s.find(key); known {
			continue
		}
		if other := s.inside(); other != nil {
			c.inner(step{key, -1}, other, v.Get(key))
		} else {
			c.fault("no such key is allowed", step{key, -1})
		}
	}
}

func (c *checker) union(s *Shape, v canon.Value) {
	if at := s.variant(v.Get(s.Tag).Str()); at >= 0 {
		c.object(s.Variants[at], v)
		return
	}
	tags := OneOf()
	for _, variant := range s.Variants {
		tags = tags.Also(variant.Get(s.Tag).Words...)
	}
	c.object(Object(s.Tag, tags).OpenTo(AnyJSON), v)
}

// allows judges a value that has no parts.
func (s *Shape) allows(v canon.Value) bool {
	switch v.Kind() {
	case canon.KindNumber:
		n, exact := v.Int()
		return s.Kind == KindNumber || exact && (s.Kind == KindAny || s.Kind == KindInt && s.allowsInt(n))
	case canon.KindString:
		return s.allowsText(v.Str())
	default:
		return s.Kind == KindAny || s.Kind == KindBool && v.Kind() == canon.KindBool
	}
}

func (s *Shape) allowsInt(n int64) bool {
	return s.Min <= n && n <= s.Max && (s.Ints == nil || slices.Contains(s.Ints, n))
}

var wanted = [...]string{
	KindAny:     "an integer of at most 2^53-1 in size",
	KindBool:    "true or false",
	KindInt:     "an integer of at most 2^53-1 in size",
	KindNumber:  "a number",
	KindString:  "a string",
	KindHash:    "a hash (0x and 64 hex digits)",
	KindAddress: "an address (0x and 40 hex digits)",
	KindDigest:  "64 lower-case hex digits",
	KindDec:     `a decimal in a string, such as "25.5"`,
	KindTime:    `a real UTC time such as "2026-09-22T20:00:00.000Z"`,
	KindDate:    `a date such as "2026-09-22"`,
	KindList:    "a list",
	KindMap:     "an object",
	KindObject:  "an object",
	KindUnion:   "an object",
}

func (s *Shape) wanted() string {
	choices := make([]string, 0, len(s.Words)+len(s.Ints))
	for _, word := range s.Words {
		choices = append(choices, `"`+word+`"`)
	}
	for _, n := range s.Ints {
		choices = append(choices, strconv.FormatInt(n, 10))
	}
	switch {
	case len(choices) == 1:
		return choices[0]
	case len(choices) > 1:
		return "one of " + strings.Join(choices, ", ")
	case s.Kind == KindInt && s.Max < MaxInt:
		return "an integer from " + strconv.FormatInt(s.Min, 10) + " to " + strconv.FormatInt(s.Max, 10)
	case s.Kind == KindInt && s.Min > -MaxInt:
		return "an integer from " + strconv.FormatInt(s.Min, 10) + " to 2^53-1"
	}
	return wanted[s.Kind]
}

func found(v canon.Value) string {
	switch v.Kind() {
	case canon.KindString:
		return jsontext.Show(v.Str())
	case canon.KindList:
		return "a list"
	case canon.KindObject:
		return "an object"
	default:
		return strings.ReplaceAll(jsontext.Show(string(v.Raw())), `"`, "")
	}
}
