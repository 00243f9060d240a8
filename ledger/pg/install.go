package pg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
)

// findOrInstall gives binaries of the major version wanted ("" for any).
func findOrInstall(ctx context.Context, who account, want string, log io.Writer) (binaries, error) {
	if b, ok := choose(ctx, who, want, installed()); ok {
		return b, nil
	}
	name := strings.TrimSpace("Postgres " + want)
	cache, err := cacheDir()
	if err == nil {
		var b binaries
		if b, err = install(ctx, who, want, cache, log); err == nil {
			return b, nil
		}
	}
	return binaries{}, fmt.Errorf("%s is not installed and could not be downloaded:\n%w\n"+
		"Install it (apt-get install postgresql, dnf install postgresql-server, brew install postgresql, "+
		"winget install PostgreSQL.PostgreSQL.17), or set DATABASE_URL to a server that you have", name, err)
}

func cacheDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/cache/sealbook", nil // root's own cache is closed to the account that runs the server
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "sealbook"), err
}

// install unpacks Postgres into cache through a package manager that the
// machine has. It needs no root, and changes nothing else on the system.
func install(ctx context.Context, who account, want, cache string, log io.Writer) (binaries, error) {
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return binaries{}, err
	}
	lock := flock.New(filepath.Join(cache, "install.lock"))
	if _, err := lock.TryLockContext(ctx, 10*pollEvery); err != nil {
		return binaries{}, err
	}
	defer unlock(lock)
	if b, ok := choose(ctx, who, want, downloaded(cache)); ok {
		return b, nil
	}

	var failures []error
	for _, source := range []struct {
		tool  string
		fetch func(ctx context.Context, want, work, root string) error
	}{{"apt-get", fetchDebian}, {"micromamba", fetchConda}} {
		if _, err := exec.LookPath(source.tool); err != nil {
			failures = append(failures, errors.New(source.tool+": not on the PATH"))
			continue
		}
		root := filepath.Join(cache, source.tool+"-postgresql"+want)
		work := filepath.Join(cache, "download")
		_, _ = fmt.Fprintf(log, "Postgres is not installed: downloading it with %s into %s\n", source.tool, root)
		err := errors.Join(os.RemoveAll(root), os.RemoveAll(work), os.Mkdir(work, 0o755))
		if err == nil {
			err = source.fetch(ctx, want, work, root)
		}
		_ = os.RemoveAll(work)
		if err == nil {
			if b, ok := choose(ctx, who, want, downloaded(cache)); ok {
				return b, nil
			}
			err = errors.New("what it gave does not run here")
		}
		_ = os.RemoveAll(root)
		failures = append(failures, fmt.Errorf("%s: %w", source.tool, err))
	}
	return binaries{}, errors.Join(failures...)
}

var serverPackage = regexp.MustCompile(`postgresql-\d+`)

// fetchDebian unpacks the server's package, and those that it needs and the
// system lacks. apt keeps its lists in work, and checks signatures as ever.
func fetchDebian(ctx context.Context, want, work, root string) error {
	for _, dir := range []string{"lists/partial", "archives/partial"} {
		if err := os.MkdirAll(filepath.Join(work, dir), 0o755); err != nil {
			return err
		}
	}
	apt := func(tool string, args ...string) ([]byte, error) {
		return output(ctx, tool, append([]string{
			"-o", "Dir::State::Lists=" + filepath.Join(work, "lists"), "-o", "Dir::Cache=" + work, "-o", "Debug::NoLocking=1",
		}, args...)...)
	}
	// One dead source fails the update, and the others may well do.
	_, updating := apt("apt-get", "update")
	name := "postgresql-" + want
	if want == "" {
		out, err := apt("apt-cache", "depends", "postgresql")
		if name = string(serverPackage.Find(out)); name == "" {
			return errors.Join(errors.New("it knows no package postgresql"), updating, err)
		}
	}
	if _, err := apt("apt-get", "install", "--yes", "--download-only", "--reinstall", "--no-install-recommends", name); err != nil {
		return errors.Join(updating, err)
	}
	unpacked := filepath.Join(work, "root")
	for _, archive := range newestFirst(filepath.Join(work, "archives", "*.deb")) {
		if _, err := output(ctx, "dpkg-deb", "--extract", archive, unpacked); err != nil {
			return err
		}
	}
	return os.Rename(unpacked, root)
}

func fetchConda(ctx context.Context, want, work, root string) error {
	name := "postgresql"
	if want != "" {
		name += "=" + want
	}
	_, err := output(ctx, "micromamba", "create", "--yes", "--root-prefix", work, "--prefix", root,
		"--override-channels", "--channel", "conda-forge", name)
	return err
}

func output(ctx context.Context, tool string, args ...string) ([]byte, error) {
	out, err := exec.CommandContext(ctx, tool, args...).CombinedOutput()
	if err != nil {
		return out, fmt.Errorf("%w\n%s", err, lastLines(out))
	}
	return out, nil
}
