package events

import (
	"context"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify"
)

// A Stop says why a desk must not trade, or is empty. Its first sentence is the
// cause, which may be published. The rest tells the owner what to do.
type Stop string

func stop(cause, advice string) Stop { return Stop(cause + " " + advice) }

const (
	sendsNothing = "This database will send no trade and no seal, since that could ruin the true history. "
	startAgain   = "this history is past repair, and an audit will say so. To go on, take any money out with `sealbook desk close`," +
		" empty the desk's `address` in the config, and run `sealbook desk deploy`. Keep the old history published."
	stolenKey = "If someone else has the operator's key, run `sealbook desk revoke` now, and make a new key."
)

// Unaccounted gives the stop for the first action that the records do not account
// for and that may be the operator's. While there is one, no hash may be sent: another
// copy of the desk may hold the true history, and one more seal would make it fail.
func (r *Reader) Unaccounted(ctx context.Context, desk base.Address) (Stop, error) {
	faults, err := read(ctx, r.Pool, desk, `fault <> '' AND fault <> 'forked'`)
	if err != nil {
		return "", err
	}
	for _, e := range faults {
		// Its record may have been restored since.
		rec, err := env.OrNil(r.Ledger.Find(ctx, desk, e.DecisionHash))
		switch {
		case err != nil:
			return "", err
		case rec == nil && e.fault == unattributed:
			return stop(
				fmt.Sprintf("%s carries the hash %s, which is no record's, and the chain does not show whether the owner sent it.", e.name(), e.DecisionHash),
				sendsNothing+"If you sent it as the owner, `sealbook agent resume` lets the desk carry on. "+stolenKey,
			), nil
		case rec == nil:
			return stop(
				fmt.Sprintf("%s was sent by the operator, and carries the hash %s, which is no record's in this database.", e.name(), e.DecisionHash),
				sendsNothing+"If the desk also runs on another machine, keep that one and stop this one. "+
					"If this database lacks records, `sealbook restore` the newest backup or the published site; the desk then carries on by itself. "+
					stolenKey+" If no copy of that record exists, "+startAgain,
			), nil
		case !verify.Describes(rec, e.Event):
			return stop(
				fmt.Sprintf("%s carries the fingerprint of record %d, which does not describe it.", e.name(), rec.Seq),
				"This database will send no trade and no seal. "+stolenKey+" In any case "+startAgain,
			), nil
		}
		if _, err := r.Pool.Exec(ctx, `UPDATE events SET fault = '' WHERE desk = $1 AND chain_seq = $2 AND head = $3`,
			desk[:], e.Seq, e.head[:]); err != nil {
			return "", err
		}
	}
	return "", nil
}

// Lacking gives the first action of the operator whose hash is no record's here, in words, or "".
// It reads only the events that are stored.
func (r *Reader) Lacking(ctx context.Context, desk base.Address) (string, error) {
	faults, err := read(ctx, r.Pool, desk, `fault = 'unrecorded'`)
	if err != nil {
		return "", err
	}
	for _, e := range faults {
		if rec, err := env.OrNil(r.Ledger.Find(ctx, desk, e.DecisionHash)); err != nil {
			return "", err
		} else if rec == nil {
			return e.name(), nil
		}
	}
	return "", nil
}

// Forked gives the stop for an action that has taken the place of one that the records quote.
func (r *Reader) Forked(ctx context.Context, desk base.Address) (Stop, error) {
	faults, err := read(ctx, r.Pool, desk, `fault = 'forked'`)
	if err != nil || len(faults) == 0 {
		return "", err
	}
	return stop(
		faults[0].name()+" is not the one that the records quote, so no audit can verify this history from there on.",
		"Check that the RPC is on the right chain. `sealbook agent resume` lets the desk trade on, but "+startAgain,
	), nil
}

func (e Stored) name() string {
	return fmt.Sprintf("The Desk's action %d (%s, transaction %s)", e.Seq, e.Kind, e.TxHash)
}

// Overcounted gives the stop for a ledger that counts more actions than the chain
// shows. A ledger that was restored or imported counts actions that were never read here.
func (r *Reader) Overcounted(ctx context.Context, desk base.Address, state State) (Stop, error) {
	seal, err := r.Ledger.LastSeal(ctx, desk)
	if err != nil {
		return "", err
	}
	newest, err := env.OrNil(r.Ledger.Last(ctx, desk))
	if err != nil {
		return "", err
	}
	counted, at := seal.ChainSeq, seal.At
	if newest != nil {
		counted, at = max(counted, newest.SeqBefore), max(at, newest.Date)
	}
	switch {
	case uint64(counted) <= state.Seq:
		return "", nil
	case state.Block.Time <= at+env.Lifetime:
		return "", ErrBehind
	}
	return stop(
		fmt.Sprintf("The ledger counts %d actions of the Desk, but the chain shows only %d.", counted, state.Seq),
		"Check that the RPC is on the right chain. If it is, the owner must `sealbook desk checkpoint` the missing hashes, in the order of the seals file.",
	), nil
}

// Resume takes the owner's word that the desk may carry on despite a fork, or an
// action whose sender is not known. It gives an error while an action of the
// operator is unaccounted for: no word of the owner's makes it safe to send then.
func (r *Reader) Resume(ctx context.Context, desk base.Address) (lifted bool, err error) {
	tag, err := r.Pool.Exec(ctx, `UPDATE events SET fault = '' WHERE desk = $1 AND fault IN ('forked', 'unattributed')`, desk[:])
	if err != nil {
		return false, err
	}
	left, err := r.Unaccounted(ctx, desk)
	if err == nil && left != "" {
		err = errors.New("this stop cannot be lifted. " + string(left))
	}
	return tag.RowsAffected() > 0, err
}
