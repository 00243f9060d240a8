package ledger_test

import (
	"testing"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

func TestAnEntryQuotesOnlyASettledSeal(t *testing.T) {
	l, ctx, start := ledger.New(pgtest.New(t).Pool), t.Context(), base.Date(2026, 1, 5)
	for i, c := range []struct {
		minute base.Time
		quoted int64
	}{{0, 0}, {19, 0}, {20, 1}, {60, 3}} {
		seq := int64(i + 1)
		ok(t, l.PutSeals(ctx, desk, ledger.Seal{ChainSeq: seq, DecisionHash: base.Hash{byte(seq)}, At: start + c.minute*base.Minute}))
		must(l.Append(ctx, chain, desk, ledgertest.Entry(desk, "up", false)))
		var head base.Hash
		for _, seal := range must(l.Seals(ctx, desk, c.quoted, c.quoted)) {
			head = seal.Head
		}
		if r := must(l.Last(ctx, desk)); r.SeqBefore != c.quoted || r.HeadBefore != head {
			t.Errorf("after seal %d, an entry quotes %d and %s", seq, r.SeqBefore, r.HeadBefore)
		}
	}
}
