package verify_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

// onFetch is a host that may answer in place of the files that it has.
type onFetch struct {
	archive.Fetcher
	answer func(location string, data []byte, err error) ([]byte, error)
}

func (f onFetch) Fetch(ctx context.Context, location string, limit int) ([]byte, error) {
	data, err := f.Fetcher.Fetch(ctx, location, limit)
	return f.answer(location, data, err)
}

func recordsOnly(o verify.Options) verify.Options {
	o.RecordsOnly = true
	return o
}

func TestAuditReadsADecisionsFiles(t *testing.T) {
	a := newAgent(t, startChain(t, devnet.Options{}))
	a.decide("WAIT")
	a.seal()
	r := must(record.Parse(a.records[0]))
	expect(t, audit(t, a.history, a.options()), "verdict", "verified", "check.snapshot", "pass", "check.mandate", "pass", "recordsOnly", false)
	for _, path := range []string{archive.SnapshotPath(r.Snapshot), archive.MandatePath(r.Mandate)} {
		h := a.clone()
		h.extra[path] = []byte(`{"v":1}`)
		expect(t, audit(t, h, h.options()), "verdict", "failed", "firstBad", 1)
		expect(t, audit(t, h, recordsOnly(h.options())), "verdict", "verified", "says", "files that they name were not read", "caveat.records_only", true)
		delete(h.extra, path)
		expect(t, audit(t, h, h.options()), "verdict", "inconclusive", "says", path)
	}
	o := recordsOnly(a.options())
	o.Deep = true
	if _, err := verify.Audit(t.Context(), a.folder(), o); !errors.As(err, new(*verify.InputError)) {
		t.Errorf("a deep audit of the records only gives %v", err)
	}
}

func TestAuditReadsManyBodies(t *testing.T) {
	const sealed, all = 280, 300
	whole := newPuppet(startChain(t, devnet.Options{}))
	answer := func(seq int) string { return "answer " + strconv.Itoa(seq) }
	for seq := 1; seq <= all; seq++ {
		if fingerprint := whole.entry(answer(seq), seq%100 == 50); seq == sealed {
			whole.act(operator, checkpoint, fingerprint)
		}
	}
	hosted := func(answer func(data []byte, err error) ([]byte, error)) verify.Options {
		o := whole.options()
		o.Files = onFetch{o.Files, func(location string, data []byte, err error) ([]byte, error) {
			if strings.Contains(location, "/bodies/") {
				return answer(data, err)
			}
			return data, err
		}}
		return o
	}

	t.Run("each once, and several at a time", func(t *testing.T) {
		const together = 4
		var reads atomic.Int64
		var first sync.WaitGroup
		first.Add(together)
		report := audit(t, whole, hosted(func(data []byte, err error) ([]byte, error) {
			if reads.Add(1) <= together {
				first.Done()
				first.Wait()
			}
			return data, err
		}))
		expect(t, report, "verdict", "verified", "withheld", 3, "caveat.withheld", true)
		if reads.Load() != all || !strings.Contains(string(report.JSON()), "may contradict what is shown") {
			t.Errorf("%d reads give %s", reads.Load(), report.JSON())
		}
	})
	t.Run("only a sealed record's must be there", func(t *testing.T) {
		h := whole.clone()
		delete(h.extra, bodyPath(answer(sealed+1)))
		expect(t, audit(t, h, h.options()), "verdict", "verified", "check.bodies", "unknown")
		delete(h.extra, bodyPath(answer(sealed)))
		expect(t, audit(t, h, h.options()), "verdict", "inconclusive", "says", "of record 280 is missing")
	})
	t.Run("a change outranks a loss, and needs no RPC", func(t *testing.T) {
		h := whole.clone()
		delete(h.extra, bodyPath(answer(2)))
		h.extra[bodyPath(answer(270))], h.extra[bodyPath(answer(257))] = []byte("other"), []byte("other")
		o := h.options()
		expect(t, audit(t, h, o), "verdict", "failed", "firstBad", 257)
		o.Transport = nil
		expect(t, audit(t, h, o), "verdict", "failed", "firstBad", 257)
	})
	t.Run("a host that has gone down is left alone", func(t *testing.T) {
		var reads atomic.Int64
		report := audit(t, whole, hosted(func([]byte, error) ([]byte, error) {
			reads.Add(1)
			return nil, archive.StatusError(503)
		}))
		if expect(t, report, "verdict", "inconclusive", "withheld", 0); reads.Load() > all/2 {
			t.Errorf("it was asked %d times", reads.Load())
		}
	})
}
