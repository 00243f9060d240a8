package demo_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func start(t *testing.T, o demo.Options) *demo.Demo {
	t.Helper()
	if o.DatabaseURL == "" {
		o.DatabaseURL = pgtest.Empty(t)
	}
	d := must[*demo.Demo](t)(demo.Start(t.Context(), o))
	t.Cleanup(d.Close)
	return d
}

func audit(t *testing.T, d *demo.Demo, location string) *verify.AuditReport {
	t.Helper()
	return must[*verify.AuditReport](t)(verify.Audit(t.Context(), location, verify.Options{
		Files: transport.Native{}, Transport: transport.Native{}, RPC: []string{d.Chain.URL}, Deep: true,
	}))
}

// story counts what a desk's history shows: each outcome, and each kind of action.
func story(t *testing.T, d *demo.Demo, desk base.Address) map[string]int {
	t.Helper()
	book, seen := ledger.New(d.DB.Pool), map[string]int{}
	sealedBy := map[int64]evm.EventKind{}
	for _, seal := range must[[]ledger.Seal](t)(book.Seals(t.Context(), desk, 1, 10_000)) {
		sealedBy[seal.RecordSeq] = seal.Kind
		seen[seal.Kind.String()]++
	}
	records, err := book.Records(t.Context(), desk, 1, 10_000)
	if err != nil {
		t.Fatal(err)
	}
	next := "nothing"
	for i := len(records) - 1; i >= 0; i-- {
		if kind, ok := sealedBy[records[i].Seq]; ok {
			next = kind.String()
		}
		seen[records[i].Outcome]++
		seen[records[i].Outcome+" sealed by "+next]++
		seen["sealed by "+next]++
	}
	return seen
}

func hasEverything(t *testing.T, d *demo.Demo) {
	t.Helper()
	for desk, wanted := range map[base.Address][]string{
		d.Rebalance: {"Bought", "Sold", "Swept", "Redeemed", "BLOCKED_BY_LIMIT", "WAITED sealed by Checkpoint", "sealed by nothing"},
		d.Thesis:    {"TARGET_SET", "Bought"},
		d.Paper:     {"WOULD_HAVE_ACTED", "WAITED sealed by Checkpoint"},
	} {
		seen := story(t, d, desk)
		for _, kind := range wanted {
			if seen[kind] == 0 {
				t.Errorf("no %q among %v", kind, seen)
			}
		}
	}
}

func TestTheWholeHistory(t *testing.T) {
	t.Parallel()
	// The night after a holiday weekend, when the last four days hold no open hour but an early close.
	end := time.Date(2026, time.December, 28, 3, 10, 0, 0, time.UTC)
	d := start(t, demo.Options{End: end})
	hasEverything(t, d)
	first, err := ledger.New(d.DB.Pool).Record(t.Context(), d.Rebalance, 1)
	if seals := story(t, d, d.Paper)["Checkpoint"]; err != nil || end.UnixMilli()-int64(first.Date) < int64(4*base.Day) || seals < 4 {
		t.Errorf("the history starts with %+v, %v, and has %d daily seals", first, err, seals)
	}
	for _, desk := range d.Config.Desks {
		report := audit(t, d, d.SiteURL+"data/"+desk.Address.String())
		if report.Verdict != verify.Verified || report.Code != "recognised" || report.NotShown > 0 ||
			desk.Mode != "paper" && bytes.Contains(report.JSON(), []byte(`"status":"unknown"`)) {
			t.Errorf("%s: %s", desk.Name, report.JSON())
		}
	}

	t.Run("a plan is revealed after its seal, and the forecasts have every ending", func(t *testing.T) {
		o := verify.Options{Transport: transport.Native{}, Files: transport.Native{}, RPC: []string{d.Chain.URL}}
		report := must[*verify.ScoreReport](t)(verify.Score(t.Context(), d.SiteURL+"data/"+d.Gateway.String(), o))
		last := report.Audit.Records
		if s := report.Score; s == nil || report.Audit.SealedThrough != last || s.Right == 0 || s.Wrong == 0 || s.Hidden != 1 || s.Open == 0 {
			t.Fatalf("%s", report.JSON())
		}
		if deep := audit(t, d, d.SiteURL+"data/"+d.Gateway.String()); deep.Verdict != verify.Verified {
			t.Errorf("%s", deep.JSON())
		}
		book := ledger.New(d.DB.Pool)
		revealed, err := book.Record(t.Context(), d.Gateway, 6)
		if err != nil {
			t.Fatal(err)
		}
		file := revealed.Files()[0]
		if _, err := book.Body(t.Context(), d.Gateway, file.SHA256); err != nil || !file.Salted {
			t.Errorf("%s: %v", revealed.Bytes, err)
		}
		if withheld, err := book.Withheld(t.Context(), d.Gateway, base.Time(end.UnixMilli())+base.Day); err != nil || !slices.Equal(withheld, []int64{last - 2, last}) {
			t.Errorf("withheld: %v, %v", withheld, err)
		}
	})

	site := t.TempDir()
	must[export.Report](t)(export.Once(t.Context(), d.DB.Pool, site))
	t.Run("viem and Node's SHA-256 agree", func(t *testing.T) {
		for _, desk := range d.Config.Desks {
			records, err := ledger.New(d.DB.Pool).Records(t.Context(), desk.Address, 1, 10_000)
			var want strings.Builder
			for _, r := range records {
				fmt.Fprintln(&want, r.Fingerprint)
			}
			peer := exec.CommandContext(t.Context(), "node", "testdata/peer.mjs", filepath.Join(site, "data", desk.Address.String()))
			if got, failed := peer.CombinedOutput(); err != nil || failed != nil || string(got) != want.String() {
				t.Errorf("%s: %v, %v (`npm ci` installs the peers)\n%s", desk.Name, err, failed, got)
			}
		}
	})
	t.Run("one changed character fails", func(t *testing.T) {
		folder := filepath.Join(site, "data", d.Rebalance.String())
		file := filepath.Join(folder, "records", "0.jsonl")
		changed := bytes.Replace(must[[]byte](t)(os.ReadFile(file)), []byte("of the book"), []byte("of the hook"), 1)
		if err := os.WriteFile(file, changed, 0o644); err != nil {
			t.Fatal(err)
		}
		if report := audit(t, d, filepath.ToSlash(folder)); report.Verdict != verify.Failed {
			t.Errorf("%s", report.JSON())
		}
	})
}

func TestAShortHistoryInMidweek(t *testing.T) {
	t.Parallel()
	hasEverything(t, start(t, demo.Options{End: time.Date(2027, time.January, 6, 14, 1, 0, 0, time.UTC), History: 48 * time.Hour}))
}

func TestASecondRunKeepsRunningAndAsksTheModel(t *testing.T) {
	t.Parallel()
	var timing, target atomic.Bool
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		_, _ = body.ReadFrom(r.Body)
		if strings.Contains(body.String(), "partPercent") {
			timing.Store(true)
		} else {
			target.Store(true)
		}
		w.WriteHeader(http.StatusPaymentRequired)
	}))
	defer model.Close()
	options := demo.Options{Dir: doctest.TempDir(t), DatabaseURL: pgtest.Empty(t), History: time.Hour, End: time.Date(2026, time.September, 22, 13, 0, 0, 0, time.UTC)}
	first := start(t, options)
	if _, err := demo.Start(t.Context(), options); err == nil || !strings.Contains(err.Error(), "another demo") {
		t.Errorf("two demos in one folder: %v", err)
	}
	first.Close()

	options.End, options.History, options.Model = time.Time{}, 24*time.Hour, config.Model{URL: model.URL, Name: "stand-in"}
	second := start(t, options)
	for _, desk := range must[[]ledger.Desk](t)(ledger.New(second.DB.Pool).Desks(t.Context())) {
		if _, err := second.Config.Desk(desk.Address.String()); desk.Published != (err == nil || desk.Address == second.Gateway) {
			t.Errorf("after a second start: %+v", desk)
		}
	}
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	defer stop()
	go func() {
		for ctx.Err() == nil && (!timing.Load() || !target.Load()) {
			time.Sleep(100 * time.Millisecond)
		}
		stop()
	}()
	if err := second.Run(ctx); err != nil || !timing.Load() || !target.Load() {
		t.Errorf("%v; asked when: %v, asked for a target: %v", err, timing.Load(), target.Load())
	}
}
