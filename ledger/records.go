package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

const selectRecord = "SELECT fingerprint, body FROM records WHERE desk = $1 AND seq = $2"

// Record gives one of a desk's records, or [ErrNotFound].
func (l *Ledger) Record(ctx context.Context, desk base.Address, seq int64) (*record.Record, error) {
	return scanRecord(l.reader().QueryRow(ctx, selectRecord, desk[:], seq))
}

// Last gives a desk's newest record, or [ErrNotFound].
func (l *Ledger) Last(ctx context.Context, desk base.Address) (*record.Record, error) {
	return scanRecord(l.reader().QueryRow(ctx, "SELECT fingerprint, body FROM records WHERE desk = $1 ORDER BY seq DESC LIMIT 1", desk[:]))
}

// Find gives the desk's record with a fingerprint, or [ErrNotFound].
func (l *Ledger) Find(ctx context.Context, desk base.Address, fingerprint base.Hash) (*record.Record, error) {
	return scanRecord(l.reader().QueryRow(ctx, "SELECT fingerprint, body FROM records WHERE fingerprint = $2 AND desk = $1", desk[:], fingerprint[:]))
}

// FindByKey gives the desk's record that was appended under an [Entry]'s Key, or [ErrNotFound].
func (l *Ledger) FindByKey(ctx context.Context, desk base.Address, key string) (*record.Record, error) {
	return scanRecord(l.reader().QueryRow(ctx, "SELECT fingerprint, body FROM records WHERE desk = $1 AND key = $2", desk[:], []byte(key)))
}

// Records gives those of a desk's records from seq first to seq last, both included, in order.
func (l *Ledger) Records(ctx context.Context, desk base.Address, first, last int64) ([]*record.Record, error) {
	rows, _ := l.reader().Query(ctx, "SELECT fingerprint, body FROM records WHERE desk = $1 AND seq BETWEEN $2 AND $3 ORDER BY seq", desk[:], first, last)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*record.Record, error) { return scanRecord(row) })
}

// scanRecord hashes the body again, so that a damaged one is never acted on or published.
func scanRecord(row pgx.Row) (*record.Record, error) {
	var fingerprint base.Hash
	var body []byte
	if err := row.Scan(fixed(fingerprint[:]), &body); err != nil {
		return nil, notFound(err)
	}
	r := new(record.Record)
	err := r.Read(body)
	if err == nil && r.Fingerprint != fingerprint {
		err = errors.New("its bytes have changed: restore a backup")
	}
	if err != nil {
		return nil, fmt.Errorf("record %s in the database: %s", fingerprint, err.Error())
	}
	return r, nil
}
