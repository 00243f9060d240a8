package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
)

// A Header is the block header of one of a desk's trades or vault moves.
type Header struct {
	ChainSeq    int64
	BlockNumber uint64
	RLP         []byte // empty where the RPC gave none
}

// WantedHeaders gives up to so many headers that have not been put yet, without their RLP. The newest is first.
func (l *Ledger) WantedHeaders(ctx context.Context, desk base.Address, most int) ([]Header, error) {
	rows, _ := l.reader().Query(ctx, `
		SELECT chain_seq, block_number, header FROM seals
		WHERE desk = $1 AND header IS NULL AND kind BETWEEN 1 AND 4 ORDER BY chain_seq DESC LIMIT $2`, desk[:], most)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Header])
}

// PutHeaders stores headers. It passes over one whose action has since moved to another block.
func (l *Ledger) PutHeaders(ctx context.Context, desk base.Address, headers ...Header) error {
	return l.revise(ctx, desk, func(q querier, revision int64) error {
		batch := new(pgx.Batch)
		for _, h := range headers {
			batch.Queue(`UPDATE seals SET header = coalesce($4, ''::bytea), revision = $5
				WHERE desk = $1 AND chain_seq = $2 AND block_number = $3`, desk[:], h.ChainSeq, h.BlockNumber, h.RLP, revision)
		}
		return q.SendBatch(ctx, batch).Close()
	})
}

// Headers gives the RLP of each stored header from chainSeq first to last, both included, in order.
func (l *Ledger) Headers(ctx context.Context, desk base.Address, first, last int64) ([][]byte, error) {
	rows, _ := l.reader().Query(ctx, `
		SELECT header FROM seals WHERE desk = $1 AND chain_seq BETWEEN $2 AND $3 AND header <> '' ORDER BY chain_seq`,
		desk[:], first, last)
	return pgx.CollectRows(rows, pgx.RowTo[[]byte])
}
