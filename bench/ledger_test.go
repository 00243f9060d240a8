package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/pg"
)

const (
	clients = 16
	span    = 5 * time.Second
)

// hammer has each client work without a pause for the span, and gives their joint rate.
func hammer(b *testing.B, work func(client, turn int) error) float64 {
	var done atomic.Int64
	var group errgroup.Group
	start := time.Now()
	for client := range clients {
		group.Go(func() (err error) {
			for turn := 0; err == nil && time.Since(start) < span; turn++ {
				err = work(client, turn)
				done.Add(1)
			}
			return err
		})
	}
	must(b, group.Wait())
	return float64(done.Load()) / time.Since(start).Seconds()
}

func BenchmarkAppends(b *testing.B) {
	db := durable(b)
	config := db.Pool.Config()
	config.MaxConns = clients
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	must(b, err)
	defer pool.Close()

	var bodies [clients][100][]byte
	for desk := range bodies {
		for i := range bodies[desk] {
			bodies[desk][i] = ledgertest.Draft(ledgertest.Desk(desk), i+1).Bytes()
		}
	}
	l := ledger.New(pool)
	appends := func() float64 {
		return hammer(b, func(desk, turn int) error {
			// The agent appends within a transaction of its own.
			return pgx.BeginTxFunc(b.Context(), pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
				_, err := l.In(tx).Append(b.Context(), ledgertest.ChainID, ledgertest.Desk(desk), ledger.Entry{Record: bodies[desk][turn%len(bodies[desk])]})
				return err
			})
		})
	}
	appends() // opens the connections, which pgbench does not count either, and leaves it a row to copy
	rates := medians(3, appends, pgbench(b, db))
	compare(fmt.Sprintf("Durable appends, %d desks at once", clients), rates[0], "`pgbench`, one such row a transaction", rates[1], 1.0/3)
}

// pgbench measures inserts of a copy of one record, into a table with the same columns, storage and indexes.
func pgbench(b *testing.B, db *pg.DB) func() float64 {
	_, err := db.Pool.Exec(b.Context(), "CREATE TABLE peer (LIKE records INCLUDING ALL); CREATE SEQUENCE peer_seq CACHE 1000")
	must(b, err)
	var columns, values string
	must(b, db.Pool.QueryRow(b.Context(), `
		SELECT string_agg(quote_ident(c.key), ', '), string_agg(quote_nullable(c.value), ', ')
		FROM (SELECT * FROM records LIMIT 1) r, jsonb_each_text(to_jsonb(r) - 'seq' - 'fingerprint') c`).Scan(&columns, &values))
	insert := fmt.Sprintf("INSERT INTO peer (seq, fingerprint, %s) SELECT n, sha256(int8send(n)), %s FROM nextval('peer_seq') n", columns, values)
	return func() float64 {
		out := runPgbench(b, db, insert, fmt.Sprint("--client=", clients), fmt.Sprint("--jobs=", runtime.NumCPU()), fmt.Sprint("--time=", span.Seconds()))
		rate, err := strconv.ParseFloat(regexp.MustCompile(`tps = ([0-9.]+)`).FindStringSubmatch(out)[1], 64)
		must(b, err)
		return rate
	}
}

// runPgbench has pgbench commit one prepared statement again and again, and gives its output.
func runPgbench(b *testing.B, db *pg.DB, statement string, options ...string) string {
	var bin string
	must(b, db.Pool.QueryRow(b.Context(), "SELECT setting FROM pg_config WHERE name = 'BINDIR'").Scan(&bin))
	script := filepath.Join(b.TempDir(), "script.sql")
	must(b, os.WriteFile(script, []byte(statement+";\n"), 0o644))
	to := db.Pool.Config().ConnConfig
	cmd := exec.Command(filepath.Join(bin, "pgbench"), append(options, "--no-vacuum", "--protocol=prepared", "--file", script,
		"--host", to.Host, fmt.Sprint("--port=", to.Port), "--username", to.User, to.Database)...)
	cmd.Env = append(os.Environ(), "PGPASSWORD="+to.Password)
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("pgbench, which comes with Postgres: %v\n%s", err, out)
	}
	return string(out)
}
