package backup

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/signature"
)

// takeSignature takes the provider's signature of a record's answer, if the folder has one that holds.
func (r *rebuild) takeSignature(ctx context.Context, l *ledger.Ledger, of *record.Record) error {
	if _, err := l.Signature(ctx, r.Desk, of.Fingerprint); !errors.Is(err, ledger.ErrNotFound) {
		return err
	}
	file, err := r.folder.Signature(ctx, r.Head, of)
	if file == nil && !errors.Is(err, archive.ErrTooLarge) {
		return err
	}
	if s, bad := signature.Parse(file); bad == nil {
		return l.PutSignature(ctx, r.Desk, of.Seq, s)
	}
	r.lacks(archive.SignaturePath(of.Fingerprint))
	return nil
}
