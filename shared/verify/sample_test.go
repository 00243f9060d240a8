package verify_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

// counting counts each call of a batch, as a rate limit does.
type counting struct {
	evm.Transport
	calls atomic.Int64
}

func (c *counting) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	c.calls.Add(int64(bytes.Count(body, []byte(`"method"`))))
	return c.Transport.Post(ctx, url, body, limit)
}

func (h *history) sampledAudit(t testing.TB, size int, seed byte, behaviours ...string) (report *verify.AuditReport, calls int64) {
	o := h.options(behaviours...)
	counter := &counting{Transport: o.Transport}
	o.Transport, o.Sample, o.Random = counter, size, rand.NewChaCha8([32]byte{seed})
	return audit(t, h, o), counter.calls.Load()
}

func TestASample(t *testing.T) {
	const records = 40
	a := newAgent(t, tradedChain(t))
	a.trade()
	for len(a.records) < records {
		a.decide("DECLINE")
	}
	a.seal()

	report, few := a.sampledAudit(t, 10, 1, "recent")
	expect(t, report, "verdict", "verified", "deep", true, "caveat.sampled", true, "caveat.unchecked_prices", false, "caveat.not_replayed", false)
	if n := report.Sample.Checked; n < 10 || n > 11 || strings.Contains(strings.Join(report.Proven, " "), "Every decision's spot prices") {
		t.Errorf("%s", report.JSON())
	}
	report, all := a.sampledAudit(t, 500, 1, "recent")
	expect(t, report, "verdict", "verified", "caveat.sampled", false, "check.prices", "pass")
	// A header, and the swaps of all its pools at once.
	if each := float64(all-few) / (records - 11); each > 2.2 {
		t.Errorf("a record costs %.1f calls", each)
	}
	report, _ = a.sampledAudit(t, 500, 1, "recent+one-address")
	expect(t, report, "verdict", "verified", "check.prices", "pass")

	o := a.options()
	o.Sample = 10
	if _, err := verify.Audit(t.Context(), a.folder(), o); !errors.As(err, new(*verify.InputError)) {
		t.Errorf("a sample with no source of chance gives %v", err)
	}
}

func TestWhatASampleCatches(t *testing.T) {
	chain := tradedChain(t)
	// lying makes six records, of which the third tells a lie.
	lying := func(option string, lie func(*agent)) *agent {
		a := newAgent(t, chain)
		for seq := 1; seq <= 6; seq++ {
			if a.misread = nil; seq != 3 {
				a.decide("DECLINE")
				continue
			}
			lie(a)
			a.chain.Advance(24 * time.Hour) // so that the refusal before it no longer stands
			a.decide(option)
			a.seal()
		}
		a.seal()
		return a
	}
	caught := func(a *agent, size int, seeds byte) (n byte) {
		for seed := range seeds {
			if report, _ := a.sampledAudit(t, size, seed); report.Verdict == verify.Failed {
				n++
			}
		}
		return n
	}
	falsePrice := func(a *agent) { a.inflate(chain.Assets[0].Pool, "slot0()") }
	if n := caught(lying("ACT_NOW", falsePrice), 1, 4); n != 4 {
		t.Errorf("a trade's false price is caught by %d samples of 4", n)
	}
	if n := caught(lying("DECLINE", func(a *agent) { a.last = nil }), 1, 4); n != 4 {
		t.Errorf("a break in the rules is caught by %d samples of 4", n)
	}
	if n := caught(lying("DECLINE", falsePrice), 3, 20); n < 5 || n > 15 {
		t.Errorf("a sample of half the records catches another false price %d times in 20", n)
	}
}
