//go:build unix

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"golang.org/x/time/rate"

	"github.com/sealbook/sealbook/shared/canon"
)

// BenchmarkWaits times what a reader does with the demo's week of history, over broadband and a free RPC.
func BenchmarkWaits(b *testing.B) {
	browser, d := chromium(b), startDemo(b)
	var calls atomic.Int64
	site, rpc := behind(b, d.site, func(*http.Request) bool { return true }), behind(b, d.Line("rpc: "), rationed(&calls))
	seq, _ := d.trade.Get("seq").Int()
	desk := d.trade.Get("desk").Str()
	trader, forecaster := site+"/data/"+desk, site+"/data/"+d.forecaster(b)

	for _, w := range []struct{ work, command, target, flag, option string }{
		{"Check it", "verify", fmt.Sprintf("%s/decision.html?desk=%s&seq=%d", site, desk, seq), "", ""},
		{"The return", "statement", trader, "", ""},
		{"The score", "score", forecaster, "", ""},
		{"The audit", "audit", trader, "", ""},
		{"The deep audit", "audit", trader, "--deep", "deep: true"},
	} {
		args := []string{w.command, w.target, "--rpc", rpc}
		if w.flag != "" {
			args = append(args, w.flag)
		}
		time.Sleep(time.Second) // for the RPC's ration to fill
		calls.Store(0)
		command := sealbook(b, nil, nil, args...)
		asked := calls.Load()

		time.Sleep(time.Second)
		tab := coldTab(b, browser, false)
		must(b, chromedp.Do(tab, chromedp.Navigate(site+"/data/index.json")))
		inPage := evaluate[float64](b, tab, fmt.Sprintf(`(async () => {
			const start = performance.now();
			const sealbook = await (await import("/verifier/sealbook.js")).load();
			const report = await sealbook.%s(new URL(%q), { rpc: [%q], %s });
			if (report.verdict !== "verified") throw new Error(report.summary);
			return (performance.now() - start) / 1000;
		})()`, w.command, w.target, rpc, w.option))
		report(w.work+" on the demo, over broadband", fmt.Sprintf("%.1f s and %d calls; in Chromium, with the module's download, %.1f s", command.seconds, asked, inPage))
	}
	time.Sleep(time.Second)
	first := sealbook(b, nil, nil, "watch", trader, "--dir", b.TempDir(), "--once", "--rpc", rpc)
	report("A first `watch` of the demo, over broadband", fmt.Sprintf("%.1f s", first.seconds))
}

// behind serves what a URL does, over broadband. What admit refuses gets 429.
func behind(b *testing.B, target string, admit func(*http.Request) bool) string {
	to, err := url.Parse(target)
	must(b, err)
	forward := httputil.NewSingleHostReverseProxy(to)
	server := httptest.NewServer(broadband.before(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if admit(r) {
			forward.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.WriteHeader(http.StatusTooManyRequests)
	})))
	b.Cleanup(server.Close)
	return server.URL
}

// rationed admits a free RPC's calls a second, and counts all that are sent.
func rationed(calls *atomic.Int64) func(*http.Request) bool {
	limit := rate.NewLimiter(publicRPCRate, publicRPCRate)
	return func(r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		n := bytes.Count(body, []byte(`"method"`))
		calls.Add(int64(n))
		return limit.AllowN(time.Now(), n)
	}
}

func (d demo) forecaster(b *testing.B) string {
	index, err := canon.Parse(get(b, d.site+"/data/index.json"))
	must(b, err)
	for _, listed := range index.Get("desks").All {
		desk := listed.Get("desk").Str()
		summary, err := canon.Parse(get(b, d.site+"/data/"+desk+"/summary.json"))
		must(b, err)
		if forecasts, _ := summary.Get("forecasts").Int(); forecasts > 0 {
			return desk
		}
	}
	b.Fatal("no desk of the demo forecasts")
	return ""
}
