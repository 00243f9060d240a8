// Package state is where a desk stands between looks: its newest decision,
// and the word that its owner has left for the next. The agent and the owner's
// commands meet here, through Postgres, so neither needs the other to be running.
package state

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

// A Desk is one desk's state in a database.
type Desk struct {
	DB      *pgxpool.Pool
	Address base.Address
}

// A Tip is the end of a desk's history.
type Tip struct {
	// The newest record; zero before the first.
	Seq         uint64
	Fingerprint base.Hash
	At          base.Time
	// The newest mandate that a record names.
	MandateVersion int64
	Mandate        base.Hash
	// Decision is the newest that the rules made, which holds all that a look
	// carries on from. It is nil if every record came from elsewhere.
	Decision *rules.Decision
}

// Tip reads the end of the history from the ledger alone, so a desk that was
// restored from its published files carries on as if it had never stopped.
func (d Desk) Tip(ctx context.Context) (tip Tip, err error) {
	book := ledger.New(d.DB)
	newest, err := book.Last(ctx, d.Address)
	if errors.Is(err, ledger.ErrNotFound) {
		return tip, nil
	} else if err != nil {
		return tip, err
	}
	tip = Tip{Seq: uint64(newest.Seq), Fingerprint: newest.Fingerprint, At: newest.Date}
	// Records that were appended by hand or imported are passed over.
	const page = 256
	for records := []*record.Record{newest}; ; {
		for i := len(records) - 1; i >= 0; i-- {
			if done, err := d.takeIn(ctx, &tip, records[i]); done || err != nil {
				return tip, err
			}
		}
		first := records[0].Seq
		if first == 1 {
			return tip, nil
		}
		if records, err = book.Records(ctx, d.Address, max(first-page, 1), first-1); err != nil {
			return tip, err
		}
	}
}

func (d Desk) takeIn(ctx context.Context, tip *Tip, r *record.Record) (done bool, err error) {
	if r.HasMandate && tip.Mandate.IsZero() {
		tip.Mandate = r.Mandate
		tip.MandateVersion, _ = r.Value().Get("mandate").Get("version").Int()
	}
	// Versions never go down, so none of ours comes before an older one.
	if r.Version < 3 {
		return true, nil
	}
	var mandate []byte
	if r.HasMandate {
		if mandate, err = ledger.New(d.DB).Mandate(ctx, d.Address, r.Mandate); err != nil && !errors.Is(err, ledger.ErrNotFound) {
			return false, err
		}
	}
	decision, differences, err := rules.Replay(r, mandate, nil)
	switch {
	case errors.Is(err, rules.ErrNoRules):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("cannot carry on from record %d: %w", r.Seq, err)
	case len(differences) > 0:
		return false, fmt.Errorf("cannot carry on from record %d, which the rules do not lead to: %v", r.Seq, differences[0])
	}
	tip.Decision = decision
	return true, nil
}

// LastLook is the time of the last look that ended well, or zero.
func (d Desk) LastLook(ctx context.Context) (at base.Time, err error) {
	err = d.DB.QueryRow(ctx, `SELECT coalesce(max(last_look), 0) FROM agent_desks WHERE desk = $1`, d.Address[:]).Scan(&at)
	return at, err
}

// Looked notes that a look has ended well.
func (d Desk) Looked(ctx context.Context, at base.Time) error {
	_, err := d.DB.Exec(ctx, `
		INSERT INTO agent_desks (desk, last_look) VALUES ($1, $2)
		ON CONFLICT (desk) DO UPDATE SET last_look = excluded.last_look`, d.Address[:], int64(at))
	return err
}

// A Word is what the owner has said that no record shows yet.
type Word struct {
	Approvals []rules.Approval
	Notes     map[uint64]string // by the request's seq; never published
	LiftedAt  base.Time         // when the loss stop was lifted, or zero
}

// Newest is when the owner last spoke, or zero.
func (w Word) Newest() base.Time {
	newest := w.LiftedAt
	for _, a := range w.Approvals {
		newest = max(newest, a.At)
	}
	return newest
}

// Word reads what the owner has said.
func (d Desk) Word(ctx context.Context) (Word, error) {
	w := Word{Notes: map[uint64]string{}}
	var a rules.Approval
	var note []byte
	rows, _ := d.DB.Query(ctx, `SELECT seq, approved, at, via, note FROM approvals WHERE desk = $1 ORDER BY seq`, d.Address[:])
	if _, err := pgx.ForEachRow(rows, []any{&a.Seq, &a.Approved, &a.At, &a.Via, &note}, func() error {
		w.Approvals, w.Notes[a.Seq] = append(w.Approvals, a), string(note)
		return nil
	}); err != nil {
		return w, err
	}
	err := d.DB.QueryRow(ctx, `SELECT coalesce(max(lifted_at), 0) FROM agent_desks WHERE desk = $1`, d.Address[:]).Scan(&w.LiftedAt)
	return w, err
}

// Heard belongs in the transaction that appends a decision. It forgets as much
// of the word as that decision has dealt with.
func (d Desk) Heard(ctx context.Context, tx pgx.Tx, w Word, decision *rules.Decision) error {
	if w.Newest() == 0 {
		return nil
	}
	open := []int64{}
	for _, r := range decision.Requests() {
		open = append(open, int64(r.Seq))
	}
	_, err := tx.Exec(ctx, `
		WITH settled AS (DELETE FROM approvals WHERE desk = $1 AND seq <> ALL ($2))
		UPDATE agent_desks SET lifted_at = 0 WHERE desk = $1 AND lifted_at = $3`, d.Address[:], open, int64(w.LiftedAt))
	return err
}

// Answer keeps the owner's answer to a request, and reports whether it is the first.
func (d Desk) Answer(ctx context.Context, a rules.Approval, note string) (bool, error) {
	tag, err := d.DB.Exec(ctx, `INSERT INTO approvals VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		d.Address[:], a.Seq, a.Approved, int64(a.At), a.Via, []byte(note))
	return tag.RowsAffected() > 0, err
}

// LiftLossStop lets the desk trade again from its next look. It reports whether the stop had been passed.
func (d Desk) LiftLossStop(ctx context.Context, now base.Time) (bool, error) {
	tip, err := d.Tip(ctx)
	if err != nil || tip.Decision == nil || !tip.Decision.LossStopped {
		return false, err
	}
	_, err = d.DB.Exec(ctx, `
		INSERT INTO agent_desks (desk, lifted_at) VALUES ($1, $2)
		ON CONFLICT (desk) DO UPDATE SET lifted_at = excluded.lifted_at`, d.Address[:], int64(now))
	return err == nil, err
}
