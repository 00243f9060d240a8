package agent

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/sealbook/sealbook/agent/internal/lease"
	"github.com/sealbook/sealbook/agent/internal/market"
	"github.com/sealbook/sealbook/agent/internal/sender"
	"github.com/sealbook/sealbook/agent/internal/state"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

const (
	// An older view is read again before a question, whose answer would come too late.
	freshFor = 2 * base.Minute
	// A look that has lasted longer was frozen. The next one takes over, and shows the pause.
	longestLook = 10 * base.Minute
	// Only a backstop, since a record can never be removed: the rules end a look long before.
	mostRecords = 100
	// About what a swap through the Desk burns.
	gasForTrade = 300_000

	lossStopped = "The loss stop has been passed. Nothing is sold, and nothing is traded until you run `sealbook agent resume`."
)

// A look is one visit to a desk. It makes a record for each thing that is new.
type look struct {
	agent *Agent
	*desk
	began base.Time
	// The members that are the same for each of its steps.
	common  rules.Look
	mandate *record.Mandate
	tip     state.Tip
	view    *market.View // nil when the chain must be read again
	pinned  base.Time    // of the block last read
	report  Report
}

func (a *Agent) look(ctx context.Context, address base.Address, slot base.Time, trigger string) (Report, error) {
	d := a.desks[address]
	if d == nil {
		return Report{}, fmt.Errorf("the agent has no desk %s", address)
	}
	l := &look{agent: a, desk: d, common: rules.Look{Version: rules.Newest(), ScheduledFor: slot, Trigger: trigger}}
	err := d.sender.Settle(ctx, d.address)
	if err == nil {
		err = lease.Once(ctx, a.db, d.address, slot, l.run)
	}
	if errors.Is(err, lease.ErrDone) || errors.Is(err, lease.ErrHeld) {
		return l.report, err
	}
	a.watch.Looked(d.address, err)
	// A desk that is stopped or failing still seals what it has. A seal that
	// fails takes nothing from the look, and is tried again after a later one.
	if d.Deployed && ctx.Err() == nil {
		if err := d.sender.Seal(ctx, d.address); err != nil {
			d.log.Warn("the daily seal is not on the chain yet", "error", err)
		}
	}
	return l.report, err
}

func (l *look) run(ctx context.Context) error {
	if err := l.begin(ctx); err != nil {
		return err
	}
	for {
		if l.view == nil || l.agent.now()-l.view.Block.Time > freshFor {
			if err := l.read(ctx); err != nil {
				return err
			}
			if l.report.Stopped != "" {
				break
			}
		}
		more, err := l.step(ctx)
		if err != nil {
			return err
		}
		if !more || l.agent.now()-l.began >= longestLook || len(l.report.Records) >= mostRecords {
			break
		}
	}
	if l.report.Stopped == "" && l.tip.Decision != nil && l.tip.Decision.LossStopped {
		l.report.Stopped = lossStopped
	}
	l.agent.watch.Stopped(ctx, l.address, l.report.Stopped)
	return l.state.Looked(ctx, l.pinned)
}

// begin finds where the desk stands, and which version of its mandate is in force.
func (l *look) begin(ctx context.Context) (err error) {
	l.began = l.agent.now()
	if l.tip, err = l.state.Tip(ctx); err != nil {
		return err
	}
	last, err := l.state.LastLook(ctx)
	if err != nil {
		return err
	}
	if last == 0 {
		last = l.tip.At // restored, or imported
	}
	// One late or failed look is no pause.
	if last != 0 && l.began-last > max(3*base.Time(l.agent.every.Milliseconds()), longestLook) {
		l.common.PausedSince = last
	}
	mandate := l.Mandate
	if mandate.Version = l.tip.MandateVersion; mandate.Fingerprint() != l.tip.Mandate {
		mandate.Version = max(mandate.Version, 0) + 1
	}
	l.mandate = &mandate
	return nil
}

// read pins a block, and cross-checks the Desk there with the database.
func (l *look) read(ctx context.Context) error {
	v, err := l.agent.market.Read(ctx, l.mandate, l.tip.Decision, l.operator)
	if err != nil {
		return err
	}
	l.view, l.pinned = v, v.Block.Time
	switch {
	case !v.HasDesk() && l.Deployed:
		return fmt.Errorf("no Desk answers at %s on chain %d; `sealbook doctor` says how to mend it", l.address, l.mandate.ChainID)
	case !v.HasDesk():
		return nil
	case !l.operator.IsZero() && v.Gas != nil:
		l.agent.watch.Gas(l.operator, v.Gas)
	}
	synced, err := l.sender.Sync(ctx, l.address, sender.State{Block: v.Block, Seq: v.Seq, Head: v.Head, Owner: v.Owner})
	if err != nil {
		return err
	}
	// A key that cannot send would pay for questions, and fill the journal with trades that never happen.
	fee := new(big.Int).Mul(big.NewInt(gasForTrade), new(big.Int).SetUint64(v.Block.BaseFee))
	switch {
	case synced.Stop != "" || !l.trades():
		l.report.Stopped = synced.Stop
	case v.Operator != l.operator:
		l.report.Stopped = fmt.Sprintf("The agent's key, %s, is not the Desk's operator. It carries on once the owner names it.", l.operator)
	case v.Gas != nil && v.Gas.Cmp(fee) < 0:
		l.report.Stopped = fmt.Sprintf("The operator, %s, has too little ETH for gas. It carries on once it has some; `sealbook doctor` says how much.", l.operator)
	}
	return nil
}

// step makes the next record, and reports whether there was one to make.
func (l *look) step(ctx context.Context) (bool, error) {
	word, err := l.state.Word(ctx)
	if err != nil {
		return false, err
	}
	in := l.common
	in.Market, in.Seq, in.PrevHash, in.Last = l.view.Market, l.tip.Seq+1, l.tip.Fingerprint, l.tip.Decision
	in.Approvals, in.LiftLossStop = word.Approvals, word.LiftedAt != 0
	if in.Last != nil && l.mandate.Mode != "paper" {
		if in.Actions, err = l.sender.Events(ctx, l.address, in.Last.ActionsAfter(), l.view.Seq); err != nil {
			return false, err
		}
	}
	step, err := rules.Begin(in)
	if err != nil {
		return false, err
	}
	quotes, err := l.view.Quote(ctx, step.QuoteCalls())
	if err != nil || !step.Choose(quotes) {
		return false, err
	}
	if l.tip.Mandate != l.mandate.Fingerprint() {
		if _, err := l.agent.ledger.PutMandate(ctx, l.address, l.mandate.Bytes()); err != nil {
			return false, err
		}
	}
	draft := &draft{look: l, step: step, word: word}
	if err := draft.ask(ctx); err != nil {
		return false, err
	}
	return true, draft.commit(ctx)
}
