package export_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/migrations"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/server/view"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

func (p publisher) entry(content string, private bool) base.Hash {
	must(p.Append(p.ctx, ledgertest.ChainID, first, ledgertest.Entry(first, content, private)))
	return base.SHA256([]byte(content))
}

func TestAPrivateBodyIsNowhereUntilItIsRevealed(t *testing.T) {
	const planted = "planted-private-body"
	p := newPublisher(t)
	public, empty, private := p.entry("<html>", false), p.entry("", false), p.entry(planted, true)
	p.export()
	get := start(t, p.pool, serve.Options{})
	for name, body := range tree(p.dir, "data") {
		if _, served := get(name, ""); strings.Contains(name+string(body)+served, planted) || strings.Contains(name+string(body)+served, private.Digits()[:16]) {
			t.Errorf("%s tells of it", name)
		}
	}
	published := func(hash base.Hash, content, seq string) {
		t.Helper()
		files := tree(p.dir, "data")
		exported, there := files[inFirst+archive.BodyPath(hash)]
		if status, served := get(inFirst+archive.BodyPath(hash), ""); status != http.StatusOK || served != content || !there || string(exported) != content {
			t.Errorf("%q is served as %d %q and exported as %q", content, status, served, exported)
		}
		if found := files[inFirst+view.FindPath(hash[0])]; !bytes.Contains(found, []byte(`["`+hash.Digits()[:16]+`",`+seq+"]")) {
			t.Errorf("%q is not found in %s", content, found)
		}
	}
	row := func(i int) canon.Value {
		return pick(must(canon.Parse(tree(p.dir, "data")[inFirst+view.JournalPath(0)])).Get("rows").Items()[i], "outcome", "headline", "withheld")
	}
	published(public, "<html>", "1")
	published(empty, "", "2")
	expect(t, row(0), `["entry","A forecast",false]`)
	expect(t, row(2), `["entry","A forecast",true]`)
	for _, hash := range []base.Hash{private, must(p.Last(p.ctx, first)).Files()[0].SHA256} {
		if status, _ := get(inFirst+archive.BodyPath(hash), ""); status != http.StatusNotFound {
			t.Errorf("the withheld body or its salt file: %d", status)
		}
	}

	must(p.Reveal(p.ctx, first, 3))
	p.export()
	published(private, planted, "3")
	expect(t, row(2), `["entry","A forecast",false]`)
}

func TestAMirrorHasThePagesOfAnExport(t *testing.T) {
	p, copied := newPublisher(t), t.TempDir()
	for _, grow := range []func(){
		func() { ledgertest.Fill(t, p.Ledger, first, 260); p.ask(first, 261) },
		func() {
			p.entry("public", false)
			p.entry("revealed", true)
			p.entry("withheld", true)
			must(p.Reveal(p.ctx, first, 263))
		},
	} {
		grow()
		p.export()
		want := tree(p.dir, ".")
		for name, body := range want {
			if rest, _ := strings.CutPrefix(name, inFirst); slices.Contains([]string{"head.json", "records", "seals", "snapshots", "mandates", "bodies"}, strings.Split(rest, "/")[0]) {
				ok(os.MkdirAll(filepath.Dir(filepath.Join(copied, name)), 0o755))
				ok(os.WriteFile(filepath.Join(copied, name), body, 0o644))
			}
		}
		must(export.Mirror(p.ctx, copied))
		got := tree(copied, ".")
		// The published files do not give a seal's time, which the summary has.
		summaries := [2]canon.Value{must(canon.Parse(got[inFirst+view.SummaryPath])), must(canon.Parse(want[inFirst+view.SummaryPath]))}
		expect(t, summaries[0].With("lastSeal", nil), string(summaries[1].With("lastSeal", nil).Bytes()))
		if names := differing(got, want); !slices.Equal(names, []string{inFirst + view.SummaryPath, view.SitePath}) {
			t.Errorf("these differ: %v", names)
		}
	}
}

func TestARoleFromBeforeBodiesStillReadsTheSite(t *testing.T) {
	ctx := t.Context()
	pool := must(pgxpool.New(ctx, pgtest.Empty(t)))
	defer pool.Close()
	ok(migrations.ApplyThrough(ctx, pool, 3))
	must(pool.Exec(ctx, "GRANT SELECT ON snapshots TO pg_monitor"))
	ok(migrations.Apply(ctx, pool))
	for table, want := range map[string]bool{"bodies": true, "record_hashes": true, "private_bodies": false, "calls": false} {
		var got bool
		if ok(pool.QueryRow(ctx, "SELECT has_table_privilege('pg_monitor', $1, 'SELECT')", table).Scan(&got)); got != want {
			t.Errorf("may it read %s: %t", table, got)
		}
	}
}
