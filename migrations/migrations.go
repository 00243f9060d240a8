// Package migrations holds the database's schema, as goose files that are never
// edited once released, and brings a database up to it.
package migrations

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

//go:embed *.sql
var files embed.FS

// Table is where a database notes the migrations that it has had.
const Table = "sealbook_migrations"

var errBehind = errors.New("the database is not up to date: run 'sealbook migrate' with a role that may change it")

func names() []string {
	list, _ := fs.Glob(files, "*.sql")
	return list
}

// Latest is the number of this build's newest migration.
func Latest() int64 {
	list := names()
	version, _ := goose.NumericComponent(list[len(list)-1])
	return version
}

// Digest is the SHA-256, in hex, of all of this build's migrations.
func Digest() string {
	sum := sha256.New()
	for _, name := range names() {
		text, _ := files.ReadFile(name)
		sum.Write(text)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

var createTable = regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)

// Tables lists the tables that the migrations make, each after those that it
// refers to. The database may hold others, which are not Sealbook's.
func Tables() []string { return TablesThrough(Latest()) }

// TablesThrough is [Tables] as of one migration.
func TablesThrough(version int64) (tables []string) {
	for _, name := range names() {
		if number, _ := goose.NumericComponent(name); number > version {
			break
		}
		text, _ := files.ReadFile(name)
		for _, match := range createTable.FindAllSubmatch(text, -1) {
			tables = append(tables, string(match[1]))
		}
	}
	return tables
}

// Check fails unless the database has exactly this build's schema. It writes nothing.
func Check(ctx context.Context, pool *pgxpool.Pool) error {
	version, err := Version(ctx, pool)
	switch {
	case err != nil:
		return err
	case version < Latest():
		return errBehind
	case version > Latest():
		return fmt.Errorf("the database has schema %d, and this sealbook knows only %d: upgrade sealbook", version, Latest())
	}
	return nil
}

// Version is the newest migration that the database has had, or 0.
func Version(ctx context.Context, pool *pgxpool.Pool) (version int64, err error) {
	err = pool.QueryRow(ctx, "SELECT coalesce(max(version_id), 0) FROM "+Table).Scan(&version)
	const undefinedTable = "42P01"
	if refusal := (*pgconn.PgError)(nil); errors.As(err, &refusal) && refusal.Code == undefinedTable {
		return 0, nil
	}
	return version, err
}

// Apply brings the database up to date. Any number of processes may call it at once.
func Apply(ctx context.Context, pool *pgxpool.Pool) error {
	if err := Check(ctx, pool); !errors.Is(err, errBehind) {
		return err
	}
	return ApplyThrough(ctx, pool, Latest())
}

// ApplyThrough is Apply that stops after one migration, as restoring an older backup needs.
func ApplyThrough(ctx context.Context, pool *pgxpool.Pool, version int64) error {
	config := pool.Config().ConnConfig
	release, err := takeTurn(ctx, config)
	if err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	defer release()

	db := stdlib.OpenDB(*config)
	defer func() { _ = db.Close() }()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithTableName(Table), goose.WithDisableGlobalRegistry(true))
	if err == nil {
		_, err = provider.UpTo(ctx, version)
	}
	if err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	return nil
}

// takeTurn waits until nobody else is migrating. The lock belongs to an open
// transaction, since there are no session locks behind PgBouncer.
func takeTurn(ctx context.Context, config *pgx.ConnConfig) (release func(), err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	release = func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = conn.Close(ctx)
	}
	if _, err := conn.Exec(ctx, "BEGIN; SELECT pg_advisory_xact_lock(hashtext('"+Table+"'), 0)"); err != nil {
		release()
		return nil, err
	}
	return release, nil
}
