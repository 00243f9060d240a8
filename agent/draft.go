package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/agent/internal/advisor"
	"github.com/sealbook/sealbook/agent/internal/sender"
	"github.com/sealbook/sealbook/agent/internal/state"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rules"
)

// How long a record may take to be written once the agent has been told to stop.
const lastWords = 3 * time.Second

var actions = map[string]evm.EventKind{"buy": evm.Bought, "sell": evm.Sold, "sweep": evm.Swept, "redeem": evm.Redeemed}

// A draft is a record on its way from the rules to the ledger and the chain.
type draft struct {
	*look
	step     *rules.Step
	word     state.Word
	answer   advisor.Answer
	decision *rules.Decision // as last finished
}

// ask commits the snapshot before anyone sees it, and shows the advisor nothing else.
func (d *draft) ask(ctx context.Context) error {
	q := d.step.Question()
	if q == nil {
		return nil
	}
	if _, err := d.agent.ledger.PutSnapshot(ctx, d.address, q.Snapshot); err != nil {
		return err
	}
	d.answer = d.advisor.Ask(ctx, q)
	return nil
}

// commit appends the record and sees its trade through. A trade is finished
// again after each wait for the key, so that the rules can find it stale.
func (d *draft) commit(ctx context.Context) (err error) {
	var done sender.Done
	entry := d.finish(ctx, d.agent.now())
	if entry.Move != nil {
		d.view = nil
		done, err = d.sender.Act(ctx, d.address, func(now base.Time) (sender.Decision, error) { return d.finish(ctx, now), nil })
		if done.Seq == 0 && d.step.Question() != nil {
			// Every call is a record, and this one makes the rules back off before the next.
			d.answer.Error = "the answer came, but the agent could not act on it"
			entry = d.finish(ctx, d.agent.now())
		}
	}
	if entry.Move == nil {
		var failed error
		done, failed = d.append(ctx, entry)
		err = errors.Join(err, failed)
	}
	if done.Seq != 0 {
		d.appended(ctx, done)
	}
	return err
}

// append outlasts Ctrl-C briefly, since a question may have been paid for.
func (d *draft) append(ctx context.Context, entry sender.Decision) (sender.Done, error) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, cancel) })()
	return d.sender.Append(lasting, d.address, entry)
}

// date tells a freeze from a clock that has jumped ahead, by asking the chain. A
// record that is dated after its own seal would fail every check for good.
func (d *draft) date(ctx context.Context, now base.Time) base.Time {
	stale := d.pinned + longestLook
	if now <= stale {
		return now
	}
	newest, err := d.agent.market.RPC.Header(ctx, evm.Latest)
	if err != nil {
		return stale
	}
	return max(stale, min(now, newest.Time))
}

func (d *draft) finish(ctx context.Context, now base.Time) sender.Decision {
	decision := d.step.Finish(&d.answer.Answer, d.date(ctx, now))
	d.decision = decision
	entry := sender.Decision{
		Entry: ledger.Entry{Record: decision.Record, Private: d.private()},
		Also:  func(ctx context.Context, tx pgx.Tx) error { return d.state.Heard(ctx, tx, d.word, decision) },
	}
	if o := decision.Order; o != nil {
		entry.Move = &sender.Move{Kind: actions[o.Side], Token: o.Token, AmountIn: o.AmountIn, MinOut: o.MinOut, Deadline: o.Deadline.Unix()}
	}
	return entry
}

func (d *draft) body() canon.Value {
	body, _ := canon.Parse(d.decision.Record)
	return body
}

// private is what only the owner may see of the record, or nil.
func (d *draft) private() []byte {
	parts := map[string]string{"requestId": d.answer.RequestID, "providerError": d.answer.ProviderError}
	if request, ok := d.body().Get("approvalOf").Get("decisionSeq").Int(); ok {
		parts["note"] = d.word.Notes[uint64(request)]
	}
	private := canon.Object()
	for key, text := range parts {
		if text != "" {
			private = private.With(key, strings.ToValidUTF8(text, "\ufffd"))
		}
	}
	if len(private.Keys()) == 0 {
		return nil
	}
	return private.Bytes()
}

// appended moves the look on past the record, and tells whoever is watching.
func (d *draft) appended(ctx context.Context, done sender.Done) {
	d.tip = state.Tip{
		Seq: d.decision.Seq, Fingerprint: done.Fingerprint, Decision: d.decision,
		MandateVersion: d.mandate.Version, Mandate: d.mandate.Fingerprint(),
	}
	body, outcome := d.body(), d.decision.Outcome
	move, details := moveInWords(body), []string{}
	for _, reason := range append(body.Get("blockers").Items(), body.Get("gate").Get("reasons").Items()...) {
		details = append(details, reason.Get("text").Str())
	}
	switch {
	case done.Status != "":
		details = append(details, strings.TrimSuffix(string(done.Status)+": "+done.Reason, ": "))
	case outcome == "ASKED":
		d.agent.watch.NeedsApproval(ctx, d.address, done.Seq,
			fmt.Sprintf("Desk %q asks to %s. Answer with `sealbook approvals approve %d --desk %s`, or `reject`.", d.mandate.Name, move, done.Seq, d.address))
	case outcome == "FAILED_NO_DECISION":
		d.agent.watch.ModelFailed(d.address)
		if trouble := d.answer.Trouble(); trouble != nil {
			details = append(details, trouble.Error())
		} else {
			details = append(details, "the answer was refused: "+string(body.Get("serv").Get("rejectedByOurChecks").Bytes()))
		}
	}
	what := move
	if len(details) > 0 {
		what = strings.TrimSpace(move + " (" + strings.Join(details, " ") + ")")
	}
	d.log.Info("record", "seq", done.Seq, "outcome", outcome, "what", what)
	d.report.Records = append(d.report.Records, strings.TrimSpace(fmt.Sprintf("%d %s %s", done.Seq, outcome, what)))
}
