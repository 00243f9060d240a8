package publish

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/site"
)

// A Report says what one export did.
type Report struct {
	Desks        int
	Changed      int // files written or removed
	Files, Bytes int64
	Warnings     []string
}

// Export brings dir up to date with the site and every published desk. It may be
// interrupted at any point and read at any moment, and leaves others' files alone.
func Export(ctx context.Context, pool *pgxpool.Pool, dir string) (Report, error) {
	return newExporter(pool, dir).export(ctx, nil)
}

// An exporter remembers, from one export to the next, what makes the next quick.
type exporter struct {
	pool    *pgxpool.Pool
	dir     string
	digests map[base.Address]*digest // a desk that is here has had its folder surveyed
}

func newExporter(pool *pgxpool.Pool, dir string) *exporter {
	return &exporter{pool, dir, map[base.Address]*digest{}}
}

// export calls then, if it is not nil, while no other export can change the folder.
// A desk that cannot be exported holds up no other.
func (e *exporter) export(ctx context.Context, then func(Report) error) (report Report, err error) {
	f, err := openFolder(ctx, e.dir)
	if err != nil {
		return report, err
	}
	defer f.close()
	defer func() { report.Changed = f.changed }() // also when it fails half way
	if err := f.putPages(); err != nil {
		return report, err
	}
	report.Files, report.Bytes = f.tally.Files, f.tally.Bytes

	desks, err := readDesks(ctx, e.pool, "")
	if err != nil {
		return report, err
	}
	var failures []error
	for i, d := range desks {
		if !d.shown() {
			continue
		}
		if err := e.exportDesk(ctx, f, d.Desk); err != nil {
			failures = append(failures, fmt.Errorf("desk %s: %w", d.Desk, err))
			delete(e.digests, d.Desk)
		}
		if !f.has(archive.DeskPath(d.Desk) + "/" + archive.HeadPath) {
			desks[i].Records = 0 // not to be listed yet
			continue
		}
		t := f.state.Desks[d.Desk].Tally
		report.Desks, report.Files, report.Bytes = report.Desks+1, report.Files+t.Files, report.Bytes+t.Bytes
	}
	if ctx.Err() != nil {
		return report, ctx.Err()
	}

	f.tally = new(tally)
	if err := f.put(archive.IndexPath, indexFile(desks)); err != nil {
		return report, err
	}
	if report.Warnings, err = f.withdraw(desks); err != nil {
		return report, err
	}
	if f.changed > 0 || !f.has(sitePath) {
		if err := f.put(sitePath, siteFile(base.Time(time.Now().UnixMilli()))); err != nil {
			return report, err
		}
	}
	if err := f.saveState(); err != nil {
		return report, err
	}
	report.Changed, report.Files = f.changed, report.Files+2 // with the index and the time
	report.Warnings = append(report.Warnings, limitWarnings(report, f.largest)...)
	if then != nil {
		failures = append(failures, then(report))
	}
	return report, errors.Join(failures...)
}

// putPages writes the files that come with the program.
func (f *folder) putPages() error {
	pages := promptFiles()
	err := fs.WalkDir(site.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			pages[name], err = fs.ReadFile(site.FS(), name)
		}
		return err
	})
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(pages))
	if f.state.Pages == nil && !f.has(archive.IndexPath) {
		for _, name := range names {
			if there, err := os.ReadFile(f.path(name)); err == nil && !bytes.Equal(there, pages[name]) {
				return fmt.Errorf("%s is not from an export and would be overwritten: move it, or export to a folder of its own", f.path(name))
			}
		}
	}
	var total tally
	for _, name := range names {
		if err := f.put(name, pages[name]); err != nil {
			return err
		}
		total.Files, total.Bytes = total.Files+1, total.Bytes+int64(len(pages[name]))
	}
	for _, name := range f.state.Pages {
		if _, kept := pages[name]; !kept && filepath.IsLocal(name) {
			if err := f.remove(name); err != nil {
				return err
			}
		}
	}
	// Another build may write the pages' data differently, so none of it is taken as done.
	if build := thisBuild(); f.state.Build != build {
		for address, at := range f.state.Desks {
			f.state.Desks[address] = cursor{Records: at.Records, Last: at.Last}
		}
		f.state.Build = build
	}
	f.state.Pages, f.tally = names, &total
	return nil
}

func thisBuild() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}

// withdraw removes the desks that are no longer published. One that the database
// does not know stays, since the folder may be its only copy.
func (f *folder) withdraw(desks []desk) (warnings []string, err error) {
	entries, err := os.ReadDir(f.path("data"))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		address, _, err := splitDeskPath("data/" + entry.Name() + "/")
		if err != nil {
			continue
		}
		name := archive.DeskPath(address)
		switch at := slices.IndexFunc(desks, func(d desk) bool { return d.Desk == address }); {
		case at < 0:
			warnings = append(warnings, f.path(name)+" is a desk that this database does not have; it was left alone, and is not listed")
		case !desks[at].published:
			// With head.json gone first, a reader finds no desk, and never half of one.
			if err := errors.Join(f.remove(name+"/"+archive.HeadPath), os.RemoveAll(f.path(name))); err != nil {
				return nil, err
			}
			f.changed++
			delete(f.state.Desks, address)
		}
	}
	return warnings, nil
}

func (e *exporter) exportDesk(ctx context.Context, f *folder, address base.Address) error {
	was := f.state.Desks[address]
	found := was.Tally
	if e.digests[address] == nil || !f.has(archive.DeskPath(address)+"/"+archive.HeadPath) {
		found = tally{}
		if err := f.survey(archive.DeskPath(address), &found); err != nil {
			return err
		}
		e.digests[address] = new(digest)
	}
	return atOneMoment(ctx, e.pool, func(tx pgx.Tx) error {
		d, err := shownDesk(ctx, tx, address)
		if errors.Is(err, fs.ErrNotExist) { // unpublished just now; the next export withdraws it
			return nil
		} else if err != nil {
			return err
		}
		u := update{view: newView(tx, d, e.digests[address]), folder: f}
		f.tally = &found
		now, err := u.run(ctx, was, found == was.Tally)
		if err == nil {
			now.Tally = found
			f.state.Desks[address] = now
		}
		return err
	})
}

// What the common hosts take on their free plans.
const (
	cloudflareFiles    = 20_000
	cloudflareFileSize = 25 << 20
	githubBytes        = 1_000_000_000
)

func nearLimit(limit int) int { return limit / 10 * 9 }

func limitWarnings(r Report, largest string) (warnings []string) {
	if r.Files > int64(nearLimit(cloudflareFiles)) {
		warnings = append(warnings, "the site has over 18,000 files, and Cloudflare Pages takes 20,000 on its free plan")
	}
	if largest != "" {
		warnings = append(warnings, largest+" is over 22 MiB, and Cloudflare Pages takes no file over 25 MiB")
	}
	if r.Bytes > int64(nearLimit(githubBytes)) {
		warnings = append(warnings, "the site is over 900 MB, and GitHub Pages takes 1 GB")
	}
	return warnings
}
