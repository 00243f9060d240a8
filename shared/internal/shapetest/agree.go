package shapetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sealbook/sealbook/shared/internal/shape"
)

// Agree fails unless validate and an independent library, reading
// schema/<name>.json, accept the same values: generated ones, and changes to those.
func Agree(t *testing.T, name string, s *shape.Shape, validate func(text []byte) error) {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	judge := func(value any) bool {
		text := Encode(value)
		read, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		ours, theirs := validate(text), schema.Validate(read)
		if (ours == nil) != (theirs == nil) {
			t.Fatalf("the validators disagree\nours: %v\nJSON Schema: %v\n%s", ours, theirs, text)
		}
		return ours == nil
	}
	const values, changes = 60, 25
	g, accepted, refused := NewGenerator(1), 0, 0
	for range values {
		value := g.Valid(s)
		if judge(value) {
			accepted++
		}
		for range changes {
			if !judge(g.Change(value)) {
				refused++
			}
		}
	}
	if accepted < values/2 || refused < values || refused == values*changes {
		t.Fatalf("the generator proves little: %d of %d values accepted, %d of %d changes refused", accepted, values, refused, values*changes)
	}
}

// Encode writes a generated value as JSON, with each number as it was spelt.
func Encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(text.Bytes())
}

// A Generator makes values, as encoding/json holds them, from a seed.
type Generator struct{ *rand.Rand }

// NewGenerator gives the same values for the same seed.
func NewGenerator(seed uint64) Generator { return Generator{rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](g Generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g Generator) digits(alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[g.IntN(len(alphabet))]
	}
	return string(text)
}

// Valid makes a value of this shape.
func (g Generator) Valid(s *shape.Shape) any {
	if s.Nullable && g.IntN(5) == 0 {
		return nil
	}
	switch s.Kind {
	case shape.KindAny:
		if s.Floats && g.IntN(3) == 0 {
			return g.Valid(shape.Number)
		}
		return g.Valid(pick(g, shape.Bool.OrNull(), shape.Int, shape.Int, shape.String, shape.String, shape.Dec, shape.List(s), shape.Map(s)))
	case shape.KindBool:
		return g.IntN(2) == 0
	case shape.KindNumber:
		return json.Number(pick(g, "0", "-12.5", "222.4401", "1e+21", "7"))
	case shape.KindInt:
		if s.Ints != nil {
			return pick(g, s.Ints...)
		}
		return pick(g, s.Min, s.Max, s.Min+g.Int64N(s.Max-s.Min+1), min(max(s.Min, g.Int64N(300)-50), s.Max))
	case shape.KindList:
		items := make([]any, g.IntN(4))
		for i := range items {
			items[i] = g.Valid(s.Item)
		}
		return items
	case shape.KindMap, shape.KindObject:
		return g.object(s)
	case shape.KindUnion:
		return g.Valid(pick(g, s.Variants...))
	default:
		return g.text(s)
	}
}

func (g Generator) object(s *shape.Shape) Object {
	object := Object{}
	for s.Item != nil && g.IntN(5) == 0 {
		object[pick(g, "", "a", "zz", "é", "Seq")] = g.Valid(s.Item)
	}
	for _, field := range s.Fields {
		if !field.Optional || g.IntN(3) > 0 {
			object[field.Key] = g.Valid(field.Shape)
		}
	}
	return object
}

func (g Generator) text(s *shape.Shape) string {
	const decimal, hex = "0123456789", "0123456789abcdef"
	switch s.Kind {
	case shape.KindOneOf:
		return pick(g, s.Words...)
	case shape.KindHash:
		return "0x" + g.digits(hex+"ABCDEF", 64)
	case shape.KindAddress:
		return "0x" + g.digits(hex+"ABCDEF", 40)
	case shape.KindDigest:
		return g.digits(hex, 64)
	case shape.KindDec:
		return g.digits(decimal, 1+g.IntN(5)) + pick(g, "", "."+g.digits(decimal, 1+g.IntN(20)))
	case shape.KindDate:
		return g.digits(decimal, 4) + "-" + g.digits(decimal, 2) + "-" + g.digits(decimal, 2)
	case shape.KindTime:
		day := fmt.Sprintf("%04d-%02d-%02d", g.IntN(10000), 1+g.IntN(12), 1+g.IntN(28))
		return pick(g, day, day, "2028-02-29", "2000-02-29", "2026-12-31", "2026-04-30") +
			fmt.Sprintf("T%02d:%02d:%02d", g.IntN(24), g.IntN(60), g.IntN(60)) + pick(g, "", ".000", "."+g.digits(decimal, 1+g.IntN(12))) + "Z"
	default:
		return pick(g, "", "tick", "a \"b\" \\ <c>\n", "\x00\x1f\x7f", "é しじま 📈", "null", "0x")
	}
}

// Change is a copy of value with one small change, which may or may not break its shape.
func (g Generator) Change(value any) any {
	target := g.IntN(count(value))
	return g.changeAt(value, &target)
}

func count(value any) int {
	n := 1
	switch value := value.(type) {
	case Object:
		for _, member := range value {
			n += count(member)
		}
	case []any:
		for _, item := range value {
			n += count(item)
		}
	}
	return n
}

// changeAt changes the part that it reaches after *target others.
func (g Generator) changeAt(value any, target *int) any {
	if *target--; *target == -1 {
		return g.other(value)
	}
	switch value := value.(type) {
	case Object:
		object := Object{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			object[key] = g.changeAt(value[key], target)
		}
		return object
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = g.changeAt(item, target)
		}
		return items
	}
	return value
}

// other is mostly a near miss of value, and sometimes of another kind altogether.
func (g Generator) other(value any) any {
	if g.IntN(4) > 0 {
		switch value := value.(type) {
		case Object:
			return g.otherObject(value)
		case string:
			return g.otherText(value)
		case int64:
			n := strconv.FormatInt(value, 10)
			return pick[any](g, value+1, value-1, -value, n, json.Number(n+pick(g, ".0", ".5", "e0", "e1", "e-1", ".0000000000000000001")))
		}
	}
	return pick[any](g, nil, nil, true, "", "1", 0, []any{}, []any{nil}, Object{},
		json.Number("-0"), json.Number("1.5"), json.Number("9007199254740993"), []any{Object{"a": json.Number("0.1")}})
}

func (g Generator) otherObject(value Object) Object {
	object := maps.Clone(value)
	if len(object) == 0 || g.IntN(3) == 0 {
		object[pick(g, "extra", "", "id", "zzz")] = g.Valid(shape.AnyJSON)
		return object
	}
	key := pick(g, slices.Sorted(maps.Keys(object))...)
	delete(object, key)
	if g.IntN(3) == 0 {
		object[strings.ToUpper(key)] = value[key]
	}
	return object
}

func (g Generator) otherText(text string) string {
	if strings.HasSuffix(text, "Z") && len(text) >= 20 && g.IntN(2) == 0 {
		return pick(g, text[:4], "1900", "2000", "2026", "2028") + pick(g, "-02-29", "-02-30", "-04-31", "-07-31", "-13-01", "-00-10", "-01-00") +
			pick(g, text[10:], text[10:], "T24:00:00Z", "T23:59:60Z", "T10:00Z", "T10:00:00.Z", "T10:00:00+00:00")
	}
	chars := []rune(text)
	at := g.IntN(len(chars) + 1)
	before, after := string(chars[:at]), string(chars[min(at+g.IntN(2), len(chars)):])
	return pick(g, strings.ToUpper(text), strings.ToLower(text), text+"\n", before+after,
		before+pick(g, "0", "9", "f", "g", "F", ".", "-", " ", "٣")+after, before+pick(g, "0", "3", "6", ".")+after)
}
