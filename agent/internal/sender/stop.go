package sender

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

// judge marks the events that are neither a record's nor the owner's own.
func (s *Sender) judge(ctx context.Context, desk base.Address, state State, run []entry) error {
	for i, e := range run {
		rec, err := recordOf(ctx, s.Pool, desk, e.DecisionHash)
		if err != nil {
			return err
		}
		if rec != nil {
			if !verify.Describes(rec, e.Event) {
				run[i].fault = undescribed
			}
			continue
		}
		receipt, err := s.RPC.Receipt(ctx, e.TxHash)
		if err != nil && !errors.Is(err, evm.ErrNotFound) {
			return err
		}
		if err != nil {
			if receipt, err = s.findSender(ctx, e.Event); err != nil {
				return err
			}
		}
		// An owner that is a contract wallet is called, and calls the Desk in turn.
		if receipt.From != state.Owner && receipt.To != state.Owner {
			run[i].fault = unrecorded
		}
	}
	return nil
}

// findSender reads who sent an event's transaction from its block, for a node
// that no longer finds old receipts by their hash.
func (s *Sender) findSender(ctx context.Context, event evm.Event) (evm.Receipt, error) {
	block := s.RPC.Do(ctx, evm.Request{Method: "eth_getBlockByNumber", Params: []any{evm.At(event.BlockNumber), true}})
	if block.Err != nil {
		return evm.Receipt{}, block.Err
	}
	for _, tx := range block.Value.Get("transactions").Items() {
		if hash, _ := base.ParseHash(tx.Get("hash").Str()); hash == event.TxHash {
			from, err := base.ParseAddress(tx.Get("from").Str())
			to, _ := base.ParseAddress(tx.Get("to").Str())
			return evm.Receipt{From: from, To: to}, err
		}
	}
	return evm.Receipt{}, fmt.Errorf("the RPC does not say who sent transaction %s: %w", event.TxHash, ErrNotNow)
}

// markFork marks the event at which the chain leaves the history that the newest record quotes.
func markFork(ctx context.Context, tx pgx.Tx, desk base.Address, old, run []entry) error {
	newest, err := newestRecord(ctx, tx, desk)
	if err != nil || newest == nil {
		return err
	}
	quote, first := quoted(newest), run[0].Seq
	if quote.seq < first {
		return nil
	}
	at := int(quote.seq - first)
	if at < len(run) && run[at].head == quote.head {
		return nil
	}
	for i := range min(at+1, len(run)) {
		if i == at || i < len(old) && old[i].head != run[i].head {
			run[i].fault = forked
			break
		}
	}
	return nil
}

// whyStopped gives the first thing in the desk's history that its owner must look at.
func (s *Sender) whyStopped(ctx context.Context, desk base.Address, state State) (string, error) {
	const resume = " When you have dealt with it, `sealbook agent resume` lets the desk carry on."
	faults, err := readEntries(ctx, s.Pool, desk, `fault <> ''`)
	if err != nil {
		return "", err
	}
	for _, e := range faults {
		action := fmt.Sprintf("The Desk's action %d (%s, transaction %s)", e.Seq, e.Kind, e.TxHash)
		if e.fault == forked {
			return action + " is not the one that the records quote, so an audit will fail from there on." +
				" Check that the RPC is on the right chain." + resume, nil
		}
		// Its record may have been appended since, as when a history is imported.
		rec, err := recordOf(ctx, s.Pool, desk, e.DecisionHash)
		switch {
		case err != nil:
			return "", err
		case rec == nil:
			return action + " was not sent by the owner, and carries the hash " + e.DecisionHash.String() + ", which is no record's." +
				" Either this database lacks records (`sealbook restore` can take them from the published site)," +
				" or someone else has the operator's key (`sealbook desk revoke`)." + resume, nil
		case !verify.Describes(rec, e.Event):
			return fmt.Sprintf("%s carries the fingerprint of record %d, which does not describe it."+
				" Someone else may have the operator's key (`sealbook desk revoke`).%s", action, rec.Seq, resume), nil
		}
		if _, err := s.Pool.Exec(ctx, `UPDATE events SET fault = '' WHERE desk = $1 AND chain_seq = $2 AND head = $3`,
			desk[:], e.Seq, e.head[:]); err != nil {
			return "", err
		}
	}
	return s.checkCount(ctx, desk, state)
}

// checkCount is for a ledger that was restored or imported, whose records and
// seals may count actions that this sender has never seen.
func (s *Sender) checkCount(ctx context.Context, desk base.Address, state State) (stop string, err error) {
	seal, err := s.ledger.LastSeal(ctx, desk)
	if err != nil {
		return "", err
	}
	newest, err := newestRecord(ctx, s.Pool, desk)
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
	case state.Block.Time <= at+lifetime:
		return "", errBehind
	}
	return fmt.Sprintf("The ledger counts %d actions of the Desk, but the chain shows only %d. Check that the RPC is on the right chain;"+
		" if it is, the owner must `sealbook desk checkpoint` the missing hashes, in the order of the seals file.", counted, state.Seq), nil
}

// Resume is the owner's word that the desk may carry on despite the actions
// that stopped it. They stay in its seals, where an audit finds them.
func (s *Sender) Resume(ctx context.Context, desk base.Address) (lifted bool, err error) {
	tag, err := s.Pool.Exec(ctx, `UPDATE events SET fault = '' WHERE desk = $1 AND fault <> ''`, desk[:])
	return tag.RowsAffected() > 0, err
}
