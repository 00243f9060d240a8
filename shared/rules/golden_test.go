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

	"github.com/sealbook/sealbook/shared/canon"
)

var writeGolden = flag.Bool("write-golden", false, "write the golden records of a version that has none")

// What a released version decides, and every byte that it writes, never changes.
// Each line of a golden file is one record, with its mandate and its question.
func TestGoldenRecords(t *testing.T) {
	var made []canon.Value
	seen := map[string]bool{}
	for seed := range uint64(16) {
		wander(t, seed, 60, func(w *world, r canon.Value) {
			line := canon.Object("seed", seed, "record", r, "mandate", parse(t, w.mandate.Bytes()))
			if w.lastShown != nil {
				line = line.With("snapshot", parse(t, w.lastShown)).With("schema", string(w.questions[len(w.questions)-1].Schema))
			}
			made = append(made, line)
			for word := range strings.FieldsSeq(summary(r)) {
				seen[word] = true
			}
		})
	}
	for word := range strings.FieldsSeq(`ACTED ACTED_IN_PART WOULD_HAVE_ACTED ASKED WAITED DECLINED NOTHING_TO_DO BLOCKED_BY_LIMIT
		FAILED_NO_DECISION NOT_EXECUTED TARGET_SET buy sell sweep redeem loss_stop daily_cap band feed_dead gate:cost gate:gap
		turnover stale_block owner_rejected approval_expired quote_moved earlier_decision`) {
		if !seen[word] {
			t.Errorf("the runs never reach %s", word)
		}
	}
	golden := readGolden(t, "testdata/rules-1.jsonl.gz", made)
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
