package frozen_test

import (
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/release1"
)

func TestGoProgramsStillCompile(t *testing.T) {
	now := publicPackages(t, doctest.Root(t))
	eachRelease(t, func(t *testing.T, release string) { compareAPIs(t, publicPackages(t, sourceOf(t, release)), now) })
}

// sourceOf is a folder with a release's Go module. Release 1's is kept apart, since tests run its binary too.
func sourceOf(t *testing.T, release string) string {
	if filepath.Base(release) == "release-1" {
		return release1.Source(t)
	}
	return unzip(t, release+"/source.zip")
}

func compareAPIs(t *testing.T, before, now map[string]*types.Package) {
	if len(before) < 10 {
		t.Fatalf("only %d of the release's packages were found", len(before))
	}
	for path, old := range before {
		if now[path] == nil {
			t.Errorf("%s is gone", path)
			continue
		}
		for _, message := range breaks(old, now[path]) {
			// record.Latest names the newest version, so it rises by design.
			if !strings.HasSuffix(path, "/record") || !strings.HasPrefix(message, "Latest: value changed") {
				t.Errorf("%s: %s", path, message)
			}
		}
	}
}

func load(t *testing.T, dir string, mode packages.LoadMode, patterns ...string) []*packages.Package {
	loaded := must(packages.Load(&packages.Config{Context: t.Context(), Dir: dir, Mode: mode}, patterns...))
	if packages.PrintErrors(loaded) > 0 {
		t.Fatalf("%s does not compile", dir)
	}
	return loaded
}

func publicPaths(t *testing.T, dir string) (paths []string) {
	for _, p := range load(t, dir, packages.NeedName|packages.NeedFiles, "./...") {
		if p.Name != "main" && len(p.GoFiles) > 0 && !slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			paths = append(paths, p.PkgPath)
		}
	}
	return paths
}

func publicPackages(t *testing.T, dir string) map[string]*types.Package {
	public := map[string]*types.Package{}
	for _, p := range load(t, dir, packages.NeedName|packages.NeedTypes, publicPaths(t, dir)...) {
		public[p.PkgPath] = p.Types
	}
	return public
}

func breaks(old, now *types.Package) []string {
	messages := incompatible(old, now)
	// apidiff takes an alias of another package's type on trust, so each type
	// that has moved is compared in its new home.
	for _, name := range old.Scope().Names() {
		alias, ok := now.Scope().Lookup(name).(*types.TypeName)
		if !ok || !alias.Exported() {
			continue
		}
		if moved, ok := types.Unalias(alias.Type()).(*types.Named); ok && moved.Obj().Pkg() != now {
			for _, message := range incompatible(old, moved.Obj().Pkg()) {
				if subject := strings.TrimLeft(message, "(*"); strings.HasPrefix(subject, name+".") || strings.HasPrefix(subject, name+").") || strings.HasPrefix(subject, name+":") {
					messages = append(messages, message)
				}
			}
		}
	}
	return messages
}

func incompatible(old, now *types.Package) (messages []string) {
	for _, change := range apidiff.Changes(old, now).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}
