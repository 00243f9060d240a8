package bench

import (
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"github.com/sealbook/sealbook/internal/testing/yeartest"
)

// A network is a reader's connection.
type network struct {
	roundTrip     time.Duration
	bitsPerSecond int
}

var (
	// slow4G is Lighthouse's figures for a mid-range phone.
	slow4G    = network{150 * time.Millisecond, 1_600_000}
	broadband = network{50 * time.Millisecond, 50_000_000}
)

// publicRPCRate is how many calls a second a free RPC takes.
const publicRPCRate = yeartest.CallsPerSecond

// before puts the network before a host. Each request waits a round trip, and all answers share the bandwidth.
func (n network) before(host http.Handler) http.Handler {
	shared := &link{network: n}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(n.roundTrip)
		host.ServeHTTP(slowWriter{w, shared}, r)
	})
}

// proxy is the network as a browser's HTTP proxy, which leads only to loopback.
func (n network) proxy() http.Handler {
	forward := n.before(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, FlushInterval: -1})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect || r.URL.Hostname() != "127.0.0.1" {
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(w, r)
	})
}

type link struct {
	network
	mu   sync.Mutex
	free time.Time
}

// send gives the time at which so many bytes, queued now, will have arrived.
func (l *link) send(size int) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	takes := time.Duration(8*size) * time.Second / time.Duration(l.bitsPerSecond)
	l.free = time.Now().Add(max(time.Until(l.free), 0) + takes)
	return l.free
}

type slowWriter struct {
	http.ResponseWriter
	link *link
}

func (w slowWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w slowWriter) Write(data []byte) (int, error) {
	time.Sleep(time.Until(w.link.send(len(data))))
	return w.ResponseWriter.Write(data)
}
