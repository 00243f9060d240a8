package backup

import (
	"archive/zip"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/pgtest"
)

func zipped(t *testing.T, dir string) string {
	file := must(os.Create(filepath.Join(t.TempDir(), "again.zip")))
	out := zip.NewWriter(file)
	ok(errors.Join(out.AddFS(os.DirFS(dir)), out.Close(), file.Close()))
	return file.Name()
}

func TestABackupThatWasUnzipped(t *testing.T) {
	from, ctx := pgtest.New(t).Pool, t.Context()
	grow(t, from, 3)
	name, outer := save(t, from), t.TempDir()
	in, dir := must(zip.OpenReader(name)), filepath.Join(outer, "nightly")
	defer in.Close()
	ok(os.CopyFS(dir, in))
	ok(os.MkdirAll(filepath.Join(outer, "__MACOSX", "nightly"), 0o755))
	ok(os.WriteFile(filepath.Join(outer, "__MACOSX", "nightly", "._backup.json"), []byte{0}, 0o600))
	again := zipped(t, outer)

	for _, given := range []string{dir, again} {
		to := empty(t)
		if _, err := Restore(ctx, to, given); err != nil || !IsBackup(given) || !maps.Equal(contents(t, to), contents(t, from)) {
			t.Errorf("%s: %v", given, err)
		}
	}
	to := pgtest.New(t).Pool
	if err := CheckReplace(ctx, to, again); !errors.Is(err, ErrOnlyCopy) {
		t.Errorf("replacing one that was zipped again: %v", err)
	}

	ok(os.Remove(filepath.Join(dir, "seals.copy")))
	for given, says := range map[string]string{dir: "seals.copy", zipped(t, filepath.Dir(name)): "holds backup.zip", filepath.Dir(name): "holds backup.zip"} {
		if _, err := Restore(ctx, to, given); !IsBackup(given) || !errors.Is(err, ErrUnreadable) || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: %v", given, err)
		}
	}
	if IsBackup(exported(t, from)) {
		t.Error("a site is taken for a backup")
	}
}
