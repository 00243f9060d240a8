package schedule

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// migrate applies River's own migrations. Processes may start together, so each
// step takes a lock; and each has its own transaction, since Postgres refuses
// to use an enum value in the transaction that added it.
func migrate(ctx context.Context, pool *pgxpool.Pool, log *slog.Logger) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: log})
	if err != nil {
		return err
	}
	for more := true; more && err == nil; {
		err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, `SELECT set_config('idle_in_transaction_session_timeout', '30s', true),
				pg_advisory_xact_lock(hashtextextended('sealbook: river migrations', 0))`); err != nil {
				return err
			}
			//nolint:staticcheck // Deprecated because several steps cannot share a transaction; this is one step.
			done, err := migrator.MigrateTx(ctx, tx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{MaxSteps: 1})
			more = err == nil && len(done.Versions) > 0
			return err
		})
	}
	return err
}
