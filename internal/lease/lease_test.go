package lease

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/shared/base"
)

var (
	desk      = base.Address{1}
	slot      = base.Date(2026, 9, 22)
	errFailed = errors.New("failed")
)

func nothing(context.Context, Lease) error { return nil }

func fence(ctx context.Context, pool *pgxpool.Pool, held Lease) error {
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return held.Fence(ctx, tx) })
}

// later makes a minute pass for the database.
func later(t *testing.T, pool *pgxpool.Pool) {
	t.Helper()
	if _, err := pool.Exec(t.Context(), `UPDATE looks SET expires_at = expires_at - interval '1 min', started_at = started_at - interval '1 min'`); err != nil {
		t.Fatal(err)
	}
}

func want(t *testing.T, got, wanted error) {
	t.Helper()
	if !errors.Is(got, wanted) {
		t.Errorf("got %v, want %v", got, wanted)
	}
}

func TestASlotsLookHappensOnce(t *testing.T) {
	pool := pgtest.New(t).Pool
	for n := range base.Time(20) {
		var looks atomic.Int32
		var racing sync.WaitGroup
		for range 8 {
			racing.Go(func() {
				err := Once(t.Context(), pool, desk, slot+n, func(context.Context, Lease) error { looks.Add(1); return nil })
				if err != nil && !errors.Is(err, ErrDone) && !errors.Is(err, ErrHeld) {
					t.Error(err)
				}
			})
		}
		racing.Wait()
		if looks.Load() != 1 {
			t.Fatalf("%d looks", looks.Load())
		}
	}
}

func TestOneLookAtADeskAtATime(t *testing.T) {
	pool := pgtest.New(t).Pool
	want(t, Once(t.Context(), pool, desk, slot, func(context.Context, Lease) error {
		want(t, Once(t.Context(), pool, desk, slot, nothing), ErrHeld)
		want(t, Once(t.Context(), pool, desk, slot+base.Hour, nothing), ErrHeld)
		return Once(t.Context(), pool, base.Address{2}, slot, nothing)
	}), nil)
	want(t, Once(t.Context(), pool, desk, slot, nothing), ErrDone)
	// A clock that jumped ahead and came back has blocked nothing.
	want(t, Once(t.Context(), pool, desk, slot-base.Hour, nothing), nil)
}

func TestACrashDoesNotBlockItsSlot(t *testing.T) {
	pool := pgtest.New(t).Pool
	want(t, Lease{desk, "crashed"}.take(t.Context(), pool, slot), nil)
	want(t, Once(t.Context(), pool, desk, slot, nothing), ErrHeld)
	later(t, pool)
	if tries, wanted, err := Wanted(t.Context(), pool, desk, slot); tries != 1 || !wanted || err != nil {
		t.Error(tries, wanted, err)
	}
	want(t, Once(t.Context(), pool, desk, slot, nothing), nil)
}

func TestALookThatAppendedHasHappened(t *testing.T) {
	pool := pgtest.New(t).Pool
	want(t, Once(t.Context(), pool, desk, slot, func(ctx context.Context, held Lease) error { return errors.Join(fence(ctx, pool, held), errFailed) }), errFailed)
	want(t, Once(t.Context(), pool, desk, slot, nothing), ErrDone)
}

func TestAFrozenLookCannotAppendAfterAnother(t *testing.T) {
	pool := pgtest.New(t).Pool
	want(t, Once(t.Context(), pool, desk, slot, func(ctx context.Context, held Lease) error {
		later(t, pool)
		want(t, Once(t.Context(), pool, desk, slot+base.Hour, nothing), nil)
		return fence(ctx, pool, held)
	}), ErrLost)
}

func TestAFailedLookIsTriedAgainButNotForEver(t *testing.T) {
	pool := pgtest.New(t).Pool
	for try := 1; try <= maxTries; try++ {
		want(t, Once(t.Context(), pool, desk, slot, func(context.Context, Lease) error { return errFailed }), errFailed)
		_, atOnce, _ := Wanted(t.Context(), pool, desk, slot)
		later(t, pool)
		if _, wanted, err := Wanted(t.Context(), pool, desk, slot); atOnce || wanted != (try < maxTries) || err != nil {
			t.Errorf("after try %d: wanted at once %v, later %v, %v", try, atOnce, wanted, err)
		}
	}
}
