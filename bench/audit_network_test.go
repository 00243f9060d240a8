package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/server"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// demoYear is about how many records the demo's agent writes in a year.
const demoYear = 5000

// BenchmarkAuditOverANetwork times the default audit, which reads every file, as a reader on broadband waits for it.
func BenchmarkAuditOverANetwork(b *testing.B) {
	h, snapshots := demoHistory(b, sized(demoYear))
	var requests atomic.Int64
	published := http.StripPrefix("/desk", server.New(os.DirFS(h.folder), server.Options{}))
	host := httptest.NewServer(auditPage(b, broadband.before(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		r.Header.Del("If-None-Match") // every round downloads every file, as a first visit does
		published.ServeHTTP(w, r)
	}))))
	b.Cleanup(host.Close)
	rpc := devnettest.NewProxy(b, h.chain, devnettest.Faults{Request: devnettest.RateLimit(publicRPCRate, devnettest.TooMany)})

	measure := func(work string, audit func() float64) {
		took := medians(3, func() float64 {
			requests.Store(0)
			rpc.Take()
			return audit()
		})[0]
		calls, _ := rpc.Take()
		figure := fmt.Sprintf("%.1f s, %s requests, %d RPC calls", took, grouped(int(requests.Load())), len(calls))
		table = append(table, row{work: work, figure: figure, target: "20 s", met: took <= 20})
	}
	measure(fmt.Sprintf("`sealbook audit` over broadband, %s from the demo with %s snapshots", h, grouped(snapshots)), func() float64 {
		return h.auditAt(b, host.URL+"/desk", "--rpc", rpc.URL).seconds
	})
	tab := chromium(b)
	measure("The same in Chromium, over HTTP/1.1", func() float64 {
		must(b, chromedp.Do(tab, chromedp.Navigate(host.URL)))
		audit := fmt.Sprintf(`import("./audit.js").then((m) => m.sealbook(%d, %q, {}))`, h.records, rpc.URL)
		return float64(h.records) / evaluate[float64](b, tab, audit)
	})
}

// demoHistory goes round the demo's records, and seals them as often as the demo does. Each
// record that has a snapshot gets one of its own, and snapshots is how many those are.
func demoHistory(b *testing.B, records int) (h history, snapshots int) {
	d := startDemo(b)
	folder := d.site + "/data/" + d.trade.Get("desk").Str() + "/"
	head, err := archive.ParseHead(get(b, folder+archive.HeadPath))
	must(b, err)
	theirs, ours := map[string][]byte{}, map[string][]byte{}
	fetch := func(path string) []byte {
		if theirs[path] == nil {
			theirs[path] = get(b, folder+path)
		}
		return theirs[path]
	}
	bodies := make([]canon.Value, records)
	for i := range bodies {
		bodies[i] = d.records[i%len(d.records)]
		r, err := record.Parse(bodies[i].Bytes())
		must(b, err)
		ours[archive.MandatePath(r.Mandate)] = fetch(archive.MandatePath(r.Mandate))
		if !r.HasSnapshot {
			continue
		}
		snapshot, err := canon.Parse(fetch(archive.SnapshotPath(r.Snapshot)))
		must(b, err)
		own := snapshot.With("seq", i+1).Bytes()
		ours[archive.SnapshotPath(base.SHA256(own))] = own
		bodies[i] = bodies[i].With("snapshot", bodies[i].Get("snapshot").With("sha256", base.SHA256(own).Digits()))
		snapshots++
	}
	d.Stop()

	sealEvery := (head.Records + head.Seals/2) / head.Seals
	h = newHistorySealed(b, records, sealEvery, func(base.Address) []canon.Value { return bodies })
	for path, data := range ours {
		h.write(b, path, data)
	}
	return h, snapshots
}
