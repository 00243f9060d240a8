//go:build unix

package soak

import (
	"sync/atomic"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
)

// rpcFaults are the ways in which providers refuse what is too large, too wide, too fast or too old.
var rpcFaults = []fault{
	{"RPC that answers a batch with 500", func(w *world) { w.limited(devnettest.BatchLimit(2, devnettest.ServerError)) }},
	{"RPC that hangs up on a batch", func(w *world) { w.limited(devnettest.BatchLimit(2, devnettest.Disconnect)) }},
	{"RPC that answers wide logs with 413", func(w *world) { w.limited(devnettest.LogLimit(10, devnettest.TooLarge)) }},
	{"RPC that answers wide logs with 504", func(w *world) { w.limited(devnettest.LogLimit(10, devnettest.Gateway)) }},
	{"RPC that does not answer wide logs", func(w *world) { w.limited(devnettest.LogLimit(10, devnettest.TimeOut)) }},
	{"ban by the RPC", func(w *world) { w.banned(func() { w.look() }) }},
	{"RPC that throttles under status 200", func(w *world) { w.refuseRun(devnettest.Throttle, 1+w.dice.Int32N(2)) }},
	{"RPC outage", func(w *world) { w.refuseRun(devnettest.Gateway, 3+w.dice.Int32N(6)) }},
	{"RPC with 10-block logs and little state", func(w *world) {
		w.missAnAction()
		w.rpc.Set(devnettest.Faults{LogBlocks: 10, StateBlocks: 90, Nitro: true, Before: func(call devnettest.Call) devnettest.Fault {
			if call.Method == "eth_getLogs" {
				w.struck.Store(true)
			}
			return devnettest.Pass
		}})
		w.lookWell()
	}},
}

// missAnAction leaves the next look an action to find in the logs.
func (w *world) missAnAction() {
	w.ownerTrades()
	w.Chain.Mine(15 + w.dice.IntN(30))
}

// limited runs a slot behind a limit. A new process has not learnt it yet, and it must fail no look.
func (w *world) limited(limit func([]devnettest.Call) devnettest.Fault) {
	w.agent.forget()
	w.missAnAction()
	w.rpc.Set(devnettest.Faults{Request: func(calls []devnettest.Call) devnettest.Fault {
		fault := limit(calls)
		if fault != devnettest.Pass {
			w.struck.Store(true)
		}
		return fault
	}})
	w.lookWell()
	w.agent.forget() // or the faults that follow would meet a process that is still careful
}

// refuseRun refuses so many requests in a row, from some point in the slot.
func (w *world) refuseRun(fault devnettest.Fault, requests int32) {
	due := w.countdown(20)
	var left atomic.Int32
	w.rpc.Set(devnettest.Faults{Request: func([]devnettest.Call) devnettest.Fault {
		if due() {
			left.Store(requests)
		}
		if left.Add(-1) >= 0 {
			return fault
		}
		return devnettest.Pass
	}})
	w.look()
	w.agent.forget()
}

// banned runs a slot in which, from some point on, the RPC answers everything with a 403 page.
func (w *world) banned(slot func()) {
	due := w.countdown(12)
	var refused atomic.Int32
	w.rpc.Set(devnettest.Faults{Request: func([]devnettest.Call) devnettest.Fault {
		if due() || w.struck.Load() {
			refused.Add(1)
			return devnettest.Forbidden
		}
		return devnettest.Pass
	}})
	if slot(); refused.Load() > 12 {
		w.t.Errorf("at %s, %d requests were sent during a ban", w.slot, refused.Load())
	}
}
