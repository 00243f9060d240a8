package verify

import (
	"context"
	"slices"

	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// deepAtOnce is how many records are compared with the chain at the same time.
const deepAtOnce = 4

// A deepRecord is one record of a deep audit, while what needs no other record is checked.
type deepRecord struct {
	evidence.Named      // with no Record if that cannot be read, which the history has noted already
	sampled        bool // its block, prices and state are to be compared with the chain
	decision       *judge.Decision
	signing        judge.Signing
}

// addDecisions checks the content of one file's records. whole says that the file has them all.
func (a *auditor) addDecisions(ctx context.Context, all []*record.Record, seq int64, whole bool) error {
	h := &a.history
	for part := range slices.Chunk(all, 4*deepAtOnce) {
		records := make([]deepRecord, len(part))
		for i, r := range part {
			drawn := a.sampler.draws(seq+int64(i), h.Head.Records)
			if r != nil {
				records[i].Named, records[i].sampled = a.published.WithMandate(ctx, r), drawn || judge.IsTrade(r)
			}
		}
		rpcs.Together(len(records), deepAtOnce, func(i int) { a.decide(ctx, &records[i]) })
		for i := range records {
			if r := &records[i]; r.Record == nil {
				h.SkipDecision()
			} else if err := a.addFiles(ctx, &r.Named, seq, &r.decision.ComparedFiles); err != nil {
				return err
			} else {
				a.addDecision(ctx, r.decision, seq, r.sampled)
				a.countAnswer(r.Record, r.signing)
			}
			seq++
		}
		a.noteOutage()
		a.progress("records", seq-1, h.Head.Records)
	}
	if !whole {
		h.SkipDecision()
	}
	return nil
}

func (a *auditor) decide(ctx context.Context, r *deepRecord) {
	if r.Record == nil {
		return
	}
	r.signing = a.readOwnFiles(ctx, &r.Named)
	r.decision = judge.Decide(r.Record, r.Mandate, r.Snapshot)
	r.decision.CompareBodies(r.Record.Seq, r.Bodies)
	if r.sampled && r.decision.Block != nil {
		a.compareFacts(ctx, r.decision)
	}
}

func (a *auditor) addDecision(ctx context.Context, d *judge.Decision, seq int64, sampled bool) {
	h := &a.history
	if !sampled && h.CountsLaterAction(d) {
		a.compareFacts(ctx, d)
		sampled = true
	}
	h.SetAsideIfNear(d)
	h.FindDisplaced(d)
	carried, actions := h.Follow(d)
	d.Balances, d.Feeds = a.compareWithStatement(ctx, d)
	for _, found := range [...]*judge.Finding{&actions, &d.Balances, &d.Feeds} {
		// A record that was left out of the sample has not had its block looked for yet.
		if found.Grade == judge.Failed && (h.Actions == nil || !d.Facts.Canonical && !a.hasBlock(ctx, d.Block)) {
			found.Excuse(false)
		}
	}
	carried.Worsen(actions)
	h.Count(judge.Carried, seq, carried)
	h.AddDecision(d, seq, !sampled && d.Block != nil)
}

// noteOutage keeps an audit that an RPC cut short from passing for a whole one.
func (a *auditor) noteOutage() {
	for _, node := range a.chain.Nodes {
		if err := node.Outage(); err != nil {
			a.history.Note(judge.Block, 0, judge.Inconclusive.With(judge.CutShort{Err: err}))
		}
	}
}
