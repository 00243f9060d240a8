package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/outbox"
	"github.com/sealbook/sealbook/internal/sender"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rules"
)

const (
	// One or two failed slots are usual for a public RPC.
	failedSlotsToTell = 3
	// A seal is due within a day, and a reader's check calls it late after 26 hours.
	sealOverdue = 25 * base.Hour
)

func (a *Agent) newOutbox(c Config) *outbox.Outbox {
	o := outbox.New(a.db, c.Notices, c.Webhook, a.log)
	o.Review = a.review
	return o
}

// notice starts its text with the desk's name. seq is its record's, or 0.
func (l *look) notice(event string, seq uint64, format string, args ...any) notify.Notice {
	n := notify.New(event, l.address, l.agent.now(), fmt.Sprintf("Desk %q ", l.Mandate.Name)+fmt.Sprintf(format, args...))
	n.Seq = int64(seq)
	return n
}

func (l *look) request(draft loop.Draft) string {
	return fmt.Sprintf("asks to %s. Answer with `sealbook approvals approve %d --desk %s`, or `reject`.", moveInWords(draft.Summary().Move), draft.Seq, l.address)
}

// announce adds a record's notices, in the transaction that appends it.
func (l *look) announce(ctx context.Context, tx pgx.Tx, draft loop.Draft) error {
	box := l.agent.outbox
	if draft.Answer != nil && !draft.Abandoned {
		n := l.notice(notify.ModelRecovered, draft.Seq, "gets answers from its model again.")
		failure := l.answerOf(draft).Failure(draft.Decision)
		if failure != nil {
			n = l.notice(notify.ModelFailing, draft.Seq, "got no decision from its model: %s\nIt keeps asking, with longer pauses. `sealbook doctor` tries the model now.", failure)
		}
		if err := box.SetAlarm(ctx, tx, notify.ModelFailing, l.address, failure != nil, n); err != nil {
			return err
		}
	}
	move := moveInWords(draft.Summary().Move)
	switch {
	case draft.Outcome == rules.OutcomeAsked:
		return box.Add(ctx, tx, notify.NeedsApproval, l.notice(notify.NeedsApproval, draft.Seq, "%s", l.request(draft)))
	case draft.Outcome == rules.OutcomeWouldHaveActed:
		return box.Add(ctx, tx, notify.Trade, l.notice(notify.Trade, draft.Seq, "would %s. It is in %s mode, so no money moved.", move, l.Mandate.Mode))
	case draft.Order != nil:
		// review adds how the trade ended.
		return box.Add(ctx, tx, notify.Trade, l.notice(notify.Trade, draft.Seq, "decided to %s.", move))
	}
	return nil
}

// ended notes that the look has ended well, along with the notices that follow from it.
func (l *look) ended(ctx context.Context) error {
	box, stop, changed := l.agent.outbox, l.report.Stopped, false
	err := pgx.BeginFunc(ctx, l.agent.db, func(tx pgx.Tx) (err error) {
		if err := l.state.Looked(ctx, tx, l.loop.Pinned); err != nil {
			return err
		}
		if err := box.SetAlarm(ctx, tx, notify.LooksFailing, l.address, false, l.notice(notify.LooksRecovered, 0, "completes its looks again.")); err != nil {
			return err
		}
		if changed, err = deskstate.SetStopped(ctx, tx, l.address, stop); err != nil {
			return err
		}
		if changed {
			n := l.notice(notify.Running, 0, "is running again.")
			if stop != "" {
				n = l.notice(notify.Stopped, 0, "has stopped. %s", stop)
			}
			if err := box.Replace(ctx, tx, notify.Stopped, n); err != nil {
				return err
			}
		}
		if err := l.checkVault(ctx, tx); err != nil {
			return err
		}
		return l.summariseDay(ctx, tx)
	})
	switch {
	case err == nil && changed && stop != "":
		l.log.Error("desk stopped", "reason", stop)
	case err == nil && changed:
		l.log.Info("desk running again")
	}
	if err != nil {
		return err
	}
	return l.agent.ledger.SetStopped(ctx, l.address, deskstate.PublicReason(stop))
}

// summariseDay adds the daily summary, at the first look of each day in UTC.
func (l *look) summariseDay(ctx context.Context, tx pgx.Tx) error {
	tip := l.loop.Tip
	before, due, err := l.state.BeginDay(ctx, tx, int64(l.loop.Pinned/base.Day), tip.Seq-uint64(len(l.report.Records)), tip.Seq)
	if err != nil || !due || tip.Decision == nil || !l.agent.outbox.Wants(notify.DailySummary) {
		return err
	}
	book := l.agent.ledger.In(tx)
	seals, err := book.SealsOf(ctx, l.address, int64(before)+1, int64(tip.Seq))
	if err != nil {
		return err
	}
	text := fmt.Sprintf("has %s since its last summary", count(int(tip.Seq-min(before, tip.Seq)), "new record"))
	if l.trades() {
		text += ", and " + count(len(slices.DeleteFunc(seals, func(s ledger.Seal) bool { return s.Kind == evm.Checkpoint })), "trade") + " on the chain"
	}
	text += ". " + claim(tip.Decision)
	if l.report.Stopped != "" {
		text += " It is stopped. " + l.report.Stopped
	}
	return l.agent.outbox.Replace(ctx, tx, notify.DailySummary, l.notice(notify.DailySummary, 0, "%s", text))
}

// raiseAlarms tells of the troubles that no record shows. failed is the look's error, if it had one.
func (l *look) raiseAlarms(ctx context.Context, failed error) {
	err := pgx.BeginFunc(ctx, l.agent.db, func(tx pgx.Tx) error {
		if failed != nil {
			slots, err := l.state.Failed(ctx, tx, l.loop.Slot)
			if err == nil && slots >= failedSlotsToTell {
				err = l.agent.outbox.SetAlarm(ctx, tx, notify.LooksFailing, l.address, true,
					l.notice(notify.LooksFailing, 0, "has failed its last %d looks: %s", slots, failed))
			}
			if err != nil {
				return err
			}
		}
		if err := l.checkGas(ctx, tx); err != nil {
			return err
		}
		return l.checkSeal(ctx, tx)
	})
	if err != nil && failed == nil && ctx.Err() == nil {
		l.log.Warn("could not tell the owner", "error", err)
	}
}

// checkGas tells of an operator once, however many desks share its key.
func (l *look) checkGas(ctx context.Context, tx pgx.Tx) error {
	if l.view == nil || l.view.Gas == nil || !l.Deployed || l.operator.IsZero() {
		return nil
	}
	balance, fee := l.view.Gas, l.view.Block.BaseFee
	switch {
	case transact.IsLow(balance, fee):
		return l.agent.outbox.SetAlarm(ctx, tx, notify.LowGas, l.operator, true, l.notice(notify.LowGas, 0,
			"is low on gas: its operator, %s, has %s. Add some with `sealbook desk deposit --gas`; `sealbook doctor` says how much.", l.operator, transact.ETH(balance)))
	case transact.IsLow(balance, 2*fee):
		return nil // so that a fee which goes up and down does not repeat the notice
	}
	return l.agent.outbox.SetAlarm(ctx, tx, notify.LowGas, l.operator, false, notify.Notice{Desk: l.address})
}

func (l *look) checkSeal(ctx context.Context, tx pgx.Tx) error {
	if !l.Deployed || !l.agent.outbox.Wants(notify.SealOverdue) {
		return nil
	}
	book := l.agent.ledger.In(tx)
	sealed, err := book.SealedThrough(ctx, l.address)
	if err != nil {
		return err
	}
	oldest, err := book.Record(ctx, l.address, sealed+1)
	if err != nil && !errors.Is(err, ledger.ErrNotFound) {
		return err
	}
	n, overdue := notify.Notice{Desk: l.address}, err == nil && l.agent.now()-oldest.Date > sealOverdue
	if overdue {
		n = l.notice(notify.SealOverdue, uint64(oldest.Seq), "has not sealed record %d, which is %d hours old. `sealbook seal` tries now, and says what is in the way.",
			oldest.Seq, (l.agent.now()-oldest.Date)/base.Hour)
	}
	return l.agent.outbox.SetAlarm(ctx, tx, notify.SealOverdue, l.address, overdue, n)
}

// review brings a notice up to date just before it is sent.
func (a *Agent) review(ctx context.Context, n *notify.Notice) (err error) {
	switch n.Event {
	case notify.NeedsApproval:
		open, err := Owner{DB: a.db, Desk: n.Desk, Now: a.now}.Requests(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(open, func(r Request) bool { return int64(r.Seq) == n.Seq }) {
			return outbox.ErrOutOfDate
		}
	case notify.Trade:
		stored, err := a.ledger.Result(ctx, n.Desk, n.Seq)
		if err != nil && !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
		result, _ := canon.Parse(stored) // a trade on paper has none
		switch sender.Status(result.Get("status").Str()) {
		case sender.Pending:
			return outbox.ErrNotYet
		case sender.Landed:
			n.Text += " The trade is on the chain."
		case sender.Reverted, sender.Dead:
			n.Text += " The trade did not happen: " + result.Get("reason").Str() + "."
		}
	}
	n.URL, err = a.pageOf(ctx, n.Desk, n.Seq)
	return err
}

func (a *Agent) pageOf(ctx context.Context, desk base.Address, seq int64) (string, error) {
	return deskstate.PageURL(ctx, a.ledger, a.siteURL, desk, seq)
}
