package ledger

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Seal is one action of a desk's contract.
type Seal struct {
	ChainSeq     int64
	DecisionHash base.Hash
	TxHash       base.Hash
	BlockNumber  uint64
	Kind         evm.EventKind // 0 if unknown
	At           base.Time     // the block's time; 0 if unknown

	// The ledger works these out, and PutSeals ignores them.
	Head      base.Hash // the contract's head after this action
	RecordSeq int64     // the record with that fingerprint, or 0
}

const (
	selectHead  = "SELECT head FROM seals WHERE desk = $1 AND chain_seq = $2"
	selectSeals = `
		SELECT chain_seq, decision_hash, tx_hash, block_number, kind, block_time, head,
			coalesce((SELECT seq FROM records WHERE fingerprint = decision_hash AND desk = $1), 0)
		FROM seals WHERE desk = $1 `
)

// PutSeals stores consecutive actions, which may overlap those that the ledger
// holds but must leave no gap. After a reorganisation they replace what was there,
// and if that changes a hash, the seals that followed are dropped.
func (l *Ledger) PutSeals(ctx context.Context, desk base.Address, seals ...Seal) error {
	if len(seals) == 0 {
		return nil
	}
	first, last := seals[0].ChainSeq, seals[len(seals)-1].ChainSeq
	return l.revise(ctx, desk, func(q querier, revision int64) error {
		var head base.Hash
		if first != 1 {
			if err := q.QueryRow(ctx, selectHead, desk[:], first-1).Scan(fixed(head[:])); errors.Is(err, pgx.ErrNoRows) {
				return conflict("seal %d would leave a gap", first)
			} else if err != nil {
				return err
			}
		}
		batch := new(pgx.Batch)
		for i, s := range seals {
			if s.ChainSeq != first+int64(i) {
				return conflict("seal %d does not follow seal %d", s.ChainSeq, first+int64(i)-1)
			}
			s.Head = evm.NextHead(head, uint64(s.ChainSeq), s.DecisionHash)
			head = s.Head
			batch.Queue(`UPDATE desks SET rewound = revision WHERE desk = $1
				AND EXISTS (SELECT FROM seals WHERE desk = $1 AND chain_seq = $2 AND head <> $3)`, desk[:], s.ChainSeq, s.Head[:])
			batch.Queue(`
				INSERT INTO seals (desk, chain_seq, decision_hash, head, kind, tx_hash, block_number, block_time, revision)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (desk, chain_seq) DO UPDATE
				SET decision_hash = $3, head = $4, kind = $5, tx_hash = $6, block_number = $7, block_time = $8, revision = $9,
					header = NULL`,
				desk[:], s.ChainSeq, s.DecisionHash[:], s.Head[:], int16(s.Kind), s.TxHash[:], s.BlockNumber, int64(s.At), revision)
		}
		batch.Queue(`DELETE FROM seals WHERE desk = $1 AND chain_seq > $2
			AND EXISTS (SELECT FROM desks WHERE desk = $1 AND rewound = $3)`, desk[:], last, revision)
		return q.SendBatch(ctx, batch).Close()
	})
}

// DropSeals forgets the actions after chainSeq keep, which a reorganisation has undone.
func (l *Ledger) DropSeals(ctx context.Context, desk base.Address, keep int64) error {
	return l.revise(ctx, desk, func(q querier, _ int64) error {
		_, err := q.Exec(ctx, `WITH dropped AS (DELETE FROM seals WHERE desk = $1 AND chain_seq > $2 RETURNING 1)
			UPDATE desks SET rewound = revision WHERE desk = $1 AND EXISTS (SELECT FROM dropped)`, desk[:], keep)
		return err
	})
}

// Seals gives those of a desk's seals from chainSeq first to last, both included, in order.
func (l *Ledger) Seals(ctx context.Context, desk base.Address, first, last int64) ([]Seal, error) {
	rows, _ := l.reader().Query(ctx, selectSeals+"AND chain_seq BETWEEN $2 AND $3 ORDER BY chain_seq", desk[:], first, last)
	return pgx.CollectRows(rows, scanSeal)
}

// SealsOf gives the seals that carry the fingerprint of one of a desk's records from
// seq first to last, both included, in the order of their records and then of the chain.
func (l *Ledger) SealsOf(ctx context.Context, desk base.Address, first, last int64) ([]Seal, error) {
	// OFFSET 0 keeps the planner from walking all of the desk's seals instead.
	rows, _ := l.reader().Query(ctx, `
		SELECT chain_seq, decision_hash, tx_hash, block_number, kind, block_time, head, r.seq
		FROM records r, LATERAL (SELECT * FROM seals WHERE decision_hash = r.fingerprint OFFSET 0) s
		WHERE r.desk = $1 AND s.desk = $1 AND r.seq BETWEEN $2 AND $3 ORDER BY r.seq, chain_seq`, desk[:], first, last)
	return pgx.CollectRows(rows, scanSeal)
}

// LastSeal gives a desk's newest seal. With none it gives the zero Seal, whose
// ChainSeq and Head are those of a new contract.
func (l *Ledger) LastSeal(ctx context.Context, desk base.Address) (Seal, error) {
	rows, _ := l.reader().Query(ctx, selectSeals+"ORDER BY chain_seq DESC LIMIT 1", desk[:])
	seal, err := pgx.CollectOneRow(rows, scanSeal)
	if errors.Is(err, pgx.ErrNoRows) {
		return Seal{}, nil
	}
	return seal, err
}

// SealedThrough gives the highest seq whose fingerprint a seal carries, or 0.
func (l *Ledger) SealedThrough(ctx context.Context, desk base.Address) (seq int64, err error) {
	err = l.reader().QueryRow(ctx, `
		SELECT coalesce(max((SELECT seq FROM records WHERE fingerprint = decision_hash AND desk = $1)), 0)
		FROM seals WHERE desk = $1`, desk[:]).Scan(&seq)
	return seq, err
}

func scanSeal(row pgx.CollectableRow) (s Seal, err error) {
	err = row.Scan(&s.ChainSeq, fixed(s.DecisionHash[:]), fixed(s.TxHash[:]), &s.BlockNumber,
		(*uint8)(&s.Kind), (*int64)(&s.At), fixed(s.Head[:]), &s.RecordSeq)
	return s, err
}
