package seal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sealbook/sealbook/internal/sender"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A Refusal is a reason to record nothing, since a record made now could never be sealed or would ruin the history.
type Refusal struct{ Cause, Advice string }

func (r *Refusal) Error() string { return r.Cause + " " + r.Advice }

const restoreAdvice = "A new record would start a second history. Name the right database, or run `sealbook restore` into an empty one, " +
	"with the newest backup and then the published site. If no copy exists, run `sealbook init --own-agent` in a new folder."

// Inspect syncs, and gives a *Refusal if this database must not be added to: it lacks what
// the chain has sealed, or the Desk can never exist. Any other error leaves that open.
func (s *Sealer) Inspect(ctx context.Context) (Standing, error) {
	standing, syncErr := s.Sync(ctx)
	if err := s.checkStored(ctx); err != nil {
		return standing, err
	}
	return standing, syncErr
}

// checkStored needs no RPC, since it goes by the actions that were read before.
func (s *Sealer) checkStored(ctx context.Context) error {
	action, err := s.sender.Lacking(ctx, s.desk)
	if err != nil || action == "" {
		return err
	}
	return &Refusal{action + " seals a record that this database lacks.", restoreAdvice}
}

// unread counts the Desk's actions that the ledger does not hold yet. It is quick, where reading them may not be.
func (s *Sealer) unread(ctx context.Context) (int64, error) {
	if err := s.findDesk(ctx); err != nil {
		return 0, err
	}
	replies, err := s.sender.RPC.Calls(ctx, evm.Latest, desk.At(s.desk).Seq())
	if err != nil {
		return 0, err
	}
	if !replies[0].Has(1) {
		return 0, errors.Join(fmt.Errorf("there is no Desk at %s on the chain of %s", s.desk, s.sender.RPC.Name()), s.ledger.SetHasContract(ctx, s.desk, false))
	}
	if err := s.ledger.SetHasContract(ctx, s.desk, true); err != nil {
		return 0, err
	}
	last, err := s.ledger.LastSeal(ctx, s.desk)
	return max(0, replies[0].Uint(0).Int64()-last.ChainSeq), err
}

// unexplained turns the failure to read a Desk's unread actions into a *Refusal, unless
// the RPC is merely down or behind and the ledger has records that may be theirs.
func (s *Sealer) unexplained(ctx context.Context, unread int64, failure error) error {
	stored, err := s.ledger.Desk(ctx, s.desk)
	passes := errors.Is(failure, evm.ErrUnreachable) || errors.Is(failure, sender.ErrNotNow)
	if err != nil || stored.Records > 0 && passes {
		return failure
	}
	cause := fmt.Sprintf("This database has not read the Desk's last %d actions, so it may lack their records, and they cannot be read: %v.", unread, failure)
	return &Refusal{cause, "Try another RPC. If the database was lost, run `sealbook restore` with the newest backup or the published site."}
}

// clockLimit is a little under the most that a seal allows, so that a clock set to the wrong side of daylight saving is always caught.
const clockLimit = record.MaxLead - 10*base.Minute

// A clockCheck holds this machine's clock against the chain's. An old block alone
// proves nothing, since a chain may be idle and an RPC stuck. A new one that is old does.
type clockCheck struct {
	seen   evm.Header
	seenAt time.Time
	fast   bool
}

// check gives a *Refusal while the clock is so fast that a record could not be sealed.
func (c *clockCheck) check(ctx context.Context, s *sender.Sender, block evm.Header) error {
	switch ahead := s.Now() - block.Time; {
	case ahead < -clockLimit && c.seenAt.IsZero():
		s.Log.Warn("this machine's clock is behind the chain's, so readers will be told that its records were sealed late", "chain", block.Time)
		c.fast = false
	case ahead <= clockLimit:
		c.fast = false
	case c.seenAt.IsZero() || time.Since(c.seenAt) > 5*time.Minute:
		next, err := s.NextBlock(ctx, block)
		if err != nil {
			return err
		}
		c.fast = next.Number > block.Number && s.Now()-next.Time > clockLimit
		block = next
	case block.Number > c.seen.Number:
		c.fast = true
	}
	c.seen, c.seenAt = block, time.Now()
	if !c.fast {
		return nil
	}
	return &Refusal{
		"This machine's clock is wrong: it is about an hour or more ahead of the chain's newest blocks, and a record dated by it would fail its check.",
		"Set the clock. If it is right, the RPC is far behind: use another.",
	}
}
