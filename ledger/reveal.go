package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// Content gives what one of a record's files holds, whether it is withheld or not. Only
// the owner may see a withheld one. A file that is lost, or was never kept, gives [ErrNotFound].
func (l *Ledger) Content(ctx context.Context, r *record.Record, file record.File) (content []byte, withheld bool, err error) {
	hash := file.SHA256
	if file.Salted {
		content, err = l.one(ctx, "SELECT body FROM private_bodies WHERE desk = $1 AND seq = $2 AND sha256(salt_file) = $3",
			r.Desk[:], r.Seq, hash[:])
		if !errors.Is(err, ErrNotFound) {
			return content, err == nil, err
		}
		saltFile, err := l.Body(ctx, r.Desk, hash)
		if err != nil {
			return nil, false, err
		}
		hash, _ = archive.SaltedContent(saltFile)
	}
	content, err = l.Body(ctx, r.Desk, hash)
	return content, false, err
}

// A SaltedFile is what the ledger holds of a file that a record names as salted. If it is neither withheld nor revealed, it is not there.
type SaltedFile struct {
	Withheld, Revealed bool
	// Size and Start, its first bytes, are given for a withheld one.
	Size  int64
	Start []byte
}

// SaltedFiles tells of all the salted files of some records of one desk, by the hash that names each.
func (l *Ledger) SaltedFiles(ctx context.Context, desk base.Address, records []*record.Record) (map[base.Hash]SaltedFile, error) {
	var seqs []int64
	var hashes [][]byte
	for _, r := range records {
		seqs = append(seqs, r.Seq)
		for _, f := range r.Files() {
			if f.Salted {
				hashes = append(hashes, f.SHA256[:])
			}
		}
	}
	rows, _ := l.reader().Query(ctx, `
		SELECT hash, false, 0, NULL FROM bodies WHERE desk = $1 AND hash = ANY($3) UNION ALL
		SELECT sha256(salt_file), true, length(body), substr(body, 1, 160) FROM private_bodies WHERE desk = $1 AND seq = ANY($2)`,
		desk[:], seqs, hashes)
	files := map[base.Hash]SaltedFile{}
	var hash base.Hash
	var f SaltedFile
	_, err := pgx.ForEachRow(rows, []any{fixed(hash[:]), &f.Withheld, &f.Size, &f.Start}, func() error {
		f.Revealed = !f.Withheld
		files[hash] = f
		return nil
	})
	return files, err
}

// Withheld lists, in order, the records dated before a time that have a body to reveal.
func (l *Ledger) Withheld(ctx context.Context, desk base.Address, before base.Time) ([]int64, error) {
	rows, _ := l.reader().Query(ctx, "SELECT DISTINCT seq FROM private_bodies WHERE desk = $1 AND dated < $2 ORDER BY seq", desk[:], int64(before))
	return pgx.CollectRows(rows, pgx.RowTo[int64])
}

// Reveal publishes a record's withheld bodies and their salt files, for good: those
// of the files with these names, or all if none is named. It gives how many bodies there were.
func (l *Ledger) Reveal(ctx context.Context, desk base.Address, seq int64, names ...string) (revealed int, err error) {
	err = l.revise(ctx, desk, func(q querier, revision int64) error {
		r, err := scanRecord(q.QueryRow(ctx, selectRecord, desk[:], seq))
		if err != nil {
			return fmt.Errorf("record %d: %w", seq, err)
		}
		rows, _ := q.Query(ctx, "SELECT body, salt_file FROM private_bodies WHERE desk = $1 AND seq = $2", desk[:], seq)
		bodies, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Body])
		if err != nil {
			return err
		}
		hashed, err := hashBodies(bodies)
		if err != nil || checkBodies(r.Files(), hashed) != nil {
			return fmt.Errorf("a private body of record %d has changed in the database: restore a backup", seq)
		}
		hashed = slices.DeleteFunc(hashed, func(b hashedBody) bool {
			return len(names) > 0 && !slices.ContainsFunc(r.Files(), func(f record.File) bool {
				return f.SHA256 == b.named && slices.Contains(names, f.Name)
			})
		})
		batch := new(pgx.Batch)
		for _, b := range hashed {
			batch.Queue(insertBody, desk[:], b.content[:], b.Content)
			batch.Queue(insertBody, desk[:], b.named[:], b.SaltFile)
			batch.Queue("INSERT INTO record_hashes (desk, hash, seq, revision) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", desk[:], b.content[:], seq, revision)
			batch.Queue("DELETE FROM private_bodies WHERE desk = $1 AND seq = $2 AND salt_file = $3", desk[:], seq, b.SaltFile)
		}
		queuePublishSignature(batch, r, revision)
		revealed = len(hashed)
		return q.SendBatch(ctx, batch).Close()
	})
	if err != nil {
		return 0, err
	}
	return revealed, nil
}
