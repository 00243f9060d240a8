//go:build unix

package soak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/pace"
)

// With this variable set, the test program is an agent, a gateway or an exporter
// whose clock and time slots come from the test.
const workerVariable = "SEALBOOK_SOAK_WORKER"

func TestMain(m *testing.M) {
	debug.SetGCPercent(300) // a soak has memory to spare, and no CPU
	if os.Getenv(workerVariable) == "" {
		os.Exit(m.Run())
	}
	if err := work(); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
}

// setup is the first thing that a worker reads. With neither a Config nor a Gateway, it only exports.
type setup struct {
	Config          *config.Config
	Gateway         *gatewaySetup
	Database, Clock string
	Key             []byte
}

type gatewaySetup struct {
	ChainID       uint64
	Desk          base.Address
	RPC, Upstream string
}

// An order is to look at desks, all at once, to do a step of the gateway's sealing, or to export.
type order struct {
	Slot          base.Time
	Desks         []base.Address
	Forget        bool // all that the agent has learnt, as a new process would have
	Inspect, Seal bool
	Export        string
	LargestFile   uint64 // if not 0, a write past this many bytes fails
}

// A line is one of a worker's log.
type line struct {
	Msg, Desk, Outcome, Error, URL string
	Seq                            int64
}

// A child is the inside of a worker.
type child struct {
	setup
	pool    *pgxpool.Pool
	log     *slog.Logger
	rpc     *hurried
	agent   *agent.Agent
	sealing *seal.Service
}

func work() error {
	ctx, orders := context.Background(), json.NewDecoder(os.Stdin)
	c := child{log: slog.New(slog.NewJSONHandler(os.Stdout, nil)), rpc: newHurried()}
	if err := orders.Decode(&c.setup); err != nil {
		return err
	}
	db, err := pg.Open(ctx, pg.Options{URL: c.Database})
	if err != nil {
		return err
	}
	if c.pool = db.Pool; c.Config != nil {
		err = c.startAgent(ctx)
	} else if c.Gateway != nil {
		err = c.startGateway(ctx)
	}
	for err == nil {
		c.log.Info("ready")
		var o order
		if orders.Decode(&o) != nil {
			return nil
		}
		err = c.obey(ctx, o)
	}
	return err
}

func (c *child) now() base.Time { return askClock(c.Clock, 0) }

func (c *child) sleep(_ context.Context, d time.Duration) error {
	askClock(c.Clock, d)
	return nil
}

func (c *child) startAgent(ctx context.Context) error {
	key, _ := crypto.ToECDSA(c.Key)
	settings, err := agent.Configure(c.Config, key)
	if err != nil {
		return err
	}
	settings.RPC, settings.Log, settings.Now, settings.Sleep = evm.NewClient(c.rpc, c.Config.Chain.RPC), c.log, c.now, c.sleep
	c.agent, err = agent.New(ctx, c.pool, settings)
	return err
}

func (c *child) startGateway(ctx context.Context) error {
	s := c.Gateway
	key, _ := crypto.ToECDSA(c.Key)
	upstream, err := gateway.ParseUpstream(s.Upstream)
	if err != nil {
		return err
	}
	target := seal.Target{
		Config: new(config.Config), Desk: s.Desk, ChainID: s.ChainID, RPC: s.RPC, Key: key, Log: c.log,
		Transport: c.rpc, Now: c.now, Sleep: c.sleep,
	}
	if c.sealing, err = seal.NewService(ctx, c.pool, target, time.Hour, io.Discard); err != nil {
		return err
	}
	g, err := gateway.Open(ctx, gateway.Options{
		Ledger: ledger.New(c.pool), ChainID: s.ChainID, Desk: s.Desk, Upstreams: []gateway.Upstream{upstream}, Bodies: gateway.Public,
		Refuse: c.sealing.Refuse, Log: c.log, Now: func() time.Time { return time.UnixMilli(int64(c.now())) },
	})
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go g.Serve(ctx, listener) // It serves until the process is killed.
	c.log.Info("listening", "url", "http://"+listener.Addr().String())
	return nil
}

func (c *child) obey(ctx context.Context, o order) error {
	if o.Forget {
		c.rpc = newHurried()
		return c.startAgent(ctx)
	}
	c.rpc.reach(o.Slot)
	var looks sync.WaitGroup
	for _, desk := range o.Desks {
		looks.Go(func() { c.log.Info("looked", "desk", desk, "error", text(c.agent.Look(ctx, desk, o.Slot))) })
	}
	looks.Wait()
	if o.Inspect {
		c.log.Info("inspected", "error", text(c.sealing.Admit(ctx)))
	}
	if o.Seal {
		c.log.Info("finished", "error", text(c.sealing.Finish(ctx, time.Minute)))
	}
	if o.LargestFile > 0 {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: o.LargestFile, Max: o.LargestFile}); err != nil {
			return err
		}
	}
	if o.Export != "" {
		_, err := export.Once(ctx, c.pool, o.Export)
		c.log.Info("exported", "error", text(err))
	}
	return nil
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

// hurried reaches an RPC on a clock that only counts, so that its waits and time-outs cost no real time.
type hurried struct {
	transport.Native
	paces pace.Table
	now   atomic.Int64
}

func newHurried() *hurried {
	h := new(hurried)
	h.paces.Now = func() base.Time { return base.Time(h.now.Load()) }
	return h
}

func (h *hurried) reach(slot base.Time) { h.now.Store(max(h.now.Load(), int64(slot))) }

func (h *hurried) Pace(url string) *pace.RPC { return h.paces.For(url) }

func (h *hurried) Wait(ctx context.Context, span base.Time) error {
	h.now.Add(int64(span))
	return ctx.Err()
}

func (h *hurried) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	response, err := h.Native.Post(ctx, url, body, limit)
	if response.Status == http.StatusRequestTimeout {
		h.now.Add(int64(limit))
		return evm.Response{Took: limit}, errors.New("it did not answer in time")
	}
	return response, err
}
