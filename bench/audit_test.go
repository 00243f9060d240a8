package bench

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/ethereum/go-ethereum/crypto/keccak"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/site"
)

func BenchmarkBrowser(b *testing.B) {
	auditInBrowser(b, newHistory(b, sized(year), drafts), "")
}

// The agent's own records are larger, and much of each is in open objects.
func BenchmarkBrowserOnAgentRecords(b *testing.B) {
	d := startDemo(b)
	d.Stop()
	auditInBrowser(b, newHistory(b, sized(year/2), func(base.Address) []canon.Value { return d.records }), " from the demo")
}

// auditPage serves page/ and the code that it loads, and a desk's files under /desk/.
func auditPage(b *testing.B, desk http.Handler) http.Handler {
	files := http.NewServeMux()
	files.Handle("/", http.FileServer(http.Dir("page")))
	files.Handle("/verifier/", http.FileServerFS(site.FS()))
	files.Handle("/npm/", http.StripPrefix("/npm", http.FileServer(http.Dir(filepath.Join(doctest.Root(b), "node_modules")))))
	files.Handle("/desk/", desk)
	return files
}

func auditInBrowser(b *testing.B, h history, source string) {
	host := httptest.NewServer(auditPage(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Every round downloads every file, as a first visit does.
		w.Header().Set("Cache-Control", "no-store")
		http.StripPrefix("/desk", http.FileServer(http.Dir(h.folder))).ServeHTTP(w, r)
	})))
	b.Cleanup(host.Close)

	// Each measure has a new page, and so starts with nothing warmed up.
	tab := chromium(b)
	rate := func(format string, args ...any) func() float64 {
		return func() float64 {
			must(b, chromedp.Do(tab, chromedp.Navigate(host.URL)))
			return evaluate[float64](b, tab, `import("./audit.js").then((m) => m.`+fmt.Sprintf(format, args...)+")")
		}
	}
	threads := min(max(runtime.NumCPU(), 2), 4)
	rates := medians(3,
		rate("sealbook(%d, %q, { recordsOnly: true, threads: 1 })", h.records, h.chain.URL),
		rate("withViem(%d)", h.records/4),
		rate("withHashWasm(%d)", h.records),
		rate("sealbook(%d, %q, { recordsOnly: true, threads: %d })", h.records, h.chain.URL, threads),
	)
	compare(fmt.Sprintf("Audit of the records only in Chromium, one thread, %s%s", h, source), rates[0], "`JSON.parse`, `canonicalize`, viem", rates[1], 5)
	compare("The same", rates[0], "The same with `hash-wasm`", rates[2], 1.3)
	report(fmt.Sprintf("The same on %d Web Workers", threads), perSecond(rates[3]))
}

// chromium gives a tab that, unlike browsertest's, has no proxy in its way.
func chromium(b *testing.B) context.Context {
	tab, stop, err := browsertest.Start(context.Background())
	must(b, err)
	b.Cleanup(stop)
	return tab
}

func evaluate[T any](b *testing.B, tab context.Context, expression string) T {
	value, err := chromedp.Run(tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	must(b, err)
	return value
}

func BenchmarkFolder(b *testing.B) {
	h := newHistory(b, sized(year), drafts)
	var lines [][]byte
	must(b, h.eachFile(func(file []byte) error {
		lines = append(lines, bytes.Split(bytes.TrimSpace(file), []byte("\n"))...)
		return nil
	}))
	runtime.GC()
	times := medians(7, func() float64 { return h.audit(b).seconds }, func() float64 { return seconds(func() { hashAll(lines) }) })
	compare(fmt.Sprintf("`sealbook audit --records-only` of a folder, %s", h), float64(h.records)/times[0], "Keccak alone, on the same cores", float64(h.records)/times[1], 0.5)
}

func hashAll(lines [][]byte) {
	var cores sync.WaitGroup
	for core := range runtime.NumCPU() {
		cores.Go(func() {
			state, sum := keccak.NewLegacyKeccak256(), make([]byte, 0, 32)
			for i := core; i < len(lines); i += runtime.NumCPU() {
				state.Reset()
				state.Write(lines[i])
				state.Sum(sum)
			}
		})
	}
	cores.Wait()
}
