// Package ledger keeps desks' records in Postgres, each linked to the one before,
// with the snapshots, mandates and bodies that they name and the seals that commit to them.
//
// Records and the published files that they name are only ever added: the database itself
// refuses to change or delete one. A record's result and private part lie beside it, are
// not hashed, and may be replaced. Any number of processes may write to one desk.
package ledger

import (
	"context"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/migrations"
	"github.com/sealbook/sealbook/shared/base"
)

// Errors to test for with errors.Is.
var (
	// ErrNotFound is for something that the ledger does not hold.
	ErrNotFound = errors.New("not in the ledger")
	// ErrConflict is for a valid record or seal that does not fit what the ledger holds.
	ErrConflict = errors.New("it does not fit the ledger")
)

// A Ledger is safe for concurrent use, unless it comes from [Ledger.In].
type Ledger struct {
	pool *pgxpool.Pool
	tx   querier // nil outside a transaction
	// guesses has a guess for each desk. It is nil within a transaction, which may yet be rolled back.
	guesses *sync.Map
}

// New gives the ledger in a database, which must have had [Ledger.Migrate].
func New(pool *pgxpool.Pool) *Ledger { return &Ledger{pool: pool, guesses: new(sync.Map)} }

// Migrate brings the database up to date. Any number of processes may call it at once.
func (l *Ledger) Migrate(ctx context.Context) error { return migrations.Apply(ctx, l.pool) }

// In gives the same ledger within the caller's transaction, so that a record and
// the caller's own rows are committed together or not at all. To write, tx must be
// READ COMMITTED; it then holds the desk's lock until it ends.
func (l *Ledger) In(tx pgx.Tx) *Ledger { return &Ledger{pool: l.pool, tx: tx} }

type querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

func (l *Ledger) reader() querier {
	if l.tx != nil {
		return l.tx
	}
	return l.pool
}

// write runs one transaction under the desk's lock. The reads that first queues
// travel with BEGIN and the lock, in one round trip; each is a statement of its
// own, and so sees what the lock's last holder committed.
func (l *Ledger) write(ctx context.Context, desk base.Address, first func(*pgx.Batch), then func(querier) error) error {
	digest := base.Keccak(desk[:])
	lock := int64(binary.BigEndian.Uint64(digest[:]))
	batch := new(pgx.Batch)
	run := func(q querier) error {
		first(batch)
		if err := q.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		return then(q)
	}
	if l.tx != nil {
		batch.Queue("SELECT pg_advisory_xact_lock($1)", lock)
		return run(l.tx)
	}

	conn, err := l.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	// A frozen process must not keep the lock. And a plan that was cached while
	// the tables were small must not scan them once they are large.
	batch.Queue(`SELECT set_config('idle_in_transaction_session_timeout', '60s', true),
		set_config('enable_seqscan', 'off', true), pg_advisory_xact_lock($1)`, lock)
	err = run(conn)

	// Once begun, the ending is seen through, so that the caller learns which it was.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err != nil {
		_, _ = conn.Exec(ctx, "ROLLBACK") // the pool discards a connection on which this fails
		return err
	}
	_, err = conn.Exec(ctx, "COMMIT")
	return err
}

// revise is write for a change that is not a new record. Each has a revision, by
// which an export finds what is new. Revisions follow the clock, so that they still
// rise after an older backup has been restored.
func (l *Ledger) revise(ctx context.Context, desk base.Address, change func(q querier, revision int64) error) error {
	var revision int64
	return l.write(ctx, desk, func(batch *pgx.Batch) {
		batch.Queue(nextRevision, desk[:]).QueryRow(func(row pgx.Row) error { return row.Scan(&revision) })
	}, func(q querier) error { return change(q, revision) })
}

const nextRevision = `
	INSERT INTO desks (desk, revision) VALUES ($1, extract(epoch FROM clock_timestamp()) * 1e6)
	ON CONFLICT (desk) DO UPDATE SET revision = greatest(desks.revision + 1, excluded.revision)
	RETURNING revision`

// one reads a single bytea.
func (l *Ledger) one(ctx context.Context, sql string, args ...any) (body []byte, err error) {
	err = l.reader().QueryRow(ctx, sql, args...).Scan(&body)
	return body, notFound(err)
}

func notFound(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// fixed scans a bytea into a hash or an address. NULL leaves it as it is.
type fixed []byte

func (f fixed) ScanBytes(value []byte) error {
	if value != nil && len(value) != len(f) {
		return errors.New("a hash or an address in the database has the wrong length")
	}
	copy(f, value)
	return nil
}
