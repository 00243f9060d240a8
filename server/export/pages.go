package export

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/server/view"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/site"
)

// putPages writes the files that come with the program.
func (f *folder) putPages() error {
	pages := view.PromptFiles()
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

func (f *folder) putIndex(desks []base.Address) error {
	f.tally = new(tally)
	return f.put(archive.IndexPath, view.IndexFile(desks))
}

// finish dates the site, if it has changed, and notes how far the export got.
func (f *folder) finish() error {
	if f.changed > 0 || !f.has(view.SitePath) {
		if err := f.put(view.SitePath, view.SiteFile(clock.Now())); err != nil {
			return err
		}
	}
	return f.saveState()
}
