package txqueue

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/ledger"
)

var errReserved = errors.New("this key's first transaction must create the Desk of another desk in this database: " +
	"run `sealbook seal` for that desk first, or give this one a key of its own")

// checkNonce keeps the key's first nonce for the Desk that follows from it, while the
// ledger has that desk and has not been told whether its contract exists.
func (q *Queue) checkNonce(ctx context.Context, nonce uint64) error {
	if nonce > 0 {
		return nil
	}
	waiting, err := q.Ledger.Desk(ctx, keys.FirstContract(q.Signer))
	switch {
	case errors.Is(err, ledger.ErrNotFound):
		return nil
	case err == nil && waiting.HasContract == nil && (waiting.ChainID == 0 || waiting.ChainID == q.ChainID):
		return errReserved
	}
	return err
}

// Nudge has an idle chain make a block, with a transfer of nothing from the key to itself.
// The caller must have the turn.
func (q *Queue) Nudge(ctx context.Context) error {
	account := transact.Account{RPC: q.RPC, ChainID: q.ChainID, Key: q.key}
	tx, err := account.Sign(ctx, transact.Message{To: q.Signer}, 0)
	if err != nil {
		return err
	}
	if err := q.checkNonce(ctx, tx.Nonce()); err != nil {
		return err
	}
	_, err = account.Deliver(ctx, tx)
	return err
}
