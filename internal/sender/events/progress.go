package events

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/evm"
)

const (
	// A search of no more requests than this is as quick to repeat as to save.
	worthSaving = 8
	// The most requests that a crash can waste.
	saveEvery = 100
	saveLimit = 5 * time.Second
)

// load takes up what earlier searches have found, in any process.
func (s *scan) load(ctx context.Context) error {
	var (
		seq   uint64
		saved []byte
		c     cursor
	)
	rows, _ := s.Pool.Query(ctx, `SELECT chain_seq, event, top_block, below_block FROM scans WHERE desk = $1 AND chain_seq <= $2`,
		s.desk[:], s.state.Seq)
	_, err := pgx.ForEachRow(rows, []any{&seq, &saved, &c.top, &c.below}, func() error {
		var event evm.Event
		switch {
		case saved == nil:
			s.cursors[seq] = c
		case json.Unmarshal(saved, &event) == nil:
			s.found[seq] = Stored{Event: event}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("reading the progress of the search for events: %w", err)
	}
	return nil
}

func (s *scan) saveSometimes(ctx context.Context) error {
	if s.requests-s.savedAt < saveEvery {
		return nil
	}
	return s.save(ctx)
}

// save also works for a search that was cancelled, which has the most to lose.
func (s *scan) save(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveLimit)
	defer cancel()
	batch := new(pgx.Batch)
	for seq := range s.unsaved {
		var event []byte
		if e, found := s.found[seq]; found {
			event, _ = json.Marshal(e.Event) // it holds only numbers and hashes
		}
		c := s.cursors[seq]
		batch.Queue(`
			INSERT INTO scans (desk, chain_seq, event, top_block, below_block) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (desk, chain_seq) DO UPDATE SET event = $3, top_block = $4, below_block = $5`, s.desk[:], seq, event, c.top, c.below)
	}
	if err := s.Pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("saving the progress of the search for events: %w", err)
	}
	clear(s.unsaved)
	s.savedAt = s.requests
	return nil
}

// forget makes the next search start afresh.
func (s *scan) forget(ctx context.Context) error {
	_, err := s.Pool.Exec(ctx, `DELETE FROM scans WHERE desk = $1`, s.desk[:])
	return err
}
