// Package seal ties a desk's records to the chain for whoever does not trade: the gateway,
// `seal` and `sync`. It sends through package sender, as the agent does.
package seal

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/sender"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Sealer ties records that some other program appends to their Desk. It
// shares the agent's transaction queue, so the two may use one key at the same time.
type Sealer struct {
	desk   base.Address
	sender *sender.Sender
	ledger *ledger.Ledger
}

// A Standing is how far a desk's records are sealed.
type Standing struct {
	Actions       uint64 // the Desk's seq(); the ledger now holds a seal for each
	SealedThrough int64  // the highest seq whose fingerprint is on the chain, or 0
	Fault         string // what the owner must look into, or ""
}

// New checks that the RPC is on the chain of the desk's records. With a
// nil key it can only sync.
func New(ctx context.Context, pool *pgxpool.Pool, rpc *evm.Client, desk base.Address, key *ecdsa.PrivateKey, log *slog.Logger) (*Sealer, error) {
	chainID, err := rpc.ChainID(ctx)
	if err != nil {
		return nil, err
	}
	s := &Sealer{desk, sender.New(sender.Config{Pool: pool, RPC: rpc, ChainID: chainID, Key: key, Log: log}), ledger.New(pool)}
	last, err := s.ledger.Last(ctx, desk)
	if err != nil && !errors.Is(err, ledger.ErrNotFound) {
		return nil, err
	}
	if err == nil && uint64(last.ChainID) != chainID {
		return nil, fmt.Errorf("the desk's records are for chain %d, but %s is on chain %d", last.ChainID, rpc.Name(), chainID)
	}
	return s, nil
}

// Sync reads the Desk's events into the ledger's seals, and stores its state and balances for the pages.
func (s *Sealer) Sync(ctx context.Context) (standing Standing, err error) {
	unpublished := deskstate.Publish(ctx, s.sender.RPC, s.ledger, s.desk)
	err = s.whileScanning(func() error {
		if err := s.sender.Settle(ctx, s.desk); err != nil {
			return err
		}
		now, synced, err := s.sender.Refresh(ctx, s.desk)
		standing.Actions, standing.Fault = now.Seq, synced.Stop
		return err
	})
	if err != nil {
		return Standing{}, err
	}
	standing.SealedThrough, err = s.ledger.SealedThrough(ctx, s.desk)
	return standing, cmp.Or(err, unpublished, s.publishStop(ctx, standing.Fault))
}

// publishStop stores why the desk is stopped: for this fault, or else for the agent's own reason.
func (s *Sealer) publishStop(ctx context.Context, fault string) error {
	agents, err := deskstate.Stopped(ctx, s.sender.Pool, s.desk)
	if err != nil {
		return err
	}
	return s.ledger.SetStopped(ctx, s.desk, deskstate.PublicReason(cmp.Or(fault, agents)))
}

// Seal checkpoints the newest record now, unless it is sealed, and gives the
// seal that covers it. It sends nothing while the Desk has an action of the
// operator that the ledger's records do not account for.
func (s *Sealer) Seal(ctx context.Context) (seal ledger.Seal, err error) {
	if _, err := s.ledger.Last(ctx, s.desk); errors.Is(err, ledger.ErrNotFound) {
		return seal, fmt.Errorf("desk %s has no records to seal: 'sealbook append' adds them", s.desk)
	}
	err = s.whileScanning(func() (err error) {
		seal, err = s.sender.SealNow(ctx, s.desk)
		return err
	})
	// Whether it sealed or was stopped, the pages should show how the desk stands.
	if !errors.Is(err, sender.ErrNotNow) && !errors.Is(err, evm.ErrUnreachable) {
		if _, syncErr := s.Sync(ctx); syncErr != nil && err == nil {
			s.sender.Log.Warn("the pages may not show the Desk's present state", "desk", s.desk, "error", syncErr)
		}
	}
	return seal, err
}

// whileScanning repeats work until a long search for the Desk's events has come to its end.
func (s *Sealer) whileScanning(work func() error) error {
	for {
		err := work()
		if !errors.Is(err, sender.ErrScanning) {
			return err
		}
		s.sender.Log.Info("still searching", "desk", s.desk, "progress", err)
	}
}

// Watch syncs every minute, and seals once the last seal is a day old, until
// ctx ends. It logs what fails, and carries on.
func (s *Sealer) Watch(ctx context.Context) { s.watch(ctx, daily, time.Minute) }

// WatchEvery is Watch, but seals each record within an interval of its being
// appended. It sends nothing while every record is sealed.
func (s *Sealer) WatchEvery(ctx context.Context, interval time.Duration) {
	// One margin is for noticing a record, and one for the transaction to land.
	margin := min(interval/20, time.Minute)
	s.watch(ctx, min(interval-2*margin, daily), max(margin, 10*time.Millisecond))
}

// watch seals what is unsealed whenever the last seal is gap old.
func (s *Sealer) watch(ctx context.Context, gap, poll time.Duration) {
	w := watcher{Sealer: s, gap: base.Time(gap.Milliseconds()), log: s.sender.Log.With("desk", s.desk)}
	for ctx.Err() == nil {
		pause := poll
		if err := w.round(ctx); err == nil {
			w.trouble = ""
		} else if pause = max(poll, afterFailure); ctx.Err() == nil && err.Error() != w.trouble {
			w.trouble = err.Error()
			w.log.Warn("will try again", "error", err)
		}
		_ = s.sender.Sleep(ctx, pause) // it fails only when ctx ends
	}
}

const (
	daily        = time.Duration(sender.SealEvery) * time.Millisecond
	syncEvery    = base.Minute
	afterFailure = 5 * time.Second
)

// A watcher is what watch remembers between rounds.
type watcher struct {
	*Sealer
	gap base.Time
	log *slog.Logger

	standing Standing
	syncedAt base.Time
	trouble  string // the error last logged
	// The oldest unsealed record, and when this process first saw it so.
	waiting      int64
	waitingSince base.Time
}

func (w *watcher) round(ctx context.Context) error {
	sealed, sealErr := w.sealIfDue(ctx)
	now := w.sender.Now()
	if since := now - w.syncedAt; !sealed && since >= 0 && since < syncEvery {
		return sealErr
	}
	standing, err := w.Sync(ctx)
	if err != nil {
		return cmp.Or(sealErr, err)
	}
	if standing != w.standing {
		w.log.Info("synced", "actions", standing.Actions, "sealedThrough", standing.SealedThrough)
	}
	if standing.Fault != "" && standing.Fault != w.standing.Fault {
		w.log.Error("the owner must look into this", "reason", standing.Fault)
	}
	w.standing, w.syncedAt = standing, now
	return sealErr
}

func (w *watcher) sealIfDue(ctx context.Context) (sealed bool, err error) {
	oldest, err := w.sender.Unsealed(ctx, w.desk)
	if err != nil || oldest == nil {
		return false, err
	}
	now, gap := w.sender.Now(), w.gap
	if oldest.Seq != w.waiting {
		w.waiting, w.waitingSince = oldest.Seq, now
	}
	// The last seal is dated by the chain, whose clock may be ahead of ours.
	if now-w.waitingSince >= gap {
		gap = 0
	}
	if err := w.sender.SealAfter(ctx, w.desk, gap); err != nil {
		return false, err
	}
	oldest, err = w.sender.Unsealed(ctx, w.desk)
	return oldest == nil || oldest.Seq != w.waiting, err
}
