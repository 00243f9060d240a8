// Package sender puts a desk's decisions on the chain, so that no trade is
// lost, doubled or sent without its record, whatever dies when.
//
// It joins three parts. Package txqueue sends each call and follows it to its
// end, package events keeps the database in step with the Desk, and package
// checkpoint decides when a checkpoint is needed.
//
// A decision reaches the chain in three steps, each of which is committed:
//
//  1. The record, with the call that will carry its fingerprint.
//  2. The signed transaction, before it is broadcast. After a crash the same bytes
//     are sent again. One that is underpriced, or not mined in 30 seconds, is replaced
//     by one that pays 12.5% more, up to 16 times the going fee.
//  3. The Desk's event, the seal and the result.
//
// A missing receipt never ends an action, because an RPC that lags gives the same
// answer. An action is landed once the Desk's head includes its event, and dead if
// its hash is still unspent after its deadline.
//
// Before it sends anything, the sender compares the Desk's seq and head with the
// database. It stores an action of the owner's, or one that a record describes, and
// carries on; any other stops the desk. It finds missed actions in the Desk's logs.
// If the RPC gives few blocks' logs at a time, it also uses known receipts, and the
// Desk's seq at past blocks.
//
// If the Desk has fewer actions than before, the sender waits until their deadlines
// pass, and then checkpoints the dropped hashes again in order. That restores the
// head that the records quote, which depends only on the hashes and their order.
package sender

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/sender/checkpoint"
	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/internal/sender/events"
	"github.com/sealbook/sealbook/internal/sender/txqueue"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// Errors to test for with errors.Is.
var (
	// ErrNotNow marks what passes by itself. Write no record on it.
	ErrNotNow = env.ErrNotNow
	// ErrScanning is an ErrNotNow that has made progress, so that it can be tried again at once.
	ErrScanning = events.ErrScanning
	ErrNoKey    = checkpoint.ErrNoKey
	ErrLowGas   = transact.ErrLowGas
)

// The types that callers share with the parts.
type (
	State  = events.State
	Done   = txqueue.Done
	Status = txqueue.Status
)

// How an action stands.
const (
	Pending  = txqueue.Pending
	Landed   = txqueue.Landed
	Reverted = txqueue.Reverted
	Dead     = txqueue.Dead
)

// SealEvery is the longest that a desk with an unsealed record goes without a seal.
const SealEvery = base.Day

// Config is what a Sender works with.
type Config struct {
	Pool    *pgxpool.Pool
	RPC     *evm.Client // may be nil for a desk that is only appended to
	ChainID uint64
	Key     *ecdsa.PrivateKey // nil never signs

	// The rest may be left out.
	Now   func() base.Time
	Sleep func(context.Context, time.Duration) error
	Log   *slog.Logger
}

// A Sender sends with one key on one chain. It is safe for concurrent use.
type Sender struct {
	*env.Env
	key    *ecdsa.PrivateKey
	queue  *txqueue.Queue
	events *events.Reader
	sealer *checkpoint.Sealer
}

// New makes a Sender. Now, Sleep and Log default to the real clock and silence.
func New(c Config) *Sender {
	e := &env.Env{Pool: c.Pool, Ledger: ledger.New(c.Pool), RPC: c.RPC, ChainID: c.ChainID, Now: c.Now, Sleep: c.Sleep, Log: c.Log}
	if e.Now == nil {
		e.Now = clock.Now
	}
	if e.Sleep == nil {
		e.Sleep = transact.Sleep
	}
	if e.Log == nil {
		e.Log = slog.New(slog.DiscardHandler)
	}
	queue := txqueue.New(e, c.Key)
	return &Sender{Env: e, key: c.Key, queue: queue, events: queue.Events, sealer: &checkpoint.Sealer{Env: e, Events: queue.Events, Queue: queue}}
}

// Settle brings the desk's pending action, if it has one, to its end.
func (s *Sender) Settle(ctx context.Context, desk base.Address) error {
	return s.queue.Settle(ctx, desk)
}

// Pause pauses the Desk with the operator's key, and waits until that is mined. It
// carries no hash and does not wait for the key's turn: an action whose nonce it takes is signed again.
func (s *Sender) Pause(ctx context.Context, address base.Address) error {
	if s.key == nil {
		return ErrNoKey
	}
	account := transact.Account{RPC: s.RPC, ChainID: s.ChainID, Key: s.key}
	tx, err := account.Sign(ctx, transact.Message{To: address, Data: desk.At(address).Pause().Data}, 0)
	if err != nil {
		return err
	}
	receipt, err := account.Deliver(ctx, tx)
	if err == nil && !receipt.OK {
		err = fmt.Errorf("transaction %s reverted", receipt.TxHash)
	}
	return err
}

// Synced is the finding of a cross-check.
type Synced struct {
	// Stop says why the desk must not trade, and after its first sentence what to do; "" if it may.
	Stop string
}

// Sync cross-checks the Desk's seq and head with the database, and stores what
// has happened since. After it the stored events end exactly at state.
//
// If a reorganisation has dropped actions for good, Sync checkpoints their
// hashes again, and then gives ErrNotNow, since state is out of date.
func (s *Sender) Sync(ctx context.Context, desk base.Address, state State) (Synced, error) {
	if err := s.queue.CheckSettled(ctx, desk); err != nil {
		return Synced{}, err
	}
	stop, err := s.sealer.Prepare(ctx, desk, state, false)
	if err == nil && stop == "" {
		stop, err = s.events.Forked(ctx, desk)
	}
	return Synced{string(stop)}, err
}

// Refresh is Sync at the latest block, for a caller that makes no look.
func (s *Sender) Refresh(ctx context.Context, desk base.Address) (State, Synced, error) {
	for repaired := false; ; repaired = true {
		state, err := s.events.ReadLatest(ctx, desk)
		if err != nil {
			return State{}, Synced{}, err
		}
		synced, err := s.Sync(ctx, desk, state)
		if repaired || !errors.Is(err, checkpoint.ErrRepaired) {
			return state, synced, err
		}
	}
}

// Events gives the Desk's events after one seq and up to another, as Sync stored them.
func (s *Sender) Events(ctx context.Context, desk base.Address, after, through uint64) ([]evm.Event, error) {
	return s.events.Between(ctx, desk, after, through)
}

// Lacking names an action of the operator that Sync has stored and whose record is not here, or is "".
func (s *Sender) Lacking(ctx context.Context, desk base.Address) (string, error) {
	return s.events.Lacking(ctx, desk)
}

// Resume lifts the stops that the owner may lift, and reports whether there was
// one. It gives an error for a stop that must stay.
func (s *Sender) Resume(ctx context.Context, desk base.Address) (lifted bool, err error) {
	return s.events.Resume(ctx, desk)
}

// CheckGas gives ErrLowGas if a node would refuse a trade from a key with this
// balance. Call it before a question is asked. It makes no RPC call.
func (s *Sender) CheckGas(ctx context.Context, balance *big.Int, baseFee uint64) error {
	return s.queue.CheckGas(ctx, txqueue.Move, balance, baseFee)
}

// Seal checkpoints the newest record if the daily seal is due, or a paper or
// shadow trade is unsealed. Without a key, it does nothing.
func (s *Sender) Seal(ctx context.Context, desk base.Address) error {
	return s.sealer.IfDue(ctx, desk, SealEvery)
}

// SealAfter is Seal with another interval than a day since the last seal.
func (s *Sender) SealAfter(ctx context.Context, desk base.Address, interval base.Time) error {
	return s.sealer.IfDue(ctx, desk, interval)
}

// SealNow checkpoints the newest record unless it is sealed, and gives the seal that covers it.
func (s *Sender) SealNow(ctx context.Context, desk base.Address) (ledger.Seal, error) {
	return s.sealer.Newest(ctx, desk)
}

// Unsealed gives the oldest record that no seal covers, or nil.
func (s *Sender) Unsealed(ctx context.Context, desk base.Address) (*record.Record, error) {
	return s.sealer.Unsealed(ctx, desk)
}
