package ledger

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// A Body is the content of a file that a version 4 record names.
type Body struct {
	Content []byte
	// SaltFile is nil unless the record names the file as salted; see [record.File].
	// Such a body is withheld from all that is published until [Ledger.Reveal].
	SaltFile []byte
}

// A hashedBody is a body with the SHA-256 of its content, and the one by which its record names it.
type hashedBody struct {
	Body
	content, named base.Hash
}

func hashBodies(bodies []Body) (hashed []hashedBody, err error) {
	for _, b := range bodies {
		if len(b.Content) > archive.MaxBodySize {
			return nil, &canon.Error{Cause: fmt.Sprintf("a body is over the limit of %d MiB", archive.MaxBodySize>>20)}
		}
		b.Content = notNil(b.Content)
		h := hashedBody{Body: b, content: base.SHA256(b.Content)}
		if h.named = h.content; b.SaltFile != nil {
			if content, ok := archive.SaltedContent(b.SaltFile); !ok || content != h.content {
				return nil, conflict("a salt file does not hold the SHA-256 of its body")
			}
			h.named = base.SHA256(b.SaltFile)
		}
		hashed = append(hashed, h)
	}
	return hashed, nil
}

// notNil keeps an empty body from being stored as NULL.
func notNil(content []byte) []byte {
	if content == nil {
		return []byte{}
	}
	return content
}

// checkBodies refuses a body that the record does not name, which would be published for no reason.
func checkBodies(files []record.File, bodies []hashedBody) error {
	for _, b := range bodies {
		if !slices.ContainsFunc(files, func(f record.File) bool { return f.SHA256 == b.named && f.Salted == (b.SaltFile != nil) }) {
			return conflict("the record names no file with the SHA-256 %s", b.named.Digits())
		}
	}
	return nil
}

// queueHashes lets a new record be found by its files and by the id of its call, if it has one. That call is then no longer pending.
func queueHashes(batch *pgx.Batch, r *record.Record, files []record.File, callID string) {
	var hashes [][]byte
	for i := range files {
		hashes = append(hashes, files[i].SHA256[:])
	}
	var call []byte
	if id, err := base.ParseHash("0x" + callID); err == nil && r.HasFiles() {
		call, hashes = id[:], append(hashes, id[:])
	}
	if hashes == nil {
		return
	}
	slices.SortFunc(hashes, bytes.Compare)
	batch.Queue(`WITH ended AS (DELETE FROM calls WHERE id = $4 AND desk = $1)
		INSERT INTO record_hashes (desk, hash, seq) SELECT $1, unnest($2::bytea[]), $3`, r.Desk[:], slices.CompactFunc(hashes, bytes.Equal), r.Seq, call)
}

const insertBody = `INSERT INTO bodies (desk, hash, revision, body)
	SELECT desk, $2, revision, $3 FROM desks WHERE desk = $1 ON CONFLICT DO NOTHING`

func queueBodies(batch *pgx.Batch, r *record.Record, bodies []hashedBody) {
	var hashes, contents [][]byte
	for _, b := range bodies {
		if b.SaltFile == nil {
			hashes, contents = append(hashes, b.content[:]), append(contents, b.Content)
		} else {
			batch.Queue(`INSERT INTO private_bodies (desk, seq, dated, salt_file, body) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT DO NOTHING`, r.Desk[:], r.Seq, int64(r.Date), b.SaltFile, b.Content)
		}
	}
	if hashes != nil {
		batch.Queue(`WITH revised AS (`+nextRevision+`) INSERT INTO bodies (desk, hash, revision, body)
			SELECT $1, unnest($2::bytea[]), revision, unnest($3::bytea[]) FROM revised ON CONFLICT DO NOTHING`, r.Desk[:], hashes, contents)
	}
}

// Body gives the published body or salt file with this SHA-256. One that is withheld gives [ErrNotFound].
func (l *Ledger) Body(ctx context.Context, desk base.Address, hash base.Hash) ([]byte, error) {
	body, err := l.one(ctx, "SELECT body FROM bodies WHERE desk = $1 AND hash = $2", desk[:], hash[:])
	if err == nil && base.SHA256(body) != hash {
		return nil, damagedBody(hash)
	}
	return body, err
}

func damagedBody(hash base.Hash) error {
	return fmt.Errorf("body %s in the database: its bytes have changed: restore a backup", hash.Digits())
}
