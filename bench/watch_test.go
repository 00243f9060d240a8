package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/shared/archive"
)

// BenchmarkWatch counts what "watch --once" asks of a site and an RPC for one new record and its seal.
func BenchmarkWatch(b *testing.B) {
	records := sized(100_000)/day*day + day + 1 // the last one has a seal of its own
	h := newHistory(b, records, drafts)
	rpc := devnettest.NewProxy(b, h.chain, devnettest.Faults{})
	var requests atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.FileServer(http.Dir(filepath.Join(h.folder, "..", ".."))).ServeHTTP(w, r)
	}))
	defer site.Close()
	program, dir := doctest.Binary(b), b.TempDir()
	round := func(exit int) (calls int, took time.Duration) {
		requests.Store(0)
		start := time.Now()
		cmd := exec.CommandContext(b.Context(), program, "watch", site.URL+"/"+archive.DeskPath(h.desk), "--dir", dir, "--once", "--rpc", rpc.URL)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != exit {
			b.Fatalf("%s", out)
		}
		made, _ := rpc.Take()
		return len(made), time.Since(start)
	}

	whole, err := os.ReadFile(filepath.Join(h.folder, archive.HeadPath))
	must(b, err)
	head, err := archive.ParseHead(whole)
	must(b, err)
	head.Records, head.Seals = head.Records-1, head.Seals-1
	h.write(b, archive.HeadPath, head.Value().Bytes())
	round(4) // the chain is one action ahead
	h.write(b, archive.HeadPath, whole)
	h.chain.Mine(10)
	calls, took := round(0)
	table = append(table, row{
		work:   "A round of `watch` with one new record, " + h.String(),
		figure: fmt.Sprintf("%d requests, %d RPC calls, %.1f s", requests.Load(), calls, took.Seconds()),
		target: "20 of each", met: requests.Load() <= 20 && calls <= 20,
	})
}
