package agent

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/agent/internal/sender"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Sealer ties records that some other program appends to their Desk. It
// shares the agent's journal, so the two may use one key at the same time.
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

// NewSealer checks that the RPC is on the chain of the desk's records. With a
// nil key it can only sync.
func NewSealer(ctx context.Context, pool *pgxpool.Pool, rpc *evm.Client, desk base.Address, key *ecdsa.PrivateKey, log *slog.Logger) (*Sealer, error) {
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

// Sync reads the Desk's events into the ledger's seals.
func (s *Sealer) Sync(ctx context.Context) (Standing, error) {
	if err := s.sender.Settle(ctx, s.desk); err != nil {
		return Standing{}, err
	}
	state, synced, err := s.sender.Refresh(ctx, s.desk)
	if err != nil {
		return Standing{}, err
	}
	through, err := s.ledger.SealedThrough(ctx, s.desk)
	return Standing{state.Seq, through, synced.Stop}, err
}

// Seal checkpoints the newest record now, unless it is sealed, and gives the
// seal that covers it.
func (s *Sealer) Seal(ctx context.Context) (ledger.Seal, error) {
	if _, err := s.ledger.Last(ctx, s.desk); errors.Is(err, ledger.ErrNotFound) {
		return ledger.Seal{}, fmt.Errorf("desk %s has no records to seal: 'sealbook append' adds them", s.desk)
	}
	covering, err := s.sender.SealNow(ctx, s.desk)
	if err != nil {
		return ledger.Seal{}, err
	}
	seals, err := s.ledger.Seals(ctx, s.desk, int64(covering), int64(covering))
	if err != nil || len(seals) == 0 {
		return ledger.Seal{}, cmp.Or(err, sender.ErrNotNow)
	}
	return seals[0], nil
}

// Watch syncs every minute, and seals once the last seal is a day old, until
// ctx ends. It logs what fails, and carries on.
func (s *Sealer) Watch(ctx context.Context) {
	log := s.sender.Log.With("desk", s.desk)
	var before Standing
	var trouble string
	for ctx.Err() == nil {
		err := s.sender.Seal(ctx, s.desk)
		now, syncErr := s.Sync(ctx)
		if err = cmp.Or(err, syncErr); err == nil {
			trouble = ""
		} else if ctx.Err() == nil && err.Error() != trouble {
			trouble = err.Error()
			log.Warn("will try again", "error", err)
		}
		if syncErr == nil && now != before {
			log.Info("synced", "actions", now.Actions, "sealedThrough", now.SealedThrough)
			if now.Fault != "" && now.Fault != before.Fault {
				log.Error("the owner must look into this", "reason", now.Fault)
			}
			before = now
		}
		_ = s.sender.Sleep(ctx, time.Minute) // it fails only when ctx ends
	}
}
