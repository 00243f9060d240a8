package export

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/ondisk"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
)

// ErrLacking is for a database that lacks published records, as it does once it has
// been lost, or restored from an older backup.
var ErrLacking = errors.New("the database lacks records")

// guard refuses to overwrite or delete a desk's folder that has records which the
// database lacks: they may be the only copy. The database has so many of the desk's.
func (e *Exporter) guard(ctx context.Context, f *folder, desk base.Address, records int64) error {
	dir := f.path(archive.DeskPath(desk))
	newest, before, err := ondisk.Newest(dir)
	if err != nil {
		return err
	}
	text, _ := os.ReadFile(f.path(archive.DeskPath(desk) + "/" + archive.HeadPath))
	head, _ := archive.ParseHead(text)
	if newest != nil {
		head.Records = max(head.Records, newest.Seq)
	}
	if head.Records > records {
		return fmt.Errorf("%w: %s has %d and the database %d, so that folder was left alone. Take them in with 'sealbook restore %s', or delete it",
			ErrLacking, dir, head.Records, records, dir)
	}
	if newest == nil {
		return nil
	}
	if same, err := e.holds(ctx, desk, newest.Seq, newest.Fingerprint); err != nil || same {
		return err
	}
	// A history of its own has whole links. Without them, this is the last export's file, damaged since.
	if was := f.state.Desks[desk]; before != nil && newest.HasPrevHash && newest.PrevHash != base.Keccak(before) && newest.Seq <= was.Records {
		if ours, err := e.holds(ctx, desk, was.Records, was.Last); err != nil || ours {
			return err
		}
	}
	return fmt.Errorf("%w: record %d in %s is not the database's, so that folder was left alone. To replace that history, delete it", ErrLacking, newest.Seq, dir)
}

func (e *Exporter) holds(ctx context.Context, desk base.Address, seq int64, fingerprint base.Hash) (bool, error) {
	r, err := e.ledger.Record(ctx, desk, seq)
	if errors.Is(err, ledger.ErrNotFound) {
		return false, nil
	}
	return err == nil && r.Fingerprint == fingerprint, err
}
