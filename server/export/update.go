package export

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/view"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// overviews are the files that any change of a desk may bear on.
var overviews = []string{view.JournalIndexPath, view.ChartPath, view.FeedPath, view.SharePath, view.SummaryPath}

// An update brings one desk's folder up to a view.
type update struct {
	*view.View
	desk   base.Address
	folder *folder
}

// run writes what has changed since the cursor. Whatever a file names is written
// before it, and head.json last.
func (u update) run(ctx context.Context, r *ledger.View, was cursor) error {
	// A first export has too many small files to wait for each; the next one's survey would find them cut short.
	u.folder.durable = was.Records > 0
	if err := u.putHashed(ctx, r, was); err != nil {
		return err
	}
	if err := u.putNew(ctx, was.Records, r.Desk.Records, view.Hashes, archive.RecordsPath, archive.ResultsPath, view.JournalPath); err != nil {
		return err
	}
	changes, err := r.Changed(ctx, was.Records, was.Revision)
	if err != nil {
		return err
	}
	journals := slices.Compact(slices.Sorted(slices.Values(slices.Concat(changes.Results, changes.Records))))
	err = u.put(ctx, slices.Concat(paths(archive.ResultsPath, changes.Results), paths(view.JournalPath, journals),
		paths(archive.SealsPath, changes.Seals), paths(archive.HeadersPath, changes.Seals),
		paths(view.FindPath, changes.Prefixes), overviews, []string{archive.HeadPath})...)
	// Seals that a reorganisation dropped go once head.json no longer counts them.
	for k := (r.Desk.Seals + archive.LinesPerFile - 1) / archive.LinesPerFile; err == nil && u.folder.has(u.inFolder(archive.SealsPath(k))); k++ {
		err = u.put(ctx, archive.HeadersPath(k), archive.SealsPath(k))
	}
	return err
}

// putHashed writes the files that are named by their hash. Salt files come last,
// since one tells a check that its content is no longer withheld.
func (u update) putHashed(ctx context.Context, r *ledger.View, was cursor) error {
	saltFiles := map[string][]byte{}
	err := r.Files(ctx, was.Records, was.Revision, func(name string, body []byte) error {
		if _, ok := archive.SaltedContent(body); ok {
			saltFiles[name] = body
			return nil
		}
		return u.folder.put(u.inFolder(name), body)
	})
	for name, body := range saltFiles {
		if err == nil {
			err = u.folder.put(u.inFolder(name), body)
		}
	}
	return err
}

func paths[K any](path func(K) string, files []K) (names []string) {
	for _, k := range files {
		names = append(names, path(k))
	}
	return names
}

func (u update) inFolder(name string) string { return archive.DeskPath(u.desk) + "/" + name }

// put makes the folder's files the view's, removing those that the view lacks.
func (u update) put(ctx context.Context, names ...string) error {
	for _, name := range names {
		body, err := u.File(ctx, name)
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

// putNew writes the files of each kind, and those to find by, that the records after one seq go into.
func (u update) putNew(ctx context.Context, after, last int64, hashes func(*record.Record) []base.Hash, kinds ...func(file int64) string) error {
	var prefixes [256]bool
	for k := archive.FileOf(after + 1); after < last && k <= archive.FileOf(last); k++ {
		records, err := u.Records(ctx, k)
		if err != nil {
			return err
		}
		for _, path := range kinds {
			if err := u.put(ctx, path(k)); err != nil {
				return err
			}
		}
		for _, r := range records {
			for _, hash := range hashes(r) {
				prefixes[hash[0]] = prefixes[hash[0]] || r.Seq > after
			}
		}
	}
	for prefix, touched := range prefixes {
		if touched {
			if err := u.put(ctx, view.FindPath(byte(prefix))); err != nil {
				return err
			}
		}
	}
	return nil
}
