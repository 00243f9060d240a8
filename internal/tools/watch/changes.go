package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// logLag is how far behind an RPC's logs may be. One that lags gives none for the blocks that it lacks, and no error.
const logLag = 2 * base.Minute

// A logCursor has each block's logs read again until they have been read well after its time.
type logCursor struct {
	Settled uint64     // the last block that is read no more
	Next    evm.Header // that will be, after logLag
	// Seen holds the block of each later transaction whose changes have been noticed.
	Seen map[base.Hash]uint64
}

// advance takes the changes through a block, and gives those that are new.
func (c *logCursor) advance(through evm.Header, changes []desk.Change) (fresh []desk.Change) {
	for _, change := range changes {
		if _, seen := c.Seen[change.TxHash]; !seen {
			fresh = append(fresh, change)
		}
	}
	for _, change := range fresh {
		c.Seen[change.TxHash] = change.BlockNumber
	}
	if through.Time-c.Next.Time >= logLag {
		c.Settled, c.Next = c.Next.Number, through
		maps.DeleteFunc(c.Seen, func(_ base.Hash, block uint64) bool { return block <= c.Settled })
	}
	return fresh
}

func cursorAt(block evm.Header) *logCursor {
	return &logCursor{Settled: block.Number, Next: block, Seen: map[base.Hash]uint64{}}
}

// newChanges gives what the owner has done that no round has seen. ok is false if it must be read again.
func (r *round) newChanges(ctx context.Context) (changes []desk.Change, ok bool) {
	s, c := &r.copy.Notices, r.chain
	if s.Block == 0 {
		s.Logs = cursorAt(c.block)
		return nil, true
	} else if s.Logs == nil {
		s.Logs = cursorAt(evm.Header{Number: s.Block})
	}
	logs, err := c.logs(ctx, s.Logs.Settled+1)
	if err != nil {
		r.warn("Withdrawals after block %d could not be looked for: %v.", s.Block, err)
	}
	// After an outage the same blocks are read again. A narrow RPC would never catch up.
	if err != nil && !errors.Is(err, errTooNarrow) {
		return nil, false
	}
	if changes = s.Logs.advance(c.block, c.contract.Changes(logs)); err != nil {
		s.Logs = cursorAt(c.block)
	}
	return changes, true
}

// noticeChanges is about what the owner has done since the last round. The first round only takes note of how things stand.
func (r *round) noticeChanges(ctx context.Context) {
	s, c := &r.copy.Notices, r.chain
	if c.block.Number < s.Block {
		return // an RPC that lags would show old news as new
	}
	changes, ok := r.newChanges(ctx)
	if !ok {
		return
	}
	// A change that was undone within the round shows only in the logs.
	var operators []base.Address
	var pausedAt uint64
	var withdrawals []desk.Change
	for _, change := range changes {
		// The contract's state has told of a pause whose log comes late.
		told := change.BlockNumber <= s.Block && s.Paused.Seq != 0
		switch {
		case change.Kind == desk.OperatorSet:
			operators = append(operators, change.Account)
		case change.Kind == desk.Paused && !told:
			pausedAt = change.BlockNumber
		case change.Kind == desk.Withdrawn:
			withdrawals = append(withdrawals, change)
		}
	}
	for i, operator := range append(operators, c.operator) {
		if cause := fmt.Sprint(s.Block, i, operator); s.Block != 0 && operator != s.Operator && operator.IsZero() {
			r.raise(eventOperator, cause, 0, "the owner has dismissed the operator %s, so no agent can trade.", s.Operator)
		} else if s.Block != 0 && operator != s.Operator {
			r.raise(eventOperator, cause, 0, "it has a new operator, %s, in place of %s.", operator, s.Operator)
		}
		s.Operator = operator
	}
	if c.paused {
		r.raise(eventPaused, s.Paused.since(max(int64(pausedAt), s.Paused.Seq, 1), c.block.Time, r.Now), 0, "it is paused, so its agent cannot trade.")
	} else if s.Paused = (sighting{}); pausedAt != 0 {
		r.raise(eventPaused, pausedAt, 0, "it was paused in block %d, and has been resumed.", pausedAt)
	}
	if len(withdrawals) > 0 {
		r.noticeWithdrawals(ctx, withdrawals[0].BlockNumber-1, withdrawals[len(withdrawals)-1].BlockNumber)
	}
	s.Block = c.block.Number
}
