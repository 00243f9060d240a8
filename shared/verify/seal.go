package verify

import (
	"context"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// seal checks that a transaction seals the last record of a walk, and what that shows of the first.
func (c *checker) seal(ctx context.Context, walk *judge.Walk, tx *archive.Transaction, ahead *readAhead) {
	first, last, worst := walk.First, walk.Last, &c.outcome.Worst
	if c.checked.SealOffered = tx != nil; tx != nil {
		c.report.TxHash = tx.Hash
	}
	switch {
	case last == nil:
		c.step(judge.Seal, judge.Skipped.With(judge.UnreadableLastRecord))
		return
	case worst.Grade == judge.Failed:
		c.step(judge.Seal, judge.Skipped.With(judge.RecordsAtFault))
		return
	case tx == nil:
		c.step(judge.Seal, judge.Skipped.With(judge.NoSealOffered))
		c.report.SealDue = judge.SealDue(first)
		return
	}
	if !walk.Whole && worst.Grade == judge.Unchecked {
		// No answer from the chain could tie the first record to it, so the lack
		// of one changes nothing. Evidence of a fault still does.
		defer func(before judge.Finding) {
			if worst.Grade == judge.Inconclusive {
				*worst = before
			}
		}(*worst)
	}
	var seal *evidence.Seal
	err := c.connect(false)
	if err == nil {
		ahead.start(ctx, c.chain)
		seal, err = c.chain.Seal(ctx, last, tx)
	}
	if c.stepChain(judge.Seal, err); err != nil {
		return
	}
	sealed, trade, action := judge.CompareSeal(last, seal)
	if action == nil && !seal.Reverted && len(seal.Carrying(last.Fingerprint)) > 0 {
		// An action that the record saw may have been reorganised away, which leaves its number to the seal.
		if last.HasFiles() {
			sealed = judge.Inconclusive.With(judge.TakenBack{Fault: sealed.Cause})
		} else if !c.hasBlock(ctx, judge.QuotedBlock(last)) {
			sealed.Excuse(false)
		}
	}
	if c.step(judge.Seal, sealed); action == nil {
		return
	}
	if move, ok := judge.VaultMoveOf(last, action); ok && trade.Grade == judge.Passed {
		trade.Worsen(move.Compare(c.chain.VaultTokens(ctx, last.Desk)))
	}
	switch {
	case action.Kind == evm.Checkpoint && first.HasFiles():
	case action.Kind == evm.Checkpoint:
		c.step(judge.Checkpoint, trade)
	case first != last:
		c.step(judge.LaterTrade, trade)
	default:
		c.step(judge.Trade, trade)
	}
	c.step(judge.Code, judge.Recognition(seal.Code))
	if c.outcome.Recognised = seal.Code.Recognised(); !walk.Whole {
		return
	}
	c.report.Seal, c.report.Finality = action, evidence.Finalities[seal.Finality]
	c.checked.SealedAt, c.checked.TradeMatched = seal.Block.Time, trade.Grade == judge.Passed && first == last
	if c.Finality != "" {
		c.step(judge.Finality, judge.RequireFinality(seal, c.Finality))
	}
	c.step(judge.Date, judge.CompareDate(first.Seq, first.Date, seal.Block.Time))
}

// hasBlock reports whether every RPC has the block that a record quotes. A record
// that quotes none, which is nil, cannot plead a reorganisation.
func (r *run) hasBlock(ctx context.Context, quoted *evm.Header) bool {
	if quoted == nil {
		return true
	}
	for _, node := range r.chain.Nodes {
		if header, _, err := node.Block(ctx, quoted.Number, nil); err != nil || header.Hash != quoted.Hash {
			return false
		}
	}
	return r.reachable
}
