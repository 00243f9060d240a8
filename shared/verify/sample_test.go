package verify_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

// listening keeps all that is asked.
type listening struct {
	evm.Transport
	mu    sync.Mutex
	asked strings.Builder
}

func (l *listening) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	l.mu.Lock()
	l.asked.Write(body)
	l.mu.Unlock()
	return l.Transport.Post(ctx, url, body, limit)
}

func (h *history) sampledAudit(t testing.TB, size int, seed byte, behaviours ...string) (report *verify.AuditReport, asked string) {
	o := h.options(behaviours...)
	listener := &listening{Transport: o.Transport}
	o.Transport, o.Sample, o.Random = listener, size, rand.NewChaCha8([32]byte{seed})
	report = audit(t, h, o)
	return report, listener.asked.String()
}

// noteDeposit makes a record with no trade. A look at which nothing has changed would make none.
func (a *agent) noteDeposit() {
	a.chain.Mint(a.chain.USDG, a.desk, devnet.Dollars(1))
	a.decideNow("DECLINE")
}

func TestASample(t *testing.T) {
	const records = 40
	a := newAgent(t, tradedChain(t))
	a.trade()
	for len(a.records) < records {
		a.noteDeposit()
	}
	a.seal()
	a.chain.Mine(100)

	report, few := a.sampledAudit(t, 10, 1, "recent")
	expect(t, report, "verdict", "verified", "deep", true, "caveat.sampled", true, "caveat.unchecked_prices", false, "caveat.not_replayed", false)
	if n := report.Sample.Checked; n < 10 || n > 11 || strings.Contains(strings.Join(report.Proven, " "), "Every decision's spot prices") {
		t.Errorf("%s", report.JSON())
	}
	report, all := a.sampledAudit(t, 500, 1, "recent")
	expect(t, report, "verdict", "verified", "caveat.sampled", false, "check.prices", "pass")
	// A record costs a header, and one request for the swaps of all its pools.
	for _, method := range []string{"eth_getBlockByNumber", "eth_getLogs"} {
		if more := strings.Count(all, method) - strings.Count(few, method); more > records-10 {
			t.Errorf("%d more records cost %d more of %s", records-10, more, method)
		}
	}
	if strings.Contains(all, `},"`+string(evm.At(a.last.Block().Number))+`"]`) {
		t.Error("it still asks for old state at the last record")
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
	// lying makes six records. The first is a trade, and one tells a lie.
	lying := func(at int, lie func(*agent)) *agent {
		a := newAgent(t, chain)
		for seq := 1; seq <= 6; seq++ {
			if a.misread = nil; seq == at {
				lie(a)
			}
			if seq == 1 {
				a.trade()
			} else {
				a.noteDeposit()
			}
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
	if n := caught(lying(1, falsePrice), 1, 4); n != 4 {
		t.Errorf("a trade's false price is caught by %d samples of 4", n)
	}
	if n := caught(lying(3, func(a *agent) { a.last = nil }), 1, 4); n != 4 {
		t.Errorf("a break in the rules is caught by %d samples of 4", n)
	}
	if n := caught(lying(3, falsePrice), 3, 20); n < 5 || n > 15 {
		t.Errorf("a sample of half the records catches another false price %d times in 20", n)
	}
}
