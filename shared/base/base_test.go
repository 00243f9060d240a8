package base

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestHex(t *testing.T) {
	text := "0x" + strings.Repeat("aF09", 16)
	hash, err := ParseHash(text)
	if err != nil || hash.String() != strings.ToLower(text) || "0x"+hash.Digits() != hash.String() || hash.IsZero() {
		t.Fatal(hash, err)
	}
	if address, err := ParseAddress([]byte(text[:42])); err != nil || address.String() != strings.ToLower(text[:42]) {
		t.Fatal(address, err)
	}
	for _, bad := range []string{"", "0x", text[2:], text[:65], text + "0", "0X" + text[2:], text[:65] + "g", text[:64] + "é", " " + text} {
		if hash, err := ParseHash(bad); err == nil || !hash.IsZero() {
			t.Errorf("%q passes for a hash", bad)
		}
	}
	for text, want := range map[string]bool{"0x": true, "0x00fF": true, "": false, "0": false, "0x0": false, "0x000": false, "00ff": false, "0xzz": false} {
		if data, ok := ParseHex(text); ok != want || ok && Hex(data) != strings.ToLower(text) {
			t.Errorf("%q: %x, %v", text, data, ok)
		}
	}
}

func TestDecimals(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "25.5": 25_500_000, "007.000001": 7_000_001, "1.00000000": 1_000_000} {
		if got, err := ParseDecimal(text, USDGDecimals); err != nil || got.Int64() != want {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
	for _, bad := range []string{"", ".", "1.", ".5", "-1", "+1", "1e3", "1,5", "1_0", "1.2.3", " 1", "0.0000001", strings.Repeat("9", 81)} {
		if got, err := ParseDecimal(bad, USDGDecimals); err == nil {
			t.Errorf("%q passes for %v", bad, got)
		}
	}
	for units, want := range map[int64]string{0: "0", 1: "0.000001", -500_000: "-0.5", 10_000_000: "10", 1_234_500: "1.2345"} {
		if got := FormatDecimal(big.NewInt(units), USDGDecimals); got != want {
			t.Errorf("%d: %s", units, got)
		}
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		units, decimals := new(big.Int).Lsh(big.NewInt(random.Int64N(1000)), random.UintN(240)), random.IntN(19)
		if back, err := ParseDecimal(FormatDecimal(units, decimals), decimals); err != nil || back.Cmp(units) != 0 {
			t.Fatalf("%v at %d places comes back as %v, %v", units, decimals, back, err)
		}
	}
}

func TestTimeAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	first, last := int64(Date(0, 1, 1)), int64(Date(10000, 1, 1))
	for range 20_000 {
		at := Time(first + random.Int64N(last-first))
		want := time.UnixMilli(int64(at)).UTC().Format("2006-01-02T15:04:05.000Z")
		if back, err := ParseTime(want); at.String() != want || back != at || err != nil {
			t.Fatalf("%s is written %s and read as %s, %v", want, at, back, err)
		}
	}
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]Time{
		"1970-01-01T00:00:01Z": Second, "1970-01-01T00:00:00.5Z": 500, "1970-01-01T00:00:00.0129999999999999999999Z": 12,
		"2000-02-29T00:00:00Z": Date(2000, 3, 1) - Day,
	} {
		if got, err := ParseTime(text); err != nil || got != want {
			t.Errorf("%s: %d, %v", text, got, err)
		}
	}
	for _, bad := range []string{
		"", "Z", "2026-09-22", "2026-09-22T20:00Z", "2026-09-22T20:00:00", "2026-09-22T20:00:00z", "2026-09-22t20:00:00Z",
		"2026-09-22T20:00:00.Z", "2026-09-22T20:00:00,5Z", "2026-09-22T20:00:00.5xZ", "2026-09-22T20:00:00+00:00",
		"2026-09-22T24:00:00Z", "2026-09-22T23:60:00Z", "2026-12-31T23:59:60Z", "2026-02-29T00:00:00Z", "1900-02-29T00:00:00Z",
		"2026-04-31T00:00:00Z", "2026-13-01T00:00:00Z", "2026-00-10T00:00:00Z", "2026-01-00T00:00:00Z",
	} {
		if got, err := ParseTime(bad); err == nil {
			t.Errorf("%q passes for %s", bad, got)
		}
	}
}
