package seal

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	inspectEvery = base.Minute
	afterFailure = 5 * time.Second
	// How long the first questions of an inspection may take: before the gateway starts, and later.
	startLimit   = 5 * time.Second
	inspectLimit = 3 * time.Minute
)

// A watcher is what a Service remembers between rounds.
type watcher struct {
	hurry atomic.Bool // whether a seal has been asked for at once

	onChain     bool // whether the RPC has shown the desk's chain
	caughtUp    bool // whether the ledger has ever held all the Desk's actions
	clock       clockCheck
	inspectedAt base.Time // zero when the next round must inspect
	standing    Standing
	undeployed  bool  // whether the operator has yet to create the Desk
	lacksGas    bool  // whether the last round ended for want of it
	gasIsLow    *bool // nil until that is clear

	// The oldest unsealed record, when this process first saw it so, and whether it has waited too long.
	waiting      int64
	waitingSince base.Time
	overdue      bool

	trouble string // the error last reported
}

// margin is the time for noticing a record, and again for its seal to land.
func (s *Service) margin() time.Duration { return min(s.every/20, time.Minute) }

func (s *Service) nextRound(err error) time.Duration {
	poll := max(s.margin(), 10*time.Millisecond)
	switch {
	case err == nil:
		return poll
	case errors.Is(err, transact.ErrLowGas) || s.Refuse() != nil:
		return afterFailure // somebody is waiting
	}
	return max(poll, afterFailure)
}

func (s *Service) round(ctx context.Context) error {
	if err := s.noteWaiting(ctx); err != nil {
		return err
	}
	inspected, inspectErr := s.inspectIfDue(ctx)
	if s.cannot != nil || s.Refuse() != nil || !s.caughtUp && !s.undeployed || errors.Is(inspectErr, evm.ErrUnreachable) {
		return inspectErr
	}
	if s.undeployed {
		if err := s.sealer.Deploy(ctx); err != nil {
			return err
		}
		s.undeployed, s.inspectedAt = false, 0
		s.hurry.Store(true)
		return s.round(ctx)
	}
	if inspected || s.lacksGas {
		if err := s.readGas(ctx); err != nil {
			return err
		}
	}
	defer s.sealer.revealEnded(ctx, s.clock.seen.Time)
	// A failure to bring the pages up to date does not hold up a seal.
	if err := s.sealIfDue(ctx); err != nil || inspectErr != nil {
		return cmp.Or(err, inspectErr)
	}
	_, err := s.inspectIfDue(ctx) // as it is after a seal
	return err
}

func (s *Service) inspectIfDue(ctx context.Context) (inspected bool, err error) {
	now := s.sealer.sender.Now()
	if since := now - s.inspectedAt; since >= 0 && since < inspectEvery {
		return false, nil
	}
	err = s.inspect(ctx, false)
	if s.undeployed = errors.Is(err, ErrNotDeployed); s.undeployed {
		err = nil
	}
	if err == nil {
		s.inspectedAt = now
	}
	return true, err
}

// inspect brings the reason to refuse records up to date. Where the RPC does not say, the last one stands.
// While a gateway is starting it asks only quick questions, unless they show actions that the ledger has not read.
func (s *Service) inspect(ctx context.Context, starting bool) error {
	err := s.examine(ctx, starting)
	if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
		err = cmp.Or(s.sealer.checkStored(ctx), err)
	}
	if refusal, refused := errors.AsType[*Refusal](err); refused || err == nil || errors.Is(err, ErrNotDeployed) {
		s.refusal.Store(refusal)
	}
	return err
}

func (s *Service) examine(ctx context.Context, starting bool) error {
	limit := inspectLimit
	if starting {
		limit = s.startLimit
	}
	block, unread, err := s.glance(ctx, limit)
	if block.Time != 0 {
		err = cmp.Or(s.clock.check(ctx, s.sealer.sender, block), err)
	}
	if err != nil {
		return err
	}
	s.caughtUp = s.caughtUp || unread == 0
	if s.caughtUp && starting {
		return s.sealer.checkStored(ctx)
	}
	standing, err := s.sealer.Inspect(ctx)
	if _, refused := errors.AsType[*Refusal](err); err != nil && !refused && !s.caughtUp && standing.Actions == 0 {
		return s.sealer.unexplained(ctx, unread, err)
	}
	s.caughtUp = true
	if err == nil {
		s.noteStanding(standing)
	}
	return err
}

// glance reads the newest block and, until the ledger has caught up, how many actions it has not read.
func (s *Service) glance(ctx context.Context, limit time.Duration) (block evm.Header, unread int64, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errSlow)
	defer cancel()
	if !s.onChain {
		err = s.sealer.checkChain(ctx)
		s.onChain = err == nil
	}
	if err == nil {
		block, err = s.sealer.sender.RPC.Header(ctx, evm.Latest)
	}
	if err == nil && !s.caughtUp {
		unread, err = s.sealer.unread(ctx)
	}
	return block, unread, whyEnded(ctx, err)
}

func (s *Service) noteStanding(standing Standing) {
	log := s.target.Log
	if standing != s.standing {
		log.Info("synced", "actions", standing.Actions, "sealedThrough", standing.SealedThrough)
	}
	if standing.Fault != "" && standing.Fault != s.standing.Fault {
		log.Error("the owner must look into this", "reason", standing.Fault)
	}
	s.standing = standing
}

func (s *Service) readGas(ctx context.Context) error {
	quote, err := s.sealer.quote(ctx, transact.SealSize)
	if err != nil {
		return err
	}
	s.metrics.Gas(quote.From, quote.Balance)
	switch {
	case !paysFor(quote, 1):
		return s.sealer.lowGas(quote, "a seal", requiredFor(quote, sealsToFund))
	case !paysFor(quote, lowSeals):
		s.gasIsLow = new(true)
	case paysFor(quote, 2*lowSeals): // so that a fee which goes up and down does not repeat the notice
		s.gasIsLow = new(false)
	}
	if s.lacksGas {
		s.hurry.Store(true)
	}
	return nil
}

// noteWaiting needs no RPC, so that it tells of an overdue seal when that is down.
func (s *Service) noteWaiting(ctx context.Context) error {
	oldest, err := s.sealer.sender.Unsealed(ctx, s.target.Desk)
	if err != nil {
		return err
	}
	now := s.sealer.sender.Now()
	if oldest == nil {
		s.waiting = 0
	} else if oldest.Seq != s.waiting {
		s.waiting, s.waitingSince = oldest.Seq, now
	}
	grace := min(s.every, 5*time.Minute)
	s.overdue = s.waiting != 0 && s.cannot == nil && now-s.waitingSince > milliseconds(s.every+grace)
	return nil
}

func (s *Service) sealIfDue(ctx context.Context) error {
	hurry := s.hurry.Swap(false)
	if err := s.noteWaiting(ctx); err != nil || s.waiting == 0 {
		return err
	}
	gap := milliseconds(min(s.every-2*s.margin(), Daily))
	// The last seal is dated by the chain, whose clock may be ahead of ours.
	if hurry || s.sealer.sender.Now()-s.waitingSince >= gap {
		gap = 0
	}
	before := s.waiting
	err := s.sealer.withFunding(ctx, s.sealer.sender.SealAfter(ctx, s.target.Desk, gap))
	if err == nil {
		err = s.noteWaiting(ctx)
	}
	if s.waiting != before {
		s.inspectedAt = 0
	} else if hurry {
		s.hurry.Store(true)
	}
	return err
}
