package events

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// Of a long run of events, only the newest have their block's time read.
const timedEvents = 16

// ErrScanning is for a search that has used up its share of requests. The next one carries on from there.
var ErrScanning = fmt.Errorf("the search will carry on where it stopped, and `sealbook sync` runs it to its end: %w", env.ErrNotNow)

var (
	errWrongEvents  = fmt.Errorf("the RPC's logs do not rebuild the Desk's head: %w", env.ErrNotNow)
	errBlockChanged = fmt.Errorf("a block changed while it was read: %w", env.ErrNotNow)
)

// A scan is one search for the events that lead to a Desk's state. Nothing that
// it finds is believed until it rebuilds the head.
type scan struct {
	*Reader
	desk  base.Address
	state State
	tail  Tail

	found   map[uint64]Stored // by seq
	cursors map[uint64]cursor // by seq, for those that are sought
	unsaved map[uint64]bool

	requests, savedAt int
	window            uint64 // how many blocks of logs to ask for next
	narrow            bool   // the RPC has split a window into many
	lastRead          evm.Filter
}

// findEvents gives the run of events that leads from a stored head to the Desk's.
// It starts with the action numbered from, or earlier if the chain has forked.
func (r *Reader) findEvents(ctx context.Context, desk base.Address, state State, tail Tail, from uint64, sent []base.Hash) ([]Stored, error) {
	s := &scan{
		Reader: r, desk: desk, state: state, tail: tail, window: firstWindow,
		found: map[uint64]Stored{}, cursors: map[uint64]cursor{}, unsaved: map[uint64]bool{},
	}
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	run, err := s.search(ctx, from, sent)
	if err == nil {
		err = s.readTimes(ctx, run)
	}
	switch {
	case errors.Is(err, errWrongEvents), errors.Is(err, errBlockChanged):
		return nil, errors.Join(err, s.forget(ctx))
	case s.requests > worthSaving:
		err = errors.Join(err, s.save(ctx))
	}
	return run, err
}

func (s *scan) search(ctx context.Context, from uint64, sent []base.Hash) ([]Stored, error) {
	// A receipt is cheaper than logs, and needs no range of blocks.
	for _, tx := range slices.Backward(sent) {
		if err := s.readReceipt(ctx, tx); err != nil {
			return nil, err
		}
		if s.has(s.state.Seq) {
			break
		}
	}
	for seq := s.state.Seq; seq > 0; seq-- {
		if err := s.locate(ctx, seq); err != nil {
			return nil, err
		}
		if seq > from {
			continue
		}
		if run, err := s.link(ctx, seq); run != nil || err != nil {
			return run, err
		}
		// In a block that the database has already seen, no earlier action can have changed.
		same, err := read(ctx, s.Pool, s.desk, `chain_seq = $2 AND block_hash = $3`, seq, new(s.found[seq].BlockHash)[:])
		if err != nil {
			return nil, err
		}
		if len(same) > 0 {
			break
		}
	}
	return nil, errWrongEvents
}

func (s *scan) has(seq uint64) bool {
	_, found := s.found[seq]
	return found
}

func (s *scan) add(logs []evm.Log, gasUsed uint64) {
	for _, event := range evm.DeskEvents(s.desk, logs) {
		if old := s.found[event.Seq]; event.Seq <= s.state.Seq && old.BlockHash != event.BlockHash {
			s.found[event.Seq], s.unsaved[event.Seq] = Stored{Event: event, GasUsed: gasUsed}, true
		}
	}
}

func (s *scan) readReceipt(ctx context.Context, tx base.Hash) error {
	s.requests++
	receipt, err := s.RPC.Receipt(ctx, tx)
	if errors.Is(err, evm.ErrNotFound) {
		return nil
	}
	s.add(receipt.Logs, receipt.GasUsed)
	return err
}

// link gives the found events from one seq on if they lead from the stored head before it to the Desk's, or else nil.
func (s *scan) link(ctx context.Context, first uint64) ([]Stored, error) {
	head, stored, err := s.headAfter(ctx, s.desk, first-1)
	if err != nil || !stored {
		return nil, err
	}
	var run []Stored
	for seq := first; seq <= s.state.Seq; seq++ {
		e := s.found[seq]
		head = evm.NextHead(head, seq, e.DecisionHash)
		e.head, e.standing = head, fresh
		run = append(run, e)
	}
	if head != s.state.Head {
		return nil, nil
	}
	return run, nil
}

// readTimes reads the headers of the newest events' blocks.
func (s *scan) readTimes(ctx context.Context, run []Stored) error {
	block := s.state.Block
	for i := len(run) - 1; i >= max(0, len(run)-timedEvents); i-- {
		if run[i].BlockNumber != block.Number {
			var err error
			if block, err = s.RPC.Header(ctx, evm.At(run[i].BlockNumber)); err != nil {
				return err
			}
		}
		if block.Hash != run[i].BlockHash {
			return errBlockChanged
		}
		run[i].Time = block.Time
	}
	return nil
}
