//go:build unix

package bench

import (
	"context"
	"fmt"
	"net/http/httptest"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// slowdown is Lighthouse's figure for a mid-range phone's processor.
const slowdown = 4

func BenchmarkCheckIt(b *testing.B) {
	browser, d := chromium(b), startDemo(b)
	seq, _ := d.trade.Get("seq").Int()
	checkIt(b, browser, "a trade", fmt.Sprintf("%s/decision.html?desk=%s&seq=%d", d.site, d.trade.Get("desk").Str(), seq))
	d.Stop()

	h := newHistory(b, 3*day, func(desk base.Address) []canon.Value {
		all := drafts(desk)
		for i := range all {
			all[i] = all[i].With("block", nil) // the made-up ones are on no chain
		}
		return all
	})
	// The second day's first record, so that the walk spans two files as most do.
	checkIt(b, browser, fmt.Sprintf("a walk of %d records", day), fmt.Sprintf("%s/decision.html?desk=%s&seq=%d", h.serve(b), h.desk, day+1))
}

// press waits for the button, reads for so many seconds, and presses it. It gives the seconds
// from the start of the navigation to the button, and from the press to the verdict.
const press = `(async (reading) => {
  const until = async (find) => {
    while (!find()) await new Promise((wake) => setTimeout(wake, 5));
    return find();
  };
  const button = await until(() => [...document.querySelectorAll("button:enabled")].find((b) => b.textContent.trim() === "Check it"));
  const shown = performance.now();
  await new Promise((wake) => setTimeout(wake, reading * 1000));
  const pressed = performance.now();
  button.click();
  const result = await until(() => document.querySelector("[data-verdict]:not([data-verdict=''])"));
  if (result.dataset.verdict !== "verified") throw new Error(result.parentElement.innerText);
  return [shown / 1000, (performance.now() - pressed) / 1000];
})(%d)`

func checkIt(b *testing.B, browser context.Context, what, url string) {
	for _, c := range []struct {
		name      string
		throttled bool
		reading   int
		target    float64 // seconds, or 0 for none
	}{{"at once", false, 0, 0}, {"at once, throttled", true, 0, 5.5}, {"after 10 s of reading, throttled", true, 10, 1.2}} {
		var shown, judged []float64
		for range sized(3) {
			ran := b.Run(what+", "+c.name, func(b *testing.B) {
				ctx, cancel := context.WithTimeout(coldTab(b, browser, c.throttled), 2*time.Minute)
				defer cancel()
				must(b, chromedp.Do(ctx, chromedp.Navigate(url)))
				times := evaluate[[2]float64](b, ctx, fmt.Sprintf(press, c.reading))
				shown, judged = append(shown, times[0]), append(judged, times[1])
			})
			if !ran {
				b.FailNow()
			}
		}
		if len(judged) == 0 {
			continue
		}
		r := row{work: "Check it from a cold page, " + what + ", " + c.name, figure: fmt.Sprintf("page %.2f s, verdict %.2f s after the press", median(shown), median(judged))}
		if c.target > 0 {
			r.target, r.met = fmt.Sprint(c.target, " s"), median(judged) <= c.target
		}
		table = append(table, r)
	}
}

// coldTab has no file and no compiled code from any other. DevTools' own throttles
// are not used because they leave out the worker that does the checking.
func coldTab(b *testing.B, browser context.Context, throttled bool) context.Context {
	proxy := httptest.NewServer(slow4G.proxy())
	b.Cleanup(proxy.Close)
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext(func(c *target.CreateBrowserContextParams) {
		if throttled {
			c.ProxyServer, c.ProxyBypassList = proxy.URL, "<-loopback>"
		}
	}))
	b.Cleanup(closeTab)
	must(b, chromedp.Do(tab))
	if throttled {
		slowDown(b, browser)
	}
	return tab
}

// slowDown keeps pausing the browser's renderers until the benchmark ends.
func slowDown(b *testing.B, browser context.Context) {
	var pausing sync.WaitGroup
	b.Cleanup(pausing.Wait)
	pausing.Go(func() {
		const slice = 3 * time.Millisecond
		for b.Context().Err() == nil {
			// A navigation may move the page to a new process.
			info, err := chromedp.CallBrowser(browser, systeminfo.GetProcessInfo, cdp.Empty{})
			if err != nil {
				return
			}
			signal := func(s syscall.Signal) {
				for _, process := range info.ProcessInfo {
					if process.Type == "renderer" && process.ID > 0 {
						syscall.Kill(int(process.ID), s)
					}
				}
			}
			for range 10 {
				start := time.Now()
				time.Sleep(slice)
				signal(syscall.SIGSTOP)
				time.Sleep((slowdown - 1) * time.Since(start))
				signal(syscall.SIGCONT)
			}
		}
	})
}
