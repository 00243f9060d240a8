package sender

import (
	"context"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	// From a decision to its deadline. An action that a reorganisation has
	// dropped may come back for this long.
	lifetime = 120 * base.Second
	// After this long a block is taken to be final, and is checked no more.
	finalAfter = 20 * base.Minute
)

var errBehind = fmt.Errorf("the RPC does not show the Desk's latest action; a replica lags, or the chain is reorganising: %w", ErrNotNow)

// A State is what a Desk answered at one block.
type State struct {
	Block evm.Header
	Seq   uint64
	Head  base.Hash
	Owner base.Address
}

// Synced is the finding of a cross-check.
type Synced struct {
	// Stop says why the desk must not trade, and what to do; "" if it may.
	Stop string
}

// Sync cross-checks the Desk's seq and head with the database, and takes in
// what has happened since. After it the stored events end exactly at state.
//
// If a reorganisation has dropped actions for good, Sync checkpoints their
// hashes again, and then gives ErrNotNow, since state is out of date.
func (s *Sender) Sync(ctx context.Context, desk base.Address, state State) (Synced, error) {
	pending, err := findAction(ctx, s.Pool, `desk = $1 AND status = 'pending' AND purpose = 'move'`, desk[:])
	if err != nil {
		return Synced{}, err
	}
	if pending != nil {
		return Synced{}, fmt.Errorf("the move of record %d is still pending: %w", pending.recordSeq, ErrNotNow)
	}
	if _, err := s.catchUp(ctx, desk, state, nil); err != nil {
		return Synced{}, err
	}
	if stop, err := s.repair(ctx, desk, state.Block, false); stop != "" || err != nil {
		return Synced{stop}, err
	}
	stop, err := s.whyStopped(ctx, desk, state)
	return Synced{stop}, err
}

// catchUp makes the stored events end at state, and reports whether that changed them.
func (s *Sender) catchUp(ctx context.Context, desk base.Address, state State, ours []*types.Transaction) (changed bool, err error) {
	for range 3 {
		var known history
		if known, err = readHistory(ctx, s.Pool, desk); err != nil {
			return changed, err
		}
		var wrote bool
		wrote, err = s.reconcile(ctx, desk, state, known, ours)
		if !errors.Is(err, errOvertaken) {
			return changed || wrote && err == nil, err
		}
		changed = true
	}
	return changed, err
}

func (s *Sender) reconcile(ctx context.Context, desk base.Address, state State, known history, ours []*types.Transaction) (bool, error) {
	at := position{state.Seq, state.Head}
	if state.Seq < known.tip.seq {
		earlier, err := stands(ctx, s.Pool, desk, at)
		if err != nil {
			return false, err
		}
		if earlier {
			return true, s.dropAfter(ctx, desk, state, known)
		}
	}
	from, err := s.firstInDoubt(ctx, desk, state, known)
	if err != nil || at == known.tip && from > state.Seq {
		return false, err
	}
	run, err := s.findEvents(ctx, desk, state, known, from, ours)
	if err != nil {
		return false, err
	}
	if err := s.date(ctx, run, state.Block); err != nil {
		return false, err
	}
	if err := s.judge(ctx, desk, state, run); err != nil {
		return false, err
	}
	return true, s.amend(ctx, desk, known, func(tx pgx.Tx) error { return s.takeIn(ctx, tx, desk, state, run) })
}

// firstInDoubt is the first action that must be read from the chain. A
// reorganisation can move an action to another block, and change what it
// received, without changing the head; the newest block's hash tells.
func (s *Sender) firstInDoubt(ctx context.Context, desk base.Address, state State, known history) (uint64, error) {
	last := known.last
	if last == nil || last.standing == final || last.BlockHash == state.Block.Hash {
		return known.tip.seq + 1, nil
	}
	if last.BlockNumber < state.Block.Number {
		block, err := s.RPC.Header(ctx, evm.At(last.BlockNumber))
		if err != nil {
			return 0, err
		}
		if block.Hash == last.BlockHash {
			_, err := s.Pool.Exec(ctx, `
				UPDATE events SET standing = 'final' WHERE desk = $1 AND standing = 'fresh' AND chain_seq <= $2 AND block_time < $3
				AND EXISTS (SELECT FROM events WHERE desk = $1 AND chain_seq = $2 AND block_hash = $4)`,
				desk[:], last.Seq, int64(state.Block.Time-finalAfter), last.BlockHash[:])
			return known.tip.seq + 1, err
		}
	}
	first := known.tip.seq
	err := s.Pool.QueryRow(ctx, `SELECT coalesce(min(chain_seq), $2) FROM events WHERE desk = $1 AND standing = 'fresh'`,
		desk[:], first).Scan(&first)
	return first, err
}

// dropAfter handles a Desk that stands at an earlier point of its stored
// history. A replica that lags shows that at an old block; only at a block too
// late for the missing actions to come back does it mean that they are gone.
func (s *Sender) dropAfter(ctx context.Context, desk base.Address, state State, known history) error {
	var deadline int64
	if err := s.Pool.QueryRow(ctx, `
		SELECT coalesce(max(deadline), 0) FROM events e JOIN actions a ON a.decision_hash = e.decision_hash AND purpose = 'move'
		WHERE e.desk = $1 AND chain_seq > $2`, desk[:], state.Seq).Scan(&deadline); err != nil {
		return err
	}
	if state.Block.Time <= max(known.last.time+lifetime, base.Time(deadline)) {
		return errBehind
	}
	s.Log.Warn("a reorganisation has dropped actions", "desk", desk, "first", state.Seq+1, "last", known.tip.seq)
	return s.amend(ctx, desk, known, func(tx pgx.Tx) error {
		if err := s.bury(ctx, tx, desk, state, state.Seq+1); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE events SET standing = 'dropped', fault = '' WHERE desk = $1 AND chain_seq > $2`, desk[:], state.Seq)
		return err
	})
}
