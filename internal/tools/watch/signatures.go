package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/signature"
)

// takeSignature copies the provider's signature of a record's answer, if the site has one that
// holds and the copy has none. One that has been kept stays, whatever the site does afterwards.
func (r *round) takeSignature(ctx context.Context, rec *record.Record) (taken bool, err error) {
	if r.site.Head.Signatures == 0 || r.copy.tallyOf(rec).Withheld > 0 {
		return false, nil
	}
	path := r.copy.path(archive.SignaturePath(rec.Fingerprint))
	if kept, _ := os.ReadFile(path); holds(kept) {
		return false, nil
	}
	file, err := r.site.Folder.Signature(ctx, r.site.Head, rec)
	if !holds(file) {
		return false, err
	}
	return true, writeFile(path, file)
}

func holds(file []byte) bool {
	_, err := signature.Parse(file)
	return err == nil
}

// isSiteError is true of a file that the site failed to give, as against the local disk's error or the context's.
func isSiteError(err error) bool {
	_, is := errors.AsType[*archive.FileError](err)
	return is
}

// lookForSignatures finds those that were published after their records had been checked. They are
// mostly of recent records, so it goes from the newest back, until the copy has as many as the site counts.
func (r *round) lookForSignatures(ctx context.Context) error {
	c, counted := r.copy, r.site.Head.Signatures
	if counted == 0 || counted == c.SignaturesSought || c.Head != r.site.Head {
		return nil
	}
	kept, _ := os.ReadDir(filepath.Dir(c.path(archive.SignaturePath(base.Hash{})))) // the folder comes with the first
	lacking := counted - int64(len(kept))
	for k := archive.FileOf(c.Head.Records); k >= 0 && lacking > 0; k-- {
		lines, err := c.records(k)
		if err != nil {
			return err
		}
		for _, line := range slices.Backward(lines) {
			rec, bad := record.Parse(line)
			if bad != nil || lacking == 0 {
				continue
			}
			taken, err := r.takeSignature(ctx, rec)
			switch {
			case isSiteError(err):
				r.warn("A signature could not be fetched, and is asked for again in the next round: %v", err)
				return nil
			case err != nil:
				return err
			case taken:
				lacking--
			}
		}
	}
	c.SignaturesSought = counted
	return c.saveState()
}
