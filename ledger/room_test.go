package ledger_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/canon"
)

func TestLargeRecordsCannotOutgrowTheirPublishedFile(t *testing.T) {
	l, ctx := ledger.New(pgtest.New(t).Pool), t.Context()
	padded := func(n, size int) (entries []ledger.Entry) {
		one := entry(version0(nil).With("note", strings.Repeat("x", size)))
		for range n {
			entries = append(entries, one)
		}
		return entries
	}
	overLimit := func(err error) bool {
		return errors.As(err, new(*canon.Error)) && strings.Contains(err.Error(), "records 1 to 256")
	}

	// Both those stored and those of the same transaction count.
	must(l.AppendAll(ctx, chain, desk, padded(30, 1_000_000)))
	done, err := l.AppendAll(ctx, chain, desk, padded(30, 1_000_000))
	if len(done) != 23 || !overLimit(err) {
		t.Fatalf("%d more were taken: %v", len(done), err)
	}
	if _, err := l.Append(ctx, chain, desk, padded(1, 1_000_000)[0]); !overLimit(err) {
		t.Fatalf("one by one: %v", err)
	}

	must(l.AppendAll(ctx, chain, desk, padded(archive.LinesPerFile-53, 65_000)))
	size := 0
	for _, r := range must(l.Records(ctx, desk, 1, archive.LinesPerFile)) {
		size += len(r.Bytes) + 1
	}
	if size > archive.MaxFileSize || size < archive.MaxFileSize-1<<20 {
		t.Errorf("the full file has %d bytes", size)
	}
	if next := must(l.Append(ctx, chain, desk, padded(1, 1_000_000)[0])); next.Seq != 257 {
		t.Errorf("the next file starts with record %d", next.Seq)
	}
}
