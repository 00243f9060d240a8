package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

// A namedFile is one that a record names by its hash.
type namedFile struct {
	seq     int64 // of the record
	path    string
	isRight func([]byte) bool
	fetch   func(context.Context) ([]byte, error) // from the site
	salt    bool                                  // it is published only once its content is revealed
}

func (r *round) snapshotFile(rec *record.Record) namedFile {
	fetch := func(ctx context.Context) ([]byte, error) { return r.site.Folder.Snapshot(ctx, rec) }
	return namedFile{rec.Seq, archive.SnapshotPath(rec.Snapshot), archive.HasSHA256(rec.Snapshot), fetch, false}
}

func (r *round) mandateFile(rec *record.Record) namedFile {
	fetch := func(ctx context.Context) ([]byte, error) { return r.site.Folder.Mandate(ctx, rec) }
	return namedFile{rec.Seq, archive.MandatePath(rec.Mandate), archive.HasFingerprint(rec.Mandate), fetch, false}
}

func (r *round) bodyFile(seq int64, hash base.Hash, salt bool) namedFile {
	fetch := func(ctx context.Context) ([]byte, error) { return r.site.Folder.Body(ctx, hash) }
	return namedFile{seq, archive.BodyPath(hash), archive.HasSHA256(hash), fetch, salt}
}

// kept gives the copy's file, or nil if it has none or a damaged one.
func (r *round) kept(file namedFile) []byte {
	if data, err := os.ReadFile(r.copy.path(file.path)); err == nil && file.isRight(data) {
		return data
	}
	return nil
}

// A taker takes named files into the copy.
type taker struct {
	*round
	found *Round
	err   error // of the local disk, or the context's
}

// take gives a file from the copy or else from the site, or nil.
func (t *taker) take(ctx context.Context, file namedFile) []byte {
	if data := t.kept(file); data != nil {
		return data
	}
	if t.site.Head.Desk.IsZero() {
		t.found.worsen(verify.Inconclusive, "The copy lacks %s.", file.path)
		return nil
	}
	data, err := t.fetch(ctx, file)
	// A salt file that is not published is withheld, and not missing.
	if err != nil && !file.salt {
		t.found.worsen(verify.Inconclusive, "A file that it names could not be fetched, which is no sign of a fault: %v.", err)
	}
	return data
}

// fetch gives the site's file if it is the right one, and makes sure that the copy has it. The error is the site's.
func (t *taker) fetch(ctx context.Context, file namedFile) ([]byte, error) {
	data, err := file.fetch(ctx)
	switch {
	case err != nil || data == nil:
		t.err = errors.Join(t.err, ctx.Err())
		return nil, err
	case !file.isRight(data):
		dir, err := t.keepEvidence("changed", file.seq, data, func(dir string) error { return writeFile(filepath.Join(dir, file.path), data) })
		t.err = errors.Join(t.err, err)
		t.found.worsen(verify.Failed, "The site's %s is not the file that the record names. What the site gave is in %s.", file.path, dir)
		return nil, nil
	case t.kept(file) == nil:
		t.err = errors.Join(t.err, writeFile(t.copy.path(file.path), data))
	}
	return data, nil
}

// takeAll takes every file that a record names, and gives those that its rules need.
func (t *taker) takeAll(ctx context.Context, rec *record.Record) (shown archive.Shown) {
	if rec.HasSnapshot {
		shown.Snapshot = t.take(ctx, t.snapshotFile(rec))
	}
	if rec.HasMandate {
		shown.Mandate = t.take(ctx, t.mandateFile(rec))
	}
	for _, file := range rec.Files() {
		body := t.take(ctx, t.bodyFile(rec.Seq, file.SHA256, file.Salted))
		if content, ok := archive.SaltedContent(body); ok && file.Salted {
			t.take(ctx, t.bodyFile(rec.Seq, content, false))
		}
	}
	return shown
}
