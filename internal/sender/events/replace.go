package events

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

// replace stores a run of events in place of whatever was stored from its
// start on, with the seals and the results that follow from it.
func (r *Reader) replace(ctx context.Context, tx pgx.Tx, desk base.Address, state State, run []Stored) error {
	first := run[0].Seq
	old, err := read(ctx, tx, desk, `chain_seq >= $2`, first)
	if err != nil {
		return err
	}
	// Dropped actions past the run must still be restored, unless the run has other hashes.
	diverged := false
	for i := range min(len(old), len(run)) {
		if old[i].head != run[i].head {
			diverged = true
		} else if old[i].standing != dropped {
			run[i].fault = old[i].fault
		}
	}
	if err := r.markFork(ctx, tx, desk, old, run); err != nil {
		return err
	}
	// Those that are in the run land again below, in this transaction.
	for _, e := range old {
		if e.standing != dropped {
			if err := r.Actions.Dropped(ctx, tx, desk, e, state.Block); err != nil {
				return err
			}
		}
	}
	if _, err := tx.Exec(ctx, `
		WITH searched AS (DELETE FROM scans WHERE desk = $1)
		DELETE FROM events WHERE desk = $1 AND chain_seq >= $2 AND (chain_seq <= $3 OR $4)`,
		desk[:], first, state.Seq, diverged); err != nil {
		return err
	}
	seals := make([]ledger.Seal, len(run))
	for i, e := range run {
		if err := insert(ctx, tx, desk, e); err != nil {
			return err
		}
		if err := r.Actions.Landed(ctx, tx, desk, e, state.Block); err != nil {
			return err
		}
		seals[i] = ledger.Seal{
			ChainSeq: int64(e.Seq), DecisionHash: e.DecisionHash, TxHash: e.TxHash, BlockNumber: e.BlockNumber, Kind: e.Kind, At: e.Time,
		}
	}
	return r.Ledger.In(tx).PutSeals(ctx, desk, seals...)
}

// markDropped handles a Desk that stands at an earlier point of its stored
// history. A replica that lags shows that at an old block. Only at a block too
// late for the missing actions to come back does it mean that they are gone.
func (r *Reader) markDropped(ctx context.Context, desk base.Address, state State, tail Tail) error {
	missing, err := read(ctx, r.Pool, desk, `chain_seq > $2 AND standing <> 'dropped'`, state.Seq)
	if err != nil {
		return err
	}
	deadline, err := r.Actions.LastDeadline(ctx, missing)
	if err != nil {
		return err
	}
	if state.Block.Time <= max(tail.Last.Time+env.Lifetime, deadline) {
		return ErrBehind
	}
	r.Log.Warn("a reorganisation has dropped actions", "desk", desk, "first", state.Seq+1, "last", tail.Position.Seq)
	return r.IfUnchanged(ctx, desk, tail, func(tx pgx.Tx) error {
		for _, e := range missing {
			if err := r.Actions.Dropped(ctx, tx, desk, e, state.Block); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, `UPDATE events SET standing = 'dropped', fault = '' WHERE desk = $1 AND chain_seq > $2`, desk[:], state.Seq)
		return err
	})
}

// ForgetDropped gives up the dropped actions, unless a record quotes one of them.
func (r *Reader) ForgetDropped(ctx context.Context, desk base.Address, tail Tail) (forgotten bool, err error) {
	err = r.IfUnchanged(ctx, desk, tail, func(tx pgx.Tx) error {
		book := r.Ledger.In(tx)
		newest, err := env.OrNil(book.Last(ctx, desk))
		if err != nil || newest != nil && Quoted(newest).Seq > tail.Position.Seq {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM events WHERE desk = $1 AND standing = 'dropped'`, desk[:]); err != nil {
			return err
		}
		forgotten = true
		return book.DropSeals(ctx, desk, int64(tail.Position.Seq))
	})
	return forgotten, err
}
