// Package pace remembers what each RPC puts up with: how many calls a second,
// how many in a batch, and how many blocks of logs in one request. It learns
// from refusals alone, since providers word their limits in too many ways to list.
// Only an RPC that bans is paced before it has refused anything.
//
// It is compiled into the wasm module, so it has no clock of its own.
package pace

import (
	"context"
	"sync"

	"github.com/sealbook/sealbook/shared/base"
)

const (
	// Few RPCs take more calls than this in a batch.
	maxBatch = 20
	// Gaps between calls, in microseconds.
	firstGap, maxGap, leastGap = 25_000, 500_000, 2_000
	// A refusal within so many requests of the last one shows that the pace is far too high.
	closeTogether = 4
)

// A Table holds one RPC for each URL.
type Table struct {
	// Now is a clock that never goes back. Without one, idle time earns no calls and a ban is only an outage.
	Now func() base.Time

	mu   sync.Mutex
	rpcs map[string]*RPC
}

// For gives what is known of the RPC at url.
func (t *Table) For(url string) *RPC {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rpcs == nil {
		t.rpcs = map[string]*RPC{}
	}
	if t.rpcs[url] == nil {
		t.rpcs[url] = newRPC(&Gate{now: t.Now}, maxBatch)
	}
	return t.rpcs[url]
}

// An RPC is what has been learnt of one endpoint. It is safe for concurrent use.
type RPC struct {
	*Gate
	turn chan struct{} // held by the request that is waiting out its gap

	mu       sync.Mutex
	gap      int64 // 0 until the RPC has refused something
	edge     int64 // the gap at which it last refused a batch
	epoch    Epoch
	accepted int  // requests since the last refusal
	doubted  bool // the last batch was refused whole
	batch    limit
	refusals map[string]int

	logs                  map[base.Address]*limit
	gaveLogs, refusedLogs bool
}

// An Epoch is one setting of the pace. Requests that were in flight together
// share one, so that their refusals slow the pace once.
type Epoch int

// New gives an RPC of which nothing is known.
func New() *RPC { return newRPC(new(Gate), maxBatch) }

// Apart is for a caller whose refusals must teach the others nothing, and that never
// sends more than so many calls at once. It shares only the ration and the bans.
func (r *RPC) Apart(most uint64) *RPC { return newRPC(r.Gate, min(most, maxBatch)) }

func newRPC(gate *Gate, most uint64) *RPC {
	return &RPC{Gate: gate, turn: make(chan struct{}, 1), accepted: closeTogether, batch: limit{size: most, most: most, after: 16}}
}

// Admit returns when a request of so many calls may be sent. Requests take turns.
func (r *RPC) Admit(ctx context.Context, calls int, wait func(context.Context, base.Time) error) (Epoch, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	r.mu.Lock()
	span, epoch := base.Time(r.gap*int64(calls)/1000), r.epoch
	r.mu.Unlock()
	if span = max(span, r.charge(calls)); span == 0 {
		return epoch, nil
	}
	return epoch, wait(ctx, span)
}

// BatchSize is how many calls to send in one request.
func (r *RPC) BatchSize() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A rate limit seldom allows a burst of over a second's calls.
	return min(int(r.batch.next()), int(1_000_000/max(r.gap, 1)), r.largestBatch())
}

// Accepted notes a request of so many calls that was answered in full.
func (r *RPC) Accepted(calls int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.accepted++
	// A refused batch wastes all its calls, so the pace creeps for the last part of the way to where that happened.
	step := r.gap * 3 / 100
	if calls > 1 && r.gap > firstGap && r.edge*98/100 < r.gap && r.gap < r.edge*106/100 {
		step /= 12
	}
	if r.gap -= step; r.gap < leastGap {
		r.gap = 0
	}
	r.doubted = r.doubted && calls == 1
	r.batch.worked(uint64(calls))
}

// Throttled notes a request of so many calls that was refused, whole or in part,
// for coming too soon or being too large. A batch is made smaller only once
// sending it later has not helped.
func (r *RPC) Throttled(sent Epoch, calls int, whole bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if sent != r.epoch {
		return
	}
	r.epoch++
	batch := whole && calls > 1
	if batch {
		r.edge = r.gap
	}
	switch {
	case batch && r.doubted:
		r.batch.refused(uint64(calls), 2)
	case r.accepted < closeTogether:
		r.gap = min(max(2*r.gap, firstGap), maxGap)
	default:
		r.gap = min(max(r.gap*115/100, firstGap), maxGap)
	}
	r.accepted, r.doubted = 0, r.doubted || batch
}
