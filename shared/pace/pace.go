// Package pace remembers what each RPC puts up with: how many calls a second,
// how many in a batch, and how many blocks of logs in one request. It learns
// from refusals alone, since providers word their limits in too many ways to list.
//
// It is compiled into the wasm module, so it reads no clock.
package pace

import (
	"context"
	"sync"

	"github.com/sealbook/sealbook/shared/base"
)

const (
	// Robinhood Chain's public RPC allows about this many calls a second.
	maxBatch = 20
	// Gaps between calls, in microseconds.
	firstGap, maxGap, leastGap = 25_000, 500_000, 2_000
	// A refusal within so many requests of the last one shows that the pace is far too high.
	closeTogether = 4
)

// A Table holds one RPC for each URL. Its zero value is ready.
type Table struct {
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
		t.rpcs[url] = New()
	}
	return t.rpcs[url]
}

// An RPC is what has been learnt of one endpoint. It is safe for concurrent use.
type RPC struct {
	turn chan struct{} // held by the request that is waiting out its gap

	mu       sync.Mutex
	gap      int64 // 0 until the RPC has refused something
	edge     int64 // the gap at which it last refused a batch
	epoch    Epoch
	accepted int  // requests since the last refusal
	doubted  bool // the last batch was refused whole
	batch    limit
	logs     limit
	refusals map[string]int
}

// An Epoch is one setting of the pace. Requests that were in flight together
// share one, so that their refusals slow the pace once.
type Epoch int

// New gives an RPC of which nothing is known.
func New() *RPC { return WithBatchesOf(maxBatch) }

// WithBatchesOf is New for a caller that must never send more than so many calls at once.
func WithBatchesOf(most uint64) *RPC {
	return &RPC{turn: make(chan struct{}, 1), accepted: closeTogether, batch: limit{size: most, most: most, after: 16}, logs: limit{after: 2}}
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
	if span == 0 {
		return epoch, nil
	}
	return epoch, wait(ctx, span)
}

// BatchSize is how many calls to send in one request.
func (r *RPC) BatchSize() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A rate limit seldom allows a burst of over a second's calls.
	return min(int(r.batch.next()), int(1_000_000/max(r.gap, 1)))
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

// LogBlocks is how many blocks to ask for in one eth_getLogs, out of those
// wanted, and whether the RPC has allowed so many before.
func (r *RPC) LogBlocks(wanted uint64) (blocks uint64, proven bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if blocks = wanted; r.logs.size > 0 {
		blocks = min(wanted, r.logs.next())
	}
	return blocks, blocks <= r.logs.proven
}

// LogsAccepted notes an eth_getLogs over so many blocks that was answered.
func (r *RPC) LogsAccepted(blocks uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.logs.worked(blocks)
}

// LogsRefused notes an eth_getLogs over so many blocks that was not answered.
// A try that cost a long wait narrows the next one more.
func (r *RPC) LogsRefused(blocks uint64, slow bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case blocks == 1:
		// Not even one block was given, so the width was never the cause.
		r.logs = New().logs
	case slow:
		r.logs.refused(blocks, 16)
	default:
		r.logs.refused(blocks, 4)
	}
}
