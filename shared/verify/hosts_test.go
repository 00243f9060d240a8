package verify_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestAHostsErrorWithStatus200IsNoEvidence(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	decision := newAgent(t, chain)
	decision.decide("WAIT")
	decision.seal()
	r := must(record.Parse(decision.records[0]))
	entry := realDesk(chain, deskSetup(chain))
	entry.entry("It will rise.", false)
	entry.seal()

	var requests atomic.Int64
	errorBodies := map[string]func(location string) string{
		"JSON":            func(string) string { return `{"error":"no such object"}` },
		"words":           func(string) string { return "Not Found\n" },
		"the path quoted": func(location string) string { return `{"error":"no such key","key":"` + location + `"}` },
		"a request's id":  func(string) string { return fmt.Sprintf(`{"error":"busy","id":"r%d"}`, requests.Add(1)) },
		"a cached id": func(location string) string {
			return fmt.Sprintf(`{"error":"busy","id":"r%d"}`, location[len(location)-7])
		},
	}
	for path, h := range map[string]*history{
		bodyPath("It will rise."): entry, archive.RecordsPath(0): entry, archive.HeadPath: entry,
		archive.SnapshotPath(r.Snapshot): decision.history, archive.MandatePath(r.Mandate): decision.history,
	} {
		wantEverywhere := func(t *testing.T, verdict string, options func() verify.Options) {
			t.Helper()
			expect(t, must(verify.CheckAt(t.Context(), h.page(1), options())), "verdict", verdict)
			expect(t, audit(t, h, options()), "verdict", verdict)
		}
		kind, _, _ := strings.Cut(path, "/")
		for name, errorBody := range errorBodies {
			// The host sends its error for each name that it lacks, and what instead gives for this file.
			host := func(instead func(data []byte) []byte) verify.Options {
				o := h.options()
				o.Files = onFetch{o.Files, func(location string, data []byte, _ error) ([]byte, error) {
					if location == h.at(path) {
						data = instead(data)
					}
					if data == nil {
						data = []byte(errorBody(location))
					}
					return data, nil
				}}
				return o
			}
			lost := func() verify.Options { return host(func([]byte) []byte { return nil }) }
			t.Run(kind+", "+name, func(t *testing.T) {
				wantEverywhere(t, "inconclusive", lost)
				wantEverywhere(t, "verified", func() verify.Options {
					var first sync.Once
					return host(func(data []byte) []byte {
						first.Do(func() { data = nil })
						return data
					})
				})
				if path != archive.HeadPath {
					wantEverywhere(t, "failed", func() verify.Options { return host(func([]byte) []byte { return []byte(`{"it":"will fall"}`) }) })
				}

				o, drawn := lost(), []byte(errorBody(h.at(path)))
				switch kind {
				case "bodies":
					o.Shown.Files = [][]byte{drawn}
				case "snapshots":
					o.Shown.Snapshot = drawn
					expect(t, must(verify.CheckAt(t.Context(), h.at(path), lost())), "verdict", "inconclusive")
				case "mandates":
					o.Shown.Mandate = drawn
				}
				expect(t, must(verify.CheckAt(t.Context(), h.page(1), o)), "verdict", "inconclusive")
			})
		}
	}
}

func TestAShortOutageWithStatus200IsNoEvidence(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{}))
	h.act(operator, checkpoint, h.entry("It will rise.", false))
	for _, c := range []struct {
		spoils   string
		requests int64
		verdict  string
	}{
		{"bodies/", 2, "verified"},
		{"bodies/", 3, "inconclusive"},
		{bodyPath("It will rise."), 2, "verified"},
	} {
		var requests atomic.Int64
		o := h.options()
		o.Files = onFetch{o.Files, func(location string, data []byte, err error) ([]byte, error) {
			if strings.Contains(location, c.spoils) && requests.Add(1) <= c.requests {
				return []byte(`{"error":"busy"}`), nil
			}
			return data, err
		}}
		expect(t, audit(t, h, o), "verdict", c.verdict)
	}
}

func TestChangedLineEndingsAreNoEvidence(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	for _, c := range []struct{ sealed, served, verdict, says string }{
		{"data: a\n\ndata: b\n", "data: a\r\n\r\ndata: b\r\n", "inconclusive", "line endings"},
		{"a\r\nb\r\n", "a\nb\n", "inconclusive", "line endings"},
		{"a\nb\n", "a\r\nc\r\n", "failed", "not the one"},
	} {
		h := newPuppet(chain)
		h.act(operator, checkpoint, h.entry(c.sealed, false))
		h.extra[bodyPath(c.sealed)] = []byte(c.served)
		o := h.options()
		expect(t, audit(t, h, o), "verdict", c.verdict, "says", c.says)
		expect(t, h.checkPage(t, 1), "verdict", c.verdict, "says", c.says)
		o.Shown.Files = [][]byte{[]byte(c.served)}
		expect(t, must(verify.CheckAt(t.Context(), h.page(1), o)), "verdict", c.verdict, "says", c.says)
	}
}
