// Package pg opens Sealbook's database: the one that a URL names, or else a
// private Postgres in a folder, found, installed and started as needed.
package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/migrations"
)

// Options say which database to open.
type Options struct {
	URL       string // an existing server; when set, Dir and Throwaway are ignored
	Dir       string // the folder of a private Postgres
	Throwaway bool   // the private Postgres skips fsync, and its data goes when it stops
	Schema    Schema
	MaxConns  int32     // the size of the pool, unless the URL gives pool_max_conns; 32 if zero
	Log       io.Writer // for news of a slow step, such as an install; may be nil
}

// Schema is what Open does about the database's schema.
type Schema int

// What Open may do.
const (
	Migrate Schema = iota // bring it up to date
	Check                 // fail unless it is up to date, and write nothing; a private Postgres is migrated
	AsItIs                // nothing, as for a backup
)

// A DB is an open database.
type DB struct {
	Pool *pgxpool.Pool
	URL  string // may hold a password: never print it

	private *Server
}

// ErrBadURL is Open's error for a URL that cannot be read. It does not quote
// the URL, since a mistyped one may hold its password anywhere.
var ErrBadURL = errors.New("the database URL cannot be read: write it as postgres://USER:PASSWORD@HOST:5432/NAME, with any special character of the password percent-encoded")

// Open connects to the database. A private Postgres runs until the last process
// that opened it has closed it or ended, in whatever way.
func Open(ctx context.Context, o Options) (*DB, error) {
	db := &DB{URL: o.URL}
	if err := db.open(ctx, o); err != nil {
		db.Close()
		return nil, explainPooler(err)
	}
	return db, nil
}

func (db *DB) open(ctx context.Context, o Options) (err error) {
	if o.URL == "" {
		if o.Dir == "" {
			return errors.New("no database: give --db URL, set DATABASE_URL, or give --config FILE")
		}
		if db.private, err = Start(ctx, o); err != nil {
			return err
		}
		db.URL = db.private.URL
	}
	if db.Pool, err = db.connect(ctx, o.MaxConns); err != nil {
		return err
	}
	switch {
	case o.Schema == AsItIs:
		return nil
	case o.Schema == Check && db.private == nil:
		return migrations.Check(ctx, db.Pool)
	}
	return migrations.Apply(ctx, db.Pool)
}

// Close ends the connections. If no other process uses the private Postgres, it
// returns once that has stopped.
func (db *DB) Close() {
	if db.Pool != nil {
		db.Pool.Close()
	}
	if db.private != nil {
		db.private.Close()
	}
}

func (db *DB) connect(ctx context.Context, maxConns int32) (*pgxpool.Pool, error) {
	url := db.URL
	config, err := pgxpool.ParseConfig(url)
	if err != nil || passwordSpilled(url) {
		return nil, ErrBadURL
	}
	if !strings.Contains(url, "pool_max_conns") {
		// A look may hold a connection while it waits for its key's turn, and
		// the default, one for each core, would then starve the other desks.
		config.MaxConns = cmp.Or(maxConns, 32)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 15 * time.Second
	}
	if db.private != nil {
		config.BeforeConnect = db.private.beforeConnect
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot reach the database: %w", err)
	}
	return pool, nil
}

// passwordSpilled reports whether a bare slash or @ in the password would make
// part of it pass for the host or the database's name, which errors quote.
func passwordSpilled(url string) bool {
	_, rest, isURL := strings.Cut(url, "://")
	rest, _, _ = strings.Cut(rest, "?")
	at := strings.LastIndex(rest, "@")
	return isURL && at >= 0 && strings.ContainsAny(rest[:at], "/")
}
