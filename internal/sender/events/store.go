package events

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// The values of the column standing.
const (
	fresh   = "fresh"   // its block is checked again on each look
	final   = "final"   // its block is too old to be replaced
	dropped = "dropped" // a reorganisation took it, and its hash is to be checkpointed in the same place
)

// ErrChanged is the refusal of [Reader.IfUnchanged].
var ErrChanged = fmt.Errorf("another process has just changed the Desk's stored events: %w", env.ErrNotNow)

// A Stored is an event as the database keeps it.
type Stored struct {
	evm.Event
	Time    base.Time // of its block; 0 if not read
	GasUsed uint64    // not kept; 0 unless its receipt has just been read

	head     base.Hash // the Desk's, after it
	standing string
	fault    string
}

// A Tail is how a desk's stored events end.
type Tail struct {
	Position Position
	Last     *Stored // the newest that is on the chain, or nil
	Dropped  *Stored // the first that a reorganisation dropped, or nil
}

// Tail reads how a desk's stored events end.
func (r *Reader) Tail(ctx context.Context, desk base.Address) (Tail, error) {
	return readTail(ctx, r.Pool, desk)
}

func readTail(ctx context.Context, db env.Querier, desk base.Address) (tail Tail, err error) {
	// One statement, so that both events are of one moment.
	ends, err := read(ctx, db, desk, `chain_seq IN (
		(SELECT max(chain_seq) FROM events WHERE desk = $1 AND standing <> 'dropped'),
		(SELECT min(chain_seq) FROM events WHERE desk = $1 AND standing = 'dropped'))`)
	for _, e := range ends {
		if e.standing == dropped {
			tail.Dropped = &e
		} else {
			tail.Last, tail.Position = &e, Position{e.Seq, e.head}
		}
	}
	return tail, err
}

// Equal reports whether nobody has changed the stored events between two readings.
func (t Tail) Equal(other Tail) bool {
	return t.Position == other.Position && (t.Dropped == nil) == (other.Dropped == nil) &&
		(t.Last == nil || t.Last.BlockHash == other.Last.BlockHash)
}

// IfUnchanged runs write in a transaction, under the lock on the desk's events.
// It gives [ErrChanged] if they no longer end in tail.
func (r *Reader) IfUnchanged(ctx context.Context, desk base.Address, tail Tail, write func(pgx.Tx) error) error {
	return r.InTx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "sealbook: events of "+desk.String()); err != nil {
			return err
		}
		now, err := readTail(ctx, tx, desk)
		if err != nil {
			return err
		}
		if !now.Equal(tail) {
			return ErrChanged
		}
		return write(tx)
	})
}

// Includes reports whether the stored events pass through a position.
func (r *Reader) Includes(ctx context.Context, desk base.Address, at Position) (bool, error) {
	head, found, err := r.headAfter(ctx, desk, at.Seq)
	return found && head == at.Head, err
}

// headAfter is the Desk's head after so many of the stored actions, if that many are on the chain.
func (r *Reader) headAfter(ctx context.Context, desk base.Address, actions uint64) (head base.Hash, found bool, err error) {
	if actions == 0 {
		return head, true, nil
	}
	err = r.Pool.QueryRow(ctx, `SELECT head FROM events WHERE desk = $1 AND chain_seq = $2 AND standing <> 'dropped'`,
		desk[:], actions).Scan(env.Into(head[:]))
	if errors.Is(err, pgx.ErrNoRows) {
		return head, false, nil
	}
	return head, err == nil, err
}

// Between gives the stored events after one seq and up to another.
func (r *Reader) Between(ctx context.Context, desk base.Address, after, through uint64) ([]evm.Event, error) {
	stored, err := read(ctx, r.Pool, desk, `chain_seq > $2 AND chain_seq <= $3 AND standing <> 'dropped'`, after, through)
	if err != nil {
		return nil, err
	}
	if after > through || uint64(len(stored)) != through-after {
		return nil, fmt.Errorf("the Desk's actions after %d and up to %d are not all stored: %w", after, through, env.ErrNotNow)
	}
	events := make([]evm.Event, len(stored))
	for i, e := range stored {
		events[i] = e.Event
	}
	return events, nil
}

// read gives the desk's ($1) events that meet the condition, in order.
func read(ctx context.Context, db env.Querier, desk base.Address, condition string, args ...any) ([]Stored, error) {
	rows, _ := db.Query(ctx, `
		SELECT chain_seq, kind, decision_hash, head, token, amount_in::text, amount_out::text, feed_price::text, counted::text,
		       tx_hash, block_number, block_hash, block_time, standing, fault
		FROM events WHERE desk = $1 AND `+condition+` ORDER BY chain_seq`, append([]any{desk[:]}, args...)...)
	stored, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (e Stored, err error) {
		var in, out, price, counted *string
		err = row.Scan(&e.Seq, (*uint8)(&e.Kind), env.Into(e.DecisionHash[:]), env.Into(e.head[:]), env.Into(e.Token[:]),
			&in, &out, &price, &counted, env.Into(e.TxHash[:]), &e.BlockNumber, env.Into(e.BlockHash[:]), (*int64)(&e.Time), &e.standing, &e.fault)
		e.In, e.Out, e.FeedPrice, e.Counted = parseAmount(in), parseAmount(out), parseAmount(price), parseAmount(counted)
		return e, err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the Desk's stored events: %w", err)
	}
	return stored, nil
}

func insert(ctx context.Context, tx pgx.Tx, desk base.Address, e Stored) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO events (desk, chain_seq, kind, decision_hash, head, token, amount_in, amount_out, feed_price, counted,
		                    tx_hash, block_number, block_hash, block_time, standing, fault)
		VALUES ($1, $2, $3, $4, $5, $6, $7::text::numeric, $8::text::numeric, $9::text::numeric, $10::text::numeric,
		        $11, $12, $13, $14, $15, $16)`,
		desk[:], e.Seq, int16(e.Kind), e.DecisionHash[:], e.head[:], e.Token[:],
		amountText(e.In), amountText(e.Out), amountText(e.FeedPrice), amountText(e.Counted),
		e.TxHash[:], e.BlockNumber, e.BlockHash[:], int64(e.Time), e.standing, e.fault)
	return err
}

func parseAmount(text *string) *big.Int {
	if text == nil {
		return nil
	}
	amount, _ := new(big.Int).SetString(*text, 10)
	return amount
}

func amountText(amount *big.Int) any {
	if amount == nil {
		return nil
	}
	return amount.String()
}
