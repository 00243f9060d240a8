package verify

import (
	"context"
	"strings"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/snapshot"
	"github.com/sealbook/sealbook/shared/target"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// snapshotName reads a file name of the form <sha256>.json.
func snapshotName(path string) (base.Hash, bool) {
	digits, isJSON := strings.CutSuffix(path[strings.LastIndexAny(path, `/\`)+1:], ".json")
	hash, err := base.ParseHash("0x" + digits)
	return hash, isJSON && err == nil
}

// snapshotAt checks the snapshot at a location. One in a desk's folder is looked for among that desk's records.
func (c *checker) snapshotAt(ctx context.Context, location string, place archive.Place, name base.Hash) (*Report, error) {
	c.report.Kind = kindSnapshot
	data, err := archive.ReadConfirmed(ctx, c.Files, location, place.Name, archive.MaxSnapshotSize, archive.HasSHA256(name))
	if err = classify(ctx, err); evidence.IsMissing(err) && archive.IsURL(location) {
		c.step(judge.Files, missing(err))
		return c.finish(ctx)
	} else if err != nil {
		return nil, inputError(err.Error())
	}
	if folder, ok := strings.CutSuffix(place.Folder, "/"+archive.SnapshotPath(name)); ok && c.Site == "" {
		if parent, _ := archive.ParsePlace(folder); parent.HasDesk {
			c.Site = folder
		}
	}
	return c.snapshot(ctx, data, name)
}

// snapshot checks the record that names a snapshot, if the site has one. Otherwise the snapshot stands alone.
func (c *checker) snapshot(ctx context.Context, data []byte, name base.Hash) (*Report, error) {
	if len(data) > archive.MaxSnapshotSize {
		return nil, inputError("the snapshot is over the limit of 1 MiB")
	}
	if archive.IsHTML(data) {
		return nil, inputError("not JSON: it is a web page (HTML), saved in place of the snapshot")
	}
	c.report.Kind, c.report.Snapshot = kindSnapshot, snapshot.Name(data)
	named := judge.CompareName(name, data)
	c.step(judge.SnapshotName, named)
	if named.Grade != judge.Passed || c.Site == "" {
		return c.finish(ctx)
	}
	if c.Files == nil {
		return nil, errNoFiles
	}
	place, err := c.findRecordOf(ctx, name)
	if place.Seq == 0 {
		c.step(judge.Files, judge.Unchecked.With(judge.NotOnSite{Err: err}))
		return c.finish(ctx)
	}
	c.report.Kind, c.Shown.Snapshot = kindRecord, data
	c.expect(place)
	return c.page(ctx, place)
}

// findRecordOf gives the place of the site's first record that names a snapshot. If there is
// none its Seq is 0, and the error, if any, is why not every record could be read.
func (c *checker) findRecordOf(ctx context.Context, name base.Hash) (archive.Place, error) {
	site, _ := archive.ParsePlace(c.Site)
	c.offer(site.RPC...)
	folders, unread := target.All(ctx, c.Files, c.Site)
	for _, folder := range folders {
		seq, err := evidence.RecordNaming(ctx, folder, name)
		if seq != 0 {
			place, _ := archive.ParsePlace(folder.Location)
			place.Seq = seq
			return place, nil
		}
		if unread == nil {
			unread = err
		}
	}
	return archive.Place{}, unread
}
