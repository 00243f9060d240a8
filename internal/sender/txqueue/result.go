package txqueue

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/internal/sender/events"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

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

const reorganised = "a reorganisation of the chain dropped it"

// Done is a record, and what became of its action.
type Done struct {
	Seq         int64
	Fingerprint base.Hash
	Status      Status // "" for a record with no move
	Reason      string // why it reverted or is dead
	BlockNumber uint64 // at which it ended
}

// A result is what is known of an action. A move's is published beside its record.
type result struct {
	status  Status
	reason  string
	at      base.Time
	block   uint64     // at which it was seen to end
	tx      base.Hash  // zero if none was signed
	gasUsed uint64     // 0 unless its receipt was read
	event   *evm.Event // of one that landed
}

// Landed implements [events.Actions].
func (q *Queue) Landed(ctx context.Context, tx pgx.Tx, desk base.Address, e events.Stored, seenAt evm.Header) error {
	return q.endActionOf(ctx, tx, desk, e.Event, result{
		status: Landed, at: cmp.Or(e.Time, seenAt.Time), block: e.BlockNumber, tx: e.TxHash, gasUsed: e.GasUsed, event: &e.Event,
	})
}

// Dropped implements [events.Actions].
func (q *Queue) Dropped(ctx context.Context, tx pgx.Tx, desk base.Address, e events.Stored, seenAt evm.Header) error {
	return q.endActionOf(ctx, tx, desk, e.Event, result{status: Dead, reason: reorganised, at: seenAt.Time, block: seenAt.Number})
}

// LastDeadline implements [events.Actions].
func (q *Queue) LastDeadline(ctx context.Context, stored []events.Stored) (deadline base.Time, err error) {
	hashes := make([][]byte, len(stored))
	for i := range stored {
		hashes[i] = stored[i].DecisionHash[:]
	}
	err = q.Pool.QueryRow(ctx, `SELECT coalesce(max(deadline), 0) FROM actions WHERE purpose = 'move' AND decision_hash = ANY($1)`,
		hashes).Scan((*int64)(&deadline))
	return deadline, err
}

// endActionOf ends the action behind an event, if it is one of ours. A hash pays
// for one move only, whoever sends it. A checkpoint is ours only by its transaction.
func (q *Queue) endActionOf(ctx context.Context, tx pgx.Tx, desk base.Address, event evm.Event, r result) error {
	condition, hash := `decision_hash = $2 AND purpose = 'move'`, event.DecisionHash
	if event.Kind == evm.Checkpoint {
		condition, hash = `id IN (SELECT action_id FROM attempts WHERE tx_hash = $2)`, event.TxHash
	}
	a, err := findAction(ctx, tx, `desk = $1 AND `+condition, desk[:], hash[:])
	if err != nil || a == nil {
		return err
	}
	return q.end(ctx, tx, a, r)
}

// fail ends a pending action that did not land.
func (q *Queue) fail(ctx context.Context, a *action, r result) error {
	_, err := q.ifUnchanged(ctx, a, func(tx pgx.Tx) error { return q.end(ctx, tx, a, r) })
	return err
}

func (q *Queue) end(ctx context.Context, tx pgx.Tx, a *action, r result) error {
	if _, err := tx.Exec(ctx, `UPDATE actions SET status = $2, reason = $3, ended_block = $4 WHERE id = $1`,
		a.id, r.status, r.reason, r.block); err != nil {
		return err
	}
	return q.storeResult(ctx, tx, a.Plan, r)
}

// storeResult writes the unhashed result beside a move's record.
func (q *Queue) storeResult(ctx context.Context, tx pgx.Tx, plan Plan, r result) error {
	if plan.Purpose != Move {
		return nil
	}
	var in, out any
	if r.event != nil {
		inPlaces, outPlaces := r.event.Kind.Decimals()
		in, out = base.FormatDecimal(r.event.In, inPlaces), base.FormatDecimal(r.event.Out, outPlaces)
	}
	var mined any
	if r.status == Landed || r.gasUsed > 0 {
		mined = r.block
	}
	body := canon.Object(
		"status", string(r.status), "reason", orNull(r.reason), "at", r.at,
		"txHash", orNull(r.tx), "blockNumber", mined, "gasUsed", orNull(r.gasUsed),
		"amountIn", in, "amountOut", out,
	)
	return q.Ledger.In(tx).SetResult(ctx, plan.Desk, plan.RecordSeq, body.Bytes())
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
