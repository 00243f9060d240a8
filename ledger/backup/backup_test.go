package backup

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/migrations"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

var desk = ledgertest.Desk(1)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(err error) { must(0, err) }

func empty(t *testing.T) *pgxpool.Pool {
	pool := must(pgxpool.New(t.Context(), pgtest.Empty(t)))
	t.Cleanup(pool.Close)
	return pool
}

// grow adds records to the desk, the last with every part that a record can have.
func grow(t *testing.T, pool *pgxpool.Pool, n int) {
	l, ctx := ledger.New(pool), t.Context()
	ledgertest.Fill(t, l, desk, n-1)
	snapshot := must(l.PutSnapshot(ctx, desk, canon.Object("n", n).Bytes()))
	mandate := must(l.PutMandate(ctx, desk, canon.Object("version", n).Bytes()))
	last := must(l.Append(ctx, ledgertest.ChainID, desk, ledger.Entry{
		Record: ledgertest.Draft(desk, 1).With("snapshot", canon.Object("sha256", snapshot.Digits())).With("mandate", canon.Object("version", n, "fingerprint", mandate)).Bytes(),
		Result: []byte(`{"wei":123456789012345678901234567}`), Private: []byte(`"\u0000 hush"`), Key: snapshot.String(),
	}))
	ledgertest.Seal(t, l, desk, evm.Checkpoint, last.Fingerprint)
}

// contents sums up every table that the database has, whether or not a backup knows of it.
func contents(t *testing.T, pool *pgxpool.Pool) map[string]string {
	rows, _ := pool.Query(t.Context(), "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() AND tablename <> $1", migrations.Table)
	sums := map[string]string{}
	for _, name := range must(pgx.CollectRows(rows, pgx.RowTo[string])) {
		var sum string
		ok(pool.QueryRow(t.Context(), "SELECT count(*) || ' ' || coalesce(md5(string_agg(t::text, '' ORDER BY t::text)), '') FROM "+name+" t").Scan(&sum))
		sums[name] = sum
	}
	return sums
}

func save(t *testing.T, pool *pgxpool.Pool) string {
	name := filepath.Join(t.TempDir(), "backup.zip")
	must(Save(t.Context(), pool, name))
	return name
}

func TestABackupRestoresWhole(t *testing.T) {
	from, to, ctx := pgtest.New(t).Pool, empty(t), t.Context()
	grow(t, from, 30)
	ok(ledger.New(from).SetPublished(ctx, ledgertest.Desk(2), false))
	const plan = `INSERT INTO actions (chain_id, signer, desk, purpose, decision_hash, record_seq, calldata, planned_at, deadline, seq_before, head_before, status)
		VALUES (1, '', '', 'seal', '', 1, '', 1, 1, 0, '', 'dead')`
	must(from.Exec(ctx, plan))
	must(from.Exec(ctx, "INSERT INTO attempts (action_id, n, tx_hash, raw) VALUES (1, 1, '', '')"))
	name := save(t, from)

	m := must(Restore(ctx, to, name))
	want := contents(t, from)
	if got := contents(t, to); !maps.Equal(got, want) || m.Rows("records") != 30 {
		t.Errorf("got %v\nwant %v", got, want)
	}
	if known := slices.Sorted(slices.Values(migrations.Tables())); !slices.Equal(known, slices.Sorted(maps.Keys(want))) {
		t.Errorf("a backup takes only %v", known)
	}
	must(to.Exec(ctx, plan))
	grow(t, to, 2)
	if _, err := to.Exec(ctx, "DELETE FROM records"); err == nil {
		t.Error("the restored database lets records go")
	}

	want = contents(t, to)
	if _, err := Restore(ctx, to, name); err == nil || !strings.Contains(err.Error(), "in use") || !maps.Equal(contents(t, to), want) {
		t.Errorf("over a database in use: %v", err)
	}
}

func TestABackupOfAnOlderSchemaIsBroughtUpToDate(t *testing.T) {
	from, to := empty(t), empty(t)
	ok(migrations.ApplyThrough(t.Context(), from, 1))
	// Today's ledger writes a column that the first schema lacked.
	must(from.Exec(t.Context(), "ALTER TABLE seals ADD header bytea"))
	grow(t, from, 3)
	must(from.Exec(t.Context(), "ALTER TABLE seals DROP header"))
	must(Restore(t.Context(), to, save(t, from)))
	ok(migrations.Check(t.Context(), to))
	if got, want := contents(t, to)["records"], contents(t, from)["records"]; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestADamagedBackupRestoresNothing(t *testing.T) {
	from, to := pgtest.New(t).Pool, empty(t)
	grow(t, from, 30)
	name := save(t, from)
	whole := must(os.ReadFile(name))
	flipped := bytes.Clone(whole)
	flipped[len(whole)/3] ^= 1
	for _, damaged := range [][]byte{nil, []byte("{}"), whole[:len(whole)-30], flipped} {
		ok(os.WriteFile(name, damaged, 0o600))
		if _, err := Restore(t.Context(), to, name); !errors.Is(err, ErrUnreadable) || len(contents(t, to)) != 0 {
			t.Errorf("%d bytes: %v", len(damaged), err)
		}
	}
}

func exported(t *testing.T, pool *pgxpool.Pool) string {
	dir := t.TempDir()
	must(export.Once(t.Context(), pool, dir))
	return dir
}

func rebuildFrom(t *testing.T, pool *pgxpool.Pool, location string) (Rebuilt, error) {
	return Rebuild(t.Context(), pool, must(Folders(t.Context(), transport.Native{}, location))[0])
}

func TestPublishedFilesRebuildADesk(t *testing.T) {
	from := pgtest.New(t).Pool
	grow(t, from, 20)
	older := save(t, from)
	grow(t, from, 250)
	dir, folder := exported(t, from), "/"+archive.DeskPath(desk)
	host := httptest.NewServer(http.StripPrefix("/sub", http.FileServer(http.Dir(dir))))
	defer host.Close()

	afterBackup := empty(t)
	must(Restore(t.Context(), afterBackup, older))
	fresh := pgtest.New(t).Pool
	for _, c := range []struct {
		pool     *pgxpool.Pool
		location string
		added    int64
	}{
		{fresh, host.URL + "/sub/", 270},
		{fresh, host.URL + "/sub/agent.html?desk=" + desk.String(), 0},
		{afterBackup, dir + folder, 250},
	} {
		if r := must(rebuildFrom(t, c.pool, c.location)); r.New != c.added || r.Lacking != nil {
			t.Errorf("%s: %+v", c.location, r)
		}
		again := exported(t, c.pool)
		for _, pattern := range []string{"head.json", "records/*", "seals/*", "snapshots/*", "mandates/*", "results/*", "journal/*"} {
			for _, name := range must(filepath.Glob(dir + folder + "/" + pattern)) {
				if got, _ := os.ReadFile(again + strings.TrimPrefix(name, dir)); !bytes.Equal(got, must(os.ReadFile(name))) {
					t.Errorf("%s: %s differs", c.location, name)
				}
			}
		}
	}
	must(ledger.New(afterBackup).Private(t.Context(), desk, 20))
}

func TestChangedFilesRebuildNothing(t *testing.T) {
	from, to := pgtest.New(t).Pool, pgtest.New(t).Pool
	grow(t, from, 258)
	dir := filepath.Join(exported(t, from), archive.DeskPath(desk))
	name := filepath.Join(dir, archive.RecordsPath(1))
	lines := strings.SplitAfter(string(must(os.ReadFile(name))), "\n")
	change := func(line string) string { return strings.Replace(line, "NVDA", "NVDB", 1) }
	for says, text := range map[string]string{
		"prevHash":        change(lines[0]) + lines[1],
		"action 2 sealed": lines[0] + change(lines[1]),
		"257 belongs":     lines[1] + lines[0],
		"head.json count": lines[0],
	} {
		ok(os.WriteFile(name, []byte(text), 0o644))
		if _, err := rebuildFrom(t, to, dir); err == nil || !strings.Contains(err.Error(), says) || contents(t, to)["records"] != "0 " {
			t.Errorf("%s: %v", says, err)
		}
	}

	ok(os.WriteFile(name, []byte(lines[0]+lines[1]), 0o644))
	ok(os.WriteFile(must(filepath.Glob(dir + "/snapshots/*"))[0], []byte(`{"n":0}`), 0o644))
	if r := must(rebuildFrom(t, to, dir)); r.New != 258 || len(r.Lacking) != 1 || contents(t, to)["snapshots"] != "0 " {
		t.Errorf("a changed snapshot: %+v", r)
	}
}

func TestABackupIsNotReplacedByOneThatHasLess(t *testing.T) {
	from, ctx := pgtest.New(t).Pool, t.Context()
	grow(t, from, 3)
	older := save(t, from)
	grow(t, from, 2)
	withPart := save(t, from)
	l := ledger.New(from)
	must(l.Append(ctx, ledgertest.ChainID, desk, ledgertest.Entry(desk, "secret", true)))
	newest, site := save(t, from), exported(t, from)

	to := empty(t)
	expect := func(name, lacks string) {
		t.Helper()
		if err := CheckReplace(ctx, to, name); lacks == "" && err != nil || lacks != "" && (!errors.Is(err, ErrOnlyCopy) || !strings.Contains(err.Error(), lacks)) {
			t.Errorf("got %v, want %q", err, lacks)
		}
	}
	expect(newest, "has record 6 ")
	must(Restore(ctx, to, older))
	expect(older, "")
	expect(newest, "has record 6 ")
	must(rebuildFrom(t, to, site))
	expect(withPart, "private part of record 5 ")
	ok(ledger.New(to).SetPrivate(ctx, desk, 5, []byte("1")))
	expect(newest, "withheld files of record 6 ")

	to = pgtest.New(t).Pool
	grow(t, to, 9) // a longer history, but another
	expect(older, "has record 3 ")
	expect(filepath.Join(site, "index.html"), "")

	to = from
	expect(newest, "")
	must(l.Reveal(ctx, desk, 6))
	expect(newest, "")
}

func TestARevealedFileDoesNotStandForOlderWithheldOnes(t *testing.T) {
	from, to, ctx := pgtest.New(t).Pool, pgtest.New(t).Pool, t.Context()
	for _, content := range []string{"kept back", "revealed"} {
		must(ledger.New(from).Append(ctx, ledgertest.ChainID, desk, ledgertest.Entry(desk, content, true)))
	}
	onlyCopy := save(t, from)
	must(ledger.New(from).Reveal(ctx, desk, 2))
	must(rebuildFrom(t, to, exported(t, from)))
	if err := CheckReplace(ctx, to, onlyCopy); !errors.Is(err, ErrOnlyCopy) {
		t.Error(err)
	}
	ok(CheckReplace(ctx, from, onlyCopy))
}

func TestAFolderGivesWhatItsIndexAndHeadLeaveOut(t *testing.T) {
	from := pgtest.New(t).Pool
	grow(t, from, 250)
	head := "/" + archive.DeskPath(desk) + "/" + archive.HeadPath
	stale := must(os.ReadFile(exported(t, from) + head))
	grow(t, from, 10)
	dir := exported(t, from)
	ok(os.WriteFile(filepath.Join(dir, archive.IndexPath), []byte(`{"v":1,"desks":[]}`), 0o644))
	// In this order, since a folder with no head counts no seals, and the export after it has none.
	for _, location := range []string{dir, dir + "/data"} {
		if location == dir {
			ok(os.WriteFile(dir+head, stale, 0o644))
		} else {
			ok(os.Remove(dir + head))
		}
		to := pgtest.New(t).Pool
		if r := must(rebuildFrom(t, to, location)); r.New != 260 || r.Lacking != nil {
			t.Errorf("%s: %+v", location, r)
		}
		must(export.Once(t.Context(), to, dir))
		ok(os.WriteFile(filepath.Join(dir, archive.IndexPath), []byte(`{"v":1,"desks":[]}`), 0o644))
	}
}

func TestBodiesComeBackAsTheyWerePublished(t *testing.T) {
	from, ctx := pgtest.New(t).Pool, t.Context()
	l := ledger.New(from)
	for i, content := range []string{"<html>public", "", "revealed", "withheld", "lost"} {
		must(l.Append(ctx, ledgertest.ChainID, desk, ledgertest.Entry(desk, content, i == 2 || i == 3)))
	}
	afterBackup := empty(t)
	must(Restore(ctx, afterBackup, save(t, from)))
	must(l.Reveal(ctx, desk, 3))
	dir := exported(t, from)
	lost := archive.BodyPath(base.SHA256([]byte("lost")))
	ok(os.Remove(filepath.Join(dir, archive.DeskPath(desk), lost)))

	for to, want := range map[*pgxpool.Pool]string{pgtest.New(t).Pool: "[" + lost + "] []", afterBackup: "[] [4]"} {
		r, restored := must(rebuildFrom(t, to, dir)), ledger.New(to)
		if got := fmt.Sprint(r.Lacking, must(restored.Withheld(ctx, desk, math.MaxInt64))); got != want {
			t.Errorf("lacking and withheld: got %s, want %s", got, want)
		}
		for content, published := range map[string]bool{"<html>public": true, "": true, "revealed": true, "withheld": false} {
			if _, err := restored.Body(ctx, desk, base.SHA256([]byte(content))); (err == nil) != published {
				t.Errorf("%q: %v", content, err)
			}
		}
	}
}

func TestABackupOfReleaseOneGoesIntoADatabaseThatIsSetUp(t *testing.T) {
	const name = "../../internal/testing/frozen/testdata/release-1/backup.zip"
	blank, setUp := empty(t), pgtest.New(t).Pool
	must(Restore(t.Context(), blank, name))
	must(Restore(t.Context(), setUp, name))
	if got, want := contents(t, setUp), contents(t, blank); !maps.Equal(got, want) {
		t.Errorf("a migration does more than add, so Restore must allow for it:\ngot  %v\nwant %v", got, want)
	}
}
