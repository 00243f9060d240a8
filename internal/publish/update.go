package publish

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
)

// An update brings one desk's folder up to a view.
type update struct {
	*view
	folder *folder
}

// run writes what has changed since the cursor, or if the folder is not intact,
// compares every file. Whatever a file names is written before it, and head.json last.
func (u update) run(ctx context.Context, was cursor, intact bool) (cursor, error) {
	last, err := u.ledger.Last(ctx, u.Desk)
	if err != nil {
		return was, err
	}
	now := cursor{Records: u.Records, Revision: u.revision, Last: last.Fingerprint}
	if intact && was.Records == now.Records && was.Revision == now.Revision && was.Last == now.Last {
		return now, nil
	}
	known, err := u.holds(ctx, was.Records, was.Last)
	if err == nil {
		err = u.extendsFolder(ctx, known, was)
	}
	if err != nil {
		return was, err
	}
	if !intact || !known || was.Revision > u.revision || was.Revision < u.rewound {
		was = cursor{Revision: -1}
	}

	// A first export has too many small files to wait for each; the next one's survey would find them cut short.
	u.folder.durable = was.Records > 0
	if err := u.putNamed(ctx, "snapshots", archive.SnapshotPath, was); err != nil {
		return was, err
	}
	if err := u.putNamed(ctx, "mandates", archive.MandatePath, was); err != nil {
		return was, err
	}
	if err := u.putRecords(ctx, was); err != nil {
		return was, err
	}
	if err := u.putRevised(ctx, was); err != nil {
		return was, err
	}
	if err := u.put(ctx, journalIndexPath, chartPath, summaryPath, archive.HeadPath); err != nil {
		return was, err
	}
	// Seals that a reorganisation dropped go once head.json no longer counts them.
	for k := (u.Seals + archive.LinesPerFile - 1) / archive.LinesPerFile; u.folder.has(u.inFolder(archive.SealsPath(k))); k++ {
		if err := u.put(ctx, archive.SealsPath(k)); err != nil {
			return was, err
		}
	}
	return now, nil
}

func (u update) inFolder(name string) string { return archive.DeskPath(u.Desk) + "/" + name }

// put makes the folder's files the view's, removing those that the view lacks.
func (u update) put(ctx context.Context, names ...string) error {
	for _, name := range names {
		body, err := u.file(ctx, name)
		if errors.Is(err, fs.ErrNotExist) {
			err = u.folder.remove(u.inFolder(name))
		} else if err == nil {
			err = u.folder.put(u.inFolder(name), body)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u update) holds(ctx context.Context, seq int64, fingerprint base.Hash) (bool, error) {
	r, err := u.ledger.Record(ctx, u.Desk, seq)
	if errors.Is(err, ledger.ErrNotFound) {
		return false, nil
	}
	return err == nil && r.Fingerprint == fingerprint, err
}

// extendsFolder refuses to overwrite published records that the database lacks,
// as it does after an old backup has been restored. They may be the only copy.
func (u update) extendsFolder(ctx context.Context, known bool, was cursor) error {
	text, _ := os.ReadFile(u.folder.path(u.inFolder(archive.HeadPath)))
	head, unreadable := archive.ParseHead(text)
	if unreadable != nil || head.Records == 0 || known && head.Records == was.Records {
		return nil //nolint:nilerr // with no head.json, nothing is published
	}
	where := u.folder.path(archive.DeskPath(u.Desk))
	if head.Records > u.Records {
		return fmt.Errorf("%s has %d records and the database only %d, so it was left alone: take them in with 'sealbook restore %s', or delete that folder",
			where, head.Records, u.Records, where)
	}
	text, _ = os.ReadFile(u.folder.path(u.inFolder(archive.RecordsPath(archive.FileOf(head.Records)))))
	lines, at := bytes.Split(text, []byte("\n")), int((head.Records-1)%archive.LinesPerFile)
	if at >= len(lines)-1 {
		return nil // cut short, and mended by writing it again
	}
	same, err := u.holds(ctx, head.Records, base.Keccak(bytes.TrimSuffix(lines[at], []byte("\r"))))
	if err == nil && !same {
		err = fmt.Errorf("record %d in %s is not the database's, so the folder was left alone: to replace that history, delete it", head.Records, where)
	}
	return err
}

// putNamed writes the snapshots or mandates, streaming: a desk may have a million.
func (u update) putNamed(ctx context.Context, table string, path func(base.Hash) string, was cursor) error {
	rows, _ := u.tx.Query(ctx, "SELECT hash, body FROM "+table+" WHERE desk = $1 AND revision > $2", u.Desk[:], was.Revision)
	var hash, body []byte
	_, err := pgx.ForEachRow(rows, []any{&hash, &body}, func() error { return u.folder.put(u.inFolder(path(base.Hash(hash))), body) })
	return err
}

// putRecords writes the files that new records go into.
func (u update) putRecords(ctx context.Context, was cursor) error {
	var prefixes [256]bool
	for k := archive.FileOf(was.Records + 1); was.Records < u.Records && k <= archive.FileOf(u.Records); k++ {
		if err := u.put(ctx, archive.RecordsPath(k), ResultsPath(k), journalPath(k)); err != nil {
			return err
		}
		for _, r := range u.page {
			if r.Seq > was.Records {
				prefixes[r.Fingerprint[0]] = true
				prefixes[r.Snapshot[0]] = prefixes[r.Snapshot[0]] || r.HasSnapshot
			}
		}
	}
	for prefix, touched := range prefixes {
		if touched {
			if err := u.put(ctx, findPath(byte(prefix))); err != nil {
				return err
			}
		}
	}
	return nil
}

// putRevised writes the files that a new or changed seal or result goes into.
func (u update) putRevised(ctx context.Context, was cursor) error {
	for _, changed := range []struct {
		path func(int64) string
		seqs string
	}{
		{ResultsPath, "SELECT seq FROM results WHERE desk = $1 AND revision > $2 AND seq <= $3"},
		{journalPath, `SELECT (SELECT seq FROM records WHERE fingerprint = decision_hash AND desk = $1 AND $3::bigint > 0)
			FROM seals WHERE desk = $1 AND revision > $2`},
		// A seal that came before its record now has a recordSeq.
		{archive.SealsPath, `SELECT chain_seq FROM seals WHERE desk = $1 AND revision > $2 UNION ALL
			SELECT chain_seq FROM records r, LATERAL (SELECT chain_seq FROM seals WHERE decision_hash = r.fingerprint AND desk = $1 OFFSET 0) s
			WHERE r.desk = $1 AND r.seq > $3 AND $3 > 0`},
	} {
		rows, _ := u.tx.Query(ctx, "SELECT DISTINCT (seq - 1) / $4 FROM ("+changed.seqs+") c (seq) WHERE seq IS NOT NULL",
			u.Desk[:], was.Revision, was.Records, archive.LinesPerFile)
		files, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		for i := 0; err == nil && i < len(files); i++ {
			err = u.put(ctx, changed.path(files[i]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
