package events

import (
	"context"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	// Logs are read backwards, since what is sought is nearly always recent and
	// nobody need know the Desk's first block. The first window is about one look.
	firstWindow = 4000
	// The most requests that one window may take before it is made smaller.
	requestsPerWindow = 4
	// How far below the last stored event a replacement for it is sought.
	forkDepth = 20_000
	// A replica that lags gives no logs for the blocks that it has not seen. So a
	// search that is taken up again first reads its newest blocks once more.
	lagBlocks = 100
	// One search's share of requests: under a minute of the public RPC's.
	mostRequests = 1000
)

var errNarrowed = errors.New("the window is too wide")

// A cursor is how far the search for one action has come. It began at the block
// top, and the action is in none of the blocks from below up to there.
type cursor struct{ top, below uint64 }

// locate finds the event of one action, given those of all later ones.
func (s *scan) locate(ctx context.Context, seq uint64) error {
	if s.has(seq) {
		return nil
	}
	c, resumed := s.cursors[seq]
	if !resumed {
		c = s.newCursor(seq)
	} else if err := s.readLogs(ctx, c.top-min(c.top, lagBlocks-1), c.top, false); err != nil {
		return err
	}
	var floor uint64
	if last := s.tail.Last; last != nil && seq >= last.Seq {
		floor = last.BlockNumber - min(last.BlockNumber, forkDepth)
	}
	for hinted := false; !s.has(seq); {
		s.cursors[seq], s.unsaved[seq] = c, true
		if err := s.saveSometimes(ctx); err != nil {
			return err
		}
		var err error
		switch {
		case c.below <= floor:
			return errWrongEvents
		case s.requests >= mostRequests:
			return fmt.Errorf("the RPC gives few blocks' logs at a time, and the Desk's action %d is not in blocks %d to %d; %w",
				seq, c.below, c.top, ErrScanning)
		case s.narrow && !hinted:
			hinted = true
			c, err = s.useHints(ctx, seq, c)
		default:
			c, err = s.readBelow(ctx, seq, c)
			// An RPC that serves no logs may still give the receipt that a seal names.
			if err != nil && !hinted && isRefusal(ctx, err) {
				hinted = true
				if _, hintErr := s.useHints(ctx, seq, c); hintErr == nil && s.has(seq) {
					err = nil
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isRefusal reports whether err is the answer of an RPC that is still there.
func isRefusal(ctx context.Context, err error) bool {
	_, fromRPC := errors.AsType[*evm.Error](err)
	return fromRPC && !errors.Is(err, evm.ErrUnreachable) && ctx.Err() == nil
}

func (s *scan) newCursor(seq uint64) cursor {
	next, found := s.found[seq+1]
	switch at := next.BlockNumber; {
	case !found:
		return cursor{s.state.Block.Number, s.state.Block.Number + 1}
	case s.lastRead.From <= at && at <= s.lastRead.To:
		return cursor{at, s.lastRead.From}
	default:
		return cursor{at, at + 1}
	}
}

// readBelow reads the next window of logs below a cursor, and moves the cursor past it.
func (s *scan) readBelow(ctx context.Context, seq uint64, c cursor) (cursor, error) {
	from := c.below - min(c.below, s.window)
	if err := s.readLogs(ctx, from, c.below-1, true); errors.Is(err, errNarrowed) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	// The RPC has left it out if the action before it has shown up, and reading further back would not find it.
	if before, found := s.found[seq-1]; found && before.BlockNumber >= from && !s.has(seq) {
		return c, errWrongEvents
	}
	return cursor{c.top, from}, nil
}

// readLogs adds the events of a range of blocks. With resize, it fits the next
// window to what the RPC gives at once, and gives errNarrowed for a range that is far wider.
func (s *scan) readLogs(ctx context.Context, from, to uint64, resize bool) error {
	whole := evm.Filter{Address: s.desk, From: from, To: to}
	err := s.RPC.ScanLogs(ctx, whole, func(part evm.Filter, logs []evm.Log) error {
		s.requests++
		s.add(logs, 0)
		if !resize || part.From != from {
			return nil
		}
		s.window = requestsPerWindow * (part.To - part.From + 1)
		if s.window <= to-from {
			s.narrow = true
			return errNarrowed
		}
		return nil
	})
	if err == nil {
		s.lastRead = whole
	}
	return err
}

// useHints spares an RPC with narrow logs the long way. A restored ledger's seal
// names the action's transaction and block, and the Desk's own seq() at past
// blocks shows where it is, as far back as the RPC keeps state.
func (s *scan) useHints(ctx context.Context, seq uint64, c cursor) (cursor, error) {
	seals, err := s.Ledger.Seals(ctx, s.desk, int64(seq), int64(seq))
	if err != nil {
		return c, err
	}
	for _, seal := range seals {
		if err := s.readReceipt(ctx, seal.TxHash); err != nil || s.has(seq) {
			return c, err
		}
		// An RPC forgets old receipts, but not old logs.
		if seal.BlockNumber < c.below {
			if err := s.readLogs(ctx, seal.BlockNumber, seal.BlockNumber, false); err != nil || s.has(seq) {
				return c, err
			}
		}
	}
	return s.bisect(ctx, seq, c)
}

// bisect lowers a cursor to within one window of the action, or until the RPC has no older state.
func (s *scan) bisect(ctx context.Context, seq uint64, c cursor) (cursor, error) {
	var low uint64 // a block at which the action had not happened
	// Steps grow from the cursor, so that an RPC with little state still gives what it has.
	for step := uint64(0); c.below-low > s.window; step = max(8*step, s.window) {
		block := c.below - 1 - min(step, (c.below-low)/2)
		s.requests++
		replies, err := s.RPC.Calls(ctx, evm.At(block), desk.At(s.desk).Seq())
		switch {
		case errors.Is(err, evm.ErrUnreachable) || ctx.Err() != nil:
			return c, errors.Join(err, ctx.Err())
		case err != nil:
			return c, nil
		case replies[0].Uint(0).Uint64() >= seq:
			c.below = block + 1
		case step == 0:
			return c, errWrongEvents // the logs above the cursor left it out
		default:
			low = block
		}
		step = min(step, c.below)
	}
	return c, nil
}
