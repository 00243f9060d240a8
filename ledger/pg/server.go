package pg

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// What a private Postgres keeps in its folder. The three locks are the whole
// protocol, and the system drops a lock however its holder ends.
const (
	usersLock    = "users.lock"  // shared by every process that has the database open
	startLock    = "start.lock"  // held by the one that is looking for the server, or starting it
	keeperLock   = "keeper.lock" // held by the keeper while the server runs
	dataDir      = "data"
	passwordFile = "password"
	portFile     = "port"
	logFile      = "postgres.log"
)

const (
	pollEvery = 20 * time.Millisecond
	// startLimit allows for recovery after a crash on a slow disk.
	startLimit = 5 * time.Minute
	stopLimit  = time.Minute
)

// A Server is this process's share in a private Postgres.
type Server struct {
	URL string // holds the password: never print it

	dir     string
	options Options
	users   *flock.Flock
}

func (s *Server) path(name string) string       { return filepath.Join(s.dir, name) }
func (s *Server) lock(name string) *flock.Flock { return flock.New(s.path(name)) }

// Start takes a share in the Postgres in o.Dir, starting it if it is not running.
// It listens on loopback, for a password that only the folder's owner can read.
func Start(ctx context.Context, o Options) (*Server, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	if o.Log == nil {
		o.Log = io.Discard
	}
	s := &Server{dir: dir, options: o}
	s.users = s.lock(usersLock)
	if err = os.MkdirAll(dir, 0o700); err == nil {
		_, err = s.users.TryRLockContext(ctx, pollEvery)
	}
	if err == nil {
		s.URL, err = s.find(ctx)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("the private Postgres in %s: %w", o.Dir, err)
	}
	return s, nil
}

// find gives the URL of the running server, which it starts if need be.
func (s *Server) find(ctx context.Context) (string, error) {
	start := s.lock(startLock)
	if _, err := start.TryLockContext(ctx, pollEvery); err != nil {
		return "", err
	}
	defer unlock(start)

	for started, deadline := false, time.Now().Add(startLimit); ; time.Sleep(pollEvery) {
		if !s.kept() {
			if started {
				return "", s.logged(errors.New("it does not start"))
			}
			if err := s.start(ctx); err != nil {
				return "", err
			}
			started = true
		}
		url, err := s.answer(ctx)
		switch {
		case err == nil:
			return url, nil
		case ctx.Err() != nil:
			return "", ctx.Err()
		case time.Now().After(deadline) || wrongPassword(err):
			return "", s.logged(err)
		}
	}
}

// beforeConnect starts a new keeper if the last was killed, as happens when a service
// manager ends all that another command started, and leads the connection to its port.
func (s *Server) beforeConnect(ctx context.Context, config *pgx.ConnConfig) error {
	if !s.kept() && !s.options.Throwaway {
		if _, err := s.find(ctx); err != nil {
			return err
		}
	}
	if port := s.lastPort(); port != 0 {
		config.Port = port
	}
	return nil
}

// lastPort is 0 if the server has never run.
func (s *Server) lastPort() uint16 {
	text, _ := os.ReadFile(s.path(portFile))
	port, _ := strconv.ParseUint(string(text), 10, 16)
	return uint16(port)
}

// Close gives the share up and, if it was the last, waits for the server to stop.
func (s *Server) Close() {
	unlock(s.users)
	for deadline := time.Now().Add(stopLimit); s.kept() && time.Now().Before(deadline); time.Sleep(pollEvery) {
		// A lock that can be shared but not owned has other users.
		if !free(s.users, s.users.TryLock) && free(s.users, s.users.TryRLock) {
			return
		}
	}
}

// kept reports whether a keeper is alive.
func (s *Server) kept() bool {
	lock := s.lock(keeperLock)
	got, err := lock.TryRLock()
	unlock(lock)
	return !got && err == nil
}

func free(lock *flock.Flock, try func() (bool, error)) bool {
	got, _ := try()
	unlock(lock)
	return got
}

func unlock(lock *flock.Flock) { _ = lock.Unlock() }

// answer gives the server's URL once it accepts connections.
func (s *Server) answer(ctx context.Context) (string, error) {
	password, err := os.ReadFile(s.path(passwordFile))
	if err != nil {
		return "", err
	}
	url := fmt.Sprintf("postgres://sealbook:%s@127.0.0.1:%d/postgres?sslmode=disable", password, s.lastPort())
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	return url, conn.Close(ctx)
}

func wrongPassword(err error) bool {
	var refusal *pgconn.PgError
	return errors.Is(err, fs.ErrNotExist) || errors.As(err, &refusal) && refusal.Code == "28P01"
}

// start makes the data folder if there is none, and leaves a keeper running.
func (s *Server) start(ctx context.Context) error {
	o := s.options
	if o.Throwaway {
		// Written without fsync, what a crash left behind cannot be trusted.
		if err := os.RemoveAll(s.path(dataDir)); err != nil {
			return err
		}
	}
	version, err := os.ReadFile(filepath.Join(s.path(dataDir), "PG_VERSION"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	who, err := accountFor(s.path(dataDir), s.dir)
	if err != nil {
		return err
	}
	bin, err := findOrInstall(ctx, who, strings.TrimSpace(string(version)), o.Log)
	if err != nil {
		return err
	}
	if version == nil {
		if err := s.create(ctx, who, bin, o.Throwaway); err != nil {
			return err
		}
	}
	return s.spawnKeeper(keeper{Dir: s.dir, Bin: bin, Throwaway: o.Throwaway})
}

// create runs initdb aside, so that an interrupted one leaves no half cluster.
func (s *Server) create(ctx context.Context, who account, bin binaries, throwaway bool) error {
	aside, err := os.MkdirTemp(s.dir, "new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(aside) }()
	password := []byte(rand.Text())
	if err := errors.Join(
		writeSynced(s.path(passwordFile), password),
		os.WriteFile(filepath.Join(aside, passwordFile), password, 0o600),
		who.own(aside),
	); err != nil {
		return err
	}
	cmd := bin.command(ctx, who, "initdb")
	inside, done, err := who.reach(cmd, aside)
	if err != nil {
		return err
	}
	defer done()
	cmd.Args = append(cmd.Args, "--pgdata", filepath.Join(inside, dataDir), "--username", "sealbook",
		"--pwfile", filepath.Join(inside, passwordFile), "--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C")
	if throwaway {
		cmd.Args = append(cmd.Args, "--no-sync")
	} else {
		cmd.Args = append(cmd.Args, "--data-checksums")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, lastLines(out))
	}
	return os.Rename(filepath.Join(aside, dataDir), s.path(dataDir))
}

func writeSynced(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// spawnKeeper runs this program again as the keeper, and waits until it holds its lock.
func (s *Server) spawnKeeper(k keeper) error {
	if !canBeKeeper {
		return errors.New("this program cannot run a private Postgres, since its main does not call pg.RunKeeperIfAsked")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "postgres-keeper") // the argument only labels it in ps
	cmd.Env = append(environment(), k.variable())
	cmd.Dir = s.dir
	detach(cmd)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	said, _ := bufio.NewReader(out).ReadString('\n')
	go func() { _ = cmd.Wait() }()
	if said != keeperReady {
		return fmt.Errorf("its keeper did not start: %s", said)
	}
	return nil
}

// logged adds the end of the server's log to err.
func (s *Server) logged(err error) error {
	log, _ := os.ReadFile(s.path(logFile))
	return fmt.Errorf("%w\n%s ends:\n%s", err, logFile, lastLines(log))
}

func lastLines(text []byte) string {
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-8):], "\n")
}
