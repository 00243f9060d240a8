package loop

import (
	"context"
	"errors"
	"time"

	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules"
)

// How long the record of a question that was cut short may take to be written.
const appendGrace = 3 * time.Second

var errStoppedByOwner = errors.New("the owner has stopped the desk")

// commit finishes the step's record and hands it to the sender. A trade is
// finished again after each wait for the key, so that the rules can find it stale.
func (l *Look) commit(ctx, inFlight context.Context, step *rules.Step, draft Draft) (err error) {
	finish := func() { draft.Decision = step.Finish(draft.Answer, l.date(inFlight)) }
	appended := false
	if finish(); draft.Order != nil {
		l.market = nil
		appended, err = l.Sender.Act(inFlight, func() (Draft, error) {
			finish()
			return draft, l.mayTrade(ctx)
		})
		if !appended && draft.Answer != nil {
			// Every call is a record, and this one makes the rules back off before the next.
			draft.Answer.Error, draft.Abandoned = "the answer came, but the agent could not act on it", true
			finish()
		}
		if errors.Is(err, errStoppedByOwner) {
			err = nil // the next step finds the stop, and reports it
		}
	}
	if !appended && draft.Order == nil {
		lasting, cancel := transact.Outlast(inFlight, appendGrace)
		defer cancel()
		failed := l.Sender.Append(lasting, draft)
		appended, err = failed == nil, errors.Join(err, failed)
	}
	if appended {
		l.Tip = Tip{Seq: draft.Seq, Fingerprint: draft.Fingerprint, Mandate: l.Mandate.Fingerprint(), Decision: draft.Decision}
	}
	return err
}

// mayTrade fails if the agent or the desk was stopped while the step waited for its answer or its key.
func (l *Look) mayTrade(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	instructions, err := l.Store.Instructions(ctx)
	if err == nil && instructions.Stopped != "" {
		return errStoppedByOwner
	}
	return err
}

// date tells a freeze from a clock that has jumped ahead, by asking the chain. A
// record that is dated after its own seal would fail every check for good.
func (l *Look) date(ctx context.Context) base.Time {
	now, stale := l.Now(), l.Pinned+Longest
	if now <= stale {
		return now
	}
	newest, err := l.Market.Time(ctx)
	if err != nil {
		return stale
	}
	return max(stale, min(now, newest))
}
