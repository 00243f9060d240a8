// Package sender puts a desk's decisions on the chain, so that no trade is
// lost, doubled or sent without its record, whatever dies when.
//
// All its state is in Postgres. An action is planned in the transaction that
// appends its record; every signed attempt is written before it is broadcast;
// and the action stays pending until the chain shows how it ended. A key has at
// most one pending action. That row is the key's turn, and whoever wants the
// next turn brings it to its end, so no process depends on another being alive.
//
// The package also keeps the ledger's seals equal to the Desk's events, mends
// what a reorganisation drops, and sends the daily seal.
package sender

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/agent/internal/lease"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

// ErrNotNow marks what passes by itself: a replica that lags, an action whose
// end is not yet known, a reorganisation under repair. Write no record on it.
var ErrNotNow = errors.New("try again shortly")

// ErrNoKey is the answer to a move when the sender has no key.
var ErrNoKey = errors.New("there is no operator's key to send with")

// Config is what a Sender works with.
type Config struct {
	Pool    *pgxpool.Pool
	RPC     *evm.Client // may be nil for a desk that is only appended to
	ChainID uint64
	Key     *ecdsa.PrivateKey // nil never signs
	Now     func() base.Time
	Sleep   func(context.Context, time.Duration) error
	Log     *slog.Logger
}

// A Sender sends with one key on one chain. It is safe for concurrent use.
type Sender struct {
	Config
	ledger *ledger.Ledger
	signer base.Address
	// queue lines up this process's callers, so that only one of them polls.
	// Nothing but the RPC's load depends on it.
	queue chan struct{}
}

// New makes a Sender. Now, Sleep and Log default to the real clock and silence.
func New(config Config) *Sender {
	s := &Sender{Config: config, ledger: ledger.New(config.Pool), queue: make(chan struct{}, 1)}
	if s.Key != nil {
		s.signer = base.Address(crypto.PubkeyToAddress(s.Key.PublicKey))
	}
	if s.Now == nil {
		s.Now = func() base.Time { return base.Time(time.Now().UnixMilli()) }
	}
	if s.Sleep == nil {
		s.Sleep = sleep
	}
	if s.Log == nil {
		s.Log = slog.New(slog.DiscardHandler)
	}
	return s
}

func sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(span):
		return nil
	}
}

// A Decision is a record to append, and the move that it announces, if any.
type Decision struct {
	Entry ledger.Entry
	Move  *Move
	// Also, if not nil, runs in the transaction that appends the record.
	Also func(context.Context, pgx.Tx) error
}

// A Move is a trade or a vault move.
type Move struct {
	Kind             evm.EventKind
	Token            base.Address // of a trade
	AmountIn, MinOut *big.Int
	Deadline         int64 // in seconds since 1970
}

// Status is how an action stands.
type Status string

// An action is pending until it has landed, has been refused by the Desk, or
// can no longer land.
const (
	Pending  Status = "pending"
	Landed   Status = "landed"
	Reverted Status = "reverted"
	Dead     Status = "dead"
)

// Done is an appended record, and what became of its action.
type Done struct {
	Seq         int64
	Fingerprint base.Hash
	Status      Status // "" for a record with no move
	Reason      string // why it reverted or is dead
	BlockNumber uint64 // at which it ended
}

// Append appends a record that has no move.
func (s *Sender) Append(ctx context.Context, desk base.Address, decision Decision) (Done, error) {
	if decision.Move != nil {
		return Done{}, errors.New("a move needs the key's turn: use Act")
	}
	done, _, err := s.commit(ctx, desk, decision)
	return done, err
}

// Act waits for the key's turn, appends what decide then gives, and sees its
// move through. decide is called again after each wait, with the time, so that
// it can give up a decision that has gone stale; only its last answer counts.
//
// If the move's end is still unknown well after its deadline, Act gives the
// record with the status Pending, and ErrNotNow. Settle takes it up again.
func (s *Sender) Act(ctx context.Context, desk base.Address, decide func(now base.Time) (Decision, error)) (Done, error) {
	leave, err := s.enter(ctx)
	if err != nil {
		return Done{}, err
	}
	defer leave()
	for range maxWaits {
		decision, err := decide(s.Now())
		switch {
		case err != nil:
			return Done{}, err
		case decision.Move == nil:
			return s.Append(ctx, desk, decision)
		case s.Key == nil:
			return Done{}, ErrNoKey
		}
		waited, err := s.clearTurn(ctx, desk)
		if err != nil {
			s.Log.Warn("waiting for the key's turn", "desk", desk, "error", err)
			if err := s.Sleep(ctx, slowPoll); err != nil {
				return Done{}, err
			}
		}
		if waited || err != nil {
			continue
		}
		done, planned, err := s.commit(ctx, desk, decision)
		if errors.Is(err, errTurnTaken) {
			continue
		}
		if err != nil {
			return done, err
		}
		done.Status = Pending
		ended, err := s.seeThrough(ctx, planned)
		return cmp.Or(ended, done), err
	}
	return Done{}, errNoTurn
}

var errNoTurn = fmt.Errorf("the key's turn did not come: %w", ErrNotNow)

// maxWaits is only a backstop: a decision goes stale long before.
const maxWaits = 200

// Settle brings the desk's pending action, if it has one, to its end.
func (s *Sender) Settle(ctx context.Context, desk base.Address) error {
	pending, err := findAction(ctx, s.Pool, `desk = $1 AND status = 'pending'`, desk[:])
	if err != nil || pending == nil {
		return err
	}
	leave, err := s.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	_, err = s.seeThrough(ctx, pending.id)
	return err
}

func (s *Sender) enter(ctx context.Context) (leave func(), err error) {
	select {
	case s.queue <- struct{}{}:
		return func() { <-s.queue }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// clearTurn ends the action that stands between this key and this desk, if any.
func (s *Sender) clearTurn(ctx context.Context, desk base.Address) (waited bool, err error) {
	pending, err := findAction(ctx, s.Pool,
		`status = 'pending' AND (desk = $1 OR chain_id = $2 AND signer = $3)`, desk[:], s.ChainID, s.signer[:])
	if err != nil || pending == nil {
		return false, err
	}
	_, err = s.seeThrough(ctx, pending.id)
	return true, err
}

// commit writes a record and the plan of its move, or neither.
func (s *Sender) commit(ctx context.Context, desk base.Address, decision Decision) (done Done, planned int64, err error) {
	err = s.inTx(ctx, func(tx pgx.Tx) error {
		if err := lease.Fence(ctx, tx); err != nil {
			return err
		}
		appended, err := s.ledger.In(tx).Append(ctx, s.ChainID, desk, decision.Entry)
		if err != nil {
			return err
		}
		done = Done{Seq: appended.Seq, Fingerprint: appended.Fingerprint}
		if decision.Move != nil {
			if planned, err = s.planMove(ctx, tx, desk, done, decision.Move); err != nil {
				return err
			}
		}
		if decision.Also != nil {
			return decision.Also(ctx, tx)
		}
		return nil
	})
	if err != nil {
		return Done{}, 0, err
	}
	return done, planned, nil
}

func (s *Sender) planMove(ctx context.Context, tx pgx.Tx, desk base.Address, done Done, move *Move) (int64, error) {
	rec, err := recordOf(ctx, tx, desk, done.Fingerprint)
	if err != nil {
		return 0, err
	}
	// The least that may happen must be what the record says, or a reader's check would fail.
	if !verify.Describes(rec, evm.Event{Kind: move.Kind, Token: move.Token, In: move.AmountIn, Out: move.MinOut}) {
		return 0, fmt.Errorf("record %d does not describe the move that was to carry its fingerprint", done.Seq)
	}
	planned := &action{
		desk: desk, purpose: forMove, hash: done.Fingerprint, recordSeq: done.Seq,
		calldata: move.calldata(done.Fingerprint), deadline: base.Time(move.Deadline) * base.Second,
		before: quoted(rec),
	}
	if err := s.plan(ctx, tx, planned); err != nil {
		return 0, err
	}
	return planned.id, s.storeResult(ctx, tx, planned, outcome{status: Pending, at: s.Now()})
}

// inTx runs work in a transaction that the server ends if this process freezes
// inside it, so that its locks and its claim on the turn go too.
func (s *Sender) inTx(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.Pool, pgx.TxOptions{
		BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '15s'`,
	}, work)
}
