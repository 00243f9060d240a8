package ledger

import (
	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
)

func (t *tail) queueRunRead(batch *pgx.Batch, run base.Hash) {
	if run == (base.Hash{}) {
		return
	}
	batch.Queue("SELECT coalesce(max(seq), 0) FROM runs WHERE desk = $1 AND run = $2", t.desk[:], run[:]).QueryRow(func(row pgx.Row) error {
		var last int64
		err := row.Scan(&last)
		t.runs[run] = last
		return err
	})
}

// queueRun makes a new record the last of its run.
func (t *tail) queueRun(batch *pgx.Batch, run base.Hash, seq int64) {
	if run == (base.Hash{}) {
		return
	}
	t.runs[run] = seq
	batch.Queue("INSERT INTO runs (desk, run, seq) VALUES ($1, $2, $3) ON CONFLICT (desk, run) DO UPDATE SET seq = $3", t.desk[:], run[:], seq)
}
