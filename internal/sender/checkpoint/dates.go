package checkpoint

import (
	"context"
	"fmt"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// checkDates refuses to seal the records up to newest while any that is unsealed is dated too far
// ahead of the chain. It would fail every check for good, and waiting for its time cures it.
func (s *Sealer) checkDates(ctx context.Context, desk base.Address, newest int64, block evm.Header) error {
	latest, err := s.latestDated(ctx, desk, newest)
	if err != nil || latest == nil {
		return err
	}
	due := latest.Date - record.MaxLead
	if block.Time < due && due <= s.Now() {
		// Either this machine's clock is fast, or the chain has been idle.
		if block, err = s.freshBlock(ctx, block); err != nil {
			return err
		}
	}
	return checkDue(latest, block.Time)
}

// CheckDatesNow is for a trade, which seals every record before its own. The look has held the clock against the chain's.
func (s *Sealer) CheckDatesNow(ctx context.Context, desk base.Address) error {
	newest, err := env.OrNil(s.Ledger.Last(ctx, desk))
	if err != nil || newest == nil {
		return err
	}
	latest, err := s.latestDated(ctx, desk, newest.Seq)
	if err != nil || latest == nil {
		return err
	}
	return checkDue(latest, s.Now())
}

func checkDue(r *record.Record, chainTime base.Time) error {
	due := r.Date - record.MaxLead
	if due <= chainTime {
		return nil
	}
	return fmt.Errorf("record %d is dated %s, in the future, since the chain's time is %s: the clock that dated it is wrong, or was. "+
		"Sealed before its time it would fail every check, so nothing is sealed until %s", r.Seq, r.Date, chainTime, due)
}

// latestDated is the unsealed record with the latest date, or nil. After a clock has stepped back, it is not the newest.
func (s *Sealer) latestDated(ctx context.Context, desk base.Address, newest int64) (latest *record.Record, err error) {
	const page = 256
	sealed, err := s.lastSeal(ctx, desk)
	if err != nil {
		return nil, err
	}
	for first := sealed.RecordSeq + 1; first <= newest; first += page {
		records, err := s.Ledger.Records(ctx, desk, first, min(first+page-1, newest))
		if err != nil {
			return nil, fmt.Errorf("reading the records to seal: %w", err)
		}
		for _, r := range records {
			if latest == nil || r.Date > latest.Date {
				latest = r
			}
		}
	}
	return latest, nil
}

// freshBlock gives a block that shows the chain's time. A chain that makes blocks only for
// transactions is given one, but not again while the block that it made is recent.
func (s *Sealer) freshBlock(ctx context.Context, stale evm.Header) (evm.Header, error) {
	block, err := s.NextBlock(ctx, stale)
	since := s.Now() - base.Time(s.nudgedAt.Load())
	if err != nil || block.Number > stale.Number || since >= 0 && since < record.MaxLead/2 {
		return block, err
	}
	s.nudgedAt.Store(int64(s.Now()))
	if err := s.Queue.Nudge(ctx); err != nil {
		return block, fmt.Errorf("the chain has no recent block to hold this machine's clock against, and none could be made: %w", err)
	}
	return s.RPC.Header(ctx, evm.Latest)
}
