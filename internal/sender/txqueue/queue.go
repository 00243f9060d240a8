// Package txqueue sends calls to Desks with one key, so that none is lost or
// doubled, whatever dies when.
//
// All its state is in Postgres. An action is planned before anything is signed,
// each signed attempt is stored before it is broadcast, and the action stays
// pending until the chain shows how it ended. A key has at most one pending
// action. That row is the key's turn, and whoever wants the next turn brings it
// to its end, so no process depends on another being alive.
package txqueue

import (
	"context"
	"crypto/ecdsa"
	"fmt"
	"sync/atomic"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/internal/sender/events"
	"github.com/sealbook/sealbook/shared/base"
)

// MaxWaits bounds a caller's waits for the turn. It is only a backstop: a decision goes stale long before.
const MaxWaits = 200

// ErrNoTurn is for a caller that has waited MaxWaits times.
var ErrNoTurn = fmt.Errorf("the key's turn did not come: %w", env.ErrNotNow)

// A Queue is safe for concurrent use.
type Queue struct {
	*env.Env
	Events *events.Reader // which tells the queue what has landed
	Signer base.Address   // zero without a key

	key *ecdsa.PrivateKey
	// waiting lines up this process's callers, so that only one of them polls.
	// Nothing but the RPC's load depends on it.
	waiting chan struct{}
	gasLow  atomic.Bool // as of the last balance that was checked
}

// New makes a queue. With a nil key it only follows what was signed before.
func New(e *env.Env, key *ecdsa.PrivateKey) *Queue {
	q := &Queue{Env: e, key: key, waiting: make(chan struct{}, 1)}
	q.Events = &events.Reader{Env: e, Actions: q}
	if key != nil {
		q.Signer = base.Address(crypto.PubkeyToAddress(key.PublicKey))
	}
	return q
}

// CanSign reports whether the queue has a key.
func (q *Queue) CanSign() bool { return q.key != nil }

// Enter waits until this process's earlier callers have left.
func (q *Queue) Enter(ctx context.Context) (leave func(), err error) {
	select {
	case q.waiting <- struct{}{}:
		return func() { <-q.waiting }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ClearTurn brings the pending action of the key or of the desk, if there is one,
// to its end. The caller must have entered.
func (q *Queue) ClearTurn(ctx context.Context, desk base.Address) (waited bool, err error) {
	pending, err := findAction(ctx, q.Pool,
		`status = 'pending' AND (desk = $1 OR chain_id = $2 AND signer = $3)`, desk[:], q.ChainID, q.Signer[:])
	if err != nil || pending == nil {
		return false, err
	}
	_, err = q.Await(ctx, pending.id)
	return true, err
}

// Settle brings the desk's pending action, if it has one, to its end.
func (q *Queue) Settle(ctx context.Context, desk base.Address) error {
	pending, err := findAction(ctx, q.Pool, `desk = $1 AND status = 'pending'`, desk[:])
	if err != nil || pending == nil {
		return err
	}
	leave, err := q.Enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	_, err = q.Await(ctx, pending.id)
	return err
}

// CheckSettled gives [env.ErrNotNow] while the desk has a pending move.
func (q *Queue) CheckSettled(ctx context.Context, desk base.Address) error {
	pending, err := findAction(ctx, q.Pool, `desk = $1 AND status = 'pending' AND purpose = 'move'`, desk[:])
	if err != nil || pending == nil {
		return err
	}
	return fmt.Errorf("the move of record %d is still pending: %w", pending.RecordSeq, env.ErrNotNow)
}
