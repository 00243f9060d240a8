package sender

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// takeIn stores a run of events in place of whatever was stored from its
// start on, with the seals and the results that follow from it.
func (s *Sender) takeIn(ctx context.Context, tx pgx.Tx, desk base.Address, state State, run []entry) error {
	first := run[0].Seq
	old, err := readEntries(ctx, tx, desk, `chain_seq >= $2`, first)
	if err != nil {
		return err
	}
	// Dropped actions past the run are still owed, unless the run has taken another course.
	onCourse := true
	for i := range min(len(old), len(run)) {
		if old[i].head != run[i].head {
			onCourse = false
		} else if old[i].standing != dropped {
			run[i].fault = old[i].fault
		}
	}
	if err := markFork(ctx, tx, desk, old, run); err != nil {
		return err
	}
	if err := s.bury(ctx, tx, desk, state, first); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM events WHERE desk = $1 AND chain_seq >= $2 AND (chain_seq <= $3 OR $4)`,
		desk[:], first, state.Seq, !onCourse); err != nil {
		return err
	}
	seals := make([]ledger.Seal, len(run))
	for i, e := range run {
		if err := writeEntry(ctx, tx, desk, e); err != nil {
			return err
		}
		a, err := actionBehind(ctx, tx, desk, e.Event)
		if err != nil {
			return err
		}
		if a != nil {
			how := outcome{status: Landed, at: e.time, block: e.BlockNumber, tx: e.TxHash, gasUsed: e.gasUsed, event: &e.Event}
			if e.time == 0 {
				how.at = state.Block.Time
			}
			if err := s.conclude(ctx, tx, a, how); err != nil {
				return err
			}
		}
		seals[i] = ledger.Seal{
			ChainSeq: int64(e.Seq), DecisionHash: e.DecisionHash, TxHash: e.TxHash, BlockNumber: e.BlockNumber, Kind: e.Kind, At: e.time,
		}
	}
	return s.ledger.In(tx).PutSeals(ctx, desk, seals...)
}

// actionBehind finds the journal's action for an event, or nil. A hash pays for
// one move only, whoever sends it; a checkpoint is ours only by its transaction.
func actionBehind(ctx context.Context, db querier, desk base.Address, event evm.Event) (*action, error) {
	if event.Kind != evm.Checkpoint {
		return findAction(ctx, db, `desk = $1 AND decision_hash = $2 AND purpose = 'move'`, desk[:], event.DecisionHash[:])
	}
	return findAction(ctx, db, `desk = $1 AND id IN (SELECT action_id FROM attempts WHERE tx_hash = $2)`, desk[:], event.TxHash[:])
}

// bury marks as dead the actions behind the stored events from one seq on.
func (s *Sender) bury(ctx context.Context, tx pgx.Tx, desk base.Address, state State, from uint64) error {
	gone, err := readEntries(ctx, tx, desk, `chain_seq >= $2 AND standing <> 'dropped'`, from)
	if err != nil {
		return err
	}
	for _, e := range gone {
		a, err := actionBehind(ctx, tx, desk, e.Event)
		if err == nil && a != nil {
			err = s.conclude(ctx, tx, a, outcome{
				status: Dead, reason: reorganised, at: state.Block.Time, block: state.Block.Number,
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
