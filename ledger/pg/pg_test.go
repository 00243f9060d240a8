//go:build unix

package pg

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Given a folder, the test program is another command that has its database open.
func TestMain(m *testing.M) {
	RunKeeperIfAsked()
	if dir := os.Getenv("PG_TEST_HOLD"); dir != "" {
		db, err := Open(context.Background(), Options{Dir: dir})
		fmt.Println(err)
		if err == nil {
			_, _ = io.Copy(io.Discard, os.Stdin)
			db.Close()
		}
		return
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// hold starts such a command, in a process group of its own. opened waits until it has the database.
func hold(t *testing.T, dir string) (cmd *exec.Cmd, opened func()) {
	cmd = exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = append(os.Environ(), "PG_TEST_HOLD="+dir, "SEALBOOK_OPERATOR_KEY=hush")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(cmd.StdinPipe())
	out := must(cmd.StdoutPipe())
	must(0, cmd.Start())
	return cmd, func() {
		if said, _ := bufio.NewReader(out).ReadString('\n'); said != "<nil>\n" {
			t.Fatal(said)
		}
	}
}

func kill(cmd *exec.Cmd) {
	must(0, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	_ = cmd.Wait()
}

func serverPID(dir string) int {
	text, _ := os.ReadFile(filepath.Join(dir, dataDir, "postmaster.pid"))
	line, _, _ := strings.Cut(string(text), "\n")
	pid, _ := strconv.Atoi(line)
	return pid
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never:", what)
		}
	}
}

// One cluster goes through it all, since initdb is slow.
func TestAPrivatePostgresLivesAsLongAsItsUsers(t *testing.T) {
	ctx, home := t.Context(), t.TempDir()
	must(0, os.Chmod(home, 0o700))
	dir := filepath.Join(home, "my agent's data")
	stopped := func() bool { return serverPID(dir) == 0 && !(&Server{dir: dir}).kept() }

	// Two start at once, and end while a third goes on.
	first, firstOpened := hold(t, dir)
	second, secondOpened := hold(t, dir)
	firstOpened()
	secondOpened()
	db := must(Open(ctx, Options{Dir: dir}))
	pid := serverPID(dir)
	kill(first)
	kill(second)
	must(db.Pool.Exec(ctx, "CREATE TABLE kept AS SELECT 1"))
	if serverPID(dir) != pid {
		t.Error("the server ended with the command that started it")
	}

	// It is closed to others.
	guess := must(url.Parse(db.URL))
	guess.User = url.UserPassword("sealbook", "guess")
	if _, err := pgconn.Connect(ctx, guess.String()); !wrongPassword(err) {
		t.Errorf("without the password: %v", err)
	}
	for _, name := range []string{".", passwordFile, dataDir, logFile} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode(); mode&0o077 != 0 {
			t.Errorf("%s is %v", name, mode)
		}
	}
	if env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); strings.Contains(string(env), "hush") {
		t.Error("the server was handed the operator's key")
	}

	must(0, syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "a killed server came back", func() bool {
		_, err := db.Pool.Exec(ctx, "SELECT FROM kept")
		return err == nil && serverPID(dir) != pid
	})
	pid = serverPID(dir)
	keeper := must(exec.CommandContext(ctx, "ps", "-o", "ppid=", "-p", strconv.Itoa(pid)).Output())
	must(0, syscall.Kill(must(strconv.Atoi(strings.TrimSpace(string(keeper)))), syscall.SIGTERM))
	eventually(t, "a user started another keeper", func() bool {
		_, err := db.Pool.Exec(ctx, "SELECT FROM kept")
		return err == nil && serverPID(dir) != pid
	})
	if db.Close(); !stopped() {
		t.Error("the server outlived its last user's Close")
	}

	// After a power cut, the old server's pid may be another program's.
	must(0, os.WriteFile(filepath.Join(dir, dataDir, "postmaster.pid"), fmt.Appendln(nil, os.Getpid()), 0o600))
	last, opened := hold(t, dir)
	opened()
	kill(last)
	eventually(t, "it stopped after its last user was killed", stopped)

	// Binaries of another major version must not touch the data.
	t.Setenv("PATH", "")
	if _, found := choose(ctx, account{}, "99", installed()); found {
		t.Error("Postgres 99 is installed")
	}
	if _, err := install(ctx, account{}, "99", t.TempDir(), io.Discard); err == nil || !strings.Contains(err.Error(), "apt-get: not on the PATH") {
		t.Errorf("with no package manager: %v", err)
	}
}

func TestErrorsKeepThePassword(t *testing.T) {
	for given, unreadable := range map[string]bool{
		"postgres://u:hush@127.0.0.1:1/db":            false,
		"postgres://u@127.0.0.1:1/db?password=hush":   false,
		"host=127.0.0.1 port=1 password=hush":         false,
		"postgres://u:hush@127.0.0.1:x/db":            true,
		"postgres://127.0.0.1:1/hush@127.0.0.1:1/db":  true,
		"postgres//u:hush@127.0.0.1:1/db":             true,
		"postgres://u:hush@127.0.0.1:1/db?sslmode=no": true,
	} {
		_, err := Open(t.Context(), Options{URL: given})
		if err == nil || strings.Contains(err.Error(), "hush") || errors.Is(err, ErrBadURL) != unreadable {
			t.Errorf("%s: %v", given, err)
		}
	}
}
