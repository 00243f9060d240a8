// Package backup saves a whole database to one file and restores it, and
// rebuilds a desk from its published files.
//
// A backup is a zip file: backup.json, and for each table <name>.copy, in the
// binary format of Postgres's COPY. It needs no pg_dump, whose version would
// have to match the server's, and it restores on any later Postgres.
package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/migrations"
)

const manifestName = "backup.json"

// A Manifest says what a backup holds.
type Manifest struct {
	V       int       `json:"v"`
	Schema  int64     `json:"schema"` // the database's newest migration
	TakenAt time.Time `json:"takenAt"`
	Tables  []table   `json:"tables"`
}

type table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

// Rows is the number of rows in one of the tables.
func (m Manifest) Rows(name string) int64 {
	for _, t := range m.Tables {
		if t.Name == name {
			return t.Rows
		}
	}
	return 0
}

func (t table) file() string { return t.Name + ".copy" }

func (t table) copy(direction string) string {
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = pgx.Identifier{column}.Sanitize()
	}
	return fmt.Sprintf("COPY %s (%s) %s (FORMAT binary)", pgx.Identifier{t.Name}.Sanitize(), strings.Join(columns, ", "), direction)
}

// Save writes a backup to a file that only its owner can read. The file appears
// only once it is whole and on the disk.
func Save(ctx context.Context, pool *pgxpool.Pool, name string) (Manifest, error) {
	draft, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+".*")
	if err != nil {
		return Manifest{}, fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	m, err := Write(ctx, pool, draft)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return m, err
	}
	return m, os.Rename(draft.Name(), name)
}

// Write streams the database as it is at one moment. The agent may keep running.
func Write(ctx context.Context, pool *pgxpool.Pool, w io.Writer) (m Manifest, err error) {
	m = Manifest{V: 1, TakenAt: clock.Time().UTC().Truncate(time.Second)}
	switch m.Schema, err = migrations.Version(ctx, pool); {
	case err != nil:
		return m, err
	case m.Schema == 0:
		return m, errors.New("the database holds nothing of Sealbook's, so there is nothing to back up")
	case m.Schema > migrations.Latest(): // it may have tables that this build has never heard of
		return m, migrations.Check(ctx, pool)
	}
	out := zip.NewWriter(w)
	out.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	create := func(name string) (io.Writer, error) {
		return out.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: m.TakenAt})
	}
	err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if m.Tables, err = describe(ctx, tx); err != nil {
			return err
		}
		for i, t := range m.Tables {
			entry, err := create(t.file())
			if err != nil {
				return err
			}
			copied, err := tx.Conn().PgConn().CopyTo(ctx, entry, t.copy("TO STDOUT"))
			if err != nil {
				return fmt.Errorf("table %s: %w", t.Name, err)
			}
			m.Tables[i].Rows = copied.RowsAffected()
		}
		return nil
	})
	if err != nil {
		return m, err
	}
	entry, err := create(manifestName)
	if err != nil {
		return m, err
	}
	return m, errors.Join(json.NewEncoder(entry).Encode(m), out.Close())
}

// describe lists those of Sealbook's tables that the database has.
func describe(ctx context.Context, tx pgx.Tx) ([]table, error) {
	rows, _ := tx.Query(ctx, `
		SELECT name, array_agg(attname::text ORDER BY attnum), 0 FROM unnest($1::text[]) WITH ORDINALITY AS t (name, place)
		JOIN pg_attribute ON attrelid = to_regclass(name) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
		GROUP BY name, place ORDER BY place`, migrations.Tables())
	return pgx.CollectRows(rows, pgx.RowToStructByPos[table])
}
