package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/internal/sender"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

var actions = map[string]evm.EventKind{rules.SideBuy: evm.Bought, rules.SideSell: evm.Sold, rules.SideSweep: evm.Swept, rules.SideRedeem: evm.Redeemed}

// Read pins a block, and cross-checks the Desk there with the database.
func (l *look) Read(ctx context.Context, mandate *record.Mandate, last *rules.Decision) (loop.View, error) {
	v, err := l.agent.market.Read(ctx, mandate, last, l.operator)
	if err != nil {
		return loop.View{}, err
	}
	l.view = v
	view := loop.View{Market: v.Market, Time: v.Block.Time}
	switch {
	case !v.HasDesk() && l.Deployed:
		return view, fmt.Errorf("no Desk answers at %s on chain %d; `sealbook doctor` says how to mend it", l.address, mandate.ChainID)
	case !v.HasDesk():
		return view, nil
	case !l.operator.IsZero() && v.Gas != nil:
		l.agent.metrics.Gas(l.operator, v.Gas)
	}
	synced, err := l.sender.Sync(ctx, l.address, sender.State{Block: v.Block, Seq: v.Seq, Head: v.Head, Owner: v.Owner})
	if err != nil {
		return view, err
	}
	switch {
	case synced.Stop != "" || !l.trades():
		view.Stopped = synced.Stop
	case v.Operator != l.operator:
		view.Stopped = fmt.Sprintf("The agent's key, %s, is not the Desk's operator. It carries on once the owner names it.", l.operator)
	case v.Gas != nil:
		// A key that cannot send would pay for questions, and fill the ledger with trades that never happen.
		if err = l.sender.CheckGas(ctx, v.Gas, v.Block.BaseFee); errors.Is(err, sender.ErrLowGas) {
			view.Stopped, err = fmt.Sprintf("The operator has too little ETH for gas. %s. The desk then carries on by itself.", err), nil
		}
	}
	return view, err
}

func (l *look) Quote(ctx context.Context, calls []evm.Call) ([]evm.Reply, error) {
	return l.view.Quote(ctx, calls)
}

func (l *look) Actions(ctx context.Context, after uint64) ([]evm.Event, error) {
	return l.sender.Events(ctx, l.address, after, l.view.Seq)
}

func (l *look) Time(ctx context.Context) (base.Time, error) {
	newest, err := l.agent.market.RPC.Header(ctx, evm.Latest)
	return newest.Time, err
}

func (l *look) Instructions(ctx context.Context) (loop.Instructions, error) {
	instructions, err := l.state.Instructions(ctx)
	if last := l.loop.Tip.Decision; err == nil && last != nil && last.Summary().RetryAt > l.loop.Pinned {
		instructions.EndBackoff = l.retryAt(ctx, last) <= l.loop.Pinned
	}
	return instructions, err
}

func (l *look) PutMandate(ctx context.Context, mandate []byte) error {
	_, err := l.agent.ledger.PutMandate(ctx, l.address, mandate)
	return err
}

func (l *look) PutSnapshot(ctx context.Context, snapshot []byte) error {
	_, err := l.agent.ledger.PutSnapshot(ctx, l.address, snapshot)
	return err
}

func (l *look) Ask(ctx context.Context, q *rules.Question) rules.Answer {
	l.answer = l.advisor.Ask(ctx, q)
	return l.answer.Answer
}

// answerOf is a draft's answer with what only the owner may see. It is empty if nothing was asked.
func (l *look) answerOf(draft loop.Draft) advisor.Answer {
	if draft.Answer == nil {
		return advisor.Answer{}
	}
	answer := l.answer
	answer.Answer = *draft.Answer
	return answer
}

func (l *look) Append(ctx context.Context, draft loop.Draft) error {
	done, err := l.sender.Append(ctx, l.lease, l.address, l.toSend(draft))
	if err != nil {
		return err
	}
	l.appended(draft, done)
	// The rest of the look may take minutes, in which a paper trade could be made with hindsight.
	if draft.Outcome == rules.OutcomeWouldHaveActed {
		l.seal(ctx)
	}
	return nil
}

func (l *look) Act(ctx context.Context, decide func() (loop.Draft, error)) (bool, error) {
	var draft loop.Draft
	done, err := l.sender.Act(ctx, l.lease, l.address, func(base.Time) (_ sender.Decision, err error) {
		draft, err = decide()
		return l.toSend(draft), err
	})
	if done.Seq != 0 {
		l.appended(draft, done)
	}
	return done.Seq != 0, err
}

// toSend gives a draft with all that must be committed along with its record.
func (l *look) toSend(draft loop.Draft) sender.Decision {
	decision := sender.Decision{
		Entry: ledger.Entry{Record: draft.Record, Private: l.private(draft), Awaited: l.awaited(draft)},
		Also: func(ctx context.Context, tx pgx.Tx) error {
			if err := l.state.Followed(ctx, tx, draft); err != nil {
				return err
			}
			return l.announce(ctx, tx, draft)
		},
	}
	if o := draft.Order; o != nil {
		decision.Move = &sender.Move{Kind: actions[o.Side], Token: o.Token, AmountIn: o.AmountIn, MinOut: o.MinOut, Deadline: o.Deadline.Unix()}
	}
	return decision
}

// private is what only the owner may see of the record, or nil.
func (l *look) private(draft loop.Draft) []byte {
	answer, private := l.answerOf(draft), canon.Object()
	for key, text := range map[string]string{
		"requestId": answer.RequestID, "providerError": answer.ProviderError, "note": draft.Instructions.Notes[draft.Summary().Settles],
	} {
		if text != "" {
			private = private.With(key, strings.ToValidUTF8(text, "\ufffd"))
		}
	}
	if draft.Answer != nil && draft.Summary().RetryAt != 0 {
		private = private.With(settingsMember, checksum(l.Model))
	}
	if len(private.Keys()) == 0 {
		return nil
	}
	return private.Bytes()
}

// appended puts a record in the log, the metrics and the look's report.
func (l *look) appended(draft loop.Draft, done sender.Done) {
	summary := draft.Summary()
	what, details := moveInWords(summary.Move), []string{}
	for _, reason := range summary.Reasons {
		details = append(details, reason.Text)
	}
	if done.Status != "" {
		details = append(details, strings.TrimSuffix(string(done.Status)+": "+done.Reason, ": "))
	}
	if failure := l.answerOf(draft).Failure(draft.Decision); failure != nil {
		l.agent.metrics.ModelFailed(l.address)
		details = append(details, failure.Error())
	}
	if len(details) > 0 {
		what = strings.TrimSpace(what + " (" + strings.Join(details, " ") + ")")
	}
	l.log.Info("record", "seq", done.Seq, "outcome", draft.Outcome, "what", what)
	if draft.Outcome == rules.OutcomeAsked {
		l.log.Info("needs approval", "seq", done.Seq, "request", l.request(draft))
	}
	l.report.Records = append(l.report.Records, strings.TrimSpace(fmt.Sprintf("%d %s %s", done.Seq, draft.Outcome, what)))
}
