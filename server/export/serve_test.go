package export_test

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/shared/canon"
)

// start gives a function that fetches from a live site, which must end cleanly.
func start(t *testing.T, pool *pgxpool.Pool, o serve.Options) func(path, token string) (int, string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- serve.Run(ctx, listener, pool, o) }()
	t.Cleanup(func() { stop(); ok(<-ended) })
	return func(path, token string) (int, string) {
		request := must(http.NewRequestWithContext(ctx, http.MethodGet, serve.URL(listener)+path, nil))
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response := must(http.DefaultClient.Do(request))
		defer response.Body.Close()
		return response.StatusCode, string(must(io.ReadAll(response.Body)))
	}
}

func TestNothingPrivateIsPublished(t *testing.T) {
	const planted, token = "planted-private-string", "the-owners-own-token"
	p := newPublisher(t)
	p.ask(first, 1)
	must(p.Append(p.ctx, ledgertest.ChainID, first, ledger.Entry{
		Record: ledgertest.Draft(first, 10).Bytes(), Result: []byte("{}"), Private: []byte(`"` + planted + `"`), Key: planted,
	}))
	ok(p.SetPublished(p.ctx, second, false))
	must(p.PutSnapshot(p.ctx, second, []byte(`{"`+planted+`":1}`)))
	p.add(second, ledgertest.Draft(second, 1).With("override", canon.Object("by", "owner", "reason", planted)))
	p.export()

	get := start(t, p.pool, serve.Options{Token: token})
	private := "private/" + first.String() + "/2.json"
	routes := []string{"", "healthz", "metrics", private, inFirst + "private/2.json", statePath}
	for name, body := range tree(p.dir, ".") {
		if strings.Contains(string(body), planted) {
			t.Errorf("the export's %s holds it", name)
		}
		routes = append(routes, name)
		if strings.HasPrefix(name, inFirst) {
			hidden := strings.Replace(name, first.String(), second.String(), 1)
			if status, _ := get(hidden, token); status != http.StatusNotFound {
				t.Errorf("%s: %d", hidden, status)
			}
		}
	}
	for _, route := range routes {
		if _, body := get(route, "another-token"); strings.Contains(body, planted) {
			t.Errorf("/%s holds it", route)
		}
	}
	if _, body := get(private, token); !strings.Contains(body, planted) {
		t.Errorf("the owner got %q", body)
	}
}

func TestServingAndExportingNeedOnlyToRead(t *testing.T) {
	p := newPublisher(t)
	p.ask(first, 1)
	role, password := "reader_"+strings.ToLower(rand.Text()), rand.Text()
	must(p.pool.Exec(p.ctx, "CREATE ROLE "+role+" LOGIN PASSWORD '"+password+"'; GRANT SELECT ON desks, records, snapshots, mandates, seals, results, bodies, record_hashes TO "+role))
	t.Cleanup(func() { must(p.pool.Exec(context.Background(), "DROP OWNED BY "+role+"; DROP ROLE "+role)) })
	config := p.pool.Config()
	config.ConnConfig.User, config.ConnConfig.Password = role, password
	reader := must(pgxpool.NewWithConfig(p.ctx, config))
	defer reader.Close()

	must(export.Once(p.ctx, reader, p.dir))
	get := start(t, reader, serve.Options{})
	for name := range tree(p.dir, "data") {
		if status, _ := get(name, ""); status != http.StatusOK {
			t.Errorf("%s: %d", name, status)
		}
	}
	// A file must not pass for missing because the database is away.
	reader.Close()
	for _, name := range []string{"healthz", inFirst + "head.json"} {
		if status, _ := get(name, ""); status != http.StatusServiceUnavailable {
			t.Errorf("%s with no database: %d", name, status)
		}
	}
}
