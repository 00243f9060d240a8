package sender

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

const reorganised = "a reorganisation of the chain dropped it"

// repair checkpoints the hashes of dropped actions in their old order. The
// head depends on nothing else, so this restores the one that later records
// quote. It gives errRepaired if it sent any, and stop if someone else must.
func (s *Sender) repair(ctx context.Context, desk base.Address, block evm.Header, now bool) (stop string, err error) {
	var sent error
	for {
		known, err := readHistory(ctx, s.Pool, desk)
		if err != nil {
			return "", err
		}
		owed := known.owed
		if owed == nil {
			return "", sent
		}
		rec, err := recordOf(ctx, s.Pool, desk, owed.DecisionHash)
		if err != nil {
			return "", err
		}
		lost := fmt.Sprintf("A reorganisation of the chain dropped the Desk's action %d.", owed.Seq)
		if rec == nil {
			// From the operator's key, such a hash would fail every audit.
			if forgotten, err := s.forget(ctx, desk, known); err != nil {
				return "", err
			} else if forgotten {
				return "", sent
			}
			return fmt.Sprintf("%s Later records quote it, and its hash is no record's, so the owner must restore it,"+
				" before any other action: `sealbook desk checkpoint %s`. The desk then carries on by itself.", lost, owed.DecisionHash), nil
		}
		if s.Key == nil {
			return lost + " `sealbook seal`, with the operator's key, restores it.", nil
		}
		if wait, err := s.backingOff(ctx, desk); err != nil {
			return "", err
		} else if wait && !now {
			return lost + " The checkpoint that restores it has failed and will be tried again; `sealbook seal` tries now and says why.", nil
		}
		if err := s.checkpoint(ctx, desk, block, func(later history) (*action, error) {
			if !later.same(known) {
				return nil, nil
			}
			return &action{purpose: forRepair, hash: owed.DecisionHash, recordSeq: rec.Seq}, nil
		}); err != nil {
			return "", fmt.Errorf("%s Restoring it: %w (%w)", lost, err, ErrNotNow)
		}
		sent = errRepaired
	}
}

// forget gives up the dropped actions, unless a record quotes one of them.
func (s *Sender) forget(ctx context.Context, desk base.Address, known history) (forgotten bool, err error) {
	err = s.amend(ctx, desk, known, func(tx pgx.Tx) error {
		newest, err := newestRecord(ctx, tx, desk)
		if err != nil || newest != nil && quoted(newest).seq > known.tip.seq {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM events WHERE desk = $1 AND standing = 'dropped'`, desk[:]); err != nil {
			return err
		}
		forgotten = true
		return s.ledger.In(tx).DropSeals(ctx, desk, int64(known.tip.seq))
	})
	return forgotten, err
}
