package sender

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/internal/lease"
	"github.com/sealbook/sealbook/internal/sender/events"
	"github.com/sealbook/sealbook/internal/sender/txqueue"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

// A Move is a trade or a vault move.
type Move = desk.Move

// A Decision is a record to append, and the move that it announces, if any.
type Decision struct {
	Entry ledger.Entry
	Move  *Move
	// Also, if not nil, runs in the transaction that appends the record.
	Also func(context.Context, pgx.Tx) error
}

// Append appends a record that has no move, unless the lease has been lost.
func (s *Sender) Append(ctx context.Context, held lease.Lease, address base.Address, decision Decision) (Done, error) {
	if decision.Move != nil {
		return Done{}, errors.New("a move needs the key's turn: use Act")
	}
	done, _, err := s.commit(ctx, held, address, decision)
	return done, err
}

// Act waits for the key's turn, appends what decide then gives, and follows its
// move to its end. decide is called again after each wait, with the time, so that
// it can give up a decision that has gone stale; only its last answer counts.
//
// If the move's end is still unknown well after its deadline, Act gives the
// record with the status Pending, and ErrNotNow. Settle takes it up again.
func (s *Sender) Act(ctx context.Context, held lease.Lease, address base.Address, decide func(now base.Time) (Decision, error)) (Done, error) {
	leave, err := s.queue.Enter(ctx)
	if err != nil {
		return Done{}, err
	}
	defer leave()
	for range txqueue.MaxWaits {
		decision, err := decide(s.Now())
		switch {
		case err != nil:
			return Done{}, err
		case decision.Move == nil:
			return s.Append(ctx, held, address, decision)
		case !s.queue.CanSign():
			return Done{}, ErrNoKey
		}
		waited, err := s.queue.ClearTurn(ctx, address)
		if err != nil {
			s.Log.Warn("waiting for the key's turn", "desk", address, "error", err)
			if err := s.Sleep(ctx, txqueue.SlowPoll); err != nil {
				return Done{}, err
			}
		}
		if waited || err != nil {
			continue
		}
		if s.queue.GasWasLow() {
			if err := s.queue.ReadGas(ctx, txqueue.Move); err != nil {
				return Done{}, err
			}
		}
		if err := s.sealer.CheckDatesNow(ctx, address); err != nil {
			return Done{}, err
		}
		done, planned, err := s.commit(ctx, held, address, decision)
		if errors.Is(err, txqueue.ErrTurnTaken) {
			continue
		}
		if err != nil {
			return done, err
		}
		done.Status = Pending
		ended, err := s.queue.Await(ctx, planned)
		return cmp.Or(ended, done), err
	}
	return Done{}, txqueue.ErrNoTurn
}

// commit writes a record and the plan of its move, or neither.
func (s *Sender) commit(ctx context.Context, held lease.Lease, address base.Address, decision Decision) (done Done, planned int64, err error) {
	err = s.InTx(ctx, func(tx pgx.Tx) error {
		if err := held.Fence(ctx, tx); err != nil {
			return err
		}
		appended, err := s.Ledger.In(tx).Append(ctx, s.ChainID, address, decision.Entry)
		if err != nil {
			return err
		}
		done = Done{Seq: appended.Seq, Fingerprint: appended.Fingerprint}
		if decision.Move != nil {
			if planned, err = s.planMove(ctx, tx, address, done.Seq, *decision.Move); err != nil {
				return err
			}
		}
		if decision.Also != nil {
			return decision.Also(ctx, tx)
		}
		return nil
	})
	if err != nil {
		return Done{}, 0, err
	}
	return done, planned, nil
}

func (s *Sender) planMove(ctx context.Context, tx pgx.Tx, address base.Address, seq int64, move Move) (int64, error) {
	rec, err := s.Ledger.In(tx).Record(ctx, address, seq)
	if err != nil {
		return 0, err
	}
	// The least that may happen must be what the record says, or a reader's check would fail.
	if !verify.Describes(rec, evm.Event{Kind: move.Kind, Token: move.Token, In: move.AmountIn, Out: move.MinOut}) {
		return 0, fmt.Errorf("record %d does not describe the move that was to carry its fingerprint", seq)
	}
	return s.queue.Plan(ctx, tx, txqueue.Plan{
		Desk: address, Purpose: txqueue.Move, Hash: rec.Fingerprint, RecordSeq: seq, Before: events.Quoted(rec),
		Calldata: desk.At(address).Move(move, rec.Fingerprint).Data, Deadline: base.Time(move.Deadline) * base.Second,
	})
}
