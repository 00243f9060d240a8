package checkpoint

import (
	"context"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/internal/sender/events"
	"github.com/sealbook/sealbook/internal/sender/txqueue"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// ErrRepaired tells the caller that what it read of the Desk is from before a repair.
var ErrRepaired = fmt.Errorf("the Desk's head was restored after a reorganisation: %w", env.ErrNotNow)

// repair checkpoints the hashes of dropped actions in their old order. The head
// depends on nothing else, so this restores the one that later records quote.
// It gives ErrRepaired if it sent any, and a stop if it cannot.
func (s *Sealer) repair(ctx context.Context, desk base.Address, block evm.Header, skipBackOff bool) (events.Stop, error) {
	var repaired error
	for {
		tail, err := s.Events.Tail(ctx, desk)
		if err != nil {
			return "", err
		}
		dropped := tail.Dropped
		if dropped == nil {
			return "", repaired
		}
		rec, err := env.OrNil(s.Ledger.Find(ctx, desk, dropped.DecisionHash))
		if err != nil {
			return "", err
		}
		reason := fmt.Sprintf("A reorganisation of the chain dropped the Desk's action %d.", dropped.Seq)
		stop := func(advice string) (events.Stop, error) { return events.Stop(reason + " " + advice), nil }
		if rec == nil {
			// From the operator's key, such a hash would fail every audit.
			if forgotten, err := s.Events.ForgetDropped(ctx, desk, tail); err != nil {
				return "", err
			} else if forgotten {
				return "", repaired
			}
			return stop(fmt.Sprintf("Later records quote it, and its hash is no record's, so the owner must restore it,"+
				" before any other action: `sealbook desk checkpoint %s`. The desk then carries on by itself.", dropped.DecisionHash))
		}
		if !s.Queue.CanSign() {
			return stop("`sealbook seal`, with the operator's key, restores it.")
		}
		if wait, err := s.backingOff(ctx, desk); err != nil {
			return "", err
		} else if wait && !skipBackOff {
			return stop("The checkpoint that restores it has failed and will be tried again; `sealbook seal` tries now and says why.")
		}
		err = s.checkpoint(ctx, desk, block, func(later events.Tail) (*txqueue.Plan, error) {
			if !later.Equal(tail) {
				return nil, nil
			}
			return &txqueue.Plan{Purpose: txqueue.Repair, Hash: dropped.DecisionHash, RecordSeq: rec.Seq}, nil
		})
		if errors.Is(err, transact.ErrLowGas) {
			return stop("A checkpoint will restore it, but " + err.Error() + ".")
		} else if err != nil {
			return "", fmt.Errorf("%s Restoring it: %w (%w)", reason, err, env.ErrNotNow)
		}
		repaired = ErrRepaired
	}
}
