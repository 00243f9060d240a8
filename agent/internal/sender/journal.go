package sender

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sealbook/sealbook/shared/base"
)

var errTurnTaken = errors.New("another action has the turn")

// querier is a pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// What an action is for.
const (
	forMove   = "move"
	forSeal   = "seal"
	forRepair = "repair" // a checkpoint that must land in one exact place
)

// A position is a Desk's seq() and head().
type position struct {
	seq  uint64
	head base.Hash
}

// An action is one call to a Desk: a row of the journal, with its attempts.
type action struct {
	id         int64
	signer     base.Address
	desk       base.Address
	purpose    string
	hash       base.Hash
	recordSeq  int64
	calldata   []byte
	deadline   base.Time
	before     position
	status     Status
	reason     string
	endedBlock uint64
	attempts   []*types.Transaction // oldest first
}

func (a *action) done() Done {
	return Done{Seq: a.recordSeq, Fingerprint: a.hash, Status: a.status, Reason: a.reason, BlockNumber: a.endedBlock}
}

// findAction gives the newest action that meets the condition, or nil.
func findAction(ctx context.Context, db querier, condition string, args ...any) (*action, error) {
	var a action
	var signed [][]byte
	err := db.QueryRow(ctx, `
		SELECT id, signer, desk, purpose, decision_hash, record_seq, calldata, deadline, seq_before, head_before,
		       status, reason, ended_block, ARRAY(SELECT raw FROM attempts WHERE action_id = id ORDER BY n)
		FROM actions WHERE `+condition+` ORDER BY id DESC LIMIT 1`, args...).Scan(
		&a.id, into(a.signer[:]), into(a.desk[:]), &a.purpose, into(a.hash[:]), &a.recordSeq, &a.calldata,
		(*int64)(&a.deadline), &a.before.seq, into(a.before.head[:]), &a.status, &a.reason, &a.endedBlock, &signed)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the sender's journal: %w", err)
	}
	a.attempts, err = decodeAttempts(signed)
	return &a, err
}

func decodeAttempts(signed [][]byte) ([]*types.Transaction, error) {
	attempts := make([]*types.Transaction, len(signed))
	for i, raw := range signed {
		attempts[i] = new(types.Transaction)
		if err := attempts[i].UnmarshalBinary(raw); err != nil {
			return nil, fmt.Errorf("the sender's journal holds a damaged transaction: %w", err)
		}
	}
	return attempts, nil
}

// into scans a bytea into a hash or an address.
type into []byte

// ScanBytes implements pgtype.BytesScanner.
func (to into) ScanBytes(from []byte) error {
	if len(from) != len(to) {
		return fmt.Errorf("found %d bytes where %d belong", len(from), len(to))
	}
	copy(to, from)
	return nil
}

// plan takes the turn for an action, or gives errTurnTaken.
func (s *Sender) plan(ctx context.Context, tx pgx.Tx, a *action) error {
	err := tx.QueryRow(ctx, `
		INSERT INTO actions (chain_id, signer, desk, purpose, decision_hash, record_seq, calldata,
		                     planned_at, deadline, seq_before, head_before)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id`,
		s.ChainID, s.signer[:], a.desk[:], a.purpose, a.hash[:], a.recordSeq, a.calldata,
		int64(s.Now()), int64(a.deadline), a.before.seq, a.before.head[:]).Scan(&a.id)
	if refused := (*pgconn.PgError)(nil); errors.As(err, &refused) {
		const deadlock = "40P01" // with the transaction that ends the action before
		switch {
		case refused.ConstraintName == "actions_turn_of_key", refused.ConstraintName == "actions_turn_of_desk", refused.Code == deadlock:
			return errTurnTaken
		case refused.ConstraintName == "actions_one_move":
			return fmt.Errorf("record %d has had its move already", a.recordSeq)
		}
	}
	return err
}

// ifUnchanged runs write unless the action has ended, or gained an attempt,
// since it was read. It is what makes a stale process harmless.
func (s *Sender) ifUnchanged(ctx context.Context, a *action, write func(pgx.Tx) error) (wrote bool, err error) {
	err = s.inTx(ctx, func(tx pgx.Tx) error {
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

// addAttempt reports whether the transaction is in the journal, and so may be broadcast.
func (s *Sender) addAttempt(ctx context.Context, a *action, signed *types.Transaction) (bool, error) {
	raw, err := signed.MarshalBinary()
	if err != nil {
		return false, err
	}
	return s.ifUnchanged(ctx, a, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO attempts (action_id, n, tx_hash, raw) VALUES ($1, $2, $3, $4)`,
			a.id, len(a.attempts)+1, signed.Hash().Bytes(), raw); err != nil {
			return err
		}
		return s.storeResult(ctx, tx, a, outcome{status: Pending, tx: base.Hash(signed.Hash()), at: s.Now()})
	})
}

// end ends a pending action that did not land.
func (s *Sender) end(ctx context.Context, a *action, how outcome) error {
	_, err := s.ifUnchanged(ctx, a, func(tx pgx.Tx) error { return s.conclude(ctx, tx, a, how) })
	return err
}

func (s *Sender) conclude(ctx context.Context, tx pgx.Tx, a *action, how outcome) error {
	if _, err := tx.Exec(ctx, `UPDATE actions SET status = $2, reason = $3, ended_block = $4 WHERE id = $1`,
		a.id, how.status, how.reason, how.block); err != nil {
		return err
	}
	return s.storeResult(ctx, tx, a, how)
}

// lastEnded is the block at which the key's previous action was seen to end.
func (s *Sender) lastEnded(ctx context.Context, a *action) (block uint64, err error) {
	err = s.Pool.QueryRow(ctx, `
		SELECT coalesce((SELECT ended_block FROM actions WHERE chain_id = $1 AND signer = $2 AND id < $3
		                 ORDER BY id DESC LIMIT 1), 0)`, s.ChainID, a.signer[:], a.id).Scan(&block)
	return block, err
}

// rivals are the key's recent attempts with this nonce, oldest first. A node
// may still hold any of them.
func (s *Sender) rivals(ctx context.Context, nonce uint64) ([]*types.Transaction, error) {
	var signed [][]byte
	if err := s.Pool.QueryRow(ctx, `
		SELECT ARRAY(SELECT raw FROM attempts JOIN (
			SELECT id FROM actions WHERE chain_id = $1 AND signer = $2 ORDER BY id DESC LIMIT 50) recent ON id = action_id
			ORDER BY id, n)`, s.ChainID, s.signer[:]).Scan(&signed); err != nil {
		return nil, err
	}
	attempts, err := decodeAttempts(signed)
	return slices.DeleteFunc(attempts, func(tx *types.Transaction) bool { return tx.Nonce() != nonce }), err
}
