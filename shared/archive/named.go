package archive

import (
	"bytes"
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// The files that records name by hash. One that is given without an error need not have
// that hash: it is then evidence, and neither a host's error nor a download that broke off.

// MaxBodySize is the limit of a file that a version 4 record names.
const MaxBodySize = 24 << 20

// BodyPath is the file with this SHA-256 that a version 4 record names, or that a salt file leads to.
func BodyPath(sha256 base.Hash) string { return "bodies/" + sha256.Digits() }

// Body reads the file at [BodyPath]. It may be any bytes, a web page included.
func (f Folder) Body(ctx context.Context, sha256 base.Hash) ([]byte, error) {
	data, err := f.read(ctx, BodyPath(sha256), MaxBodySize, HasSHA256(sha256))
	if err == nil {
		err = LineEndingsError(data, sha256)
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// Snapshot reads the snapshot that a record names.
func (f Folder) Snapshot(ctx context.Context, r *record.Record) ([]byte, error) {
	return f.read(ctx, SnapshotPath(r.Snapshot), MaxSnapshotSize, HasSHA256(r.Snapshot))
}

// Mandate reads the mandate that a record names. Only a record that names a
// rules version promises that it is published: for any other, one that cannot
// be had is nil with no error.
func (f Folder) Mandate(ctx context.Context, r *record.Record) ([]byte, error) {
	mandate, err := f.read(ctx, MandatePath(r.Mandate), MaxFileSize, HasFingerprint(r.Mandate))
	if err != nil && !errors.Is(err, ErrTooLarge) && r.Value().Get("rules").IsNull() {
		return nil, nil
	}
	return mandate, err
}

// HasSHA256 gives the test of a snapshot or a body.
func HasSHA256(want base.Hash) func([]byte) bool {
	return func(data []byte) bool { return base.SHA256(data) == want }
}

// HasFingerprint gives the test of a mandate, however it was saved.
func HasFingerprint(want base.Hash) func([]byte) bool {
	return func(saved []byte) bool {
		v, err := parse(saved)
		return err == nil && base.Keccak(v.Bytes()) == want
	}
}

// LineEndingsError gives a *FileError if a body would have its SHA-256 but for its
// line endings, which git and FTP change unasked. For any other body it gives nil.
func LineEndingsError(body []byte, sha256 base.Hash) error {
	lf, crlf := []byte("\n"), []byte("\r\n")
	if !bytes.Contains(body, lf) || base.SHA256(body) == sha256 {
		return nil
	}
	unix := bytes.ReplaceAll(body, crlf, lf)
	if base.SHA256(unix) != sha256 && base.SHA256(bytes.ReplaceAll(unix, lf, crlf)) != sha256 {
		return nil
	}
	const cause = "only its line endings differ from those that were sealed, as when git or an upload converts them"
	return &FileError{BodyPath(sha256), cause, ErrMissing}
}
