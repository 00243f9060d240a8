// Package pgtest gives each test a database of its own, already migrated.
//
// The databases are copies of a template, on the server that DATABASE_URL names
// or else on a throwaway Postgres that all of a user's test processes share.
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/migrations"
)

// Both are read before any test can change the environment.
var (
	givenURL    = os.Getenv("DATABASE_URL")
	cache, _    = os.UserCacheDir()
	sharedStart = sync.OnceValues(start)
)

// A test binary has no main of its own to do this. No product code imports this package.
func init() { pg.RunKeeperIfAsked() }

// A server stays open, and so running, until the test process ends.
type server struct {
	private  *pg.Server
	url      string
	template string
}

// New gives a migrated database, which is dropped when the test ends.
func New(t testing.TB) *pg.DB {
	t.Helper()
	db, err := pg.Open(context.Background(), pg.Options{URL: create(t, true)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

// Empty gives the URL of a database with no tables, which is dropped when the test ends.
func Empty(t testing.TB) string {
	t.Helper()
	return create(t, false)
}

func create(t testing.TB, migrated bool) string {
	t.Helper()
	url, drop, err := Create(migrated)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := drop(); err != nil {
			t.Error(err)
		}
	})
	return url
}

// Create gives the URL of a new database where there is no test to hand, as in TestMain.
func Create(migrated bool) (url string, drop func() error, err error) {
	s, err := sharedStart()
	if err != nil {
		return "", nil, err
	}
	name, template := "sealbook_test_"+strings.ToLower(rand.Text()), "template0"
	if migrated {
		template = s.template
	}
	drop = func() error { return s.exec("DROP DATABASE " + name + " WITH (FORCE)") }
	return s.urlOf(name), drop, s.exec("CREATE DATABASE " + name + " TEMPLATE " + template)
}

func start() (_ *server, err error) {
	ctx := context.Background()
	s := &server{url: givenURL, template: "sealbook_template_" + migrations.Digest()[:16]}
	if s.url == "" {
		dir := filepath.Join(cache, "sealbook", "test-postgres")
		if cache == "" {
			dir = filepath.Join(os.TempDir(), "sealbook-test-postgres-"+strconv.Itoa(os.Getuid()))
		}
		if s.private, err = pg.Start(ctx, pg.Options{Dir: dir, Throwaway: true, Log: os.Stderr}); err != nil {
			return nil, err
		}
		s.url = s.private.URL
	}

	conn, err := pgx.Connect(ctx, s.url)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock(hashtext($1))", s.template); err != nil {
		return nil, err
	}
	var exists bool
	if err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", s.template).Scan(&exists); err != nil || exists {
		return s, err
	}
	// It gets its name only once it is whole.
	draft := s.template + "_draft"
	if err := s.exec("DROP DATABASE IF EXISTS "+draft+" WITH (FORCE)", "CREATE DATABASE "+draft+" TEMPLATE template0"); err != nil {
		return nil, err
	}
	db, err := pg.Open(ctx, pg.Options{URL: s.urlOf(draft)})
	if err != nil {
		return nil, err
	}
	db.Close()
	return s, s.exec("ALTER DATABASE " + draft + " RENAME TO " + s.template)
}

func (s *server) exec(statements ...string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) urlOf(database string) string {
	parsed, err := url.Parse(s.url)
	if err != nil || parsed.Scheme == "" {
		return s.url + " dbname=" + database
	}
	parsed.Path = "/" + database
	return parsed.String()
}
