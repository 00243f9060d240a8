package deskstate

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/shared/base"
)

// PauseReason is why a desk is stopped while its owner's request for a pause stands.
const PauseReason = "The owner paused it from Telegram. It carries on after `sealbook agent resume`."

// Stopped says why the last look found the desk stopped, or is "".
func Stopped(ctx context.Context, db *pgxpool.Pool, desk base.Address) (reason string, err error) {
	err = db.QueryRow(ctx, `SELECT coalesce(max(reason), '') FROM stops WHERE desk = $1`, desk[:]).Scan(&reason)
	return reason, err
}

// SetStopped notes why the desk is stopped, or with "" that it runs. It reports
// whether the desk has changed between the two.
func SetStopped(ctx context.Context, tx pgx.Tx, desk base.Address, reason string) (changed bool, err error) {
	if reason == "" {
		tag, err := tx.Exec(ctx, `DELETE FROM stops WHERE desk = $1`, desk[:])
		return tag.RowsAffected() > 0, err
	}
	// xmax is zero in a row that was inserted, not updated.
	err = tx.QueryRow(ctx, `
		INSERT INTO stops (desk, reason) VALUES ($1, $2)
		ON CONFLICT (desk) DO UPDATE SET reason = excluded.reason RETURNING xmax = 0`, desk[:], reason).Scan(&changed)
	return changed, err
}

// PublicReason is the first sentence of a stop. The rest is advice for the owner.
func PublicReason(stop string) string {
	if stop == PauseReason {
		return "The owner has paused it."
	}
	if reason, _, found := strings.Cut(stop, ". "); found {
		return reason + "."
	}
	return stop
}
