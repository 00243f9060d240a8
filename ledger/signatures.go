package ledger

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/signature"
)

// PutSignature stores the provider's signature of a record's answer, unless the record has one. It
// is withheld until all of the record's private files are revealed, since it holds their plain hashes.
func (l *Ledger) PutSignature(ctx context.Context, desk base.Address, seq int64, s *signature.Signature) error {
	return l.revise(ctx, desk, func(q querier, revision int64) error {
		r, err := scanRecord(q.QueryRow(ctx, selectRecord, desk[:], seq))
		if err != nil {
			return fmt.Errorf("record %d: %w", seq, err)
		}
		batch := new(pgx.Batch)
		batch.Queue(dropAwaited, desk[:], seq)
		batch.Queue("INSERT INTO private_signatures (desk, hash, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
			desk[:], r.Fingerprint[:], s.File())
		queuePublishSignature(batch, r, revision)
		return q.SendBatch(ctx, batch).Close()
	})
}

// queuePublishSignature publishes the record's signature, if it has one and no longer withholds a file.
func queuePublishSignature(batch *pgx.Batch, r *record.Record, revision int64) {
	saltFiles := [][]byte{}
	for _, file := range r.Files() {
		if file.Salted {
			saltFiles = append(saltFiles, file.SHA256[:])
		}
	}
	batch.Queue(`
		WITH freed AS (
			DELETE FROM private_signatures WHERE desk = $1 AND hash = $2
			AND $4::bytea[] <@ ARRAY(SELECT hash FROM bodies WHERE desk = $1 AND hash = ANY($4))
			RETURNING body
		), added AS (
			INSERT INTO signatures (desk, hash, revision, body) SELECT $1, $2, $3, body FROM freed
			ON CONFLICT DO NOTHING RETURNING 1
		)
		UPDATE desks SET signatures = signatures + 1 WHERE desk = $1 AND EXISTS (SELECT FROM added)`,
		r.Desk[:], r.Fingerprint[:], revision, saltFiles)
}

// Signature gives the published signature file of the record with this fingerprint, or [ErrNotFound].
func (l *Ledger) Signature(ctx context.Context, desk base.Address, fingerprint base.Hash) ([]byte, error) {
	return l.one(ctx, "SELECT body FROM signatures WHERE desk = $1 AND hash = $2", desk[:], fingerprint[:])
}
