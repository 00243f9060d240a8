package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// BenchmarkFirstWatch copies a history of entries, each with a private file, and then the oldest files once they are revealed.
func BenchmarkFirstWatch(b *testing.B) {
	entries, reveals := sized(100_000), sized(2560)
	var private []ledger.Body
	h := newHistory(b, entries, func(desk base.Address) (records []canon.Value) {
		for i := range entries {
			entry := ledgertest.Entry(desk, fmt.Sprint("forecast ", i), true)
			record, err := canon.Parse(entry.Record)
			must(b, err)
			records, private = append(records, record), append(private, entry.Bodies[0])
		}
		return records
	})
	site := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(h.folder, "..", ".."))))
	defer site.Close()
	dir := b.TempDir()
	round := func() cost {
		return sealbook(b, nil, io.Discard, "watch", site.URL+"/"+archive.DeskPath(h.desk), "--dir", dir, "--once", "--rpc", h.chain.URL)
	}

	first := round()
	table = append(table, row{
		work:   "A first `watch` of " + grouped(entries) + " entries",
		figure: fmt.Sprintf("%d MB, %.0f s", first.peakMB, first.seconds),
		target: "200 MB", met: first.peakMB <= 200,
	})

	for _, body := range private[:reveals] {
		h.write(b, archive.BodyPath(base.SHA256(body.SaltFile)), body.SaltFile)
		h.write(b, archive.BodyPath(base.SHA256(body.Content)), body.Content)
	}
	next := round()
	kept, _ := os.ReadDir(filepath.Join(dir, archive.DeskPath(h.desk), "bodies"))
	table = append(table, row{
		work:   "The next round, after " + grouped(reveals) + " reveals",
		figure: fmt.Sprintf("%s copied, %d MB, %.0f s", grouped(len(kept)/2), next.peakMB, next.seconds),
		target: "all", met: len(kept) == 2*reveals,
	})
}
