package ledger

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
)

// A Call is a request to a model that is committed before it is sent, so that a crash
// cannot lose it. It is pending until a record with its ID as call.id is appended.
type Call struct {
	ID      base.Hash
	Draft   []byte    // the record to append if the call is cut short
	Request *Body     // nil if it must not be stored
	Run     base.Hash // see [Entry]
}

// Calls are one process's pending calls on one desk. They are safe for concurrent use.
type Calls struct {
	ledger *Ledger
	desk   base.Address
	lock   int64 // the advisory lock that shows that this process is alive

	mu     sync.Mutex
	holder *pgx.Conn
	active sync.Map // the IDs between Begin and Release
}

// Calls gives a place for a process's pending calls. Call [Calls.KeepAlive] before the first, and Close after the last.
func (l *Ledger) Calls(desk base.Address) *Calls {
	return &Calls{ledger: l, desk: desk, lock: rand.Int64()}
}

// KeepAlive shows other processes that these calls are not abandoned. That lasts until
// this process ends or loses its connection, or until a minute passes without another KeepAlive.
func (c *Calls) KeepAlive(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holder != nil && c.holder.Ping(ctx) == nil {
		return nil
	}
	c.disconnect(ctx)
	pooled, err := c.ledger.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	// A transaction's lock, since PgBouncer has none for a session. The transaction
	// writes nothing and keeps no snapshot, so it does not hold back vacuuming.
	c.holder = pooled.Hijack()
	_, err = c.holder.Exec(ctx, `BEGIN ISOLATION LEVEL READ COMMITTED;
		SET LOCAL idle_in_transaction_session_timeout = '60s'; SELECT pg_advisory_xact_lock($1)`, pgx.QueryExecModeSimpleProtocol, c.lock)
	if err != nil {
		c.disconnect(ctx)
	}
	return err
}

// Close abandons the calls that are still pending.
func (c *Calls) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.disconnect(context.Background())
}

func (c *Calls) disconnect(ctx context.Context) {
	if c.holder != nil {
		_ = c.holder.Close(ctx) // the socket is closed in any case
		c.holder = nil
	}
}

// Begin commits a call. Call release once its record is appended, or when giving up on that.
func (c *Calls) Begin(ctx context.Context, call Call) (release func(), err error) {
	var request, saltFile []byte
	if call.Request != nil {
		request, saltFile = notNil(call.Request.Content), call.Request.SaltFile
	}
	c.active.Store(call.ID, nil)
	release = func() { c.active.Delete(call.ID) }
	_, err = c.ledger.pool.Exec(ctx, `INSERT INTO calls (id, desk, gateway, draft, request, salt_file, run)
		VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		call.ID[:], c.desk[:], c.lock, call.Draft, request, saltFile, orNull(call.Run != base.Hash{}, call.Run[:]))
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// Abandoned gives each of the desk's pending calls that no running process will
// finish. Two processes may be given the same call, so append its record under a key.
func (c *Calls) Abandoned(ctx context.Context, each func(Call) error) error {
	rows, _ := c.ledger.pool.Query(ctx, `SELECT id FROM calls
		WHERE desk = $1 AND (gateway = $2 OR pg_try_advisory_xact_lock_shared(gateway))`, c.desk[:], c.lock)
	ids, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (id base.Hash, err error) {
		err = row.Scan(fixed(id[:]))
		return id, err
	})
	if err != nil {
		return err
	}
	var failures error
	for _, id := range ids {
		if _, active := c.active.Load(id); active {
			continue
		}
		call, request := Call{ID: id}, new(Body)
		err := c.ledger.pool.QueryRow(ctx, "SELECT draft, request, salt_file, run FROM calls WHERE id = $1", id[:]).
			Scan(&call.Draft, &request.Content, &request.SaltFile, fixed(call.Run[:]))
		if request.Content != nil {
			call.Request = request
		}
		if err == nil {
			err = each(call)
		}
		if !errors.Is(err, pgx.ErrNoRows) { // which means that it has just been recorded
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
