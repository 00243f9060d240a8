package market

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules"
)

const (
	// The furthest horizon is the last close before a long weekend.
	keepFor = 6 * base.Day
	// Desks that share a pool need only one row between them.
	keepEvery = 4 * base.Minute
	// Wider than the rules accept: they pick among the rows.
	recallWithin = 30 * base.Minute
)

func columns(averages []rules.Average) (pools [][]byte, times []int64, ticks []int32) {
	for _, a := range averages {
		pools, times, ticks = append(pools, a.Pool[:]), append(times, int64(a.At)), append(ticks, a.Tick)
	}
	return pools, times, ticks
}

func (r *Reader) keepAverages(ctx context.Context, v *View) error {
	pools, times, ticks := columns(v.Averages())
	// The order, and skipping rows that another is deleting, keep two desks from deadlocking.
	_, err := r.DB.Exec(ctx, `
		WITH old AS (
			DELETE FROM averages WHERE ctid IN (
				SELECT ctid FROM averages WHERE chain_id = $1 AND pool = ANY ($2) AND at < $5 FOR UPDATE SKIP LOCKED))
		INSERT INTO averages (chain_id, pool, at, tick)
		SELECT $1, n.pool, n.at, n.tick FROM unnest($2::bytea[], $3::bigint[], $4::integer[]) AS n (pool, at, tick)
		WHERE NOT EXISTS (SELECT FROM averages a WHERE a.chain_id = $1 AND a.pool = n.pool AND a.at BETWEEN n.at - $6 AND n.at)
		ORDER BY n.pool
		ON CONFLICT DO NOTHING`,
		r.ChainID, pools, times, ticks, int64(v.Block.Time-keepFor), int64(keepEvery))
	return err
}

func (r *Reader) recallAverages(ctx context.Context, v *View) error {
	pools, times, _ := columns(v.Missing())
	if len(pools) == 0 {
		return nil
	}
	rows, _ := r.DB.Query(ctx, `
		SELECT a.pool, a.at, a.tick FROM unnest($2::bytea[], $3::bigint[]) AS w (pool, at)
		JOIN averages a ON a.chain_id = $1 AND a.pool = w.pool AND a.at BETWEEN w.at - $4 AND w.at + $4
		ORDER BY a.at`,
		r.ChainID, pools, times, int64(recallWithin))
	stored, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (a rules.Average, err error) {
		var pool []byte
		err = row.Scan(&pool, &a.At, &a.Tick)
		copy(a.Pool[:], pool)
		return a, err
	})
	v.Recall(stored)
	return err
}
