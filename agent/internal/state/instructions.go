package state

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules"
)

// Instructions reads what the owner has said.
func (d Desk) Instructions(ctx context.Context) (loop.Instructions, error) {
	in := loop.Instructions{Notes: map[uint64]string{}}
	var a rules.Approval
	var note []byte
	rows, _ := d.DB.Query(ctx, `SELECT seq, approved, at, via, note FROM approvals WHERE desk = $1 ORDER BY seq`, d.Address[:])
	if _, err := pgx.ForEachRow(rows, []any{&a.Seq, &a.Approved, &a.At, &a.Via, &note}, func() error {
		in.Approvals, in.Notes[a.Seq] = append(in.Approvals, a), string(note)
		return nil
	}); err != nil {
		return in, err
	}
	var paused bool
	err := d.DB.QueryRow(ctx, `SELECT coalesce(max(lifted_at), 0), coalesce(bool_or(pause_requested), false) FROM agent_desks WHERE desk = $1`,
		d.Address[:]).Scan(&in.LiftedAt, &paused)
	if paused {
		in.Stopped = deskstate.PauseReason
	}
	return in, err
}

// Followed belongs in the transaction that appends a draft. It forgets the
// instructions that the record has dealt with.
func (d Desk) Followed(ctx context.Context, tx pgx.Tx, draft loop.Draft) error {
	if draft.Instructions.Newest() == 0 {
		return nil
	}
	open := []int64{}
	for _, r := range draft.Requests() {
		open = append(open, int64(r.Seq))
	}
	_, err := tx.Exec(ctx, `
		WITH settled AS (DELETE FROM approvals WHERE desk = $1 AND seq <> ALL ($2))
		UPDATE agent_desks SET lifted_at = 0 WHERE desk = $1 AND lifted_at = $3`, d.Address[:], open, int64(draft.Instructions.LiftedAt))
	return err
}

// Answer keeps the owner's answer to a request, and reports whether it is the first.
func (d Desk) Answer(ctx context.Context, a rules.Approval, note string) (bool, error) {
	tag, err := d.DB.Exec(ctx, `INSERT INTO approvals VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		d.Address[:], a.Seq, a.Approved, int64(a.At), a.Via, []byte(note))
	return tag.RowsAffected() > 0, err
}

// LiftLossStop lets the desk trade again from its next look. It reports whether the stop had been passed.
func (d Desk) LiftLossStop(ctx context.Context, now base.Time) (bool, error) {
	tip, err := d.Tip(ctx)
	if err != nil || tip.Decision == nil || !tip.Decision.LossStopped {
		return false, err
	}
	_, err = d.DB.Exec(ctx, `
		INSERT INTO agent_desks (desk, lifted_at) VALUES ($1, $2)
		ON CONFLICT (desk) DO UPDATE SET lifted_at = excluded.lifted_at`, d.Address[:], int64(now))
	return err == nil, err
}

// RequestPause stops the desk's looks in every process, with no need of the chain.
func (d Desk) RequestPause(ctx context.Context) error {
	_, err := d.DB.Exec(ctx, `
		INSERT INTO agent_desks (desk, pause_requested) VALUES ($1, true)
		ON CONFLICT (desk) DO UPDATE SET pause_requested = true`, d.Address[:])
	return err
}

// EndPauseRequest reports whether there was one.
func (d Desk) EndPauseRequest(ctx context.Context) (bool, error) {
	tag, err := d.DB.Exec(ctx, `UPDATE agent_desks SET pause_requested = false WHERE desk = $1 AND pause_requested`, d.Address[:])
	return tag.RowsAffected() > 0, err
}
