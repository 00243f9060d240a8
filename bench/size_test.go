package bench

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
)

func BenchmarkModuleSize(b *testing.B) {
	db := durable(b)
	site := (&doctest.Shell{Env: []string{"DATABASE_URL=" + db.URL}}).Start(b, "sealbook serve --listen 127.0.0.1:0").Line("site: ")
	onTheWire := func(name string) int64 {
		request, _ := http.NewRequest(http.MethodGet, site+"verifier/"+name, nil)
		request.Header.Set("Accept-Encoding", "gzip, br")
		response, err := http.DefaultClient.Do(request)
		must(b, err)
		defer response.Body.Close()
		size, err := io.Copy(io.Discard, response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			b.Fatalf("%s: %s, %v", name, response.Status, err)
		}
		return size
	}
	size := onTheWire("sealbook.wasm.br")
	table = append(table, row{
		"The wasm module, as `serve` sends it", grouped(int(size/1000)) + " KB",
		"Where brotli is not to be had: " + grouped(int(onTheWire("sealbook.wasm.gz")/1000)) + " KB", "1,100 KB", size <= 1_100_000,
	})
}

func BenchmarkWorkerSize(b *testing.B) {
	dir := b.TempDir()
	if out, err := exec.Command("make", "-C", doctest.Root(b), "worker", "WORKER_DIR="+dir).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	var packed bytes.Buffer
	w, size := gzip.NewWriter(&packed), 0
	for _, name := range []string{"worker.js", "wasm_exec.js", "server.wasm"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(b, err)
		size += len(data)
		_, _ = w.Write(data)
	}
	must(b, w.Close())
	table = append(table, row{
		"The Cloudflare Worker", fmt.Sprintf("%.1f MB, and %.1f MB after gzip", float64(size)/1e6, float64(packed.Len())/1e6), "",
		"64 MiB, and the paid plan's earlier 10 MB after gzip", size <= 64<<20 && packed.Len() <= 10e6,
	})
}
