//go:build unix

package soak

import (
	"fmt"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify"
)

// neverFailed is all that can be asked of an export that may be stale or half written.
func (w *world) neverFailed() {
	for _, desk := range w.Config.Desks {
		if report := audit(w.t, w.Chain, w.site, desk.Address, false); report.Verdict == verify.Failed {
			w.t.Errorf("%s, at %s: %s", desk.Name, w.slot, report.JSON())
		}
	}
}

func (w *world) checkAll(lastErrors map[base.Address]string, total *totals) {
	t, book := w.t, ledger.New(w.pool)
	w.exporter.stop() // its connections may be those of a killed Postgres
	if failure, _ := w.export(order{}); failure != "" {
		t.Fatal(failure)
	}
	for _, desk := range w.Config.Desks {
		for at, outcome := range w.acknowledged {
			if at.desk != desk.Name {
				continue
			}
			if rec, err := book.Record(t.Context(), desk.Address, at.seq); err != nil || rec.Outcome != outcome {
				t.Errorf("record %v was acknowledged as %s, and is not there: %v", at, outcome, err)
			}
		}
		moves := checkBooks(t, w.Chain, w.pool, desk, devnet.AddressOf(w.Operator))
		var reason string
		must(t, w.pool.QueryRow(t.Context(), `SELECT coalesce((SELECT reason FROM stops WHERE desk = $1), '')`, desk.Address[:]).Scan(&reason))
		state := "running"
		if failure, looked := lastErrors[desk.Address]; !looked || failure != "" {
			t.Errorf("%s is neither running nor stopped with a reason: %s", desk.Name, failure)
		} else if reason != "" {
			state = fmt.Sprintf("stopped (%s)", reason)
		}
		report, deep := audit(t, w.Chain, w.site, desk.Address, false), audit(t, w.Chain, w.site, desk.Address, true)
		if report.Verdict != verify.Verified {
			t.Errorf("the audit of %s: %s", desk.Name, report.JSON())
		}
		total.audits.Add(1)
		switch deep.Verdict {
		case verify.Verified:
			total.verified.Add(1)
		case verify.Failed:
			t.Errorf("the deep audit of %s: %s", desk.Name, deep.JSON())
		default:
			t.Logf("the deep audit of %s: %s", desk.Name, deep.Summary)
		}
		t.Logf("%s is %s: %d records, %d moves, %d more that did not land; audit %s, deep %s",
			desk.Name, state, report.Records, moves, report.NotShown, report.Verdict, deep.Verdict)
	}
	if pending := count(t, w.pool, `actions WHERE status = 'pending'`); pending > 0 || len(w.acknowledged) == 0 {
		t.Errorf("%d actions are pending, and %d records were acknowledged", pending, len(w.acknowledged))
	}
}
