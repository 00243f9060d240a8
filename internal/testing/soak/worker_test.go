//go:build unix

// Package soak tests the agent and the gateway as processes that share a database, and that
// die. Every fault comes from outside: a signal, a proxy in front of the RPC or
// of Postgres, the chain itself, or the clock that the process is given.
//
// "make soak SEED=7" runs three of the agent's desks and a gateway for a simulated month
// under 353 faults, and "make test" deals each of the 41 kinds once. This deals 5,148:
//
//	make soak ARGS='-run TestSoak -days 1 -rounds 4 -seeds 33 -parallel 4'
//
// Afterwards no acknowledged record may be missing, each action of the operator and each
// call must have one record, and every audit must be verified, as must nine in ten deep
// audits. Killing Postgres tests its recovery, not the disk.
package soak

import (
	"bufio"
	"crypto/ecdsa"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/tools/devnet"
)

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
	url   string // of a gateway

	process atomic.Pointer[os.Process]
	cmd     *exec.Cmd
	orders  *json.Encoder
	log     *bufio.Scanner
}

func newWorker(t *testing.T, cfg *config.Config, key *ecdsa.PrivateKey, database, clock string) *worker {
	w := &worker{t: t, setup: setup{Config: cfg, Database: database, Clock: clock, Key: crypto.FromECDSA(key)}}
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
	w.cmd.Env, w.cmd.Stderr = append(os.Environ(), workerVariable+"=1", "GOMAXPROCS=1"), os.Stderr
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
		if l.Msg == "listening" {
			w.url = l.URL
		}
		log = append(log, l)
	}
	if err := w.cmd.Wait(); !killed(w.cmd) {
		w.t.Errorf("a worker ended by itself: %v", err)
	}
	w.cmd = nil
	return log, false
}

// forget gives an agent that has learnt nothing, for less than a new process costs.
func (w *worker) forget() { w.do(order{Forget: true}) }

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
