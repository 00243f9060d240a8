package export

import (
	"context"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/ledger/ondisk"
	"github.com/sealbook/sealbook/server/view"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
)

// Mirror makes a site of a folder that holds copies of desks' records and seals,
// with no database. It writes the pages and the files that only they read, and
// nothing that a check reads.
func Mirror(ctx context.Context, dir string) (report Report, err error) {
	f, err := openFolder(ctx, dir)
	if err != nil {
		return report, err
	}
	defer f.close()
	desks, err := ondisk.Desks(f.path("data"))
	if err == nil {
		err = f.putPages()
	}
	if err != nil {
		return report, err
	}
	var listed []base.Address
	var failures []error
	for _, desk := range desks {
		if !f.hasDesk(desk) {
			continue
		}
		listed = append(listed, desk)
		if err := f.mirrorDesk(ctx, desk); err != nil {
			failures = append(failures, fmt.Errorf("desk %s: %w", desk, err))
		}
	}
	err = errors.Join(append(failures, f.putIndex(listed), f.finish())...)
	return Report{Desks: len(listed), Changed: f.changed}, err
}

// mirrorDesk keeps the count of seals as its cursor's revision.
func (f *folder) mirrorDesk(ctx context.Context, desk base.Address) error {
	files := ondisk.Folder(f.path(archive.DeskPath(desk)))
	head, err := files.Head(ctx)
	if err != nil {
		return err
	}
	was := f.state.Desks[desk]
	if !was.Mirrored || head.Records < was.Records || head.Seals < was.Revision || !f.has(archive.DeskPath(desk)+"/"+view.SummaryPath) {
		was = cursor{}
	}
	if was.Records == head.Records && was.Revision == head.Seals {
		return nil
	}
	source, err := openCopy(ctx, files, head)
	if err != nil {
		return err
	}
	u := update{View: source.View(), desk: desk, folder: f}
	if err := u.putNew(ctx, was.Records, head.Records, source.HashesOf, view.JournalPath); err != nil {
		return err
	}
	seals, err := source.Seals(ctx, desk, was.Revision+1, head.Seals)
	if err != nil {
		return err
	}
	done := map[int64]bool{}
	for _, s := range seals {
		if k := archive.FileOf(s.RecordSeq); s.RecordSeq > 0 && s.RecordSeq <= was.Records && !done[k] {
			if err := u.put(ctx, view.JournalPath(k)); err != nil {
				return err
			}
			done[k] = true
		}
	}
	if err := u.put(ctx, overviews...); err != nil {
		return err
	}
	f.state.Desks[desk] = cursor{Records: head.Records, Revision: head.Seals, Mirrored: true}
	return nil
}
