package frozen_test

import (
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/release1"
)

func TestGoProgramsOfRelease1StillCompile(t *testing.T) {
	before, now := publicPackages(t, release1.Source(t)), publicPackages(t, doctest.Root(t))
	if len(before) < 10 {
		t.Fatalf("only %d of release 1's packages were found", len(before))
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

func publicPackages(t *testing.T, dir string) map[string]*types.Package {
	load := func(mode packages.LoadMode, patterns ...string) []*packages.Package {
		loaded := must(packages.Load(&packages.Config{Context: t.Context(), Dir: dir, Mode: mode}, patterns...))
		if packages.PrintErrors(loaded) > 0 {
			t.Fatalf("%s does not compile", dir)
		}
		return loaded
	}
	var paths []string
	for _, p := range load(packages.NeedName|packages.NeedFiles, "./...") {
		if p.Name != "main" && len(p.GoFiles) > 0 && !slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			paths = append(paths, p.PkgPath)
		}
	}
	public := map[string]*types.Package{}
	for _, p := range load(packages.NeedName|packages.NeedTypes, paths...) {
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
