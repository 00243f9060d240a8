package txqueue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/internal/sender/events"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	quickPoll = 250 * time.Millisecond
	// SlowPoll is the longest pause between two looks at a pending action.
	SlowPoll = 8 * time.Second
	// How long after a deadline to go on waiting for a block past it.
	afterDeadline = 30 * base.Second
	// The longest wait for one action, whatever the clock does meanwhile.
	longestWait = 4 * time.Minute
)

// A wait is what one process remembers while it waits for an action. Losing it
// costs nothing: the next process starts by sending the same bytes again.
type wait struct {
	elapsed     time.Duration
	sent        base.Hash     // the attempt last broadcast
	sentAt      time.Duration // elapsed, when that was first broadcast
	obstacle    string        // why it was last refused or held back, or ""
	underpriced bool          // whether that was for its fee
}

// Await sends an action and polls until it has ended. If its end is still unknown
// well after its deadline, Await gives the status Pending and [env.ErrNotNow].
func (q *Queue) Await(ctx context.Context, id int64) (Done, error) {
	var (
		w       wait
		done    Done
		trouble error
	)
	pause := quickPoll
	for polls := 0; ; polls++ {
		a, err := findAction(ctx, q.Pool, `id = $1`, id)
		if err == nil && a == nil {
			err = fmt.Errorf("action %d is gone from the transaction queue", id)
		}
		if err != nil {
			return done, err
		}
		if done = a.done(); a.status != Pending {
			if polls > 0 {
				q.Log.Info("action ended", "desk", a.Desk, "seq", a.RecordSeq, "for", a.Purpose, "status", a.status, "reason", a.reason)
			}
			return done, nil
		}
		if polls > 2 && q.Now() > a.Deadline+afterDeadline || w.elapsed > longestWait {
			if trouble == nil {
				trouble = errors.New("the chain shows no block past its deadline")
			}
			return done, fmt.Errorf("the %s for record %d of desk %s is still pending (%w): %w", a.Purpose, a.RecordSeq, a.Desk, trouble, env.ErrNotNow)
		}
		var changed bool
		if changed, trouble = q.poll(ctx, a, &w); changed && trouble == nil {
			continue
		}
		if trouble != nil {
			q.Log.Debug("waiting on an action", "desk", a.Desk, "seq", a.RecordSeq, "error", trouble)
		}
		if err := q.Sleep(ctx, pause); err != nil {
			return done, err
		}
		w.elapsed += pause
		pause = min(2*pause, SlowPoll)
	}
}

// poll judges the action at the newest block, and sends it if it may still land.
// It reports whether the database has changed, so that there is no need to pause.
func (q *Queue) poll(ctx context.Context, a *action, w *wait) (changed bool, err error) {
	block, err := q.RPC.Header(ctx, evm.Latest)
	if err != nil {
		return false, err
	}
	nonce, head, err := q.readNonceAndHead(ctx, a, block)
	if err != nil {
		return false, err
	}
	tail, err := q.Events.Tail(ctx, a.Desk)
	if err != nil {
		return false, err
	}
	inStep := head == tail.Position.Head
	if !inStep {
		// This is how a landing is found: as a new event of the Desk.
		if changed, err := q.catchUp(ctx, a, block); changed || err != nil && !errors.Is(err, events.ErrBehind) {
			return changed, err
		}
	}
	if ended, err := q.failIfReverted(ctx, a, nonce); ended || err != nil {
		return ended, err
	}
	if block.Time > a.Deadline {
		return true, q.failAsExpired(ctx, a, block, w.obstacle)
	}
	if q.Now() > a.Deadline {
		return false, nil
	}
	// A nonce from before the key's last action would clash with it.
	if floor, err := q.previousEnd(ctx, a); err != nil {
		return false, err
	} else if block.Number < floor {
		return false, fmt.Errorf("the RPC is at block %d, behind the key's last action at %d", block.Number, floor)
	}
	// The nonce is of the same block as the head. So if another copy of the desk
	// sends with this key after this check, it takes the nonce, and ours cannot land.
	if stop, err := q.Events.Unaccounted(ctx, a.Desk); err != nil {
		return false, err
	} else if stop != "" {
		return q.holdBack(ctx, a, block, w, "the Desk has an action that this database does not account for")
	}
	if fits, err := q.fits(ctx, a, tail); err != nil {
		return false, err
	} else if !inStep || !fits {
		w.obstacle, w.underpriced = "the Desk no longer stood where the decision had found it", false
		return false, errors.New(w.obstacle)
	}
	return q.send(ctx, a, block, nonce, w)
}

// readNonceAndHead reads both as of one block. The head stands for seq too, which is hashed into it.
func (q *Queue) readNonceAndHead(ctx context.Context, a *action, block evm.Header) (nonce uint64, head base.Hash, err error) {
	nonce, err = q.RPC.Do(ctx, evm.Request{Method: "eth_getTransactionCount", Params: []any{a.signer, evm.At(block.Number)}}).Number()
	if err != nil {
		return 0, head, err
	}
	replies, err := q.Views(ctx, block.Number, desk.At(a.Desk).Head())
	if err != nil {
		return 0, head, err
	}
	return nonce, replies[0].Word(0), nil
}

func (q *Queue) catchUp(ctx context.Context, a *action, block evm.Header) (changed bool, err error) {
	state, err := q.Events.ReadState(ctx, a.Desk, block)
	if err != nil {
		return false, err
	}
	sent := make([]base.Hash, len(a.attempts))
	for i, attempt := range a.attempts {
		sent[i] = base.Hash(attempt.Hash())
	}
	return q.Events.CatchUp(ctx, a.Desk, state, sent)
}

// holdBack ends an action that must not be sent. Once something is signed, only its deadline can end it.
func (q *Queue) holdBack(ctx context.Context, a *action, block evm.Header, w *wait, why string) (ended bool, err error) {
	if len(a.attempts) == 0 {
		return true, q.fail(ctx, a, result{status: Dead, reason: "it was not sent: " + why, at: q.Now(), block: block.Number})
	}
	w.obstacle, w.underpriced = why, false
	return false, errors.New(why)
}

// fits reports whether landing now would leave the Desk's history as the records quote it.
func (q *Queue) fits(ctx context.Context, a *action, tail events.Tail) (bool, error) {
	if a.Purpose == Repair {
		return tail.Position == a.Before, nil
	}
	if tail.Dropped != nil {
		return false, nil
	}
	return q.Events.Includes(ctx, a.Desk, a.Before)
}

// failIfReverted looks for a failed receipt among the attempts whose nonce is used up.
func (q *Queue) failIfReverted(ctx context.Context, a *action, nonce uint64) (bool, error) {
	for _, attempt := range a.attempts {
		if attempt.Nonce() >= nonce {
			continue
		}
		receipt, err := q.RPC.Receipt(ctx, base.Hash(attempt.Hash()))
		switch {
		case errors.Is(err, evm.ErrNotFound):
			continue
		case err != nil:
			return false, err
		case receipt.OK:
			// The event is on its way; until it shows, nothing more is signed.
			continue
		case attempt.Nonce() < a.attempts[len(a.attempts)-1].Nonce():
			// A later attempt has a nonce of its own, and may yet land.
			continue
		}
		reason := "the Desk refused it"
		_, err = transact.Estimate(ctx, q.RPC, a.message(), evm.At(receipt.BlockNumber))
		if revert, ok := errors.AsType[transact.Revert](err); ok {
			reason += ": " + revert.Error()
		}
		return true, q.fail(ctx, a, result{
			status: Reverted, reason: reason, at: q.Now(), block: receipt.BlockNumber, tx: receipt.TxHash, gasUsed: receipt.GasUsed,
		})
	}
	return false, nil
}

// failAsExpired is for a block past the deadline at which the Desk's head holds no
// event of the action. No receipt, or lack of one, is taken as evidence.
func (q *Queue) failAsExpired(ctx context.Context, a *action, block evm.Header, obstacle string) error {
	if a.Purpose == Move {
		replies, err := q.Views(ctx, block.Number, desk.At(a.Desk).Spent(a.Hash))
		if err != nil {
			return err
		}
		if !replies[0].Word(0).IsZero() {
			return errors.New("the Desk says that its hash is spent, but the RPC shows no such event")
		}
	}
	r := result{status: Dead, reason: "it was not on the chain by its deadline", at: block.Time, block: block.Number}
	if len(a.attempts) == 0 {
		r.reason = "its deadline passed before it was sent"
	}
	if obstacle != "" {
		r.reason += ": " + obstacle
	}
	return q.fail(ctx, a, r)
}
