package snapshot_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/snapshot"
)

func TestRoundsOnceHalfAwayFromZero(t *testing.T) {
	for _, c := range []struct {
		num, den       int64
		price, percent string
	}{
		{5, 100_000, "0.0001", "0.01"},
		{-5, 100_000, "-0.0001", "-0.01"},
		{-4_999_999, 100_000_000_000, "0", "0"},
		{2_675, 100_000, "0.0268", "2.68"},
		{2, 3, "0.6667", "66.67"},
		{1, 0, "null", "null"},
	} {
		num, den := big.NewInt(c.num), big.NewInt(c.den)
		if price, percent := string(snapshot.Price(num, den).Bytes()), string(snapshot.Percent(num, den).Bytes()); price != c.price || percent != c.percent {
			t.Errorf("%d/%d gives %s and %s%%", c.num, c.den, price, percent)
		}
	}
}

func TestCheckNamesTheCause(t *testing.T) {
	const clean = `{"a":1.5}`
	name := snapshot.Name([]byte(clean))
	if err := snapshot.Check(name, []byte(clean)); err != nil {
		t.Fatal(err)
	}
	for file, cause := range map[string]string{
		clean + "\r\n":       "final newline",
		"\ufeff" + clean:     "BOM",
		"{\n  \"a\": 1.5\n}": "indentation",
		`{"a":1.50}`:         "spelling",
		`{"a":1.6}`:          "its SHA-256 is ",
		"<html>":             "its SHA-256 is ",
		"\xff\xfe{\x00\"\x00a\x00\"\x00:\x001\x00.\x005\x00}\x00": "UTF-16",
	} {
		if err := snapshot.Check(name, []byte(file)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", file, err, cause)
		}
	}
	for _, file := range []string{clean + "\n", `{"b":1,"a":1}`, `{"a":1,"a":1}`, ""} {
		if err := snapshot.Check(snapshot.Name([]byte(file)), []byte(file)); err == nil || !strings.Contains(err.Error(), "canonical") {
			t.Errorf("%q under its own name: %v", file, err)
		}
	}
}
