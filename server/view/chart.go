package view

import (
	"context"
	"slices"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// chartFile has a point for each run of records: the last of them with a valuation,
// and the run's trades, which are those on paper and those that landed.
func (v *View) chartFile(ctx context.Context) ([]byte, error) {
	runs, step := slices.Clone(v.digest.runs), v.digest.step
	var counted int64
	err := v.source.Sealed(ctx, func(s ledger.Sealed) {
		if side := sideMade(s); side != "" && s.RecordSeq != counted {
			runs[(s.RecordSeq-1)/step].addTrade(side, s.RecordSeq)
			counted = s.RecordSeq
		}
	})
	if err != nil {
		return nil, err
	}
	seqs := make([]int64, len(runs))
	for i, run := range runs {
		seqs[i] = run.lastValued
	}
	var points []canon.Value
	err = v.source.Pick(ctx, seqs, func(r *record.Record) {
		body := r.Value()
		run, performance := runs[(r.Seq-1)/step], body.Get("performance")
		if value := figure(body.Get("valuation").Get("totalUsdg").Str()); value != nil {
			points = append(points, canon.Object("seq", r.Seq, "at", r.Date, "valueUsdg", value,
				"benchmarkUsdg", figure(performance.Get("benchmarkUsdg").Str()), "paper", r.Mode == "paper",
				"returnBps", whole(performance.Get("returnBps")), "benchmarkReturnBps", whole(performance.Get("benchmarkReturnBps")),
				"buys", run.buys, "sells", run.sells, "tradeSeq", unless(run.lastTrade == 0, run.lastTrade)))
		}
	})
	return canon.Object("v", 1, "step", step, "points", points).Bytes(), err
}
