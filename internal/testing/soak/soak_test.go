//go:build unix

package soak

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger/backup"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/shared/base"
)

var (
	full   = flag.Bool("full", false, "soak for a month, not until each fault has happened once; and have the twenty desks look every five minutes")
	days   = flag.Int("days", 30, "the least length of a full soak; fewer days bring the same faults closer together")
	rounds = flag.Int("rounds", 9, "how often a full soak deals each fault; an audit costs more the longer the chain, so several short soaks are cheaper")
	seed   = flag.Uint64("seed", 1, "the seed of the soak's faults")
	seeds  = flag.Uint64("seeds", 1, "how many soaks to run, with the seeds from -seed on; -parallel says how many at once")
	trace  = flag.Bool("trace", false, "show the workers' logs")
)

// A world is the demo's three desks, on a durable Postgres of their own, with a
// proxy or a lever on everything that the agent and the exporter touch.
type world struct {
	*demo.Demo
	t               *testing.T
	dice            *rand.Rand
	pool            *pgxpool.Pool
	rpc             *devnettest.Proxy
	postgres        *wire
	model           *model
	clock           *clock
	agent, exporter *worker
	caller          *caller
	site            string
	backup          string // the file of the last nightly one

	slot   base.Time
	struck atomic.Bool // whether this slot's fault has happened
	// acknowledged holds the outcome of each record that the agent said it had appended.
	acknowledged map[place]string
}

type place struct {
	desk string
	seq  int64
}

func newWorld(t *testing.T, seed uint64) *world {
	dir := doctest.TempDir(t)
	server, err := pg.Start(t.Context(), pg.Options{Dir: filepath.Join(dir, "postgres")})
	must(t, err)
	t.Cleanup(server.Close)
	d, err := demo.Start(t.Context(), demo.Options{Dir: dir, DatabaseURL: server.URL, History: time.Hour, End: devnettest.Tuesday})
	must(t, err)
	t.Cleanup(d.Close)
	w := &world{
		Demo: d, t: t, dice: rand.New(rand.NewPCG(seed, 0)), pool: d.DB.Pool, site: filepath.Join(dir, "site"),
		rpc: devnettest.NewProxy(t, d.Chain, devnettest.Faults{}), postgres: newWire(t, server.URL),
		model: newModel(t), clock: newClock(t, d.Chain), acknowledged: map[place]string{},
	}
	cfg := *d.Config
	cfg.Chain.RPC, cfg.Desks = w.rpc.URL, slices.Clone(cfg.Desks)
	for i := range cfg.Desks[:2] {
		cfg.Desks[i].Model = config.Model{URL: w.model.url, Name: "stand-in", Timeout: time.Second}
	}
	w.agent = newWorker(t, &cfg, d.Operator, w.postgres.url, w.clock.url)
	w.exporter = newWorker(t, nil, d.Operator, w.postgres.url, "")
	// Only processes are killed, and what they wrote outlives them without it.
	w.sql(`ALTER SYSTEM SET fsync = off`)
	w.sql(`SELECT pg_reload_conf()`)
	w.caller = w.newCaller()
	w.backup = filepath.Join(dir, "nightly.zip")
	w.backUp()
	return w
}

func (w *world) backUp() {
	_, err := backup.Save(w.t.Context(), w.pool, w.backup)
	must(w.t, err)
}

func TestSoak(t *testing.T) {
	t.Parallel()
	total := new(totals)
	t.Cleanup(func() {
		t.Logf("in all: %d faults; %d of the agent's %d deep audits are verified", total.faults.Load(), total.verified.Load(), total.audits.Load())
		// A reorganisation may leave a true record further from the chain than a deep audit excuses.
		if 10*total.verified.Load() < 9*total.audits.Load() {
			t.Error("over a tenth of the deep audits are inconclusive")
		}
	})
	for i := range *seeds {
		seed := *seed + i
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			newWorld(t, seed).soak(total)
		})
	}
}

// totals are those of all the seeds.
type totals struct{ faults, audits, verified atomic.Int64 }

func (w *world) soak(total *totals) {
	t := w.t
	hours, deck := 0, deal(1)
	if *full {
		hours, deck = *days*24, deal(*rounds)
	}
	w.dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	planned, struck, took := len(deck), map[string]int{}, map[string]time.Duration{}

	hour := 0
	for ; (hour < hours || len(deck) > 0) && !t.Failed(); hour++ {
		if hour > hours+20*planned {
			t.Fatalf("%d faults found nothing to strike, among them: %s", len(deck), deck[0].name)
		}
		w.nextSlot()
		// Faults are spread over the whole time, and some come in a row.
		if len(deck) > 0 && w.dice.IntN(max(hours-hour, 1)) < len(deck)*5/4 {
			next, start := deck[0], time.Now()
			if deck = deck[1:]; w.suffer(next) {
				struck[next.name]++
			} else {
				deck = append(deck, next)
			}
			took[next.name] += time.Since(start)
		} else {
			w.look()
		}
		if hour%24 == 23 {
			w.call()
			w.ownerTrades()
			w.export(order{})
			w.neverFailed()
			w.backUp()
		}
	}

	// A calm day, in which all that is open is settled and sealed.
	for range 3 {
		w.Chain.Advance(12 * time.Hour)
		w.nextSlot()
		w.look()
		w.settleCalls()
		w.call()
	}
	w.nextSlot()
	w.checkAll(w.look(), total)
	w.checkCalls()
	for _, name := range slices.Sorted(maps.Keys(struck)) {
		t.Logf("%4d in %4.1f s: %s", struck[name], took[name].Seconds(), name)
	}
	total.faults.Add(int64(planned - len(deck)))
	t.Logf("%d faults in %d hours", planned-len(deck), hour)
}

func (w *world) nextSlot() {
	at := w.Chain.Now().Truncate(time.Hour).Add(time.Hour)
	w.Chain.AdvanceTo(at)
	w.slot = base.Time(at.UnixMilli())
	w.rpc.Take()
}

// look has the agent look at each desk, and gives the errors by desk. A killed
// agent is started again at once, or not before the next slot.
func (w *world) look() map[base.Address]string {
	errs := map[base.Address]string{}
	for _, desk := range w.Config.Desks {
		for again := true; again; {
			log, alive := w.agent.do(order{Slot: w.slot, Desks: []base.Address{desk.Address}})
			for _, l := range log {
				switch at := (place{l.Desk, l.Seq}); {
				case l.Msg == "looked":
					errs[desk.Address] = l.Error
				case l.Msg != "record":
				case w.acknowledged[at] != "":
					w.t.Errorf("record %v was acknowledged twice", at)
				default:
					w.acknowledged[at] = l.Outcome
				}
			}
			if again = !alive; again {
				w.recover()
				if w.dice.IntN(2) == 0 {
					return errs
				}
			}
		}
	}
	return errs
}

// lookWell is look for a slot in which nothing may fail a look, unless it repairs a reorganisation.
func (w *world) lookWell() {
	for desk, failure := range w.look() {
		if failure != "" && !strings.Contains(failure, "reorganis") {
			w.t.Errorf("at %s, the look at %s failed: %s", w.slot, desk, failure)
		}
	}
}

// recover waits for Postgres, and for leases that nobody gave up.
func (w *world) recover() {
	for deadline := time.Now().Add(2 * time.Minute); w.pool.Ping(w.t.Context()) != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatal("Postgres did not come back")
		}
	}
	outwaitLeases(w.t, w.pool)
}

// export gives the exporter's error, and whether it lived.
func (w *world) export(o order) (failure string, alive bool) {
	o.Export = w.site
	log, alive := w.exporter.do(o)
	for _, l := range log {
		failure += l.Error
	}
	return failure, alive
}

// suffer runs a slot under a fault, and reports whether the fault happened.
func (w *world) suffer(f fault) bool {
	if *trace {
		w.t.Log(w.slot, f.name)
	}
	w.unbalance()
	w.agent.start()
	w.struck.Store(false)
	f.run(w)
	w.rpc.Set(devnettest.Faults{})
	w.Chain.SetIntake(devnet.MineAtOnce)
	w.postgres.cut.Store(nil)
	w.model.meddle.Store(nil)
	w.caller.meddle.Store(nil)
	w.clock.skew.Store(0)
	w.recover()
	return w.struck.Load()
}
