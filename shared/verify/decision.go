package verify

import (
	"context"
	"strconv"
	"sync"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// decision reports on the content of the record in question.
func (c *checker) decision(ctx context.Context, d *judge.Decision, ahead *readAhead) {
	c.checked.Decision = d
	if found := judge.CompareGiven(d.Record, c.given); found.Grade == judge.Failed {
		c.step(judge.Files, found)
	}
	if d.Record.HasFiles() {
		c.entry(ctx, d)
		return
	}
	c.step(judge.Snapshot, d.SnapshotFile)
	c.step(judge.Mandate, d.MandateFile)
	c.step(judge.Replay, d.Replay)
	switch {
	case !d.Record.HasInputs():
		return
	case d.Block == nil:
		c.step(judge.Prices, judge.Skipped.With(judge.NoBlock))
		return
	case c.report.SealDue != 0 && c.outcome.Worst.Grade != judge.Failed:
		// Nothing seals the record, but its prices may still be false.
		c.reach(ctx)
	}
	if seal := c.report.Seal; seal != nil && d.Block.Number > seal.BlockNumber {
		c.step(judge.Block, judge.Inconclusive.With(judge.BlockAfterSeal{Number: d.Block.Number, Seal: seal.BlockNumber}))
		return
	}
	if c.reachable && ahead.cancel != nil {
		d.Facts = ahead.wait()
	} else {
		c.compareFacts(ctx, d)
	}
	c.step(judge.Block, d.Facts.Block)
	c.step(judge.Prices, d.Facts.Prices)
	c.step(judge.State, d.Facts.State)
	if d.Facts.Canonical {
		c.report.NotBefore = d.Block.Time
	}
}

var fileStatuses = [...]string{
	judge.BodyMatched: "matched", judge.BodyWithheld: "withheld", judge.BodyNotSupplied: "not_supplied", judge.BodyMissing: "missing", judge.BodyChanged: "changed",
}

// entry reports on the files of a version 4 record, which has no rules and no prices.
func (c *checker) entry(ctx context.Context, d *judge.Decision) {
	if d.SnapshotFile.Grade != judge.Skipped {
		c.step(judge.Snapshot, d.SnapshotFile)
	}
	if d.MandateFile.Grade != judge.Skipped {
		c.step(judge.Mandate, d.MandateFile)
	}
	source := evidence.BodySource{Folder: c.folder, Given: c.given, Shown: c.Shown.Files, KeepContent: c.signature != nil}
	d.CompareBodies(d.Record.Seq, evidence.Bodies(ctx, source, d.Record))
	for _, b := range d.Bodies {
		c.report.Files = append(c.report.Files, File{b.Name, b.Want, fileStatuses[b.State]})
	}
	if len(d.Bodies) > 0 {
		c.step(judge.Bodies, d.BodyFiles)
	}
}

// reach connects for an unsealed record, whose verdict does not rest on the chain.
func (c *checker) reach(ctx context.Context) {
	err := c.connect(false)
	if err == nil {
		err = c.chain.Reach(ctx)
	}
	if err != nil {
		c.step(judge.Chain, judge.Unchecked.With(err))
	} else {
		c.stepChain(judge.Chain, nil)
	}
}

// compareFacts compares a decision's block, prices and state with every RPC.
func (r *run) compareFacts(ctx context.Context, d *judge.Decision) {
	if !r.reachable {
		d.Facts = judge.UnreadFacts(judge.Unchecked.With(judge.ChainUnread))
		return
	}
	d.Facts = readFacts(ctx, r.chain, d)
}

func readFacts(ctx context.Context, chain *evidence.Chain, d *judge.Decision) judge.Facts {
	nodes := chain.Nodes
	all := make([]judge.Facts, len(nodes))
	rpcs.Together(len(all), len(all), func(i int) { all[i] = factsFrom(ctx, nodes[i], d) })
	for i := 1; i < len(all); i++ {
		all[0].Combine(all[i], chain.Disagreement(i, "block "+strconv.FormatUint(d.Block.Number, 10)))
	}
	return all[0]
}

// factsFrom compares a decision with one RPC. Whatever looks like a fault is read a second time.
func factsFrom(ctx context.Context, node *evidence.Node, d *judge.Decision) judge.Facts {
	number, calls := d.Block.Number, d.Calls()
	var pools *evidence.Pools
	var reading sync.WaitGroup
	if len(calls) > 0 {
		reading.Go(func() { pools = node.Pools(ctx, d.Record.Desk, d.Cash(), d.Assets) })
	}
	header, replies, err := node.Block(ctx, number, calls)
	if reading.Wait(); err != nil {
		return judge.UnreadFacts(judge.Unchecked.With(judge.UnreadBlock{Number: number, Err: err}))
	}
	f := judge.Facts{Canonical: header.Hash == d.Block.Hash}
	f.Prices.Cause, f.State.Cause = judge.NoPoolPrices, judge.NoRulesForInputs
	if len(calls) > 0 {
		usdg := d.Cash()
		if d.Mandate == nil {
			usdg = pools.USDG
		}
		compareInputs(ctx, node, d, usdg, calls, replies, &f)
		if f.Canonical && f.HasFault() {
			// The answers were about this block only if it still stands.
			again, _, err := node.Block(ctx, number, nil)
			f.Canonical = err == nil && again.Hash == header.Hash
		}
		if !f.Canonical {
			f.Prices.Excuse(true)
			f.State.Excuse(true)
		}
		if f.Prices.Worsen(d.ComparePools(pools)); f.State.Grade == judge.Passed && pools.Known != nil {
			f.State.Worsen(d.CompareSources(pools.Known))
		}
	}
	d.CompareBlock(&f, header)
	return f
}

// compareInputs compares a decision with the state at its block, starting from
// Multicall3's replies if there are any. Without that state, it compares the
// prices with the pools' logs.
func compareInputs(ctx context.Context, node *evidence.Node, d *judge.Decision, usdg base.Address, calls []evm.Call, replies []evm.Reply, f *judge.Facts) {
	if replies != nil {
		if f.Prices, f.State = d.CompareState(usdg, replies); !f.HasFault() {
			return
		}
	}
	// Inside Multicall3 a call that runs out of gas looks like one that reverts,
	// so a difference counts only if each call by itself shows it too.
	if replies = node.State(ctx, d.Block.Number, calls); replies != nil {
		f.Prices, f.State = d.CompareState(usdg, replies)
		return
	}
	roots := node.LastSwaps(ctx, d.Block.Number, d.Assets, false)
	if f.Prices, f.State = d.CompareSwaps(usdg, roots); !f.HasFault() {
		return
	}
	// A replica may have left the newest swap out.
	for i, again := range node.LastSwaps(ctx, d.Block.Number, d.Assets, true) {
		if again == nil || roots[i] == nil || again.Cmp(roots[i]) != 0 {
			roots[i] = nil
		}
	}
	f.Prices, f.State = d.CompareSwaps(usdg, roots)
	if f.Canonical {
		f.Prices = judge.ConfirmSwaps(f.Prices, func(fault *judge.PriceFault) *evidence.Sequel {
			return node.Sequel(ctx, fault.Asset.Pool, d.Block.Number)
		})
	}
}
