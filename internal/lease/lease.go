// Package lease makes the look at a desk in a time slot happen once, however
// many processes try it.
//
// A lease is a row, not a lock, so it works through PgBouncer. Its holder
// renews it; one that crashed or froze loses it after a short while, on the
// database's clock, and can then append nothing more.
package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/shared/base"
)

const (
	term = 30 * time.Second
	// A slot's row is of no use once no clock could still be in that slot.
	keepRows = 7 * 24 * time.Hour
	// A failed look is tried again in its slot this often, this far apart.
	maxTries   = 3
	retryAfter = 20 * time.Second
)

// Why a look did not happen, or did not finish.
var (
	ErrDone = errors.New("this slot's look has happened already")
	ErrHeld = errors.New("another process is looking at this desk; if it has crashed, its lease ends within 30 seconds")
	ErrLost = errors.New("this look was held up, and another process has taken over the desk")
)

// A Lease is one look's right to append to its desk. The zero Lease is for appending outside a look.
type Lease struct {
	desk   base.Address
	holder string
}

// Once calls look, unless the slot's look has happened or some look at the
// desk is going on. A look has happened once it has returned nil or appended a
// record; after any other end the slot may be tried again.
func Once(ctx context.Context, pool *pgxpool.Pool, desk base.Address, slot base.Time, look func(context.Context, Lease) error) (err error) {
	lease := Lease{desk, rand.Text()}
	if err := lease.take(ctx, pool, slot); err != nil {
		return err
	}
	leased, cancel := context.WithCancelCause(ctx)
	go lease.renew(leased, pool, cancel)
	finished := false
	defer func() {
		cancel(nil)
		err = errors.Join(err, lease.release(ctx, pool, finished))
	}()
	err = look(leased, lease)
	if err != nil && errors.Is(context.Cause(leased), ErrLost) {
		return ErrLost
	}
	finished = err == nil
	return err
}

// Fence belongs in the transaction that appends a look's record. It fails if
// the look has lost its lease, and otherwise uses up the slot, so that a crash
// after the commit leads to no second look.
func (l Lease) Fence(ctx context.Context, tx pgx.Tx) error {
	if l == (Lease{}) {
		return nil
	}
	tag, err := tx.Exec(ctx, `UPDATE looks SET done = true WHERE desk = $1 AND holder = $2`, l.desk[:], l.holder)
	if err == nil && tag.RowsAffected() == 0 {
		return ErrLost
	}
	return err
}

// Wanted says whether the slot's look should be tried now, and how many tries it has had.
func Wanted(ctx context.Context, pool *pgxpool.Pool, desk base.Address, slot base.Time) (tries int, wanted bool, err error) {
	err = pool.QueryRow(ctx, `
		SELECT coalesce((SELECT tries FROM looks WHERE desk = $1 AND slot = $2), 0),
		       NOT EXISTS (SELECT FROM looks WHERE desk = $1 AND holder IS NOT NULL AND expires_at > now())
		   AND NOT EXISTS (SELECT FROM looks WHERE desk = $1 AND slot = $2
		                   AND (done OR tries >= $3 OR started_at > now() - $4::interval))`,
		desk[:], time.UnixMilli(int64(slot)), maxTries, retryAfter).Scan(&tries, &wanted)
	return tries, wanted, err
}

func (l Lease) take(ctx context.Context, pool *pgxpool.Pool, slot base.Time) error {
	// Takers go in turn, and insert nothing while there is a holder. An insert that met the
	// holder's own update could deadlock with it, on the table's two unique indexes.
	var taken, done bool
	batch := new(pgx.Batch)
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtext('looks'), hashtext($1))`, l.desk.String())
	batch.Queue(`UPDATE looks SET holder = NULL WHERE desk = $1 AND holder IS NOT NULL AND expires_at <= now()`, l.desk[:])
	batch.Queue(`
		WITH taken AS (
			INSERT INTO looks (desk, slot, holder, expires_at) SELECT $1, $2, $3, now() + $4::interval
			WHERE NOT EXISTS (SELECT FROM looks WHERE desk = $1 AND holder IS NOT NULL)
			ON CONFLICT (desk, slot) DO UPDATE
			SET holder = excluded.holder, expires_at = excluded.expires_at, started_at = now(), tries = looks.tries + 1
			WHERE looks.holder IS NULL AND NOT looks.done
			RETURNING 1)
		SELECT EXISTS (SELECT FROM taken), EXISTS (SELECT FROM looks WHERE desk = $1 AND slot = $2 AND done)`,
		l.desk[:], time.UnixMilli(int64(slot)), l.holder, term).QueryRow(func(row pgx.Row) error { return row.Scan(&taken, &done) })
	err := pool.SendBatch(ctx, batch).Close()
	var refused *pgconn.PgError
	switch {
	case errors.As(err, &refused) && refused.ConstraintName == "looks_one_at_a_time":
		return ErrHeld
	case err != nil:
		return fmt.Errorf("taking the desk's lease: %w", err)
	case taken:
		return nil
	case done:
		return ErrDone
	}
	return ErrHeld
}

// renew outlasts a database that is briefly away: Fence has the last word.
func (l Lease) renew(ctx context.Context, pool *pgxpool.Pool, cancel context.CancelCauseFunc) {
	tick := time.NewTicker(term / 3)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		tag, err := pool.Exec(ctx, `
			UPDATE looks SET expires_at = now() + $3::interval WHERE desk = $1 AND holder = $2`, l.desk[:], l.holder, term)
		if err == nil && tag.RowsAffected() == 0 {
			cancel(ErrLost)
		}
	}
}

// release runs after Ctrl-C too, so that the next start need not wait.
func (l Lease) release(ctx context.Context, pool *pgxpool.Pool, finished bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), term/3)
	defer cancel()
	_, err := pool.Exec(ctx, `
		WITH old AS (DELETE FROM looks WHERE desk = $1 AND holder IS NULL AND started_at < now() - $4::interval)
		UPDATE looks SET holder = NULL, done = done OR $3, ended_at = CASE WHEN $3 THEN now() END
		WHERE desk = $1 AND holder = $2`,
		l.desk[:], l.holder, finished, keepRows)
	if err != nil {
		return fmt.Errorf("giving up the desk's lease: %w", err)
	}
	return nil
}
