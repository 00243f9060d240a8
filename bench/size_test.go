package bench

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/andybalholm/brotli"

	"github.com/sealbook/sealbook/site"
)

func BenchmarkModuleSize(b *testing.B) {
	packed, err := site.FS().Open("verifier/sealbook.wasm.gz")
	must(b, err)
	module, err := gzip.NewReader(packed)
	must(b, err)

	dir := b.TempDir()
	must(b, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\n\nfunc main() {}\n"), 0o644))
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", "empty.wasm", "main.go")
	build.Dir, build.Env, build.Stderr = dir, append(os.Environ(), "GOOS=js", "GOARCH=wasm"), os.Stderr
	must(b, build.Run())
	empty, err := os.ReadFile(filepath.Join(dir, "empty.wasm"))
	must(b, err)

	size := brotliKB(b, module)
	table = append(table, row{
		"The wasm module, after brotli", fmt.Sprintf("%.0f KB", size),
		fmt.Sprintf("An empty Go program: %.0f KB", brotliKB(b, bytes.NewReader(empty))), "950 KB", size <= 950,
	})
}

func brotliKB(b *testing.B, data io.Reader) float64 {
	var out bytes.Buffer
	w := brotli.NewWriterLevel(&out, brotli.BestCompression)
	_, err := io.Copy(w, data)
	must(b, err)
	must(b, w.Close())
	return float64(out.Len()) / 1000
}
