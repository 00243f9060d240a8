// Package release1 gives tests the first release's source and binary.
//
// source.zip is `git archive` of commit 70ef415, less its tests, its docs and
// its built wasm module. It is kept here since a checkout may have no history.
package release1

import (
	"archive/zip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"github.com/sealbook/sealbook/internal/testing/doctest"
)

// Source is the folder of release 1's Go module.
func Source(t testing.TB) string {
	t.Helper()
	return cached(t, "source", func(path string) error {
		archive, err := zip.OpenReader(filepath.Join(doctest.Root(t), "internal/testing/release1/source.zip"))
		if err != nil {
			return err
		}
		defer archive.Close()
		return os.CopyFS(path, archive)
	})
}

// Binary is the path of release 1's sealbook.
func Binary(t testing.TB) string {
	t.Helper()
	source := Source(t)
	return cached(t, "sealbook", func(path string) error {
		build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/sealbook")
		build.Dir, build.Stderr = source, os.Stderr
		return build.Run()
	})
}

// cached makes a file or a folder once for all packages and all later runs.
func cached(t testing.TB, name string, create func(path string) error) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("making release 1's %s: %v", name, err)
		}
	}
	path := filepath.Join(doctest.Root(t), ".cache", "release-1", name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	lock := flock.New(path + ".lock")
	check(lock.Lock())
	defer lock.Close()
	if _, err := os.Stat(path); err != nil {
		check(os.RemoveAll(path + ".part"))
		check(create(path + ".part"))
		check(os.Rename(path+".part", path))
	}
	return path
}
