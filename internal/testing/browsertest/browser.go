// Package browsertest drives headless Chromium for tests and benchmarks. A
// page can reach loopback and nothing else.
package browsertest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// Browser is one Chromium process. Starting it is slow and opening a page is
// not, so share it between subtests.
type Browser struct{ ctx context.Context }

// New starts Chromium until the test ends.
func New(t testing.TB) *Browser {
	t.Helper()
	ctx, stop, err := Start(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return &Browser{ctx}
}

// Start starts Chromium outside a test, and gives chromedp's context for its first tab.
func Start(parent context.Context) (ctx context.Context, stop func(), err error) {
	path, err := find()
	if err != nil {
		return nil, nil, err
	}
	// chromedp turns the sandbox off by itself, and only for root.
	allocator, stopProcess := chromedp.NewExecAllocator(parent, slices.Concat(
		chromedp.DefaultExecAllocatorOptions[:],
		[]chromedp.ExecAllocatorOption{
			chromedp.ExecPath(path),
			chromedp.DisableGPU,
			chromedp.WindowSize(1280, 900),
			chromedp.WSURLReadTimeout(2 * time.Minute),
			chromedp.Flag("disable-features", "Translate,BlinkGenPropertyTrees,AutofillServerCommunication"),
			chromedp.Flag("disable-quic", true),
			chromedp.Flag("disable-component-update", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		})...)
	ctx, closeTab := chromedp.NewContext(allocator)
	stop = func() {
		closeTab()
		stopProcess()
	}
	if err := chromedp.Do(ctx); err != nil {
		stop()
		return nil, nil, err
	}
	return ctx, stop, nil
}

func find() (string, error) {
	for _, name := range []string{
		cmp.Or(os.Getenv("CHROMIUM"), "chromium"), "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no Chromium found: run `make test-tools`, or set CHROMIUM to its path")
}
