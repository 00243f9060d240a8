// Package checkpoint sends checkpoints: the seal that commits to the records that no
// trade has carried, and the repair of actions that a reorganisation dropped.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/internal/sender/events"
	"github.com/sealbook/sealbook/internal/sender/txqueue"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// ErrNoKey is the answer to a request to send when there is no key.
var ErrNoKey = errors.New("there is no operator's key to send with")

// A Sealer is safe for concurrent use, also by several processes.
type Sealer struct {
	*env.Env
	Events *events.Reader
	Queue  *txqueue.Queue

	nudgedAt atomic.Int64 // when freshBlock last sent a transaction
}

// IfDue seals the newest record if it is unsealed and the last seal is at least
// interval old, or a paper trade waits for a seal. It does so for a paused desk too.
// Without a key it does nothing, and after a failure it waits before it tries again.
func (s *Sealer) IfDue(ctx context.Context, address base.Address, interval base.Time) error {
	if !s.Queue.CanSign() {
		return nil
	}
	if err := s.Queue.Settle(ctx, address); err != nil {
		return err
	}
	if due, err := s.due(ctx, address, interval); err != nil || due == nil {
		return err
	}
	if wait, err := s.backingOff(ctx, address); err != nil || wait {
		return err
	}
	return s.seal(ctx, address, interval, false)
}

// Newest seals the newest record unless it is sealed, and gives the seal that covers it.
func (s *Sealer) Newest(ctx context.Context, address base.Address) (ledger.Seal, error) {
	if !s.Queue.CanSign() {
		return ledger.Seal{}, ErrNoKey
	}
	if err := s.Queue.Settle(ctx, address); err != nil {
		return ledger.Seal{}, err
	}
	if err := s.seal(ctx, address, 0, true); err != nil {
		return ledger.Seal{}, err
	}
	return s.lastSeal(ctx, address)
}

func (s *Sealer) seal(ctx context.Context, address base.Address, interval base.Time, skipBackOff bool) error {
	state, err := s.Events.ReadLatest(ctx, address)
	if err != nil {
		return err
	}
	stop, err := s.Prepare(ctx, address, state, skipBackOff)
	if stop != "" {
		return errors.New(string(stop))
	}
	if err != nil && !errors.Is(err, ErrRepaired) {
		return err
	}
	return s.checkpoint(ctx, address, state.Block, func(tail events.Tail) (*txqueue.Plan, error) {
		newest, err := s.due(ctx, address, interval)
		if err != nil || newest == nil {
			return nil, err
		}
		if tail.Dropped != nil || events.Quoted(newest).Seq > tail.Position.Seq {
			// The seal must come after every action that the record quotes.
			return nil, events.ErrBehind
		}
		return &txqueue.Plan{Purpose: txqueue.Seal, Hash: newest.Fingerprint, RecordSeq: newest.Seq}, nil
	})
}

// Prepare brings the stored events up to state, and gives the reason why no new
// hash may be sent, if there is one. It first restores any dropped action, whose
// place a new one would take for good, and then gives [ErrRepaired].
func (s *Sealer) Prepare(ctx context.Context, address base.Address, state events.State, skipBackOff bool) (events.Stop, error) {
	if _, err := s.Events.CatchUp(ctx, address, state, nil); err != nil {
		return "", err
	}
	if stop, err := s.Events.Unaccounted(ctx, address); err != nil || stop != "" {
		return stop, err
	}
	if stop, err := s.repair(ctx, address, state.Block, skipBackOff); err != nil || stop != "" {
		return stop, err
	}
	return s.Events.Overcounted(ctx, address, state)
}

// checkpoint waits for the turn, and sends the checkpoint that choose then
// names, if any. One that does not land is an error.
func (s *Sealer) checkpoint(ctx context.Context, address base.Address, block evm.Header, choose func(events.Tail) (*txqueue.Plan, error)) error {
	leave, err := s.Queue.Enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	for range txqueue.MaxWaits {
		if _, err := s.Queue.ClearTurn(ctx, address); err != nil {
			return err
		}
		tail, err := s.Events.Tail(ctx, address)
		if err != nil {
			return err
		}
		plan, err := choose(tail)
		if err != nil || plan == nil {
			return err
		}
		if err := s.Queue.ReadGas(ctx, plan.Purpose); err != nil {
			return fmt.Errorf("record %d cannot be sealed: %w", plan.RecordSeq, err)
		}
		if plan.Purpose == txqueue.Seal {
			if err := s.checkDates(ctx, address, plan.RecordSeq, block); err != nil {
				return err
			}
		}
		// From the clock, since the block may be stale; from the block if the clock is slow.
		plan.Deadline = base.Time(max(s.Now(), block.Time).Unix())*base.Second + env.Lifetime
		plan.Desk, plan.Before, plan.Calldata = address, tail.Position, desk.At(address).Checkpoint(plan.Hash, plan.Deadline.Unix()).Data
		var id int64
		err = s.Events.IfUnchanged(ctx, address, tail, func(tx pgx.Tx) (err error) {
			id, err = s.Queue.Plan(ctx, tx, *plan)
			return err
		})
		if errors.Is(err, txqueue.ErrTurnTaken) || errors.Is(err, events.ErrChanged) {
			continue
		}
		if err != nil {
			return err
		}
		done, err := s.Queue.Await(ctx, id)
		if err == nil && done.Status != txqueue.Landed {
			err = fmt.Errorf("the checkpoint of record %d, from %s, did not land: %s", done.Seq, s.Queue.Signer, done.Reason)
		}
		return err
	}
	return txqueue.ErrNoTurn
}
