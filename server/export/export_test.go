package export_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"pgregory.net/rapid"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/server/view"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

const ownDir, statePath = ".sealbook", ".sealbook/state.json"

var (
	first, second = ledgertest.Desk(1), ledgertest.Desk(2)
	inFirst       = archive.DeskPath(first) + "/"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(err error) { must(0, err) }

// A publisher has a database and a folder.
type publisher struct {
	*ledger.Ledger
	ctx  context.Context
	pool *pgxpool.Pool
	dir  string
}

func newPublisher(t testing.TB) publisher {
	pool := pgtest.New(t).Pool
	return publisher{ledger.New(pool), t.Context(), pool, t.TempDir()}
}

func (p publisher) export() export.Report { return must(export.Once(p.ctx, p.pool, p.dir)) }

func (p publisher) add(desk base.Address, v canon.Value) ledger.Appended {
	return must(p.Append(p.ctx, ledgertest.ChainID, desk, ledger.Entry{Record: v.Bytes()}))
}

// ask appends a record with a snapshot and a mandate.
func (p publisher) ask(desk base.Address, n int) ledger.Appended {
	snapshot := must(p.PutSnapshot(p.ctx, desk, canon.Object("n", n).Bytes()))
	mandate := must(p.PutMandate(p.ctx, desk, canon.Object("name", "Steady", "strategy", "rebalance", "version", n%2).Bytes()))
	return p.add(desk, ledgertest.Draft(desk, n).With("snapshot", canon.Object("sha256", snapshot.Digits())).
		With("mandate", canon.Object("version", n%2, "fingerprint", mandate)))
}

// tree reads the files under a folder, but for the export's own.
func tree(dir, under string) map[string][]byte {
	files := map[string][]byte{}
	_ = fs.WalkDir(os.DirFS(dir), under, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, ownDir) {
			files[name] = must(os.ReadFile(filepath.Join(dir, name)))
		}
		return nil
	})
	return files
}

func differing(a, b map[string][]byte) (names []string) {
	all := maps.Clone(a)
	maps.Copy(all, b)
	for name := range all {
		if (a[name] == nil) != (b[name] == nil) || !bytes.Equal(a[name], b[name]) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func TestExportAndServerHaveTheSameBytes(t *testing.T) {
	p := newPublisher(t)
	ledgertest.Fill(t, p.Ledger, first, 300)
	ok(p.SetResult(p.ctx, first, p.ask(first, 310).Seq, []byte(`{"status":"landed"}`)))
	p.ask(second, 1)
	report := p.export()

	files, live := tree(p.dir, "."), serve.FS(p.ctx, p.pool)
	for name, exported := range files {
		if served, err := fs.ReadFile(live, name); err != nil || !bytes.Equal(served, exported) && name != view.SitePath {
			t.Errorf("%s differs: %v", name, err)
		}
	}
	for _, name := range []string{"index.html", "404.html", "_headers", ".nojekyll", archive.IndexPath, inFirst + "records/1.jsonl", inFirst + "seals/0.jsonl", inFirst + "results/1.json"} {
		if files[name] == nil {
			t.Errorf("no %s", name)
		}
	}
	if report.Desks != 2 || report.Files != int64(len(files)) || report.Changed != len(files) {
		t.Errorf("%+v for %d files", report, len(files))
	}
	for _, name := range []string{"records/2.jsonl", "records/01.jsonl", "records/-1.jsonl", "records/99999999999999999999.jsonl", "seals/1.jsonl", "results/0.json", "find/0.json", "", "records", "../index.json"} {
		if _, err := live.Open(inFirst + name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// After any changes, an export that goes on from the last leaves what a first export would.
func TestIncrementalExportIsComplete(t *testing.T) {
	p := newPublisher(t)
	ledgertest.Fill(t, p.Ledger, first, 250)
	watching := export.New(p.pool, p.dir)
	live, n := serve.FS(p.ctx, p.pool), 1000
	changes := []func(pick int64){
		func(int64) { ledgertest.Fill(t, p.Ledger, first, 3) },
		func(int64) { n += 5; p.ask(first, n) },
		func(pick int64) { ok(p.SetResult(p.ctx, first, pick, canon.Of(n).Bytes())); n++ },
		func(pick int64) {
			ledgertest.Seal(t, p.Ledger, first, evm.Sold, must(p.Record(p.ctx, first, pick)).Fingerprint)
		},
		func(int64) { ok(p.DropSeals(p.ctx, first, max(0, must(p.LastSeal(p.ctx, first)).ChainSeq-2))) },
		func(pick int64) { // a reorganisation moves the first action, or puts another in its place
			hash := must(p.Record(p.ctx, first, 1+pick%2)).Fingerprint
			ok(p.PutSeals(p.ctx, first, ledger.Seal{ChainSeq: 1, DecisionHash: hash, BlockNumber: uint64(pick), Kind: evm.Bought}))
		},
		func(int64) { // a seal is exported before its record is imported
			last := must(p.Last(p.ctx, first))
			next := ledgertest.Draft(first, 1).With("seq", last.Seq+1).With("prevHash", last.Fingerprint).With("chain", canon.Object("seqBefore", 0, "headBefore", base.Hash{}))
			ledgertest.Seal(t, p.Ledger, first, evm.Checkpoint, base.Keccak(next.Bytes()))
			must(watching.Export(p.ctx, nil))
			p.add(first, next)
		},
		func(int64) {
			must(p.Append(p.ctx, ledgertest.ChainID, first, ledger.Entry{Record: must(p.Record(p.ctx, first, 7)).Bytes, Result: []byte("7")}))
		},
		func(int64) { ok(p.SetPublicRPC(p.ctx, first, "http://127.0.0.1:1/")) },
	}
	fresh := t.TempDir()
	for i, pick := range rapid.SliceOfN(rapid.Int64Range(1, 250), 2*len(changes), 2*len(changes)).Example(1) {
		must(watching.Export(p.ctx, nil))
		changes[i*4%len(changes)](pick)
		must(watching.Export(p.ctx, nil))
		_ = os.Remove(filepath.Join(fresh, statePath))
		must(export.Once(p.ctx, p.pool, fresh))
		files := tree(p.dir, inFirst[:len(inFirst)-1])
		if names := differing(files, tree(fresh, inFirst[:len(inFirst)-1])); len(names) > 0 {
			t.Fatalf("after change %d: %v", i*4%len(changes), names)
		}
		for _, name := range []string{view.SummaryPath, view.ChartPath, view.JournalIndexPath, view.JournalPath(0), archive.HeadPath} {
			if !bytes.Equal(must(fs.ReadFile(live, inFirst+name)), files[inFirst+name]) {
				t.Fatalf("after change %d the server's %s is stale", i*4%len(changes), name)
			}
		}
	}
}

func TestOneMoreRecordRewritesAFewFiles(t *testing.T) {
	p := newPublisher(t)
	ledgertest.Fill(t, p.Ledger, first, 1500)
	ledgertest.Fill(t, p.Ledger, second, 5)
	p.export()
	if report := p.export(); report.Changed != 0 {
		t.Fatalf("with nothing new: %+v", report)
	}
	before := tree(p.dir, ".")
	p.ask(first, 1501)
	report := p.export()
	// Records, journal and its index, two to find by, snapshot, mandate, chart, feed, summary, head, the time.
	if names := differing(before, tree(p.dir, ".")); len(names) != 12 || report.Changed != 12 {
		t.Errorf("%d changed: %v", report.Changed, names)
	}
	head := must(os.Stat(filepath.Join(p.dir, inFirst, archive.HeadPath)))
	for name := range tree(p.dir, archive.DeskPath(first)) {
		if must(os.Stat(filepath.Join(p.dir, name))).ModTime().After(head.ModTime()) {
			t.Errorf("%s was written after head.json", name)
		}
	}
}

func TestExportMendsItsFolder(t *testing.T) {
	p := newPublisher(t)
	ledgertest.Fill(t, p.Ledger, first, 300)
	p.export()
	want := tree(p.dir, archive.DeskPath(first))
	for _, harm := range []func(){
		func() { ok(os.Remove(filepath.Join(p.dir, inFirst, "records/0.jsonl"))) },
		func() { ok(os.Truncate(filepath.Join(p.dir, inFirst, "records/1.jsonl"), 10)) },
		func() {
			name := inFirst + "records/1.jsonl"
			ok(os.WriteFile(filepath.Join(p.dir, name), bytes.ReplaceAll(want[name], []byte("NVDA"), []byte("NVDB")), 0o644))
		},
		func() { ok(os.RemoveAll(filepath.Join(p.dir, inFirst))) },
		func() { ok(os.WriteFile(filepath.Join(p.dir, statePath), []byte("{"), 0o644)) },
	} {
		harm()
		p.export()
		if names := differing(want, tree(p.dir, archive.DeskPath(first))); len(names) > 0 {
			t.Fatalf("not mended: %v", names)
		}
	}
}

func TestAnUnpublishedDeskLeavesAndOtherFilesStay(t *testing.T) {
	p := newPublisher(t)
	p.ask(first, 1)
	p.ask(second, 1)
	others := []string{"CNAME", ".git/HEAD", "data/notes.txt", "data/" + ledgertest.Desk(3).String() + "/notes.txt"}
	for _, name := range others {
		ok(os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o755))
		ok(os.WriteFile(filepath.Join(p.dir, name), []byte("mine"), 0o644))
	}
	live := serve.FS(p.ctx, p.pool)
	must(fs.ReadFile(live, inFirst+archive.HeadPath))
	p.export()
	ok(p.SetPublished(p.ctx, first, false))
	if report := p.export(); report.Desks != 1 {
		t.Errorf("%+v", report)
	}

	files := tree(p.dir, ".")
	files[statePath] = must(os.ReadFile(filepath.Join(p.dir, statePath)))
	for name, body := range files {
		if strings.Contains(name+string(body), first.String()) {
			t.Errorf("%s still tells of the desk", name)
		}
	}
	for _, name := range others {
		if string(files[name]) != "mine" {
			t.Errorf("%s was touched", name)
		}
	}
	if _, err := live.Open(inFirst + archive.HeadPath); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the server still has the desk: %v", err)
	}
}

func TestExportOverwritesNothingThatOnlyTheFolderHas(t *testing.T) {
	p := newPublisher(t)
	ledgertest.Fill(t, p.Ledger, first, 5)
	p.export()
	want := tree(p.dir, archive.DeskPath(first))

	other := newPublisher(t)
	other.ask(second, 1)
	for _, says := range []string{"sealbook restore", "is not the database's"} {
		for n := range 3 {
			other.ask(first, n)
		}
		if _, err := export.Once(p.ctx, other.pool, p.dir); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v", err)
		}
		if names := differing(want, tree(p.dir, archive.DeskPath(first))); len(names) > 0 || len(tree(p.dir, archive.DeskPath(second))) == 0 {
			t.Errorf("changed %v, or held up the other desk", names)
		}
	}

	ok(os.WriteFile(filepath.Join(other.dir, "index.html"), []byte("my home page"), 0o644))
	if _, err := export.Once(p.ctx, p.pool, other.dir); err == nil || string(tree(other.dir, ".")["index.html"]) != "my home page" {
		t.Errorf("someone's own page: %v", err)
	}
}

func TestWatchUploadsAfterEachChangeAndRetries(t *testing.T) {
	p := newPublisher(t)
	p.ask(first, 1)
	host := t.TempDir()
	t.Chdir(host)
	ctx, stop := context.WithCancel(p.ctx)
	failures, ended := make(chan error, 100), make(chan struct{})
	job := export.Job{Dir: p.dir, Exported: func(export.Report) {}, Upload: `test -e up && cp "$SEALBOOK_OUT/` + inFirst + `head.json" .`}
	go func() {
		job.Watch(ctx, p.pool, 20*time.Millisecond, func(err error) { failures <- err })
		close(ended)
	}()
	defer func() { stop(); <-ended }()
	if err := <-failures; !strings.Contains(err.Error(), "--exec") {
		t.Fatal(err)
	}
	ok(os.WriteFile("up", nil, 0o644))
	for want := int64(1); want <= 2; want++ {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
			text, _ := os.ReadFile("head.json")
			if head, _ := archive.ParseHead(text); head.Records == want {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("record %d was never uploaded", want)
			}
		}
		p.ask(first, 2)
	}
}
