package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/migrations"
)

// ErrUnreadable is for a file that is no backup, or a damaged one.
var ErrUnreadable = errors.New("not a whole Sealbook backup")

// Restore fills a database that holds nothing yet from a backup, all or nothing,
// and then brings it up to date. The backup may have been unzipped into a folder.
func Restore(ctx context.Context, pool *pgxpool.Pool, name string) (Manifest, error) {
	in, done, err := open(name)
	if err != nil {
		return Manifest{}, fmt.Errorf("%s: %w: %w", name, ErrUnreadable, err)
	}
	defer done() //nolint:errcheck // it was only read
	m, err := readManifest(in)
	if err != nil {
		return m, fmt.Errorf("%s: %w: %w", name, ErrUnreadable, err)
	}
	if m.V > 1 || m.Schema > migrations.Latest() {
		return m, fmt.Errorf("%s was made by a newer release: upgrade sealbook", name)
	}

	// In a new database the rows go into the schema that they came from, so that later
	// migrations see them. One that a command has already set up takes them as it is,
	// which holds as long as migrations only add tables, and columns with defaults.
	switch version, err := migrations.Version(ctx, pool); {
	case err != nil:
		return m, err
	case version > migrations.Latest():
		return m, migrations.Check(ctx, pool)
	}
	if err := migrations.ApplyThrough(ctx, pool, m.Schema); err != nil {
		return m, err
	}
	if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return load(ctx, tx, in, m) }); err != nil {
		return m, fmt.Errorf("%s: nothing was restored: %w", name, err)
	}
	return m, migrations.Apply(ctx, pool)
}

const useAnother = "restore into a new database, or move the config's data folder aside"

// readManifest also reads every file to its end, where a zip tests its checksum.
func readManifest(in fs.FS) (m Manifest, err error) {
	text, err := readAll(in, manifestName)
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w", manifestName, err)
	} else if m.V < 1 || m.Schema < 1 {
		return m, errNoManifest
	}
	for _, t := range m.Tables {
		entry, err := in.Open(t.file())
		if err != nil {
			return m, err
		}
		_, damaged := io.Copy(io.Discard, entry)
		if err := errors.Join(damaged, entry.Close()); err != nil {
			return m, fmt.Errorf("%s: %w", t.file(), err)
		}
	}
	return m, nil
}

func readAll(in fs.FS, name string) ([]byte, error) {
	entry, err := in.Open(name)
	if err != nil {
		return nil, err
	}
	defer entry.Close()
	return io.ReadAll(io.LimitReader(entry, 1<<20))
}

func load(ctx context.Context, tx pgx.Tx, in fs.FS, m Manifest) error {
	tables, err := describe(ctx, tx)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(migrations.TablesThrough(m.Schema), m.Tables, func(name string, t table) bool { return name == t.Name }) {
		return fmt.Errorf("%w: its tables are not those of schema %d", ErrUnreadable, m.Schema)
	}
	for _, t := range tables {
		var used bool
		if _, err := tx.Exec(ctx, "LOCK TABLE "+t.Name+" IN EXCLUSIVE MODE"); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+t.Name+")").Scan(&used); err != nil {
			return err
		}
		if used {
			return errors.New("the database is in use, and a backup never replaces anything: " + useAnother)
		}
	}
	for _, t := range m.Tables {
		if err := loadTable(ctx, tx, in, t); err != nil {
			return fmt.Errorf("table %s: %w", t.Name, err)
		}
	}
	return nil
}

func loadTable(ctx context.Context, tx pgx.Tx, in fs.FS, t table) error {
	entry, err := in.Open(t.file())
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	defer entry.Close()
	copied, err := tx.Conn().PgConn().CopyFrom(ctx, entry, t.copy("FROM STDIN"))
	if err != nil {
		return err
	}
	if copied.RowsAffected() != t.Rows {
		return fmt.Errorf("%w: it has %d rows of %d", ErrUnreadable, copied.RowsAffected(), t.Rows)
	}

	// A column that numbers its rows must go on from the highest.
	for _, column := range t.Columns {
		var sequence *string
		err := tx.QueryRow(ctx, "SELECT pg_get_serial_sequence($1, $2)", t.Name, column).Scan(&sequence)
		if err == nil && sequence != nil {
			_, err = tx.Exec(ctx, "SELECT setval($1::text::regclass, max("+pgx.Identifier{column}.Sanitize()+")) FROM "+t.Name, *sequence)
		}
		if err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, "ANALYZE "+t.Name)
	return err
}
