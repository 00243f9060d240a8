package ledger

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// An Awaited is an answer whose signature is still to be fetched from its provider.
type Awaited struct {
	Upstream        string // the name of a gateway's upstream, or ""
	AnswerID, Model string
	// The SHA-256 of each body.
	RequestHash, ResponseHash base.Hash
	// The bodies themselves, to be published with the signature. They are nil where the record names them as files.
	Request, Response []byte
}

// A Signer is one provider of one desk.
type Signer struct {
	Desk     base.Address
	Upstream string
}

// A DueSignature is an [Awaited] whose turn has come.
type DueSignature struct {
	Awaited
	Desk base.Address
	Seq  int64
	Age  time.Duration // since the answer, on the database's clock
}

func queueAwaited(batch *pgx.Batch, r *record.Record, a *Awaited) {
	if a == nil {
		return
	}
	batch.Queue(`INSERT INTO awaited_signatures (desk, seq, upstream, answer_id, model, request_hash, response_hash, request, response)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		r.Desk[:], r.Seq, a.Upstream, a.AnswerID, a.Model, a.RequestHash[:], a.ResponseHash[:], a.Request, a.Response)
}

// ofSigners picks the rows of the signers that signerColumns gives as $1 and $2.
const ofSigners = "(desk, upstream) IN (SELECT * FROM unnest($1::bytea[], $2::text[]))"

func signerColumns(signers []Signer) (desks [][]byte, upstreams []string) {
	for _, s := range signers {
		desks, upstreams = append(desks, s.Desk[:]), append(upstreams, s.Upstream)
	}
	return desks, upstreams
}

// DueSignatures takes up to so many turns. Each is put off for an eighth of its age, so that tries
// thin out. That is at most half a minute while the answer is younger than eager, and an hour afterwards.
func (l *Ledger) DueSignatures(ctx context.Context, signers []Signer, eager time.Duration, most int) ([]DueSignature, error) {
	desks, upstreams := signerColumns(signers)
	rows, _ := l.reader().Query(ctx, `
		UPDATE awaited_signatures
		SET due_at = now() + CASE WHEN now() - answered_at < $3::interval
			THEN least((now() - answered_at) / 8 + interval '250 ms', interval '30 s') ELSE interval '1 hour' END
		WHERE (desk, seq) IN (
			SELECT desk, seq FROM awaited_signatures WHERE `+ofSigners+` AND due_at <= now()
			ORDER BY due_at LIMIT $4 FOR UPDATE SKIP LOCKED)
		RETURNING desk, seq, now() - answered_at, upstream, answer_id, model, request_hash, response_hash, request, response`,
		desks, upstreams, eager, most)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (d DueSignature, err error) {
		err = row.Scan(fixed(d.Desk[:]), &d.Seq, &d.Age, &d.Upstream, &d.AnswerID, &d.Model,
			fixed(d.RequestHash[:]), fixed(d.ResponseHash[:]), &d.Request, &d.Response)
		return d, err
	})
}

// HurrySignatures makes all that is awaited of these signers due now.
func (l *Ledger) HurrySignatures(ctx context.Context, signers []Signer) error {
	desks, upstreams := signerColumns(signers)
	_, err := l.reader().Exec(ctx, "UPDATE awaited_signatures SET due_at = now() WHERE "+ofSigners, desks, upstreams)
	return err
}

// CountAwaited counts the answers, no older than age, whose signatures are awaited of these signers.
func (l *Ledger) CountAwaited(ctx context.Context, signers []Signer, age time.Duration) (count int64, err error) {
	desks, upstreams := signerColumns(signers)
	err = l.reader().QueryRow(ctx, "SELECT count(*) FROM awaited_signatures WHERE "+ofSigners+" AND now() - answered_at < $3::interval",
		desks, upstreams, age).Scan(&count)
	return count, err
}

const dropAwaited = "DELETE FROM awaited_signatures WHERE desk = $1 AND seq = $2"

// GiveUpSignature stops awaiting a record's signature.
func (l *Ledger) GiveUpSignature(ctx context.Context, desk base.Address, seq int64) error {
	_, err := l.reader().Exec(ctx, dropAwaited, desk[:], seq)
	return err
}
