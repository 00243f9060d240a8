package pg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// ErrPooler says that a pooler hands connections around without their prepared statements.
var ErrPooler = errors.New("a pooler such as PgBouncer is losing prepared statements: add ?default_query_exec_mode=cache_describe to the database URL")

// explainPooler names the cause of the two errors that such a pooler leads to.
func explainPooler(err error) error {
	const duplicateStatement, unknownStatement = "42P05", "26000"
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && (refused.Code == duplicateStatement || refused.Code == unknownStatement) {
		return fmt.Errorf("%w (%w)", ErrPooler, err)
	}
	return err
}

// CheckPooler gives ErrPooler if queries would fail only later, when two connections meet on one server session.
func (db *DB) CheckPooler(ctx context.Context) error {
	if db.Pool.Config().ConnConfig.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return nil
	}
	// A pooler that reuses a session has the name already, and one that takes another lacks it.
	name := "sealbook_" + rand.Text()
	for range 2 {
		conn, err := db.Pool.Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
		if _, err = conn.Conn().Prepare(ctx, name, "SELECT 1"); err == nil {
			_, err = conn.Exec(ctx, name)
		}
		if err != nil || db.Pool.Config().MaxConns == 1 {
			return explainPooler(err)
		}
	}
	return nil
}
