package sender

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	// Logs are read backwards, since what is sought is nearly always recent and
	// nobody need know the Desk's first block. The first window is about one look.
	firstWindow = 4000
	// How far below the last stored event a replacement for it is sought.
	forkDepth = 20_000
	// Of a long run of events, only the newest have their block's time read.
	timedEvents = 16
)

var errNoEvents = fmt.Errorf("the RPC's logs do not rebuild the Desk's head: %w", ErrNotNow)

// findEvents gives the run of events that leads from a stored head to the
// Desk's, and starts at the action numbered from or earlier.
func (s *Sender) findEvents(ctx context.Context, desk base.Address, state State, known history, from uint64, ours []*types.Transaction) ([]entry, error) {
	// Our own receipt is cheaper than logs, and needs no range.
	for _, attempt := range slices.Backward(ours) {
		receipt, err := s.RPC.Receipt(ctx, base.Hash(attempt.Hash()))
		if errors.Is(err, evm.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		run, err := s.link(ctx, desk, state, from, evm.DeskEvents(desk, receipt.Logs))
		if err != nil {
			return nil, err
		}
		if run != nil {
			run[0].gasUsed = receipt.GasUsed
			return run, nil
		}
	}
	var events []evm.Event
	for to, window := state.Block.Number, uint64(firstWindow); ; window *= 4 {
		start := to - min(to, window-1)
		found, err := s.RPC.Events(ctx, desk, start, to)
		if err != nil {
			return nil, err
		}
		events = append(found, events...)
		if run, err := s.link(ctx, desk, state, from, events); run != nil || err != nil {
			return run, err
		}
		// A gap is a replica's doing, and reading further back would not fill it.
		gap := len(events) > 0 && events[0].Seq+uint64(len(events))-1 != state.Seq
		tooDeep := len(events) == 0 && known.last != nil && start+forkDepth < known.last.BlockNumber
		if start == 0 || gap || tooDeep {
			return nil, errNoEvents
		}
		to = start - 1
	}
}

// link gives the shortest tail of events that starts no later than from and
// rebuilds the Desk's head from a stored one, or nil.
func (s *Sender) link(ctx context.Context, desk base.Address, state State, from uint64, events []evm.Event) ([]entry, error) {
	for i, first := range slices.Backward(events) {
		if first.Seq == 0 || first.Seq+uint64(len(events)-i)-1 != state.Seq {
			break
		}
		if first.Seq > from {
			continue
		}
		head, found, err := headAt(ctx, s.Pool, desk, first.Seq-1)
		if err != nil || !found {
			return nil, err
		}
		run := make([]entry, len(events)-i)
		for j, event := range events[i:] {
			head = evm.NextHead(head, event.Seq, event.DecisionHash)
			run[j] = entry{Event: event, head: head, standing: fresh}
		}
		if head == state.Head {
			return run, nil
		}
	}
	return nil, nil
}

// date reads the times of the newest events' blocks.
func (s *Sender) date(ctx context.Context, run []entry, pinned evm.Header) error {
	block := pinned
	for i := len(run) - 1; i >= max(0, len(run)-timedEvents); i-- {
		if run[i].BlockNumber != block.Number {
			var err error
			if block, err = s.RPC.Header(ctx, evm.At(run[i].BlockNumber)); err != nil {
				return err
			}
		}
		if block.Hash != run[i].BlockHash {
			return fmt.Errorf("block %d changed while it was read: %w", block.Number, ErrNotNow)
		}
		run[i].time = block.Time
	}
	return nil
}
