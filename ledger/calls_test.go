package ledger_test

import (
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

func TestACallIsAbandonedOnlyWhenNobodyWillFinishIt(t *testing.T) {
	db, ctx := pgtest.New(t), t.Context()
	l := ledger.New(db.Pool)
	ours, theirs := l.Calls(ledgertest.Desk(1)), l.Calls(ledgertest.Desk(1))
	defer ours.Close()
	abandoned := func(seenBy *ledger.Calls) (calls []ledger.Call) {
		if err := seenBy.Abandoned(ctx, func(c ledger.Call) error { calls = append(calls, c); return nil }); err != nil {
			t.Fatal(err)
		}
		return calls
	}
	awaitAbandoned := func() {
		for start := time.Now(); abandoned(theirs) == nil; time.Sleep(5 * time.Millisecond) {
			if time.Since(start) > time.Minute {
				t.Fatal("the call was never taken as abandoned")
			}
		}
	}
	if err := ours.KeepAlive(ctx); err != nil {
		t.Fatal(err)
	}
	release, err := ours.Begin(ctx, ledger.Call{ID: base.Hash{1}, Draft: []byte("{}"), Request: &ledger.Body{}})
	if err != nil || abandoned(ours) != nil || abandoned(theirs) != nil {
		t.Fatalf("a call in flight was taken as abandoned, or %v", err)
	}
	var keepsSnapshot bool
	const holder = " FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'"
	if err := db.Pool.QueryRow(ctx, "SELECT backend_xmin IS NOT NULL"+holder).Scan(&keepsSnapshot); err != nil || keepsSnapshot {
		t.Errorf("the lock's transaction holds back vacuuming, or %v", err)
	}

	if _, err := db.Pool.Exec(ctx, "SELECT pg_terminate_backend(pid)"+holder); err != nil {
		t.Fatal(err)
	}
	awaitAbandoned()
	if err := ours.KeepAlive(ctx); err != nil || abandoned(theirs) != nil {
		t.Errorf("the lock was not taken again after a lost connection: %v", err)
	}

	release()
	if calls := abandoned(ours); len(calls) != 1 || calls[0].Request == nil || abandoned(theirs) != nil {
		t.Errorf("a call with an empty request that its own process gave up: %+v", calls)
	}
	ours.Close()
	awaitAbandoned()
}
