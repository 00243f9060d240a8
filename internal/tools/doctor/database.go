package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/shirou/gopsutil/disk"

	"github.com/sealbook/sealbook/ledger/pg"
)

const (
	// Postgres makes its write-ahead log in files of 16 MB, and stops if it cannot make the next.
	leastFree = 64 << 20
	// A year of a busy desk.
	amplyFree = 1 << 30

	freeUp = "free some space, since a full disk stops the agent"
)

// checkDatabase leaves e.db open if the desks' state can be read from it.
func (e *exam) checkDatabase(ctx context.Context) {
	where, remedy := "the private Postgres in "+e.Database.Dir, "check that the folder can be written, or name a server in DATABASE_URL"
	if e.Database.URL != "" {
		where, remedy = "the server in --db or DATABASE_URL", "check that it is running, and the URL's host, user, password and database"
	}
	db, err := pg.Open(ctx, e.Database)
	if err == nil {
		e.db, err = db, db.CheckPooler(ctx)
	}
	if e.Database.URL == "" {
		if usage, err := disk.UsageWithContext(ctx, e.Database.Dir); err == nil {
			e.checkFree(usage.Free)
		}
	}
	var writable, durable bool
	if err == nil {
		err = db.Pool.QueryRow(ctx, `SELECT has_table_privilege('records', 'INSERT') AND current_setting('transaction_read_only') = 'off',
			current_setting('fsync') = 'on'`).Scan(&writable, &durable)
	}
	switch {
	case errors.Is(err, pg.ErrPooler):
		e.fail("database", where+" is behind a pooler, such as PgBouncer, that loses prepared statements", "add ?default_query_exec_mode=cache_describe to the database URL")
	case err != nil:
		e.fail("database", err.Error(), remedy)
	case !writable:
		e.fail("database", where+" cannot be written", "use the role that owns Sealbook's tables, on the primary")
	case e.Database.URL != "" && isFull(ctx, db):
		e.fail("disk", "the disk of "+where+" is full", freeUp)
	case !durable:
		e.warn("database", where+" has fsync off, so a power cut could lose records", "turn fsync on")
	default:
		e.ok("database", "%s is up to date", where)
	}
	if err != nil {
		e.closeDatabase()
	}
}

func (e *exam) closeDatabase() {
	if e.db != nil {
		e.db.Close()
		e.db = nil
	}
}

func (e *exam) checkFree(free uint64) {
	switch found := fmt.Sprintf("the disk that holds %s has %d MB free", e.Database.Dir, free>>20); {
	case free < leastFree:
		e.fail("disk", found, freeUp)
	case free < amplyFree:
		e.warn("disk", found, freeUp)
	}
}

// isFull writes 16 MB to a temporary table, since a server does not say how much room it has.
func isFull(ctx context.Context, db *pg.DB) bool {
	err := pgx.BeginFunc(ctx, db.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `CREATE TEMPORARY TABLE room ON COMMIT DROP AS SELECT repeat('x', 1000) FROM generate_series(1, 16000)`)
		return err
	})
	const diskFull = "53100"
	refused, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refused.Code == diskFull
}
