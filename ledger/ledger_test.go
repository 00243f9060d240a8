package ledger_test

import (
	"crypto/sha256"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/migrations"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

func TestTheDatabaseRefusesChanges(t *testing.T) {
	db, ctx := pgtest.New(t), t.Context()
	l := ledger.New(db.Pool)
	ledgertest.Fill(t, l, desk, 2)
	must(l.PutSnapshot(ctx, desk, []byte("{}")))
	must(l.PutMandate(ctx, desk, []byte("{}")))
	for _, table := range []string{"records", "snapshots", "mandates"} {
		for _, change := range []string{"UPDATE % SET body = body", "DELETE FROM %", "TRUNCATE % CASCADE"} {
			change = strings.Replace(change, "%", table, 1)
			if _, err := db.Pool.Exec(ctx, change); err == nil || !strings.Contains(err.Error(), "only grows") {
				t.Errorf("%s: %v", change, err)
			}
		}
	}
	const rest = ", version, linked, paper, valued, advised, outcome, side, symbol, body"
	for _, twin := range []string{"seq, 'other'::bytea", "seq + 10, fingerprint"} {
		_, err := db.Pool.Exec(ctx, "INSERT INTO records (desk, seq, fingerprint"+rest+") SELECT desk, "+twin+rest+" FROM records WHERE seq = 1")
		if err == nil || !strings.Contains(err.Error(), "duplicate key") {
			t.Errorf("%s: %v", twin, err)
		}
	}
}

func TestSnapshotsAndMandatesAreNamedByTheirCanonicalBytes(t *testing.T) {
	l, ctx := ledger.New(pgtest.New(t).Pool), t.Context()
	const clean, saved = `{"a":1.5,"b":"é"}`, "\xef\xbb\xbf{\"b\": \"é\",\r\n \"a\": 1.50}\r\n"
	for _, text := range []string{clean, saved} {
		name := must(l.PutSnapshot(ctx, desk, []byte(text)))
		if name != sha256.Sum256([]byte(clean)) || string(must(l.Snapshot(ctx, desk, name))) != clean {
			t.Errorf("snapshot %q is %s", text, name)
		}
		name = must(l.PutMandate(ctx, desk, []byte(text)))
		if name != base.Keccak([]byte(clean)) || string(must(l.Mandate(ctx, desk, name))) != clean {
			t.Errorf("mandate %q is %s", text, name)
		}
		if _, err := l.Mandate(ctx, ledgertest.Desk(2), name); !errors.Is(err, ledger.ErrNotFound) {
			t.Errorf("another desk's mandate: %v", err)
		}
	}
	for _, bad := range []string{"", "[]", `{"a":"` + strings.Repeat("x", 1<<20) + `"}`} {
		if _, err := l.PutSnapshot(ctx, desk, []byte(bad)); !errors.As(err, new(*canon.Error)) {
			t.Errorf("%.20q: %v", bad, err)
		}
	}
}

func TestPartsCanBeReplacedButNeedTheirRecord(t *testing.T) {
	l, ctx := ledger.New(pgtest.New(t).Pool), t.Context()
	ledgertest.Fill(t, l, desk, 1)
	for _, text := range []string{`"pending"`, `"landed"`} {
		ok(t, l.SetResult(ctx, desk, 1, []byte(text)))
		ok(t, l.SetPrivate(ctx, desk, 1, []byte("["+text+"]")))
		if string(must(l.Result(ctx, desk, 1))) != text || string(must(l.Private(ctx, desk, 1))) != "["+text+"]" {
			t.Errorf("%s was not kept", text)
		}
	}
	if err := l.SetResult(ctx, desk, 2, []byte("1")); !errors.Is(err, ledger.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestSealsFollowReorganisations(t *testing.T) {
	l, ctx := ledger.New(pgtest.New(t).Pool), t.Context()
	ledgertest.Fill(t, l, desk, 3)
	second := must(l.Record(ctx, desk, 2)).Fingerprint
	seal := func(n int64, hash base.Hash, block uint64) ledger.Seal {
		return ledger.Seal{ChainSeq: n, DecisionHash: hash, BlockNumber: block, Kind: evm.Checkpoint, At: 5}
	}
	ok(t, l.PutSeals(ctx, desk, seal(1, second, 10), seal(2, base.Hash{2}, 11), seal(3, base.Hash{3}, 12)))
	for _, gap := range [][]ledger.Seal{{seal(5, second, 1)}, {seal(0, second, 1)}, {seal(4, second, 1), seal(6, second, 1)}} {
		if err := l.PutSeals(ctx, desk, gap...); !errors.Is(err, ledger.ErrConflict) {
			t.Errorf("a gap: %v", err)
		}
	}

	ok(t, l.PutSeals(ctx, desk, seal(1, second, 20))) // the same action in another block
	want := seal(1, second, 20)
	want.Head, want.RecordSeq = evm.NextHead(base.Hash{}, 1, second), 2
	if got := must(l.Seals(ctx, desk, 1, 9)); len(got) != 3 || got[0] != want || got[1].RecordSeq != 0 || must(l.SealedThrough(ctx, desk)) != 2 {
		t.Fatalf("got %v", got)
	}
	ok(t, l.PutSeals(ctx, desk, seal(2, base.Hash{9}, 21))) // another action
	if last := must(l.LastSeal(ctx, desk)); last.ChainSeq != 2 || last.Head != evm.NextHead(want.Head, 2, base.Hash{9}) {
		t.Fatalf("got %v", last)
	}
	ok(t, l.DropSeals(ctx, desk, 0))
	if last := must(l.LastSeal(ctx, desk)); last != (ledger.Seal{}) {
		t.Fatalf("got %v", last)
	}
}

func TestAnOfferedRPCHoldsNoCredentials(t *testing.T) {
	l := ledger.New(pgtest.New(t).Pool)
	for _, bad := range []string{"http://u:hush@127.0.0.1:1", "http://127.0.0.1:1/?key=hush", "javascript:hush"} {
		if err := l.SetPublicRPC(t.Context(), desk, bad); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", bad, err)
		}
	}
}

func TestManyMigrateAtOnce(t *testing.T) {
	url, ctx := pgtest.Empty(t), t.Context()
	pools := make([]*pgxpool.Pool, 8)
	for i := range pools {
		pools[i] = must(pgxpool.New(ctx, url))
		defer pools[i].Close()
	}
	if err := migrations.Check(ctx, pools[0]); err == nil || !strings.Contains(err.Error(), "sealbook migrate") {
		t.Errorf("an empty database: %v", err)
	}
	var all errgroup.Group
	for _, pool := range pools {
		all.Go(func() error { return ledger.New(pool).Migrate(ctx) })
	}
	ok(t, all.Wait())
	ok(t, migrations.Check(ctx, pools[0]))

	must(pools[0].Exec(ctx, "INSERT INTO "+migrations.Table+" (version_id, is_applied) VALUES (9999, true)"))
	if err := ledger.New(pools[0]).Migrate(ctx); err == nil || !strings.Contains(err.Error(), "upgrade sealbook") {
		t.Errorf("a newer database: %v", err)
	}
}
