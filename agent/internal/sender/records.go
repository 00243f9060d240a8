package sender

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// recordOf gives the desk's record with this fingerprint, or nil.
func recordOf(ctx context.Context, db querier, desk base.Address, fingerprint base.Hash) (*record.Record, error) {
	return readRecord(db.QueryRow(ctx, `SELECT body FROM records WHERE desk = $1 AND fingerprint = $2`, desk[:], fingerprint[:]))
}

// newestRecord gives nil for a desk that has none.
func newestRecord(ctx context.Context, db querier, desk base.Address) (*record.Record, error) {
	return readRecord(db.QueryRow(ctx, `SELECT body FROM records WHERE desk = $1 ORDER BY seq DESC LIMIT 1`, desk[:]))
}

func readRecord(row pgx.Row) (*record.Record, error) {
	var body []byte
	if err := row.Scan(&body); errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return record.Parse(body)
}

// quoted is where the record found the Desk.
func quoted(rec *record.Record) position { return position{uint64(rec.SeqBefore), rec.HeadBefore} }
