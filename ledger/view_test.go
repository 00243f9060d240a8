package ledger_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

func TestAViewIsOneMomentAndTellsWhatChanged(t *testing.T) {
	l, ctx := ledger.New(pgtest.New(t).Pool), t.Context()
	if err := l.View(ctx, desk, nil); !errors.Is(err, ledger.ErrNotFound) {
		t.Fatalf("an unknown desk: %v", err)
	}
	ledgertest.Fill(t, l, desk, 260) // seals records 250 and 260
	must(l.PutMandate(ctx, desk, []byte("{}")))
	was, third := must(l.Desk(ctx, desk)), must(l.Record(ctx, desk, 3))
	snapshot := must(l.PutSnapshot(ctx, desk, []byte("{}")))
	ok(t, l.SetResult(ctx, desk, 257, []byte("1")))
	ledgertest.Seal(t, l, desk, evm.Checkpoint, third.Fingerprint)

	var got []any
	ok(t, l.View(ctx, desk, func(v *ledger.View) error {
		ledgertest.Fill(t, l, desk, 10)
		for _, s := range must(v.Ledger.SealsOf(ctx, desk, 1, 1000)) {
			got = append(got, "seal", s.ChainSeq, s.RecordSeq)
		}
		got = append(got, must(v.Changed(ctx, was.Records, was.Revision)))
		return errors.Join(
			v.List(ctx, 258, func(r ledger.Listing) { got = append(got, r.Seq, r.Outcome) }),
			v.Pick(ctx, []int64{9, 0, 2, 9, 261}, func(r *record.Record) { got = append(got, r.Seq) }),
			v.Results(ctx, 1, 1000, func(seq int64, result []byte) { got = append(got, seq, string(result)) }),
			v.Hashes(ctx, third.Fingerprint[0], func(hash base.Hash, seq int64) {
				if hash == third.Fingerprint {
					got = append(got, "found", seq)
				}
			}),
			v.Files(ctx, was.Records, was.Revision, func(path string, _ []byte) error { got = append(got, path); return nil }))
	}))
	want := "[seal 3 3 seal 1 250 seal 2 260 {[1] [0] [0] []} 259 NOTHING_TO_DO 260 ACTED 2 9 257 1 found 3 " + archive.SnapshotPath(snapshot) + "]"
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}
