package devnet

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyThePinnedPackageIsTaken(t *testing.T) {
	if _, err := loadUniswap(t.Context()); err != nil {
		t.Fatal(err)
	}
	p, dir := uniswapPackages[0], t.TempDir()
	good := must(p.fetch(t.Context(), cacheDir()))
	t.Setenv("PATH", "") // no npm: what follows must come from the folder
	file := filepath.Join(dir, p.file())
	check(os.WriteFile(file, good, 0o644))
	if got, err := p.fetch(t.Context(), dir); err != nil || !bytes.Equal(got, good) {
		t.Errorf("the cached package was not used: %v", err)
	}
	check(os.WriteFile(file, good[:len(good)-1], 0o644))
	if _, err := p.fetch(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "install Node.js") {
		t.Errorf("a damaged package must be fetched again: %v", err)
	}
}
