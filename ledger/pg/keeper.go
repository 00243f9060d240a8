package pg

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A keeper is the process that runs a private Postgres. It is a process of its
// own because the command that started the server may end before another that
// uses it, or be killed with no chance to stop it.
type keeper struct {
	Dir       string
	Bin       binaries
	Throwaway bool
}

const (
	keeperVariable = "SEALBOOK_POSTGRES_KEEPER"
	keeperReady    = "ready\n"
)

func (k keeper) variable() string {
	orders, _ := json.Marshal(k)
	return keeperVariable + "=" + string(orders)
}

// Without this, a program that was run again as a keeper would do its own work twice.
var canBeKeeper bool

// RunKeeperIfAsked belongs at the start of any program that opens a private
// Postgres, since the keeper is that program run again. In a keeper it never returns.
func RunKeeperIfAsked() {
	canBeKeeper = true
	orders := os.Getenv(keeperVariable)
	if orders == "" {
		return
	}
	var k keeper
	err := json.Unmarshal([]byte(orders), &k)
	if err == nil {
		err = k.run()
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (k keeper) run() error {
	runtime.LockOSThread() // the server's death signal is tied to the thread that started it
	signal.Ignore(syscall.SIGPIPE, syscall.SIGHUP)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	s := &Server{dir: k.Dir}
	alive := s.lock(keeperLock)
	patience, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if _, err := alive.TryLockContext(patience, pollEvery); err != nil {
		return fmt.Errorf("%s: %w", keeperLock, err)
	}
	// Newcomers wait on users, so it is given up last, by exiting.
	users := s.lock(usersLock)
	defer runtime.KeepAlive(users)
	defer unlock(alive)

	who, err := accountFor(s.path(dataDir), s.dir)
	if err != nil {
		return err
	}
	if err := who.own(s.path(dataDir)); err != nil {
		return err
	}
	log, err := openLog(s.path(logFile))
	if err != nil {
		return err
	}
	port, err := s.choosePort()
	if err != nil {
		return err
	}
	fmt.Print(keeperReady)

	go func() {
		_ = users.Lock() // granted once nobody shares it
		stop()
	}()
	k.supervise(ctx, s, who, port, log)
	if k.Throwaway {
		return os.RemoveAll(s.path(dataDir))
	}
	return nil
}

// supervise runs the server until ctx ends, and again on the same port whenever
// it dies, so that its users only have to reconnect. It gives up on one that
// keeps failing to start.
func (k keeper) supervise(ctx context.Context, s *Server, who account, port string, log *os.File) {
	for failures := 0; ctx.Err() == nil && failures < 20; {
		s.dropStalePID()
		cmd := k.Bin.command(ctx, who, "postgres")
		inside, done, err := who.reach(cmd, s.path(dataDir))
		if err != nil {
			_, _ = fmt.Fprintln(log, "keeper:", err)
			return
		}
		cmd.Args = append(cmd.Args, "-D", inside, "-p", port)
		for _, setting := range k.settings() {
			cmd.Args = append(cmd.Args, "-c", setting)
		}
		cmd.Stdout, cmd.Stderr = log, log
		cmd.Cancel = func() error { return shutDown(k.Bin, cmd.Process) }
		cmd.WaitDelay = stopLimit
		began := time.Now()
		err = cmd.Run()
		done()
		if ctx.Err() != nil {
			return
		}
		_, _ = fmt.Fprintln(log, "keeper: the server ended:", err)
		if failures++; time.Since(began) > 5*time.Second || cmd.ProcessState != nil && !cmd.ProcessState.Exited() {
			failures = 0
		}
		// The backends of a killed server take a moment to let go of its memory.
		time.Sleep(time.Duration(failures+1) * 50 * time.Millisecond)
	}
}

// dropStalePID removes the pid file of a server that died with its machine or container,
// when that number is now some other program's: Postgres would take it for itself.
func (s *Server) dropStalePID() {
	name := filepath.Join(s.path(dataDir), "postmaster.pid")
	text, _ := os.ReadFile(name)
	line, _, _ := strings.Cut(string(text), "\n")
	pid, _ := strconv.Atoi(line)
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err == nil && (!strings.Contains(string(stat), " (post") || strings.Contains(string(stat), ") Z ")) {
		_ = os.Remove(name)
	}
}

func (k keeper) settings() []string {
	settings := []string{
		"listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=400", "jit=off",
		// The log must not quote a failed statement's values, which may be private.
		"log_min_error_statement=panic", "log_error_verbosity=terse", "log_checkpoints=off",
	}
	if k.Throwaway {
		settings = append(settings, "fsync=off", "full_page_writes=off", "wal_level=minimal", "max_wal_senders=0")
	}
	return settings
}

// choosePort keeps the last run's port if it is free, so that a URL stays good.
// A new one lies below the range that the system hands out to other programs,
// one of which could take it while the server restarts.
func (s *Server) choosePort() (string, error) {
	var err error
	port := int(s.lastPort())
	for try := range 100 {
		if err != nil || port == 0 {
			port = 20000 + (os.Getpid()*31+try*997)%12000
		}
		var probe net.Listener
		if probe, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			_ = probe.Close()
			return strconv.Itoa(port), os.WriteFile(s.path(portFile), []byte(strconv.Itoa(port)), 0o600)
		}
	}
	return "", fmt.Errorf("no free port on loopback: %w", err)
}

// openLog appends to the server's log, starting afresh once it has grown large.
func openLog(name string) (*os.File, error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(name); err == nil && info.Size() > 4<<20 {
		flags |= os.O_TRUNC
	}
	return os.OpenFile(name, flags, 0o600)
}
