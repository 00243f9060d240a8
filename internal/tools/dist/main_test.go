package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"testing"
	"testing/fstest"
)

func TestAnArchiveHoldsWhatItsManualPointsTo(t *testing.T) {
	files, archive := tree{}, fstest.MapFS{}
	if err := files.add(os.DirFS("../../.."), manual...); err != nil {
		t.Fatal(err)
	}
	for name := range files {
		archive[name] = &fstest.MapFile{}
	}
	pointer, found := regexp.MustCompile("\\]\\(([^:#)]+)[#)]|`(examples/[^`]*)`"), 0
	for name, text := range files {
		if path.Ext(name) != ".md" {
			continue
		}
		for _, match := range pointer.FindAllStringSubmatch(string(text), -1) {
			to := path.Clean(match[2])
			if match[1] != "" {
				to = path.Join(path.Dir(name), match[1])
			}
			if _, err := fs.Stat(archive, to); err != nil {
				t.Errorf("%s points to %s, which is not in the archive", name, to)
			}
			found++
		}
	}
	if found == 0 {
		t.Error("the manual has no links")
	}
}
