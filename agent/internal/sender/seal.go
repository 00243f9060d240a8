package sender

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

const (
	sealEvery = 24 * base.Hour
	// After a checkpoint fails the next waits this long, doubling up to the longest.
	firstBackOff   = 5 * base.Minute
	longestBackOff = base.Hour
)

// errRepaired tells a look that its reads are from before the repair.
var errRepaired = fmt.Errorf("the Desk's head was restored after a reorganisation: %w", ErrNotNow)

// Seal sends the daily checkpoint if it is due: the newest record is unsealed,
// and the last seal is a day old or there is none. Whether the desk is stopped
// or paused does not matter. Without a key, it does nothing.
func (s *Sender) Seal(ctx context.Context, desk base.Address) error {
	if s.Key == nil {
		return nil
	}
	if err := s.Settle(ctx, desk); err != nil {
		return err
	}
	if _, due, err := s.unsealed(ctx, desk); err != nil || !due {
		return err
	}
	if wait, err := s.backingOff(ctx, desk); err != nil || wait {
		return err
	}
	return s.seal(ctx, desk, false)
}

// SealNow checkpoints the newest record unless it is sealed, and gives the seq
// of the Desk's action that covers it.
func (s *Sender) SealNow(ctx context.Context, desk base.Address) (uint64, error) {
	if s.Key == nil {
		return 0, ErrNoKey
	}
	if err := s.Settle(ctx, desk); err != nil {
		return 0, err
	}
	if err := s.seal(ctx, desk, true); err != nil {
		return 0, err
	}
	last, err := lastSeal(ctx, s.Pool, desk)
	return last.Seq, err
}

// Refresh is Sync at the latest block, for a caller that makes no look.
func (s *Sender) Refresh(ctx context.Context, desk base.Address) (State, Synced, error) {
	for repaired := false; ; repaired = true {
		state, err := s.readLatest(ctx, desk)
		if err != nil {
			return State{}, Synced{}, err
		}
		synced, err := s.Sync(ctx, desk, state)
		if repaired || !errors.Is(err, errRepaired) {
			return state, synced, err
		}
	}
}

func (s *Sender) seal(ctx context.Context, desk base.Address, now bool) error {
	state, err := s.readLatest(ctx, desk)
	if err != nil {
		return err
	}
	if _, err := s.catchUp(ctx, desk, state, nil); err != nil {
		return err
	}
	// A seal now would take the place of a dropped action, which nothing could then mend.
	stop, err := s.repair(ctx, desk, state.Block, now)
	if stop == "" && err == nil {
		stop, err = s.checkCount(ctx, desk, state)
	}
	if stop != "" {
		return errors.New(stop)
	}
	if err != nil && !errors.Is(err, errRepaired) {
		return err
	}
	return s.checkpoint(ctx, desk, state.Block, func(known history) (*action, error) {
		newest, due, err := s.unsealed(ctx, desk)
		if err != nil || newest == nil || !due && !now {
			return nil, err
		}
		if known.owed != nil || quoted(newest).seq > known.tip.seq {
			// The seal must come after every action that the record quotes.
			return nil, errBehind
		}
		if newest.Date > max(s.Now(), state.Block.Time)+base.Hour {
			return nil, fmt.Errorf("record %d is dated %s, in the future; sealed before its time, it would fail every check", newest.Seq, newest.Date)
		}
		return &action{purpose: forSeal, hash: newest.Fingerprint, recordSeq: newest.Seq}, nil
	})
}

// checkpoint waits for the turn, and sees through the checkpoint that choose
// then names, if any. One that does not land is an error.
func (s *Sender) checkpoint(ctx context.Context, desk base.Address, block evm.Header, choose func(history) (*action, error)) error {
	leave, err := s.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	for range maxWaits {
		if _, err := s.clearTurn(ctx, desk); err != nil {
			return err
		}
		known, err := readHistory(ctx, s.Pool, desk)
		if err != nil {
			return err
		}
		a, err := choose(known)
		if err != nil || a == nil {
			return err
		}
		// From the clock, since the block may be stale; from the block if the clock is slow.
		a.deadline = base.Time(max(s.Now(), block.Time).Unix())*base.Second + lifetime
		a.desk, a.before, a.calldata = desk, known.tip, checkpointCalldata(a.hash, a.deadline)
		err = s.amend(ctx, desk, known, func(tx pgx.Tx) error { return s.plan(ctx, tx, a) })
		if errors.Is(err, errTurnTaken) || errors.Is(err, errOvertaken) {
			continue
		}
		if err != nil {
			return err
		}
		done, err := s.seeThrough(ctx, a.id)
		if err == nil && done.Status != Landed {
			err = fmt.Errorf("the checkpoint of record %d, from %s, did not land: %s", done.Seq, s.signer, done.Reason)
		}
		return err
	}
	return errNoTurn
}

// unsealed gives the newest record if no event carries its fingerprint, and
// whether the daily seal is due for it.
func (s *Sender) unsealed(ctx context.Context, desk base.Address) (newest *record.Record, due bool, err error) {
	if newest, err = newestRecord(ctx, s.Pool, desk); err != nil || newest == nil {
		return nil, false, err
	}
	last, err := lastSeal(ctx, s.Pool, desk)
	if err != nil || last.DecisionHash == newest.Fingerprint {
		return nil, false, err
	}
	return newest, s.Now()-last.time >= sealEvery, nil
}

// lastSeal is the newest event that carries a record's fingerprint, or zero.
// The owner's own actions seal nothing, so they do not put the daily seal off.
func lastSeal(ctx context.Context, db querier, desk base.Address) (entry, error) {
	last, err := readEntries(ctx, db, desk, `chain_seq = (
		SELECT chain_seq FROM events e WHERE desk = $1 AND standing <> 'dropped'
		AND EXISTS (SELECT FROM records WHERE desk = $1 AND fingerprint = e.decision_hash) ORDER BY chain_seq DESC LIMIT 1)`)
	if err != nil || len(last) == 0 {
		return entry{}, err
	}
	return last[0], nil
}

// backingOff reports whether checkpoints have failed too lately to try another.
func (s *Sender) backingOff(ctx context.Context, desk base.Address) (bool, error) {
	var failures int
	var last int64
	// One that a reorganisation dropped was not refused, and has an event.
	err := s.Pool.QueryRow(ctx, `
		WITH recent AS (
			SELECT id, planned_at, status = 'landed' OR reason = $2 AS landed FROM actions
			WHERE desk = $1 AND purpose <> 'move' AND signer = $3 ORDER BY id DESC LIMIT 8)
		SELECT count(*), coalesce((SELECT planned_at FROM recent ORDER BY id DESC LIMIT 1), 0)
		FROM recent WHERE id > ALL (SELECT id FROM recent WHERE landed)`, desk[:], reorganised, s.signer[:]).Scan(&failures, &last)
	if err != nil || failures == 0 {
		return false, err
	}
	// A failure dated in the future was dated by a clock that had jumped.
	since := s.Now() - base.Time(last)
	return since >= 0 && since < min(firstBackOff<<(failures-1), longestBackOff), nil
}
