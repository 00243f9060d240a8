package sender

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// How an event stands.
const (
	fresh   = "fresh"
	final   = "final"
	dropped = "dropped"
)

// Why an event stops a desk.
const (
	unrecorded  = "unrecorded"
	undescribed = "undescribed"
	forked      = "forked"
)

// An entry is an event as the database keeps it.
type entry struct {
	evm.Event
	head     base.Hash // the Desk's, after it
	time     base.Time // of its block; 0 if not read
	standing string
	fault    string
	gasUsed  uint64 // not kept
}

// A history is how a desk's stored events end.
type history struct {
	tip  position
	last *entry // the newest that stands, or nil
	owed *entry // the first that a reorganisation dropped, or nil
}

func readHistory(ctx context.Context, db querier, desk base.Address) (known history, err error) {
	// One statement, so that both ends are of one moment.
	entries, err := readEntries(ctx, db, desk, `chain_seq IN (
		(SELECT max(chain_seq) FROM events WHERE desk = $1 AND standing <> 'dropped'),
		(SELECT min(chain_seq) FROM events WHERE desk = $1 AND standing = 'dropped'))`)
	for _, e := range entries {
		if e.standing == dropped {
			known.owed = &e
		} else {
			known.last, known.tip = &e, position{e.Seq, e.head}
		}
	}
	return known, err
}

// same reports whether nobody has changed the stored events between two readings.
func (h history) same(other history) bool {
	return h.tip == other.tip && (h.owed == nil) == (other.owed == nil) &&
		(h.last == nil || h.last.BlockHash == other.last.BlockHash)
}

// readEntries gives the desk's ($1) events that meet the condition, in order.
func readEntries(ctx context.Context, db querier, desk base.Address, condition string, args ...any) ([]entry, error) {
	rows, _ := db.Query(ctx, `
		SELECT chain_seq, kind, decision_hash, head, token, amount_in::text, amount_out::text, feed_price::text, counted::text,
		       tx_hash, block_number, block_hash, block_time, standing, fault
		FROM events WHERE desk = $1 AND `+condition+` ORDER BY chain_seq`, append([]any{desk[:]}, args...)...)
	entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (e entry, err error) {
		var in, out, price, counted *string
		err = row.Scan(&e.Seq, (*uint8)(&e.Kind), into(e.DecisionHash[:]), into(e.head[:]), into(e.Token[:]), &in, &out, &price, &counted,
			into(e.TxHash[:]), &e.BlockNumber, into(e.BlockHash[:]), (*int64)(&e.time), &e.standing, &e.fault)
		e.In, e.Out, e.FeedPrice, e.Counted = parseAmount(in), parseAmount(out), parseAmount(price), parseAmount(counted)
		return e, err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the Desk's stored events: %w", err)
	}
	return entries, nil
}

func writeEntry(ctx context.Context, tx pgx.Tx, desk base.Address, e entry) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO events (desk, chain_seq, kind, decision_hash, head, token, amount_in, amount_out, feed_price, counted,
		                    tx_hash, block_number, block_hash, block_time, standing, fault)
		VALUES ($1, $2, $3, $4, $5, $6, $7::text::numeric, $8::text::numeric, $9::text::numeric, $10::text::numeric,
		        $11, $12, $13, $14, $15, $16)`,
		desk[:], e.Seq, int16(e.Kind), e.DecisionHash[:], e.head[:], e.Token[:],
		amountText(e.In), amountText(e.Out), amountText(e.FeedPrice), amountText(e.Counted),
		e.TxHash[:], e.BlockNumber, e.BlockHash[:], int64(e.time), e.standing, e.fault)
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

// headAt is the Desk's head after so many of the stored actions, if that many stand.
func headAt(ctx context.Context, db querier, desk base.Address, seq uint64) (head base.Hash, found bool, err error) {
	if seq == 0 {
		return head, true, nil
	}
	err = db.QueryRow(ctx, `SELECT head FROM events WHERE desk = $1 AND chain_seq = $2 AND standing <> 'dropped'`,
		desk[:], seq).Scan(into(head[:]))
	if errors.Is(err, pgx.ErrNoRows) {
		return head, false, nil
	}
	return head, err == nil, err
}

// stands reports whether the stored events pass through a position.
func stands(ctx context.Context, db querier, desk base.Address, at position) (bool, error) {
	head, found, err := headAt(ctx, db, desk, at.seq)
	return found && head == at.head, err
}

var errOvertaken = fmt.Errorf("another process has just changed the Desk's stored events: %w", ErrNotNow)

// amend runs write in a transaction, unless the stored events are no longer as known.
func (s *Sender) amend(ctx context.Context, desk base.Address, known history, write func(pgx.Tx) error) error {
	return s.inTx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "sealbook: events of "+desk.String()); err != nil {
			return err
		}
		now, err := readHistory(ctx, tx, desk)
		if err != nil {
			return err
		}
		if !now.same(known) {
			return errOvertaken
		}
		return write(tx)
	})
}

// Events gives the Desk's events after one seq and up to another, as Sync stored them.
func (s *Sender) Events(ctx context.Context, desk base.Address, after, through uint64) ([]evm.Event, error) {
	entries, err := readEntries(ctx, s.Pool, desk, `chain_seq > $2 AND chain_seq <= $3 AND standing <> 'dropped'`, after, through)
	if err != nil {
		return nil, err
	}
	if after > through || uint64(len(entries)) != through-after {
		return nil, fmt.Errorf("the Desk's actions after %d and up to %d are not all stored: %w", after, through, ErrNotNow)
	}
	events := make([]evm.Event, len(entries))
	for i, e := range entries {
		events[i] = e.Event
	}
	return events, nil
}
