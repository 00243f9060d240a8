package reveal_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/reveal"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

func TestWhatIsRevealedAndWhatIsRefused(t *testing.T) {
	ctx, l, desk := t.Context(), ledger.New(pgtest.New(t).Pool), ledgertest.Desk(1)
	for _, content := range []string{"sealed", "lost", "never kept", "also sealed", "unsealed"} {
		entry := ledgertest.Entry(desk, content, true)
		if content == "lost" || content == "never kept" {
			entry.Bodies = nil
		}
		if content == "never kept" {
			v, _ := canon.Parse(entry.Record)
			entry.Record = v.With("kind", "call").With("call", canon.Object(
				"id", strings.Repeat("1", 64), "startedAt", v.Get("decidedAt"), "host", nil, "path", nil, "model", nil,
				"status", 200, "ending", "complete", "heldCredential", true, "signature", nil,
			)).Bytes()
		}
		appended, err := l.Append(ctx, ledgertest.ChainID, desk, entry)
		if err != nil {
			t.Fatal(err)
		}
		if content == "also sealed" {
			ledgertest.Seal(t, l, desk, evm.Checkpoint, appended.Fingerprint)
		}
	}

	// Each case gives what is published, lost and never kept, and then the error.
	for _, c := range []struct{ args, age, file, want string }{
		{"1 5", "", "", "record 5 is not sealed yet"},
		{"1 6", "", "", "no record 6"},
		{"1", "", "date", `no file named "date", only ["data"]`},
		{"2", "", "", "[] [{2 data 0 }] [] not every file"},
		{"3", "", "", "[] [] [{3 data 0 }] not every file"},
		{"1 1-1", "", "data", "[{1 data 6 sealed}] [] [] <nil>"},
		{"1", "", "", "[] [] [] <nil>"},
		{"", "0s", "", "[{4 data 11 also sealed}] [{2 data 0 }] [{3 data 0 }] record 5 is not sealed yet"},
	} {
		choice, err := reveal.ReadChoice(strings.Fields(c.args), c.age, strings.Fields(c.file), time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC))
		if err != nil {
			t.Fatal(err)
		}
		plan, err := reveal.Prepare(ctx, l, desk, choice)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(plan.Publish, plan.Lost, plan.NeverKept, plan.Shortfall(), plan.Apply(ctx, func(int64) {}))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: %s", c, got)
		}
	}
	if left, err := l.Withheld(ctx, desk, 1<<62); fmt.Sprint(left, err) != "[5] <nil>" {
		t.Errorf("still withheld: %v, %v", left, err)
	}
}
