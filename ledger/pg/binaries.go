package pg

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// oldestVersion is the oldest Postgres that the schema runs on.
const oldestVersion = 13

// binaries is one installation of Postgres.
type binaries struct {
	Dir       string
	Libraries string // the search path of an unpacked installation's shared libraries
}

func (b binaries) command(ctx context.Context, who account, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(b.Dir, program), args...)
	cmd.Env = append(environment(), "LC_ALL=C")
	if b.Libraries != "" {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+b.Libraries)
	}
	who.runs(cmd)
	return cmd
}

// environment is the little that Postgres and its keeper need of ours, which
// may hold an operator's key.
func environment() []string {
	var kept []string
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "SystemRoot", "ComSpec", "PATHEXT", "TEMP"} {
		if value, set := os.LookupEnv(name); set {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

var versionText = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// version is the major version, or 0 if the account cannot run these binaries.
func (b binaries) version(ctx context.Context, who account) int {
	out, _ := b.command(ctx, who, "postgres", "--version").Output()
	match := versionText.FindSubmatch(out)
	if _, err := exec.LookPath(filepath.Join(b.Dir, "initdb")); match == nil || err != nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}

// choose takes the first installation that runs and has the major version
// wanted, which is "" for a new cluster.
func choose(ctx context.Context, who account, want string, found []binaries) (binaries, bool) {
	for _, b := range found {
		if major := b.version(ctx, who); major >= oldestVersion && (want == "" || want == strconv.Itoa(major)) {
			return b, true
		}
	}
	return binaries{}, false
}

// installed lists the system's installations: the one on the PATH, then those
// where package managers put them.
func installed() []binaries {
	var found []binaries
	if path, err := exec.LookPath("postgres"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			found = append(found, binaries{Dir: filepath.Dir(path)})
		}
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*", "/usr/local/pgsql/bin",
		"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin", "/Library/PostgreSQL/*/bin",
		filepath.Join(cmp.Or(os.Getenv("ProgramFiles"), `C:\Program Files`), "PostgreSQL", "*", "bin"),
	} {
		for _, dir := range newestFirst(pattern) {
			found = append(found, binaries{Dir: dir})
		}
	}
	return found
}

// downloaded lists the installations that install has put in cache.
func downloaded(cache string) []binaries {
	var found []binaries
	for _, root := range newestFirst(filepath.Join(cache, "*-postgresql*")) {
		libraries := strings.Join(append(newestFirst(filepath.Join(root, "usr/lib/*-linux-*")),
			newestFirst(filepath.Join(root, "lib/*-linux-*"))...), ":")
		for _, pattern := range []string{"usr/lib/postgresql/*/bin", "bin", "Library/bin"} {
			for _, dir := range newestFirst(filepath.Join(root, pattern)) {
				found = append(found, binaries{Dir: dir, Libraries: libraries})
			}
		}
	}
	return found
}

func newestFirst(pattern string) []string {
	matches, _ := filepath.Glob(pattern)
	slices.Reverse(matches)
	return matches
}
