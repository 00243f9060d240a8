package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sealbook/sealbook/ledger/ondisk"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/target"
)

// Folders gives the desks' folders at a location: a desk's own, its page, or a whole site.
// On this machine it goes by what is there, since the index may have been written from an empty database.
func Folders(ctx context.Context, files archive.Fetcher, location string) (folders []archive.Folder, err error) {
	if !archive.IsURL(location) {
		if folders = localFolders(location); folders != nil {
			return folders, nil
		}
	}
	if folders, err = target.All(ctx, files, filepath.ToSlash(location)); err == nil && len(folders) == 0 {
		err = errors.New("the site lists no desk. If its index was overwritten, give a desk's own folder, data/<desk>")
	}
	return folders, err
}

func localFolders(dir string) (folders []archive.Folder) {
	add := func(dir string) {
		if _, err := os.Stat(filepath.Join(dir, archive.RecordsPath(0))); err == nil {
			folders = append(folders, ondisk.Folder(dir))
		} else if _, err := os.Stat(filepath.Join(dir, archive.HeadPath)); err == nil {
			folders = append(folders, ondisk.Folder(dir))
		}
	}
	add(dir)
	for _, data := range []string{filepath.Join(dir, "data"), dir} {
		desks, _ := ondisk.Desks(data) // if it is no folder, the caller's next try says so
		for _, desk := range desks {
			add(filepath.Join(data, desk.String()))
		}
	}
	return folders
}

// readHead is what there is to restore from a folder. On this machine that includes
// records past the count in head.json, which is written last and may be lost.
func readHead(ctx context.Context, folder archive.Folder) (archive.Head, error) {
	head, err := folder.Head(ctx)
	if !archive.IsURL(folder.Location) && (err == nil || errors.Is(err, archive.ErrMissing)) {
		if head = ondisk.Extend(ctx, folder, head); head.Records > 0 {
			err = nil
		}
	}
	if place, _ := archive.ParsePlace(folder.Location); err == nil && place.HasDesk && place.Desk != head.Desk {
		err = fmt.Errorf("the folder of desk %s holds the files of %s", place.Desk, head.Desk)
	}
	return head, err
}
