// Package seal ties a desk's records to the chain for whoever does not trade: the gateway,
// `seal` and `sync`. It creates the Desk where that is its operator's to do.
// It sends through package sender, as the agent does.
package seal

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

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
	key    *ecdsa.PrivateKey

	forecasts ledger.Forecasts

	// deployer is the operator that is to create the Desk, with this owner. It is zero for a Desk that is said to exist.
	deployer, owner base.Address
	deployed        atomic.Bool // whether that Desk has been seen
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
	chainID, err := recordedChain(ctx, pool, desk)
	if err != nil {
		return nil, err
	}
	s := newSealer(desk, sender.Config{Pool: pool, RPC: rpc, ChainID: chainID, Key: key, Log: log})
	return s, s.checkChain(ctx)
}

// recordedChain is the chain of a desk's records, or 0 if it has none.
func recordedChain(ctx context.Context, pool *pgxpool.Pool, desk base.Address) (uint64, error) {
	stored, err := ledger.New(pool).Desk(ctx, desk)
	if errors.Is(err, ledger.ErrNotFound) {
		return 0, nil
	}
	return stored.ChainID, err
}

func newSealer(desk base.Address, c sender.Config) *Sealer {
	return &Sealer{desk: desk, sender: sender.New(c), ledger: ledger.New(c.Pool), key: c.Key, forecasts: ledger.Forecasts{Desk: desk}}
}

// Sync reads the Desk's events into the ledger's seals, and stores its state and balances for the pages.
func (s *Sealer) Sync(ctx context.Context) (standing Standing, err error) {
	if err := s.findDesk(ctx); err != nil {
		return Standing{}, err
	}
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
	if err := s.Deploy(ctx); err != nil {
		return seal, err
	}
	err = s.whileScanning(func() (err error) {
		seal, err = s.sender.SealNow(ctx, s.desk)
		return err
	})
	err = s.withFunding(ctx, err)
	// Whether it sealed or was stopped, the pages should show how the desk stands.
	if !errors.Is(err, sender.ErrNotNow) && !errors.Is(err, evm.ErrUnreachable) {
		if _, syncErr := s.Sync(ctx); syncErr != nil && err == nil {
			s.sender.Log.Warn("the pages may not show the Desk's present state", "desk", s.desk, "error", syncErr)
		}
	}
	if err != nil {
		return seal, err
	}
	if block, err := s.sender.RPC.Header(ctx, evm.Latest); err == nil {
		s.revealEnded(ctx, block.Time)
	}
	return seal, nil
}

// revealEnded publishes the private forecasts that have ended by both clocks, so that a fast one reveals nothing early.
func (s *Sealer) revealEnded(ctx context.Context, chainTime base.Time) {
	now := s.sender.Now()
	if _, err := s.forecasts.RevealEnded(ctx, s.ledger, min(now, chainTime)); err != nil && ctx.Err() == nil {
		s.sender.Log.Warn("a forecast that has ended is still withheld", "error", err)
	}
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
