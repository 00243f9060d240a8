package record

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/shapetest"
)

func TestSchemas(t *testing.T) {
	for version, s := range versions {
		name := fmt.Sprintf("record-v%d", version)
		t.Run(name, func(t *testing.T) {
			subject := "One decision."
			if version >= 4 {
				subject = "One model call or entry of any agent."
			}
			shapetest.Current(t, name, shapetest.Schema(fmt.Sprintf("Sealbook record, version %d", version),
				subject+" Its fingerprint is the Keccak-256 of its RFC 8785 bytes, which may be at most 1 MiB. "+
					"Numbers are judged by their exact value, not by the nearest double.", s))
			shapetest.Agree(t, name, s, func(text []byte) error {
				r, err := bothWays(t, text)
				if err == nil && r.Version != version {
					return fmt.Errorf("version %d", r.Version)
				}
				return err
			})
		})
	}
}

// bothWays is Parse, once it has held the fast path against the full check.
func bothWays(t *testing.T, text []byte) (*Record, error) {
	var checked Record
	err := checked.check(text)
	texts := [][]byte{text}
	if err == nil {
		texts = append(texts, checked.Bytes)
	}
	for _, text := range texts {
		var matched Record
		if matched.match(text) && (err != nil || !bytes.Equal(text, checked.Bytes) || !same(&matched, &checked)) {
			matched.Bytes, checked.Bytes = nil, nil
			t.Fatalf("the fast path gives\n%+v\nbut the check gives %v\n%+v\nfor %s", matched, err, checked, text)
		}
	}
	return Parse(text)
}

// The audit is only fast if what agents write stays on the fast path.
func TestCanonicalRecordsTakeTheFastPath(t *testing.T) {
	g := shapetest.NewGenerator(2)
	for version := range versions {
		const tries = 100
		fast := 0
		for range tries {
			text, err := canon.Canonical(shapetest.Encode(g.Valid(versions[version])))
			if err != nil {
				t.Fatal(err)
			}
			if new(Record).match(text) {
				fast++
			}
		}
		// The others have something rare, such as a key that is empty or not ASCII.
		if fast < tries/4 {
			t.Errorf("version %d: %d of %d", version, fast, tries)
		}
	}
}

func FuzzRecord(f *testing.F) {
	g := shapetest.NewGenerator(3)
	for _, s := range versions {
		for range 4 {
			text, _ := canon.Canonical(shapetest.Encode(g.Valid(s)))
			f.Add(text)
		}
	}
	f.Add([]byte(trade))
	f.Fuzz(func(t *testing.T, text []byte) {
		r, err := bothWays(t, text)
		if err != nil {
			if refusal(err) == "" {
				t.Fatalf("an error of no known kind: %#v", err)
			}
			return
		}
		if again, err := Parse(r.Bytes); err != nil || !same(r, again) {
			t.Fatalf("its canonical bytes are another record: %v", err)
		}
	})
}
