package schedule

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/sealbook/sealbook/internal/lease"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/shared/base"
)

var quiet = slog.New(slog.DiscardHandler)

func running() base.Time { return base.Time(time.Now().UnixMilli()) }

func still() time.Time { return time.Date(2026, 9, 22, 15, 0, 0, 0, time.UTC) }

func TestProcessesShareDesksAndNoDeskHoldsUpAnother(t *testing.T) {
	pool := pgtest.New(t).Pool
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	defer stop()
	type look struct {
		desk base.Address
		slot base.Time
	}
	looks := make(chan look, 1000)
	desk := func(n byte, work func() error) Desk {
		address := base.Address{n}
		return Desk{Address: address, Every: time.Second, Look: func(leased context.Context, slot base.Time) error {
			return lease.Once(leased, pool, address, slot, func(context.Context, lease.Lease) error {
				err := work()
				if err == nil {
					looks <- look{address, slot}
				}
				return err
			})
		}}
	}
	fine := func() error { return nil }
	shared := []Desk{
		desk(1, func() error { <-ctx.Done(); return ctx.Err() }),
		desk(2, func() error { return errors.New("failed") }),
		desk(3, func() error { panic("worse") }),
		desk(4, fine),
	}
	// They start together, on a database without River's tables; each also has a desk of its own.
	var processes sync.WaitGroup
	for _, own := range []Desk{desk(5, fine), desk(6, fine)} {
		processes.Go(func() {
			if err := Run(ctx, pool, append([]Desk{own}, shared...), running, quiet); err != nil {
				t.Error(err)
				stop()
			}
		})
	}
	seen, counts := map[look]bool{}, map[byte]int{}
	for min(counts[4], counts[5], counts[6]) < 3 && !t.Failed() {
		select {
		case l := <-looks:
			if seen[l] || l.slot%base.Second != 0 {
				t.Errorf("look %v is doubled, or in no slot", l)
			}
			seen[l] = true
			counts[l.desk[0]]++
		case <-ctx.Done():
			t.Errorf("looks by desk: %v", counts)
		}
	}
	stop()
	processes.Wait()
}

func TestAJobFromBeforeAPauseIsNotLookedAt(t *testing.T) {
	pool := pgtest.New(t).Pool
	var looked []base.Time
	desk := Desk{Every: 1000 * time.Hour, Look: func(_ context.Context, slot base.Time) error {
		looked = append(looked, slot)
		return nil
	}}
	s := &scheduler{pool: pool, log: quiet, now: still, desks: map[base.Address]Desk{{}: desk}}
	now := desk.slot(still())
	for _, slot := range []base.Time{now - 2000*base.Hour, now - 1000*base.Hour, now} {
		if err := s.Work(t.Context(), &river.Job[lookArgs]{Args: lookArgs{Slot: slot}}); err != nil {
			t.Fatal(err)
		}
	}
	if len(looked) != 1 || looked[0] != now {
		t.Errorf("looked at %v, want only %v", looked, now)
	}
}

func TestRiverDoesNotFloodTheLog(t *testing.T) {
	var out bytes.Buffer
	log := slog.New(quieter{slog.NewTextHandler(&out, nil), new(sync.Map)})
	for queue := range 20 {
		log.Info("polling")
		log.With("queue", queue).Error("no database")
	}
	if strings.Count(out.String(), "\n") != 1 || !strings.Contains(out.String(), "job queue: no database") {
		t.Error(&out)
	}
}
