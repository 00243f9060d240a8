package canon

import (
	"slices"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
)

func mustParse(t *testing.T, text string) Value {
	t.Helper()
	v, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestParts(t *testing.T) {
	v := mustParse(t, ` { "z" : [ 1 , "]\"" , { } , null ] , "\u0061" : { "t" : true } , "n" : null } `)
	items := v.Get("z").Items()
	if !slices.Equal(v.Keys(), []string{"a", "n", "z"}) || len(items) != 4 {
		t.Fatalf("keys %q, %d items", v.Keys(), len(items))
	}
	for name, holds := range map[string]bool{
		"member":      v.Get("a").Get("t").Bool(),
		"null member": v.Has("n") && v.Get("n").IsNull(),
		"absent":      !v.Has("b") && v.Get("b").Get("c").IsNull() && !v.Get("z").Has("a"),
		"items":       items[0].Kind() == KindNumber && items[1].Str() == `]"` && items[2].Kind() == KindObject && items[3].IsNull(),
		"wrong kind":  items[0].Str() == "" && v.Items() == nil && !items[1].Bool(),
		"bytes":       string(v.Get("a").Bytes()) == `{"t":true}` && string(Value{}.Bytes()) == "null",
		"equal":       v.Get("a").Equal(Object("t", true)) && !v.Get("a").Equal(Object("t", false)),
	} {
		if !holds {
			t.Error(name)
		}
	}
}

func TestIntIsExact(t *testing.T) {
	for text, want := range map[string]int64{
		"5.0": 5, "-0": 0, "0e999999999999": 0, "0.05e2": 5, "12e2": 1200, "1200e-2": 12,
		"9007199254740991": maxInt, "-9007199254740991.000": -maxInt,
	} {
		if got, ok := mustParse(t, text).Int(); !ok || got != want {
			t.Errorf("%s: %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{"1.0000000000000000001", "9007199254740992", "-9007199254740993", "1e16", "1e300", "1e-400", "0.5", `"5"`} {
		if got, ok := mustParse(t, text).Int(); ok {
			t.Errorf("%s passes for %d", text, got)
		}
	}
}

func TestBuilding(t *testing.T) {
	v := Object("z", []string(nil), "b", []Value{Of(1), {}, Number("-2.50")}, "a", "\x00\"\xff", "t", base.Time(0), "u", uint64(1<<63))
	want := `{"a":"\u0000\"` + "\ufffd" + `","b":[1,null,-2.5],"t":"1970-01-01T00:00:00.000Z","u":9223372036854776000,"z":[]}`
	if changed := v.With("b", false).With("c", int64(-3)).Without("a").Without("t").Without("u"); string(changed.Bytes()) != `{"b":false,"c":-3,"z":[]}` {
		t.Errorf("%s", changed.Bytes())
	}
	if string(v.Bytes()) != want {
		t.Errorf("%s", v.Bytes())
	}
}

// Filling in a record must not round a bad number into a good one.
func TestWithKeepsNumbersAsWritten(t *testing.T) {
	v := mustParse(t, `{"record": {"n": [1.0000000000000000001]}}`).Get("record").With("seq", 1)
	if raw, canonical := string(v.Raw()), string(v.Bytes()); raw != `{"n":[1.0000000000000000001],"seq":1}` || canonical != `{"n":[1],"seq":1}` {
		t.Fatal(raw, canonical)
	}
}
