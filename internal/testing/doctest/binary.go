package doctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/sealbook/sealbook/internal/testing/clocktest"
)

// Root is the checkout's top folder.
func Root(t testing.TB) string {
	t.Helper()
	return must(t, root)
}

// Binary is the path of a sealbook built from the checkout. Linking is slow, so
// all packages share one file, which `go build` leaves alone while it is current.
func Binary(t testing.TB) string {
	t.Helper()
	return must(t, binary)
}

func must(t testing.TB, get func() (string, error)) string {
	t.Helper()
	path, err := get()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var root = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

var binary = sync.OnceValues(func() (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(top, ".cache", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(dir, "sealbook")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w "+clocktest.LinkerFlag, "-o", path, "./cmd/sealbook")
	build.Dir = top
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building sealbook: %w\n%s", err, output)
	}
	return path, nil
})
