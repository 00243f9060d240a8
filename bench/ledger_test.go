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

	"github.com/sealbook/sealbook/internal/pg"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/ledger"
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
	var bin, columns, values string
	must(b, db.Pool.QueryRow(b.Context(), `
		SELECT (SELECT setting FROM pg_config WHERE name = 'BINDIR'), string_agg(quote_ident(c.key), ', '), string_agg(quote_nullable(c.value), ', ')
		FROM (SELECT * FROM records LIMIT 1) r, jsonb_each_text(to_jsonb(r) - 'seq' - 'fingerprint') c`).Scan(&bin, &columns, &values))
	script := filepath.Join(b.TempDir(), "insert.sql")
	must(b, os.WriteFile(script, fmt.Appendf(nil,
		"INSERT INTO peer (seq, fingerprint, %s) SELECT n, sha256(int8send(n)), %s FROM nextval('peer_seq') n;\n", columns, values), 0o644))

	to := db.Pool.Config().ConnConfig
	return func() float64 {
		cmd := exec.Command(filepath.Join(bin, "pgbench"), "--no-vacuum", "--protocol=prepared", "--file", script,
			fmt.Sprint("--client=", clients), fmt.Sprint("--jobs=", runtime.NumCPU()), fmt.Sprint("--time=", span.Seconds()),
			"--host", to.Host, fmt.Sprint("--port=", to.Port), "--username", to.User, to.Database)
		cmd.Env = append(os.Environ(), "PGPASSWORD="+to.Password)
		out, err := cmd.CombinedOutput()
		found := regexp.MustCompile(`tps = ([0-9.]+)`).FindSubmatch(out)
		if err != nil || found == nil {
			b.Fatalf("pgbench, which comes with Postgres: %v\n%s", err, out)
		}
		rate, _ := strconv.ParseFloat(string(found[1]), 64)
		return rate
	}
}
