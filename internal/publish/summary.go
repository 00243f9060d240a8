package publish

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// pick reads some of the desk's records, one at a time and in order. A seq of 0 is passed over.
func (v *view) pick(ctx context.Context, seqs []int64, each func(*record.Record, canon.Value)) error {
	rows, _ := v.tx.Query(ctx, `SELECT (SELECT body FROM records WHERE desk = $1 AND seq = wanted)
		FROM (SELECT DISTINCT unnest($2::bigint[]) AS wanted) w WHERE wanted > 0 ORDER BY wanted`, v.Desk[:], seqs)
	var body []byte
	_, err := pgx.ForEachRow(rows, []any{&body}, func() error {
		r, err := record.Parse(body)
		if err == nil {
			each(r, r.Value())
		}
		return err
	})
	return err
}

// chartFile has a point for each run of records: the last of them with a valuation.
func (v *view) chartFile(ctx context.Context) ([]byte, error) {
	d := v.digest
	seqs := make([]int64, len(d.runs))
	for i, run := range d.runs {
		seqs[i] = run.lastValued
	}
	var points []canon.Value
	err := v.pick(ctx, seqs, func(r *record.Record, body canon.Value) {
		run, performance := d.runs[(r.Seq-1)/d.step], body.Get("performance")
		if value := figure(body.Get("valuation").Get("totalUsdg").Str()); value != nil {
			points = append(points, canon.Object("seq", r.Seq, "at", r.Date, "valueUsdg", value,
				"benchmarkUsdg", figure(performance.Get("benchmarkUsdg").Str()), "paper", r.Mode == "paper",
				"returnBps", whole(performance.Get("returnBps")), "benchmarkReturnBps", whole(performance.Get("benchmarkReturnBps")),
				"buys", run.buys, "sells", run.sells, "tradeSeq", unless(run.lastTrade == 0, run.lastTrade)))
		}
	})
	return canon.Object("v", 1, "step", d.step, "points", points).Bytes(), err
}

func whole(v canon.Value) any {
	n, ok := v.Int()
	return unless(!ok, n)
}

// summaryFile is what the home page and the top of the agent page show.
func (v *view) summaryFile(ctx context.Context) ([]byte, error) {
	d := v.digest
	summary := canon.Object("v", 1, "desk", v.Desk, "chainId", v.ChainID, "records", v.Records,
		"name", nil, "strategy", nil, "advisor", nil, "valued", nil, "contract", nil)
	if v.Seals > 0 || v.contract != nil {
		summary = summary.With("contract", v.Seals > 0 || *v.contract)
	}

	seqs := []int64{1, v.Records, d.lastValued, d.lastAdvised}
	for _, change := range d.mandates {
		seqs = append(seqs, change.from)
	}
	var mandates []canon.Value
	err := v.pick(ctx, seqs, func(r *record.Record, body canon.Value) {
		if r.Seq == 1 {
			summary = summary.With("firstAt", r.Date)
		}
		if r.Seq == v.Records {
			summary = summary.With("lastAt", r.Date).With("mode", label(r.Mode))
		}
		if r.Seq == d.lastValued {
			summary = summary.With("valued", canon.Object("seq", r.Seq, "at", r.Date, "valuation", body.Get("valuation"), "performance", body.Get("performance")))
		}
		if serv := body.Get("serv"); r.Seq == d.lastAdvised {
			summary = summary.With("advisor", canon.Object("mode", short(serv.Get("mode").Str()), "model", short(serv.Get("model").Str())))
		}
		if len(mandates) < len(d.mandates) && r.Seq == d.mandates[len(mandates)].from {
			mandates = append(mandates, canon.Object("version", body.Get("mandate").Get("version"), "fingerprint", r.Mandate, "fromSeq", r.Seq, "since", r.Date))
		}
	})
	if err != nil {
		return nil, err
	}

	if len(d.mandates) > 0 {
		text, err := v.ledger.Mandate(ctx, v.Desk, d.mandates[len(d.mandates)-1].fingerprint)
		if err != nil && !errors.Is(err, ledger.ErrNotFound) { // an imported history may have come without
			return nil, err
		}
		mandate, _ := canon.Parse(text)
		summary = summary.With("name", short(mandate.Get("name").Str())).With("strategy", short(mandate.Get("strategy").Str()))
	}
	sealed, lastSeal, err := v.sealed(ctx)
	return summary.With("mandates", mandates).With("sealed", sealed).With("lastSeal", lastSeal).Bytes(), err
}

// sealed gives the ranges of records from which links lead to a seal, and the newest seal of a record.
func (v *view) sealed(ctx context.Context) (list []canon.Value, newest canon.Value, err error) {
	rows, _ := v.tx.Query(ctx, `
		SELECT * FROM (
			SELECT (SELECT seq FROM records WHERE fingerprint = decision_hash AND desk = $1), chain_seq, block_time, tx_hash
			FROM seals WHERE desk = $1 OFFSET 0
		) s WHERE seq IS NOT NULL ORDER BY seq`, v.Desk[:])
	var (
		seq, chainSeq, at, highest int64
		txHash                     []byte
		ranges                     []seqRange
	)
	from, unlinked := int64(1), v.digest.unlinked
	_, err = pgx.ForEachRow(rows, []any{&seq, &chainSeq, &at, &txHash}, func() error {
		if chainSeq > highest {
			highest, newest = chainSeq, canon.Object("at", unless(at == 0, base.Time(at)), "recordSeq", seq, "txHash", base.Hash(txHash))
		}
		// A seal reaches back to the nearest record that has no prevHash.
		for len(unlinked) > 0 && unlinked[0].first <= seq {
			if from = min(seq, unlinked[0].last); from == seq {
				break
			}
			unlinked = unlinked[1:]
		}
		if n := len(ranges); n > 0 && from <= ranges[n-1].last+1 {
			ranges[n-1].last = seq
		} else {
			ranges = append(ranges, seqRange{from, seq})
		}
		return nil
	})
	for _, r := range ranges {
		list = append(list, canon.Of([]canon.Value{canon.Of(r.first), canon.Of(r.last)}))
	}
	return list, newest, err
}
