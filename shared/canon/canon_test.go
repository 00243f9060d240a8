package canon

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestCanonical(t *testing.T) {
	zeros := strings.Repeat("0", 200_000)
	for _, c := range [][2]string{
		{" {\r\n\t\"b\" : [ ] , \"a\" : { \"d\":null, \"c\" :true } } ", `{"a":{"c":true,"d":null},"b":[]}`},
		{`{"\uff5e":1,"𝄞":2,"\ud7ff":3,"a":4,"":5,"\n":6,"aa":7}`, "{\"\":5,\"\\n\":6,\"a\":4,\"aa\":7,\"\ud7ff\":3,\"𝄞\":2,\"～\":1}"},
		{`"\/\u0022\u005C\u0008\u001F\u007f\u2028\uD834\udd1e<&>"`, "\"/\\\"\\\\\\b\\u001f\x7f\u2028𝄞<&>\""},
		{`"\ufffd` + "\ufffd\"", "\"\ufffd\ufffd\""},
		{`[-0,-0.0e5,5.0,1E2,1e21,1e20,0.000001,1e-7,-1.50e-9]`, `[0,0,5,100,1e+21,100000000000000000000,0.000001,1e-7,-1.5e-9]`},
		{`[9007199254740993,0.10000000000000001,4.9e-324,2e-324,1.7976931348623157e308]`, `[9007199254740992,0.1,5e-324,0,1.7976931348623157e+308]`},
		{"1" + zeros + "e-200000", "1"},
		{"0." + zeros + "12345678901234567e200001", "1.2345678901234567"},
		{"9007199254740993" + zeros + "1e-200001", "9007199254740994"},
		{"[0e99999999999999999999,1e-99999999999999999999,1e" + zeros + "1]", "[0,0,10]"},
		{nested(MaxDepth), nested(MaxDepth)},
	} {
		got, err := Canonical([]byte(c[0]))
		if err != nil || string(got) != c[1] {
			t.Errorf("%.60s: got %.100s, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestCanonicalBytesAreNotCopied(t *testing.T) {
	data := []byte(`{"a":[1,-20,"é\n\u0000"],"b":{"c":null}}`)
	var out []byte
	if n := testing.AllocsPerRun(10, func() { out, _ = Canonical(data) }); n != 0 || &out[0] != &data[0] {
		t.Fatalf("%v allocations", n)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][2]string{
		{" \n", "empty"},
		{"\n<!DOCTYPE html>", "HTML"},
		{"\x1f\x8b\x08", "gzip"},
		{"\ufeff{}", "BOM"},
		{"{\x00}\x00", "UTF-16"},
		{`{} {}`, "more text follows the end of the value (line 1, column 4)"},
		{"{\"é\": [1,\n  {\"b\": \"é\" x}]}", `want a comma or }, found "x" (line 2, column 13, at ["\u00e9"][1])`},
		{`{"a":{"k":1,"z":2, "\u006b":3}}`, `duplicate key "k" (line 1, column 20, at a)`},
		{`{"k":1,"k":1}`, "duplicate key"},
		{`[1,]`, "want a value"},
		{`{"a":1,}`, "want a key"},
		{`{"a" 1}`, "want a colon"},
		{`{"a":"b`, "cut off"},
		{`[01]`, "needless zero"},
		{`1.`, "digit"},
		{`-`, "digit"},
		{`1e+`, "digit"},
		{`+1`, "want a value"},
		{`NaN`, "want a value"},
		{`[1e309]`, "too large"},
		{"\"a\nb\"", "control character"},
		{`"\x41"`, "bad escape"},
		{`"\u12"`, "bad escape"},
		{`"\ud834"`, "lone surrogate"},
		{`"\udd1e\ud834"`, "lone surrogate"},
		{`"\ud834\u0041"`, "lone surrogate"},
		{"\"\xed\xa0\x80\"", "UTF-8"},
		{"\"\xc0\xaf\"", "UTF-8"},
		{nested(MaxDepth + 1), "limit of 64"},
		{strings.Repeat(`{"a":`, 1_000_000), "limit of 64"},
		{string(make([]byte, MaxBytes+1)), "limit of 64 MiB"},
	} {
		_, err := Parse([]byte(c[0]))
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.40q: got %v, want %s", c[0], err, c[1])
		}
	}
}

// wide is an object whose keys are in the worst order.
func wide(keys int) []byte {
	text := []byte("{")
	for i := keys; i > 0; i-- {
		text = fmt.Appendf(text, `"%07d":0,`, i)
	}
	return append(text[:len(text)-1], '}')
}

func TestWideObject(t *testing.T) {
	text := wide(200_000)
	out, err := Canonical(text)
	if err != nil || len(out) != len(text) || !bytes.HasPrefix(out, []byte(`{"0000001":0,"0000002":0,`)) {
		t.Fatalf("%.40s, %v", out, err)
	}
}

// The rate should fall no faster than log n.
func BenchmarkGrowth(b *testing.B) {
	for _, n := range []int{10_000, 100_000, 1_000_000} {
		for _, c := range []struct {
			name string
			text []byte
		}{{"keys", wide(n)}, {"digits", []byte("0." + strings.Repeat("7", n))}} {
			b.Run(fmt.Sprint(c.name, "=", n), func(b *testing.B) {
				b.SetBytes(int64(len(c.text)))
				for b.Loop() {
					Canonical(c.text)
				}
			})
		}
	}
}
