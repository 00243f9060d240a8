package state

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
)

// LastLook is the time of the last look that ended well, or zero.
func (d Desk) LastLook(ctx context.Context) (at base.Time, err error) {
	err = d.DB.QueryRow(ctx, `SELECT coalesce(max(last_look), 0) FROM agent_desks WHERE desk = $1`, d.Address[:]).Scan(&at)
	return at, err
}

// Looked notes that a look has ended well.
func (d Desk) Looked(ctx context.Context, tx pgx.Tx, at base.Time) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO agent_desks (desk, last_look) VALUES ($1, $2)
		ON CONFLICT (desk) DO UPDATE SET last_look = excluded.last_look, failed_slots = 0, failed_slot = 0`, d.Address[:], int64(at))
	return err
}

// Failed notes that a slot's look has failed, and gives the number of slots in a row whose look has.
func (d Desk) Failed(ctx context.Context, tx pgx.Tx, slot base.Time) (slots int, err error) {
	err = tx.QueryRow(ctx, `
		INSERT INTO agent_desks AS a (desk, failed_slots, failed_slot) VALUES ($1, 1, $2)
		ON CONFLICT (desk) DO UPDATE SET failed_slots = a.failed_slots + (a.failed_slot <> $2)::integer, failed_slot = $2
		RETURNING failed_slots`, d.Address[:], int64(slot)).Scan(&slots)
	return slots, err
}

// BeginDay belongs after Looked, for a look that took the desk from one count of
// records to another. It reports whether the look's day ends an earlier one, and
// how many records the desk had before that one.
func (d Desk) BeginDay(ctx context.Context, tx pgx.Tx, day int64, from, to uint64) (before uint64, ended bool, err error) {
	err = tx.QueryRow(ctx, `
		UPDATE agent_desks a SET summary_day = $2, summary_seq = CASE WHEN a.summary_day = 0 THEN $3::bigint ELSE $4 END FROM agent_desks was
		WHERE a.desk = $1 AND was.desk = $1 AND a.summary_day < $2
		RETURNING was.summary_seq, was.summary_day > 0`, d.Address[:], day, from, to).Scan(&before, &ended)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, false, nil
	}
	return before, ended, err
}
