package backup

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/sealbook/sealbook/shared/archive"
)

// IsBackup reports whether a path on this machine is meant as a backup, and not as published files.
func IsBackup(name string) bool {
	info, err := os.Stat(name)
	if err != nil || !info.IsDir() {
		return err == nil && filepath.Base(name) != archive.HeadPath
	}
	files := os.DirFS(name)
	return localFolders(name) == nil && len(find(files, manifestName))+len(find(files, "records.copy"))+len(find(files, "*.zip")) > 0
}

// open gives a backup's files. People unzip one to look inside, and then zip its folder again.
func open(name string) (files fs.FS, done func() error, err error) {
	if filepath.Base(name) == manifestName {
		name = filepath.Dir(name)
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		files, err := root(os.DirFS(name))
		return files, func() error { return nil }, err
	}
	in, err := zip.OpenReader(name)
	if err != nil {
		return nil, nil, err
	}
	if files, err = root(in); err != nil {
		return nil, nil, errors.Join(err, in.Close())
	}
	return files, in.Close, nil
}

var errNoManifest = errors.New("it has no " + manifestName)

// root is the folder that has the manifest.
func root(files fs.FS) (fs.FS, error) {
	switch found, zips := find(files, manifestName), find(files, "*.zip"); {
	case len(found) == 1:
		return fs.Sub(files, path.Dir(found[0]))
	case len(found) > 1:
		return nil, fmt.Errorf("it holds several unzipped backups, %s: give the folder of one", strings.Join(found, ", "))
	case len(zips) > 0:
		return nil, fmt.Errorf("%w, but holds %s: if that is the backup, give that file itself, unpacked from any zip around it", errNoManifest, zips[len(zips)-1])
	}
	return nil, errNoManifest
}

// find gives the files of a name that lie least deep.
func find(files fs.FS, name string) (found []string) {
	const deepest = 4
	for depth := 0; depth <= deepest && found == nil; depth++ {
		found, _ = fs.Glob(files, strings.Repeat("*/", depth)+name) // the pattern is sound
	}
	return found
}
