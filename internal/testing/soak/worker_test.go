//go:build unix

// Package soak tests the agent as processes that share a database, and that
// die. Every fault comes from outside: a signal, a proxy in front of the RPC or
// of Postgres, the chain itself, or the clock that the process is given.
package soak

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/base"
)

// With this variable set, the test program is an agent or an exporter whose
// clock and time slots come from the test.
const workerVariable = "SEALBOOK_SOAK_WORKER"

func TestMain(m *testing.M) {
	if os.Getenv(workerVariable) == "" {
		os.Exit(m.Run())
	}
	if err := work(); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
}

// setup is the first thing that a worker reads.
type setup struct {
	Config          *config.Config
	Database, Clock string
	Key             []byte
}

// An order is to look at desks, all at once, or to export.
type order struct {
	Slot        base.Time
	Desks       []base.Address
	Export      string
	LargestFile uint64 // if not 0, a write past this many bytes fails
}

// A line is one of a worker's log.
type line struct {
	Msg, Desk, Outcome, Error string
	Seq                       int64
}

func work() error {
	ctx, orders := context.Background(), json.NewDecoder(os.Stdin)
	var s setup
	if err := orders.Decode(&s); err != nil {
		return err
	}
	db, err := pg.Open(ctx, pg.Options{URL: s.Database})
	if err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	var a *agent.Agent
	if s.Config != nil {
		key, _ := crypto.ToECDSA(s.Key)
		settings, err := agent.Configure(s.Config, key)
		if err != nil {
			return err
		}
		settings.Log, settings.Now = log, func() base.Time { return askClock(s.Clock, 0) }
		settings.Sleep = func(_ context.Context, d time.Duration) error { askClock(s.Clock, d); return nil }
		if a, err = agent.New(ctx, db.Pool, settings); err != nil {
			return err
		}
	}
	for {
		log.Info("ready")
		var o order
		if orders.Decode(&o) != nil {
			return nil
		}
		var looks sync.WaitGroup
		for _, desk := range o.Desks {
			looks.Go(func() { log.Info("looked", "desk", desk, "error", text(a.Look(ctx, desk, o.Slot))) })
		}
		looks.Wait()
		if o.LargestFile > 0 {
			if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: o.LargestFile, Max: o.LargestFile}); err != nil {
				return err
			}
		}
		if o.Export != "" {
			_, err := export.Once(ctx, db.Pool, o.Export)
			log.Info("exported", "error", text(err))
		}
	}
}

func text(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func askClock(url string, sleep time.Duration) base.Time {
	response, err := http.Get(url + "?" + sleep.String()) //nolint:noctx // The test that serves it outlives the worker.
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	now, _ := strconv.ParseInt(string(body), 10, 64)
	return base.Time(now)
}

// A clock is the chain's time as workers see it. Their sleep moves it on.
type clock struct {
	url  string
	skew atomic.Int64 // a time.Duration
}

func newClock(t *testing.T, chain *devnet.Chain) *clock {
	c := new(clock)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sleep, _ := time.ParseDuration(r.URL.RawQuery); sleep > 0 {
			chain.Advance(sleep)
		}
		fmt.Fprint(w, chain.Now().Add(time.Duration(c.skew.Load())).UnixMilli())
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// A worker is a process that is started again whenever it is needed and dead.
type worker struct {
	t     *testing.T
	setup setup

	process atomic.Pointer[os.Process]
	cmd     *exec.Cmd
	orders  *json.Encoder
	log     *bufio.Scanner
}

func newWorker(t *testing.T, cfg *config.Config, key *ecdsa.PrivateKey, database, clock string) *worker {
	w := &worker{t: t, setup: setup{cfg, database, clock, crypto.FromECDSA(key)}}
	t.Cleanup(w.stop)
	return w
}

func (w *worker) start() {
	if w.cmd != nil {
		return
	}
	self, err := os.Executable()
	must(w.t, err)
	w.cmd = exec.CommandContext(w.t.Context(), self)
	w.cmd.Env, w.cmd.Stderr = append(os.Environ(), workerVariable+"=1"), os.Stderr
	in, err := w.cmd.StdinPipe()
	must(w.t, err)
	out, err := w.cmd.StdoutPipe()
	must(w.t, err)
	must(w.t, w.cmd.Start())
	w.process.Store(w.cmd.Process)
	w.orders, w.log = json.NewEncoder(in), bufio.NewScanner(out)
	must(w.t, w.orders.Encode(w.setup))
	if _, alive := w.listen(); !alive {
		w.t.Fatal("the worker did not start")
	}
}

// do gives the worker's log for an order, and whether it lived through it.
func (w *worker) do(o order) (log []line, alive bool) {
	w.start()
	_ = w.orders.Encode(o) // if it has been killed, listen finds out
	return w.listen()
}

func (w *worker) listen() (log []line, alive bool) {
	for w.log.Scan() {
		var l line
		if json.Unmarshal(w.log.Bytes(), &l) != nil {
			continue // cut off by a kill
		}
		if l.Msg == "ready" {
			return log, true
		}
		if *trace {
			w.t.Log(w.log.Text())
		}
		log = append(log, l)
	}
	if err := w.cmd.Wait(); !killed(w.cmd) {
		w.t.Errorf("a worker ended by itself: %v", err)
	}
	w.cmd = nil
	return log, false
}

// kill may be called from any goroutine.
func (w *worker) kill() { _ = w.process.Load().Signal(syscall.SIGKILL) }

func (w *worker) stop() {
	if w.cmd != nil {
		w.kill()
		_ = w.cmd.Wait()
		w.cmd = nil
	}
}

func killed(cmd *exec.Cmd) bool {
	status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus)
	return ok && status.Signal() == syscall.SIGKILL
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
