//go:build unix

package soak

import (
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
)

const sendRaw = "eth_sendRawTransaction"

// A fault runs one slot. It counts only if it sets struck: one that waits for a
// broadcast in a slot that has none is dealt again.
type fault struct {
	name string
	run  func(*world)
}

// deal gives each fault so many times, but the accidents, which take several times as long, half as often.
func deal(rounds int) []fault {
	return append(slices.Repeat(slices.Concat(crashes, rpcFaults, gatewayFaults), rounds), slices.Repeat(accidents, (rounds+1)/2)...)
}

// crashes are what befalls a process, the chain, the model or the clock in the middle of a look.
var crashes = []fault{
	{"SIGKILL of the agent", func(w *world) {
		w.atSomeStep(func() bool { w.agent.kill(); return true })
		w.look()
	}},
	{"SIGKILL of the agent at a broadcast", func(w *world) {
		w.atBroadcast(w.dice.IntN(2) == 0, func() devnettest.Fault { w.agent.kill(); return devnettest.Disconnect })
		w.look()
	}},
	{"SIGKILL of the exporter", func(w *world) {
		w.look()
		w.exporter.start()
		due := w.countdown(30)
		w.postgres.cut.set(func([]byte, bool) bool {
			if !due() {
				return false
			}
			w.exporter.kill()
			return true
		})
		w.export(order{})
		w.neverFailed()
	}},
	{"SIGKILL of Postgres", func(w *world) {
		var pids []int
		// Every process of the server that this test started, as when the power goes.
		must(w.t, w.pool.QueryRow(w.t.Context(), `
			SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int
			       || ARRAY(SELECT pid FROM pg_stat_activity WHERE backend_type <> 'autovacuum worker')`).Scan(&pids))
		w.atSomeStep(func() bool {
			for _, pid := range pids {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
			return false
		})
		w.look()
		w.pool.Reset()
	}},
	{"RPC time-out", func(w *world) {
		w.atSomeCall(func() devnettest.Fault { return devnettest.TimeOut })
		w.look()
	}},
	{"RPC 429s", func(w *world) {
		due := w.countdown(20)
		var left atomic.Int32
		burst := 1 + w.dice.Int32N(4)
		w.rpc.Set(devnettest.Faults{Before: func(devnettest.Call) devnettest.Fault {
			if due() {
				left.Store(burst)
			}
			if left.Add(-1) >= 0 {
				return devnettest.TooMany
			}
			return devnettest.Pass
		}})
		w.look()
	}},
	{"stale replica", func(w *world) {
		behind := 1 + w.dice.Uint64N(8)
		lag := func() devnettest.Fault { w.rpc.Set(devnettest.Faults{Behind: behind}); return devnettest.Pass }
		if w.dice.IntN(2) == 0 {
			w.atSomeCall(lag)
		} else {
			w.atBroadcast(true, lag)
		}
		w.look()
	}},
	{"dropped transaction", func(w *world) {
		// Lost once, lost for good, or held until after its deadline.
		intake := []devnet.Intake{devnet.MineAtOnce, devnet.Drop, devnet.Hold}[w.dice.IntN(3)]
		w.atBroadcast(false, func() devnettest.Fault { w.Chain.SetIntake(intake); return devnettest.Swallow })
		w.look()
	}},
	{"reverted transaction", func(w *world) {
		const mined = `actions WHERE status = 'reverted' AND id IN (SELECT action_id FROM attempts)`
		before := count(w.t, w.pool, mined)
		pause := func(paused bool) devnettest.Fault {
			for _, asset := range w.Chain.Assets {
				w.Chain.PauseToken(asset.Symbol, paused)
			}
			return devnettest.Pass
		}
		w.atBroadcast(false, func() devnettest.Fault { return pause(true) })
		w.look()
		pause(false)
		w.struck.Store(count(w.t, w.pool, mined) > before)
	}},
	{"reorganisation that drops actions", func(w *world) { w.reorganise(false, func() { w.look() }) }},
	{"reorganisation that moves actions", func(w *world) { w.reorganise(true, func() { w.look() }) }},
	{"model that hangs", func(w *world) {
		w.atQuestion(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	}},
	{"model that talks nonsense", func(w *world) {
		nonsense := []string{
			"As an AI, I love \x00 trading \u2028 🎉", actNow[:40], `{"option":"SELL_EVERYTHING"}`, `[]`,
			`{"targets":[{"symbol":"MOON","weightPct":900}],"why":"<script>"}`,
		}[w.dice.IntN(5)]
		w.atQuestion(func(answer http.ResponseWriter, _ *http.Request) { reply(answer, nonsense) })
	}},
	{"clock that jumps", func(w *world) {
		jump := []time.Duration{90 * time.Second, 7 * time.Minute, 3 * time.Hour, 50 * time.Hour}[w.dice.IntN(4)] * time.Duration(w.dice.IntN(2)*2-1)
		w.atSomeStep(func() bool { w.clock.skew.Store(int64(jump)); return false })
		w.look()
	}},
	{"wrong clock", func(w *world) {
		w.clock.skew.Store(int64(w.wrongBy()))
		w.struck.Store(true)
		w.look()
	}},
	{"clock that jumps during a question", func(w *world) {
		jump := 14 * time.Hour * time.Duration(w.dice.IntN(2)*2-1)
		w.atQuestion(func(answer http.ResponseWriter, _ *http.Request) {
			w.clock.skew.Store(int64(jump))
			reply(answer, actNow)
		})
	}},
	{"failed write to Postgres", func(w *world) {
		table := []string{"records", "snapshots", "actions", "attempts", "events", "seals", "results"}[w.dice.IntN(7)]
		// A sequence counts even in a transaction that fails.
		w.sql(`CREATE SEQUENCE refusals;
			CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
				IF nextval('refusals') <= 2 THEN RAISE disk_full; END IF; RETURN NEW; END $$;
			CREATE TRIGGER refuse BEFORE INSERT ON ` + table + ` FOR EACH ROW EXECUTE FUNCTION refuse()`)
		w.look()
		w.struck.Store(count(w.t, w.pool, `refusals WHERE is_called`) > 0)
		w.sql(`DROP FUNCTION refuse CASCADE; DROP SEQUENCE refusals`)
	}},
	{"connection lost at a commit", func(w *world) {
		due := w.countdown(8)
		w.postgres.cut.set(func(sent []byte, _ bool) bool { return isCommit(sent) && due() })
		w.look()
	}},
	{"failed write of the export", func(w *world) {
		w.look()
		w.exporter.stop()
		failure, _ := w.export(order{LargestFile: 100 + w.dice.Uint64N(20_000)})
		w.struck.Store(failure != "")
		w.exporter.stop()
		w.neverFailed()
	}},
}

// wrongBy is how far off a clock is that has the wrong time zone or day.
func (w *world) wrongBy() time.Duration {
	return []time.Duration{time.Hour, 3 * time.Hour, 26 * time.Hour}[w.dice.IntN(3)] * time.Duration(w.dice.IntN(2)*2-1)
}

// countdown gives a function that is true once, at one of its first n calls, and notes the strike.
func (w *world) countdown(n int32) func() bool {
	var left atomic.Int32
	left.Store(1 + w.dice.Int32N(n))
	return func() bool { return left.Add(-1) == 0 && !w.struck.Swap(true) }
}

// atSomeCall strikes before or after one of the slot's RPC calls.
func (w *world) atSomeCall(strike func() devnettest.Fault) {
	due := w.countdown(50)
	hook := func(devnettest.Call) devnettest.Fault {
		if due() {
			return strike()
		}
		return devnettest.Pass
	}
	w.rpc.Set(devnettest.Faults{Before: hook, After: hook})
}

// atSomeStep strikes at an RPC call or a commit, and cuts that connection if strike says so.
func (w *world) atSomeStep(strike func() (cut bool)) {
	if w.dice.IntN(2) == 0 {
		due := w.countdown(10)
		w.postgres.cut.set(func(sent []byte, _ bool) bool { return isCommit(sent) && due() && strike() })
		return
	}
	w.atSomeCall(func() devnettest.Fault { return disconnectIf(strike()) })
}

func disconnectIf(cut bool) devnettest.Fault {
	if cut {
		return devnettest.Disconnect
	}
	return devnettest.Pass
}

func (w *world) atBroadcast(after bool, strike func() devnettest.Fault) {
	hook := func(call devnettest.Call) devnettest.Fault {
		if call.Method == sendRaw && !w.struck.Swap(true) {
			return strike()
		}
		return devnettest.Pass
	}
	if after {
		w.rpc.Set(devnettest.Faults{After: hook})
	} else {
		w.rpc.Set(devnettest.Faults{Before: hook})
	}
}

// atQuestion runs the slot with another answer to its first question.
func (w *world) atQuestion(answer http.HandlerFunc) {
	w.model.meddle.set(func(writer http.ResponseWriter, r *http.Request) bool {
		if w.struck.Swap(true) {
			return false
		}
		answer(writer, r)
		return true
	})
	w.look()
}

// reorganise replaces the slot's blocks, at some step of the looks or after
// them. It counts if they held an action.
func (w *world) reorganise(keep bool, slot func()) {
	fork, stored := w.Chain.Height(), count(w.t, w.pool, `actions`)
	var sent, replaced atomic.Bool
	replace := func() {
		if sent.Load() && !replaced.Swap(true) {
			w.Chain.Reorg(int(w.Chain.Height()-fork), keep)
		}
	}
	// Half the time there are fewer calls than this, and it comes after the looks.
	var left atomic.Int32
	left.Store(w.dice.Int32N(60))
	w.rpc.Set(devnettest.Faults{After: func(call devnettest.Call) devnettest.Fault {
		if call.Method == sendRaw {
			sent.Store(true)
		}
		if sent.Load() && left.Add(-1) < 0 {
			replace()
		}
		return devnettest.Pass
	}})
	slot()
	replace()
	w.struck.Store(replaced.Load() && count(w.t, w.pool, `actions`) > stored)
}

func (w *world) sql(statements string) {
	_, err := w.pool.Exec(w.t.Context(), statements)
	must(w.t, err)
}
