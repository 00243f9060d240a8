package canon

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

var values = flag.Int("values", 10_000, "how many values to compare with the canonicalize package")

const peer = `
import canonicalize from "canonicalize";
let rest = "";
for await (const chunk of process.stdin.setEncoding("utf8")) {
  const lines = (rest + chunk).split("\n");
  rest = lines.pop();
  process.stdout.write(lines.map((line) => canonicalize(JSON.parse(line)) + "\n").join(""));
}`

func TestAgreesWithCanonicalize(t *testing.T) {
	node := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", peer)
	node.Stderr = os.Stderr
	in, _ := node.StdinPipe()
	out, _ := node.StdoutPipe()
	if err := node.Start(); err != nil {
		t.Fatalf("this test needs Node, and 'npm ci': %v", err)
	}
	t.Cleanup(func() { node.Wait() })
	go func() {
		defer in.Close()
		buffered, s := bufio.NewWriter(in), newSpeller()
		for range *values {
			fmt.Fprintln(buffered, s.value(0))
		}
		buffered.Flush()
	}()
	answers, s := bufio.NewReader(out), newSpeller()
	for range *values {
		text := s.value(0)
		want, err := answers.ReadString('\n')
		if err != nil {
			t.Fatalf("the canonicalize package gave no answer; run 'npm ci': %v", err)
		}
		if got, err := Canonical([]byte(text)); string(got)+"\n" != want {
			t.Fatalf("%s\n got %s, %v\nwant %s", text, got, err, want)
		}
	}
}

// A speller writes random values in random spellings, each on one line.
type speller struct{ *rand.Rand }

func newSpeller() speller { return speller{rand.New(rand.NewPCG(8785, 0))} }

func (s speller) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s speller) spaced(text string) string {
	return s.pick("", "", "", " ", "\t\r") + text + s.pick("", "", "", "  ")
}

func (s speller) value(depth int) string {
	var parts []string
	switch kind := s.IntN(9 - min(depth, 3)); kind {
	case 0:
		return s.spaced(s.pick("null", "true", "false"))
	case 1, 2, 3:
		return s.spaced(s.number())
	case 4, 5:
		return s.spaced(s.quote(s.text()))
	case 7:
		for range s.IntN(5) {
			parts = append(parts, s.value(depth+1))
		}
		return s.spaced("[" + s.spaced(strings.Join(parts, ",")) + "]")
	default:
		seen := map[string]bool{}
		for range s.IntN(7) {
			if key := s.text(); !seen[key] {
				seen[key], parts = true, append(parts, s.spaced(s.quote(key))+":"+s.value(depth+1))
			}
		}
		return s.spaced("{" + s.spaced(strings.Join(parts, ",")) + "}")
	}
}

func (s speller) number() string {
	double := math.Float64frombits(s.Uint64N(math.Float64bits(1e308)) >> (12 * (s.IntN(9) / 8))) // some subnormal
	digits := strconv.FormatUint(s.Uint64()>>s.IntN(64), 10)
	sign := s.pick("", "-")
	switch s.IntN(6) {
	case 0:
		return sign + digits
	case 1:
		return sign + digits + s.pick("", ".0", ".5", "."+digits) + s.pick("e", "E") + s.pick("", "+", "-", "-0") + strconv.Itoa(s.IntN(30))
	case 2:
		return sign + "0." + strings.Repeat("0", s.IntN(9)) + digits
	case 3: // exactly between two doubles, or a hair above
		near := math.Ldexp(1+s.Float64(), s.IntN(160)-80)
		sum := new(big.Float).SetPrec(60).Add(big.NewFloat(near), big.NewFloat(math.Nextafter(near, math.Inf(1))))
		return sign + sum.Text('f', 140) + s.pick("", "1")
	default:
		return sign + strconv.FormatFloat(double, 'e', s.IntN(22)-1, 64)
	}
}

func (s speller) text() string {
	// Between these, UTF-8, UTF-16 or the escaping changes its ways.
	edges := []rune{0, 0x20, '0', ':', 'a', 'd', 0x5b, 0x7e, 0x82, 0x800, 0x2027, 0x202a, 0xd800, 0xe000, 0xfffd, 0x10000, 0x110000}
	chars := make([]rune, s.IntN(5))
	for i := range chars {
		band := s.IntN(len(edges) - 1)
		low, high := min(edges[band], edges[band+1]), max(edges[band], edges[band+1])
		chars[i] = low + s.Int32N(high-low)
	}
	return string(chars)
}

func (s speller) quote(text string) string {
	out := `"`
	for _, char := range text {
		switch short := strings.IndexRune("\"\\\b\f\n\r\t/", char); {
		case short >= 0 && s.IntN(2) == 0:
			out += `\` + `"\bfnrt/`[short:short+1]
		case char < ' ' || char == '"' || char == '\\' || s.IntN(4) == 0:
			for _, unit := range utf16.Encode([]rune{char}) {
				out += fmt.Sprintf(s.pick(`\u%04x`, `\u%04X`), unit)
			}
		default:
			out += string(char)
		}
	}
	return out + `"`
}

// FuzzJSON holds the reader against encoding/json, which accepts more.
func FuzzJSON(f *testing.F) {
	s := newSpeller()
	for range 40 {
		f.Add([]byte(s.value(0)))
	}
	for _, saved := range savings("{\"a\":1,\"a\":\"\\ud800\"}\r\n[]") {
		f.Add(saved)
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		readLines(bytes.NewReader(saved), 100)
		data, err := Decode(saved)
		if err != nil {
			return
		}
		v, err := Parse(data)
		if err != nil {
			if json.Valid(data) && strings.HasPrefix(err.Error(), "not JSON") {
				t.Fatalf("it is JSON: %v", err)
			}
			return
		}
		out := v.Bytes()
		if again, err := Canonical(out); err != nil || &again[0] != &out[0] || !utf8.Valid(data) {
			t.Fatalf("%s is not stable: %v", out, err)
		}
		var want, got any
		// encoding/json misreads numbers of over 800 digits.
		if len(data) < 800 && (json.Unmarshal(data, &want) != nil || json.Unmarshal(out, &got) != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("%s is another value", out)
		}
		if rebuilt := rebuild(v).Bytes(); !bytes.Equal(rebuilt, out) {
			t.Fatalf("its parts make %s, not %s", rebuilt, out)
		}
	})
}

// rebuild makes a value again from its parts. Object panics if a repeated key was let through.
func rebuild(v Value) Value {
	switch v.Kind() {
	case KindObject:
		var pairs []any
		for _, key := range v.Keys() {
			pairs = append(pairs, key, rebuild(v.Get(key)))
		}
		return Object(pairs...)
	case KindList:
		items := v.Items()
		for i := range items {
			items[i] = rebuild(items[i])
		}
		return Of(items)
	case KindString:
		return Of(v.Str())
	}
	if n, ok := v.Int(); ok {
		return Of(n)
	}
	return v
}
