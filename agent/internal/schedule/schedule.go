// Package schedule shares desks among any number of processes, through River.
//
// River only calls the look for a desk and a time slot; package lease makes it
// happen once. Each desk has a queue of its own, so a slow or failing desk
// holds no other's worker, and a process is given only desks that it knows.
// Every process offers the present slot of its own desks and no earlier one, so
// there is no backlog after a pause. River holds each look back until its desk's
// turn in the slot, so that many desks do not all call the RPC at once.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/sealbook/sealbook/internal/lease"
	"github.com/sealbook/sealbook/shared/base"
)

const (
	// How soon a crashed look, or an action that it left open, is noticed.
	checkEvery = 10 * time.Second
	// Three moves that each run to their deadline fit in this.
	lookLimit = 10 * time.Minute
	// How long River may take to stop, once the looks have ended.
	stopLimit = 5 * time.Second
)

// A Desk is what the scheduler needs of one.
type Desk struct {
	Address base.Address
	Every   time.Duration
	// Look takes the lease itself, as it does when something else calls it. Its
	// context ends with Run's, which then waits for it.
	Look func(ctx context.Context, slot base.Time) error
	// Between, if not nil, is called every few seconds, for what cannot wait for the next look.
	Between func(ctx context.Context) error

	turn int // its place among this process's desks
}

// slot is the start of the time slot that holds t.
func (d Desk) slot(t time.Time) base.Time {
	return base.Time(t.UnixMilli() - t.UnixMilli()%d.Every.Milliseconds())
}

type lookArgs struct {
	Desk base.Address `json:"desk"`
	Slot base.Time    `json:"slot"`
	// Try tells a new job from one that a crash left marked as running.
	Try int `json:"try"`
}

func (lookArgs) Kind() string { return "look" }

type scheduler struct {
	river.WorkerDefaults[lookArgs]
	pool   *pgxpool.Pool
	log    *slog.Logger
	desks  map[base.Address]Desk
	client *river.Client[pgx.Tx]

	now     func() time.Time
	started time.Time
	working sync.RWMutex // each look holds it for reading
}

// Run looks at the desks, each in its slots, until ctx ends.
func Run(ctx context.Context, pool *pgxpool.Pool, desks []Desk, now func() base.Time, log *slog.Logger) error {
	s := &scheduler{pool: pool, log: log, desks: map[base.Address]Desk{}, now: func() time.Time { return time.UnixMilli(int64(now())) }}
	s.started = s.now()
	queues := map[string]river.QueueConfig{}
	for i, desk := range desks {
		if desk.Every < time.Second {
			return fmt.Errorf("desk %s: looks must be at least a second apart", desk.Address)
		}
		desk.turn = i
		s.desks[desk.Address] = desk
		queues[desk.Address.String()] = river.QueueConfig{MaxWorkers: 1}
	}
	riverLog := slog.New(quieter{log.Handler(), new(sync.Map)})
	if err := migrate(ctx, pool, riverLog); ctx.Err() != nil {
		return nil //nolint:nilerr // It was told to stop.
	} else if err != nil {
		return fmt.Errorf("making the job queue's tables: %w", err)
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, s)
	var err error
	s.client, err = river.NewClient(riverpgxv5.New(pool), &river.Config{
		Queues:  queues,
		Workers: workers,
		Logger:  riverLog,
		// There is no LISTEN behind PgBouncer.
		PollOnly:                    true,
		MaxAttempts:                 1,
		JobTimeout:                  lookLimit,
		CompletedJobRetentionPeriod: time.Hour,
		DiscardedJobRetentionPeriod: 24 * time.Hour,
	})
	if err != nil {
		return err
	}
	if err := s.client.Start(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("starting the job queue: %w", err)
	}
	var tending sync.WaitGroup
	for _, desk := range s.desks {
		tending.Go(func() { s.tend(ctx, desk) })
	}
	tending.Wait()
	s.working.Lock()
	s.working.Unlock() //nolint:staticcheck // Taking the lock has waited for the looks in flight.
	select {
	case <-s.client.Stopped():
	case <-time.After(stopLimit):
	}
	return nil
}

func (s *scheduler) tend(ctx context.Context, desk Desk) {
	for {
		if err := s.offer(ctx, desk); err != nil && ctx.Err() == nil {
			s.log.Warn("could not schedule a look", "desk", desk.Address, "error", err)
		}
		if desk.Between != nil {
			if err := desk.Between(ctx); err != nil && ctx.Err() == nil {
				s.log.Warn("could not finish what was left open", "desk", desk.Address, "error", err)
			}
		}
		next := time.UnixMilli(int64(desk.slot(s.now()))).Add(desk.Every)
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(next.Sub(s.now()), checkEvery)):
		}
	}
}

func (s *scheduler) offer(ctx context.Context, desk Desk) error {
	slot := desk.slot(s.now())
	if desk.slot(s.due(desk, slot)) != slot {
		return nil // the process started too late in this slot for the desk to have a turn
	}
	tries, wanted, err := lease.Wanted(ctx, s.pool, desk.Address, slot)
	if err != nil || !wanted {
		return err
	}
	_, err = s.client.Insert(ctx, lookArgs{desk.Address, slot, tries}, &river.InsertOpts{
		Queue: desk.Address.String(),
		// The period frees a job that ended before it could count as a try.
		UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: time.Minute},
	})
	return err
}

// Work implements river.Worker. A failed look is no failed job: offer decides
// whether to try again.
func (s *scheduler) Work(ctx context.Context, job *river.Job[lookArgs]) error {
	s.working.RLock()
	defer s.working.RUnlock()
	desk := s.desks[job.Args.Desk]
	if job.Args.Slot != desk.slot(s.now()) || ctx.Err() != nil {
		return nil //nolint:nilerr // A look that is no longer wanted is no failed job.
	}
	if wait := s.due(desk, job.Args.Slot).Sub(s.now()); wait > 0 {
		return river.JobSnooze(wait)
	}
	if _, wanted, err := lease.Wanted(ctx, s.pool, desk.Address, job.Args.Slot); err != nil || !wanted {
		return err
	}
	err := desk.Look(ctx, job.Args.Slot)
	if err != nil && !errors.Is(err, lease.ErrDone) && !errors.Is(err, lease.ErrHeld) && !errors.Is(err, context.Canceled) {
		s.log.Warn("look failed", "desk", desk.Address, "slot", job.Args.Slot, "error", err)
	}
	return nil
}
