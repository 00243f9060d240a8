package rules_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

var writeGolden = flag.Bool("write-golden", false, "write the golden records of a version that has none")

// What a released version decides, and every byte that it writes, never changes.
// Each line of a golden file is one record, with its mandate and its question.

const reachedByAll = `ACTED ACTED_IN_PART WOULD_HAVE_ACTED ASKED WAITED DECLINED NOTHING_TO_DO BLOCKED_BY_LIMIT
	FAILED_NO_DECISION NOT_EXECUTED TARGET_SET buy sell sweep redeem loss_stop daily_cap band feed_dead gate:cost gate:gap
	turnover stale_block owner_rejected approval_expired quote_moved earlier_decision `

func TestGoldenRecordsOfRules1(t *testing.T) {
	var g goldenRun
	for seed := range uint64(16) {
		wander(t, seed, 60, func(w *world, _ int) { w.version = 1 }, g.keep(seed))
	}
	g.compare(t, "testdata/rules-1.jsonl.gz", reachedByAll)
}

func TestGoldenRecordsOfRules2(t *testing.T) {
	var g goldenRun
	for seed := range uint64(16) {
		// Half of the desks begin under rules 1, and two have a spell on paper whatever else befalls them.
		cross := crossAt(int(seed / 8 * 5))
		wander(t, seed, 60, func(w *world, look int) {
			cross(w, look)
			if mode := map[int]string{20: "paper", 30: "on_its_own"}[look]; seed%8 == 0 && mode != "" {
				w.amend(func() { w.setMode(mode); w.mandate.Vault = base.Address{} })
			}
		}, g.keep(seed))
	}
	for _, c := range answerCases() {
		w := c.world(t)
		first := w.look()[0]
		w.lastShown = w.questions[0].Snapshot
		g.keep(0)(w, first)
	}
	g.compare(t, "testdata/rules-2.jsonl.gz", reachedByAll+"advisor_backoff two_answers fractions crossing unlisted unlistedVault realBook pool_twap_30m_or_feed")
}

type goldenRun struct {
	made    []canon.Value
	reached []string
}

func (g *goldenRun) keep(seed uint64) func(*world, canon.Value) {
	var version canon.Value
	return func(w *world, r canon.Value) {
		line := canon.Object("seed", seed, "record", r, "mandate", parse(w.t, w.mandate.Bytes()))
		if w.lastShown != nil {
			line = line.With("snapshot", parse(w.t, w.lastShown)).With("schema", string(w.questions[len(w.questions)-1].Schema))
		}
		g.made = append(g.made, line)
		g.reached = append(append(g.reached, strings.Fields(summary(r))...), r.Get("valuation").Get("priceSource").Str())
		named := r.Get("rules")
		unlisted := named.Get("inputs").Get("unlisted").Bytes()
		for word, holds := range map[string]bool{
			"crossing": !version.IsNull() && !version.Equal(named.Get("version")), "realBook": !named.Get("carried").Get("realBook").IsNull(),
			"unlisted": bytes.Contains(unlisted, []byte(`"D"`)), "unlistedVault": bytes.Contains(unlisted, []byte(`"VAULT"`)),
		} {
			if holds {
				g.reached = append(g.reached, word)
			}
		}
		version = named.Get("version")
	}
}

func (g *goldenRun) compare(t *testing.T, path, mustReach string) {
	t.Helper()
	for word := range strings.FieldsSeq(mustReach) {
		if !slices.Contains(g.reached, word) {
			t.Fatalf("the runs never reach %s", word)
		}
	}
	made, golden := g.made, readGolden(t, path, g.made)
	for i := range min(len(made), len(golden)) {
		// Every later record names this one, so only the first difference tells anything.
		if found := differences("", made[i], golden[i]); len(found) > 0 {
			t.Fatalf("line %d is not the golden record:\n%s", i+1, strings.Join(found, "\n"))
		}
	}
	if len(made) != len(golden) {
		t.Errorf("%d records, but there are %d golden ones", len(made), len(golden))
	}
}

func parse(t testing.TB, data []byte) canon.Value {
	t.Helper()
	v, err := canon.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// readGolden reads a golden file. With -write-golden, one that is missing is first written from made.
func readGolden(t *testing.T, path string, made []canon.Value) (lines []canon.Value) {
	t.Helper()
	packed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && *writeGolden {
		var file bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&file, gzip.BestCompression)
		for _, line := range made {
			writer.Write(append(line.Bytes(), '\n'))
		}
		writer.Close()
		packed, err = file.Bytes(), os.WriteFile(path, file.Bytes(), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		lines = append(lines, parse(t, line))
	}
	return lines
}

// differences names every leaf at which two values differ. Unlike a replay, it compares sentences too.
func differences(path string, got, want canon.Value) (found []string) {
	switch {
	case got.Equal(want):
	case got.Kind() == canon.KindObject && slices.Equal(got.Keys(), want.Keys()):
		for _, key := range got.Keys() {
			found = append(found, differences(path+"."+key, got.Get(key), want.Get(key))...)
		}
	case got.Kind() == canon.KindList && want.Kind() == canon.KindList && len(got.Items()) == len(want.Items()):
		for i, item := range want.Items() {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), got.Items()[i], item)...)
		}
	default:
		found = []string{fmt.Sprintf("%s is %s, want %s", path, got.Bytes(), want.Bytes())}
	}
	return found
}
