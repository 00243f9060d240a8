package backtest

import (
	"context"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/shared/rules"
)

// A model that fails so often in a row is down or badly set up, and the result would say nothing of it.
const failuresToGiveUp = 3

// A desk is a look's store, advisor and sender. It has no owner to hear, and it counts each record and keeps none.
type desk struct {
	advisor  advisor.Advisor
	tally    *tally
	answer   advisor.Answer // the last
	failures int
}

func (*desk) Instructions(context.Context) (loop.Instructions, error) {
	return loop.Instructions{}, nil
}
func (*desk) PutMandate(context.Context, []byte) error  { return nil }
func (*desk) PutSnapshot(context.Context, []byte) error { return nil }

func (d *desk) Ask(ctx context.Context, q *rules.Question) rules.Answer {
	d.answer = d.advisor.Ask(ctx, q)
	return d.answer.Answer
}

func (d *desk) Append(_ context.Context, draft loop.Draft) error {
	d.tally.add(draft.Decision)
	if draft.Answer == nil || draft.Abandoned {
		return nil
	}
	// An answer that came and was refused is the model's own doing, and belongs in the result.
	failure := d.answer.Incomplete()
	if failure == nil {
		d.failures = 0
	} else if d.failures++; d.failures >= failuresToGiveUp {
		return fmt.Errorf("the model failed %d times in a row: %w\nIts answers so far are cached, and `sealbook doctor` tries it", d.failures, failure)
	}
	return nil
}

func (*desk) Act(context.Context, func() (loop.Draft, error)) (bool, error) {
	return false, errors.New("the rules gave an order on paper")
}
