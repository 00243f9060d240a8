// Package state is where a desk stands between looks: its newest decision, its
// stop, and its owner's instructions for the next look. The agent and the owner's
// commands meet here, through Postgres, so neither needs the other to be running.
package state

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/agent/loop"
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
	loop.Tip
	At             base.Time // the newest record's date
	MandateVersion int64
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
	tip = Tip{Tip: loop.Tip{Seq: uint64(newest.Seq), Fingerprint: newest.Fingerprint}, At: newest.Date}
	// Records that were appended by hand or imported are passed over.
	const page = 256
	for records := []*record.Record{newest}; ; {
		for i := len(records) - 1; i >= 0; i-- {
			if done, err := d.addToTip(ctx, &tip, records[i]); done || err != nil {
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

func (d Desk) addToTip(ctx context.Context, tip *Tip, r *record.Record) (done bool, err error) {
	if r.HasMandate && tip.Mandate.IsZero() {
		tip.Mandate = r.Mandate
		tip.MandateVersion, _ = r.Value().Get("mandate").Get("version").Int()
	}
	// Versions never go down, so none of ours comes before an older one.
	if !r.HasInputs() {
		return true, nil
	}
	tip.Decision, err = d.Replay(ctx, r)
	if errors.Is(err, rules.ErrNoRules) {
		return false, nil
	}
	return true, err
}

// Replay gives the decision behind one of the desk's records.
func (d Desk) Replay(ctx context.Context, r *record.Record) (_ *rules.Decision, err error) {
	var mandate []byte
	if r.HasMandate {
		if mandate, err = ledger.New(d.DB).Mandate(ctx, d.Address, r.Mandate); err != nil && !errors.Is(err, ledger.ErrNotFound) {
			return nil, err
		}
	}
	decision, differences, err := rules.Replay(r, mandate, nil)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot carry on from record %d: %w", r.Seq, err)
	case len(differences) > 0:
		return nil, fmt.Errorf("cannot carry on from record %d, which the rules do not lead to: %v", r.Seq, differences[0])
	}
	return decision, nil
}
