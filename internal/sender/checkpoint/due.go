package checkpoint

import (
	"context"
	"slices"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

const (
	// After a checkpoint fails the next waits this long, doubling up to the longest.
	firstBackOff   = 5 * base.Minute
	longestBackOff = base.Hour

	// The outcome of a paper or shadow trade. Nothing but a prompt seal shows that it was not made with hindsight.
	paperTrade = record.PaperTrade
)

// due gives the newest record if it should be sealed now, or else nil. The ledger
// hashes the record again, so one whose stored bytes are damaged is an error.
func (s *Sealer) due(ctx context.Context, desk base.Address, interval base.Time) (*record.Record, error) {
	newest, err := env.OrNil(s.Ledger.Last(ctx, desk))
	if err != nil || newest == nil {
		return nil, err
	}
	last, err := s.lastSeal(ctx, desk)
	if err != nil || last.RecordSeq == newest.Seq {
		return nil, err
	}
	due := interval == 0 || s.Now()-last.At >= interval
	if !due {
		err = s.Ledger.View(ctx, desk, func(view *ledger.View) error {
			return view.List(ctx, last.RecordSeq, func(l ledger.Listing) { due = due || l.Outcome == paperTrade })
		})
	}
	if err != nil || !due {
		return nil, err
	}
	return newest, nil
}

// lastSeal is the newest seal that carries a record's fingerprint, or zero.
// The owner's own trades seal nothing, so they do not put the next seal off.
func (s *Sealer) lastSeal(ctx context.Context, desk base.Address) (ledger.Seal, error) {
	const page = 64
	seal, err := s.Ledger.LastSeal(ctx, desk)
	if err != nil || seal.RecordSeq != 0 {
		return seal, err
	}
	for last := seal.ChainSeq - 1; last > 0; last -= page {
		seals, err := s.Ledger.Seals(ctx, desk, last-page+1, last)
		if err != nil {
			return ledger.Seal{}, err
		}
		for _, seal := range slices.Backward(seals) {
			if seal.RecordSeq != 0 {
				return seal, nil
			}
		}
	}
	return ledger.Seal{}, nil
}

// Unsealed gives the oldest record that no seal covers, or nil.
func (s *Sealer) Unsealed(ctx context.Context, desk base.Address) (*record.Record, error) {
	last, err := s.lastSeal(ctx, desk)
	if err != nil {
		return nil, err
	}
	return env.OrNil(s.Ledger.Record(ctx, desk, last.RecordSeq+1))
}

// backingOff reports whether checkpoints have failed too lately to try another.
func (s *Sealer) backingOff(ctx context.Context, desk base.Address) (bool, error) {
	failures, last, err := s.Queue.FailedCheckpoints(ctx, desk)
	if err != nil || failures == 0 {
		return false, err
	}
	// A failure dated in the future was dated by a clock that had jumped.
	since := s.Now() - last
	return since >= 0 && since < min(firstBackOff<<(failures-1), longestBackOff), nil
}
