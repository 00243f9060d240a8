package txqueue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/internal/sender/events"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
)

// ErrTurnTaken is the refusal of [Queue.Plan] while the key or the desk has a pending action.
var ErrTurnTaken = errors.New("another action has the turn")

// A Purpose is what an action is for.
type Purpose string

// The purposes.
const (
	Move   Purpose = "move"
	Seal   Purpose = "seal"
	Repair Purpose = "repair" // a checkpoint that must land in one exact place
)

// A Plan is one call to a Desk, as it is stored before anything is signed.
type Plan struct {
	Desk      base.Address
	Purpose   Purpose
	Hash      base.Hash // the fingerprint that the call carries
	RecordSeq int64
	Calldata  []byte
	Deadline  base.Time
	Before    events.Position // what the call builds on
}

// An action is a stored plan, with its attempts and how it stands.
type action struct {
	Plan
	id         int64
	signer     base.Address
	status     Status
	reason     string
	endedBlock uint64
	attempts   []*types.Transaction // signed for it, oldest first
}

func (a *action) done() Done {
	return Done{Seq: a.RecordSeq, Fingerprint: a.Hash, Status: a.status, Reason: a.reason, BlockNumber: a.endedBlock}
}

func (a *action) message() transact.Message {
	return transact.Message{From: a.signer, To: a.Desk, Data: a.Calldata}
}

// findAction gives the newest action that meets the condition, or nil.
func findAction(ctx context.Context, db env.Querier, condition string, args ...any) (*action, error) {
	var a action
	var signed [][]byte
	err := db.QueryRow(ctx, `
		SELECT id, signer, desk, purpose, decision_hash, record_seq, calldata, deadline, seq_before, head_before,
		       status, reason, ended_block, ARRAY(SELECT raw FROM attempts WHERE action_id = id ORDER BY n)
		FROM actions WHERE `+condition+` ORDER BY id DESC LIMIT 1`, args...).Scan(
		&a.id, env.Into(a.signer[:]), env.Into(a.Desk[:]), &a.Purpose, env.Into(a.Hash[:]), &a.RecordSeq, &a.Calldata,
		(*int64)(&a.Deadline), &a.Before.Seq, env.Into(a.Before.Head[:]), &a.status, &a.reason, &a.endedBlock, &signed)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the transaction queue: %w", err)
	}
	a.attempts, err = decodeAttempts(signed)
	return &a, err
}

func decodeAttempts(signed [][]byte) ([]*types.Transaction, error) {
	attempts := make([]*types.Transaction, len(signed))
	for i, raw := range signed {
		attempts[i] = new(types.Transaction)
		if err := attempts[i].UnmarshalBinary(raw); err != nil {
			return nil, fmt.Errorf("the transaction queue holds a damaged transaction: %w", err)
		}
	}
	return attempts, nil
}

// Plan stores a pending action in the caller's transaction, and so takes the
// turn of the key and of the desk. It gives the id that [Queue.Await] takes.
func (q *Queue) Plan(ctx context.Context, tx pgx.Tx, plan Plan) (id int64, err error) {
	err = tx.QueryRow(ctx, `
		INSERT INTO actions (chain_id, signer, desk, purpose, decision_hash, record_seq, calldata,
		                     planned_at, deadline, seq_before, head_before)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id`,
		q.ChainID, q.Signer[:], plan.Desk[:], plan.Purpose, plan.Hash[:], plan.RecordSeq, plan.Calldata,
		int64(q.Now()), int64(plan.Deadline), plan.Before.Seq, plan.Before.Head[:]).Scan(&id)
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		const deadlock = "40P01" // with the transaction that ends the action before
		switch {
		case refused.ConstraintName == "actions_turn_of_key", refused.ConstraintName == "actions_turn_of_desk", refused.Code == deadlock:
			return 0, ErrTurnTaken
		case refused.ConstraintName == "actions_one_move":
			return 0, fmt.Errorf("record %d has had its move already", plan.RecordSeq)
		}
	}
	if err != nil {
		return 0, err
	}
	return id, q.storeResult(ctx, tx, plan, result{status: Pending, at: q.Now()})
}

// ifUnchanged runs write unless the action has ended, or gained an attempt,
// since it was read. This is what makes a process that was frozen harmless.
func (q *Queue) ifUnchanged(ctx context.Context, a *action, write func(pgx.Tx) error) (wrote bool, err error) {
	err = q.InTx(ctx, func(tx pgx.Tx) error {
		// The lock comes first and alone, so that the read sees what it waited for.
		if _, err := tx.Exec(ctx, `SELECT FROM actions WHERE id = $1 FOR NO KEY UPDATE`, a.id); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, `
			SELECT status = 'pending' AND (SELECT count(*) FROM attempts WHERE action_id = id) = $2
			FROM actions WHERE id = $1`, a.id, len(a.attempts)).Scan(&wrote); err != nil || !wrote {
			return err
		}
		return write(tx)
	})
	return wrote && err == nil, err
}

// addAttempt reports whether the transaction is stored, and so may be broadcast.
func (q *Queue) addAttempt(ctx context.Context, a *action, signed *types.Transaction) (bool, error) {
	raw, err := signed.MarshalBinary()
	if err != nil {
		return false, err
	}
	return q.ifUnchanged(ctx, a, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO attempts (action_id, n, tx_hash, raw) VALUES ($1, $2, $3, $4)`,
			a.id, len(a.attempts)+1, signed.Hash().Bytes(), raw); err != nil {
			return err
		}
		return q.storeResult(ctx, tx, a.Plan, result{status: Pending, tx: base.Hash(signed.Hash()), at: q.Now()})
	})
}

// previousEnd is the block at which the key's previous action was seen to end.
func (q *Queue) previousEnd(ctx context.Context, a *action) (block uint64, err error) {
	err = q.Pool.QueryRow(ctx, `
		SELECT coalesce((SELECT ended_block FROM actions WHERE chain_id = $1 AND signer = $2 AND id < $3
		                 ORDER BY id DESC LIMIT 1), 0)`, q.ChainID, a.signer[:], a.id).Scan(&block)
	return block, err
}

// attemptsWithNonce are among the key's recent ones, oldest first. A node may still hold any of them.
func (q *Queue) attemptsWithNonce(ctx context.Context, nonce uint64) ([]*types.Transaction, error) {
	var signed [][]byte
	if err := q.Pool.QueryRow(ctx, `
		SELECT ARRAY(SELECT raw FROM attempts JOIN (
			SELECT id FROM actions WHERE chain_id = $1 AND signer = $2 ORDER BY id DESC LIMIT 50) recent ON id = action_id
			ORDER BY id, n)`, q.ChainID, q.Signer[:]).Scan(&signed); err != nil {
		return nil, err
	}
	attempts, err := decodeAttempts(signed)
	return slices.DeleteFunc(attempts, func(tx *types.Transaction) bool { return tx.Nonce() != nonce }), err
}

// FailedCheckpoints counts the key's checkpoints for a desk since the last that
// landed, up to eight, and gives the time at which the newest was planned.
func (q *Queue) FailedCheckpoints(ctx context.Context, desk base.Address) (failures int, last base.Time, err error) {
	// One that a reorganisation dropped had landed.
	err = q.Pool.QueryRow(ctx, `
		WITH recent AS (
			SELECT id, planned_at, status = 'landed' OR reason = $2 AS landed FROM actions
			WHERE desk = $1 AND purpose <> 'move' AND signer = $3 ORDER BY id DESC LIMIT 8)
		SELECT count(*), coalesce((SELECT planned_at FROM recent ORDER BY id DESC LIMIT 1), 0)
		FROM recent WHERE id > ALL (SELECT id FROM recent WHERE landed)`, desk[:], reorganised, q.Signer[:]).Scan(&failures, (*int64)(&last))
	return failures, last, err
}
