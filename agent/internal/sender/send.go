package sender

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	quickPoll = 250 * time.Millisecond
	slowPoll  = 8 * time.Second
	// An attempt that has not landed after this long is outbid.
	outbidAfter = 30 * time.Second
	// How long after a deadline to go on waiting for a block past it.
	patience = 30 * base.Second
	// The longest wait for one action, whatever the clock does meanwhile.
	longestWait = 4 * time.Minute
)

// A watch is what one process remembers while it waits on an action. Losing it
// costs nothing: the next process starts by sending the same bytes again.
type watch struct {
	waited  time.Duration
	sent    base.Hash     // the attempt last broadcast
	since   time.Duration // waited, when that was first broadcast
	refusal string        // the node's answer to it
}

// seeThrough polls until the action has ended, or waiting is of no more use.
func (s *Sender) seeThrough(ctx context.Context, id int64) (Done, error) {
	var (
		w       watch
		done    Done
		trouble error
	)
	pause := quickPoll
	for steps := 0; ; steps++ {
		a, err := findAction(ctx, s.Pool, `id = $1`, id)
		if err == nil && a == nil {
			err = fmt.Errorf("action %d is gone from the sender's journal", id)
		}
		if err != nil {
			return done, err
		}
		if done = a.done(); a.status != Pending {
			if steps > 0 {
				s.Log.Info("action ended", "desk", a.desk, "seq", a.recordSeq, "for", a.purpose, "status", a.status, "reason", a.reason)
			}
			return done, nil
		}
		if steps > 2 && s.Now() > a.deadline+patience || w.waited > longestWait {
			if trouble == nil {
				trouble = errors.New("the chain shows no block past its deadline")
			}
			return done, fmt.Errorf("the %s for record %d of desk %s is still pending (%w): %w", a.purpose, a.recordSeq, a.desk, trouble, ErrNotNow)
		}
		var ended bool
		if ended, trouble = s.step(ctx, a, &w); ended && trouble == nil {
			continue
		}
		if trouble != nil {
			s.Log.Debug("waiting on an action", "desk", a.desk, "seq", a.recordSeq, "error", trouble)
		}
		if err := s.Sleep(ctx, pause); err != nil {
			return done, err
		}
		w.waited += pause
		pause = min(2*pause, slowPoll)
	}
}

// step judges the action at one block, and sends it if it may still land. It
// reports whether the journal has moved on, so that there is no need to wait.
func (s *Sender) step(ctx context.Context, a *action, w *watch) (moved bool, err error) {
	block, err := s.RPC.Header(ctx, evm.Latest)
	if err != nil {
		return false, err
	}
	nonce, head, err := s.readTurn(ctx, a, block)
	if err != nil {
		return false, err
	}
	known, err := readHistory(ctx, s.Pool, a.desk)
	if err != nil {
		return false, err
	}
	agreed := head == known.tip.head
	if !agreed {
		// This is how a landing is found: as a new event of the Desk.
		state, err := s.readState(ctx, a.desk, block)
		if err != nil {
			return false, err
		}
		changed, err := s.catchUp(ctx, a.desk, state, a.attempts)
		if changed || err != nil && !errors.Is(err, errBehind) {
			return changed, err
		}
	}
	if ended, err := s.endIfReverted(ctx, a, nonce); ended || err != nil {
		return ended, err
	}
	if block.Time > a.deadline {
		return true, s.endAsDead(ctx, a, block, w.refusal)
	}
	if s.Now() > a.deadline {
		return false, nil
	}
	// A nonce from before the key's last action would clash with it.
	if floor, err := s.lastEnded(ctx, a); err != nil {
		return false, err
	} else if block.Number < floor {
		return false, fmt.Errorf("the RPC is at block %d, behind the key's last action at %d", block.Number, floor)
	}
	if fits, err := s.fits(ctx, a, known); err != nil {
		return false, err
	} else if !agreed || !fits {
		w.refusal = "the Desk no longer stood where the decision had found it"
		return false, errors.New(w.refusal)
	}
	return s.offer(ctx, a, block, nonce, w)
}

// fits reports whether landing now would leave the Desk's history as the records quote it.
func (s *Sender) fits(ctx context.Context, a *action, known history) (bool, error) {
	if a.purpose == forRepair {
		return known.tip == a.before, nil
	}
	if known.owed != nil {
		return false, nil
	}
	return stands(ctx, s.Pool, a.desk, a.before)
}

// endIfReverted looks for a failed receipt among attempts whose nonce is used up.
func (s *Sender) endIfReverted(ctx context.Context, a *action, nonce uint64) (bool, error) {
	for _, attempt := range a.attempts {
		if attempt.Nonce() >= nonce {
			continue
		}
		receipt, err := s.RPC.Receipt(ctx, base.Hash(attempt.Hash()))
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
		if _, refusal, _ := s.simulate(ctx, a, receipt.BlockNumber); refusal != "" {
			reason += ": " + refusal
		}
		return true, s.end(ctx, a, outcome{
			status: Reverted, reason: reason, at: s.Now(), block: receipt.BlockNumber, tx: receipt.TxHash, gasUsed: receipt.GasUsed,
		})
	}
	return false, nil
}

// endAsDead is for a block past the deadline at which the Desk's head holds no
// event of the action. No receipt, or lack of one, is taken as evidence.
func (s *Sender) endAsDead(ctx context.Context, a *action, block evm.Header, refusal string) error {
	if a.purpose == forMove {
		replies, err := s.views(ctx, a.desk, block, evm.NewCall(a.desk, "spent(bytes32)", a.hash))
		if err != nil {
			return err
		}
		if !replies[0].Word(0).IsZero() {
			return errors.New("the Desk says that its hash is spent, but the RPC shows no such event")
		}
	}
	how := outcome{status: Dead, reason: "it was not on the chain by its deadline", at: block.Time, block: block.Number}
	if len(a.attempts) == 0 {
		how.reason = "its deadline passed before it was sent"
	}
	if refusal != "" {
		how.reason += ": " + refusal
	}
	return s.end(ctx, a, how)
}

// offer broadcasts the newest attempt, or signs a new one when that cannot or does not land.
func (s *Sender) offer(ctx context.Context, a *action, block evm.Header, nonce uint64, w *watch) (moved bool, err error) {
	if len(a.attempts) > 0 {
		last := a.attempts[len(a.attempts)-1]
		outbid := last.Nonce() == nonce && w.sent == base.Hash(last.Hash()) &&
			(underpriced(w.refusal) || w.refusal == "" && w.waited-w.since >= outbidAfter)
		// With a nonce used up by something else, the attempts so far can never land.
		if overtaken := last.Nonce() < nonce; !outbid && !overtaken || a.signer != s.signer {
			return false, s.broadcast(ctx, last, w)
		}
	}
	if a.signer != s.signer {
		return false, fmt.Errorf("it is to be signed by %s, whose key is not here", a.signer)
	}
	gas, refusal, err := s.simulate(ctx, a, block.Number)
	switch {
	case err != nil:
		w.refusal = refusalText(err)
		return false, err
	case refusal != "" && len(a.attempts) == 0:
		// Nothing is signed, so nothing can land: no need to pay gas or keep the turn.
		return true, s.end(ctx, a, outcome{
			status: Reverted, reason: "the Desk refused it in a trial call, so it was not sent: " + refusal, at: s.Now(), block: block.Number,
		})
	case refusal != "":
		w.refusal = refusal
		return false, nil
	}
	signed, err := s.sign(ctx, a, block, nonce, gas, underpriced(w.refusal))
	if err != nil {
		return false, err
	}
	if added, err := s.addAttempt(ctx, a, signed); !added {
		return true, err
	}
	s.Log.Info("sending", "desk", a.desk, "seq", a.recordSeq, "for", a.purpose, "tx", signed.Hash(), "nonce", nonce)
	return false, s.broadcast(ctx, signed, w)
}

func (s *Sender) broadcast(ctx context.Context, attempt *types.Transaction, w *watch) error {
	raw, err := attempt.MarshalBinary()
	if err != nil {
		return err
	}
	if hash := base.Hash(attempt.Hash()); w.sent != hash {
		w.sent, w.since = hash, w.waited
	}
	err = s.RPC.Do(ctx, evm.Request{Method: "eth_sendRawTransaction", Params: []any{base.Hex(raw)}}).Err
	w.refusal = refusalText(err)
	// Both mean that it may be further along than this process has seen.
	if text := strings.ToLower(w.refusal); strings.Contains(text, "known") && !strings.Contains(text, "unknown") || strings.Contains(text, "nonce too low") {
		w.refusal = ""
		return nil
	}
	return err
}

// refusalText is what the node said, if err is an answer of its.
func refusalText(err error) string {
	if refusal := evm.Refusal(err); refusal != nil {
		return strings.ToValidUTF8(strings.ReplaceAll(refusal.Message, "\x00", ""), "")
	}
	return ""
}

func underpriced(refusal string) bool {
	refusal = strings.ToLower(refusal)
	return strings.Contains(refusal, "underpriced") || strings.Contains(refusal, "base fee") ||
		strings.Contains(refusal, "too low") || strings.Contains(refusal, "below minimum")
}
