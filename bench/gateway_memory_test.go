package bench

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkGatewayLargeBodies sends many large bodies of each kind at once, and small calls among them.
func BenchmarkGatewayLargeBodies(b *testing.B) {
	const size = 20_000_000
	image, small := chatRequest(strings.Repeat("A", size)), chatRequest("Hello")
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n, _ := io.Copy(io.Discard, r.Body); n > 1000 {
			time.Sleep(time.Second) // while the others arrive
		}
		if length, _ := strconv.Atoi(r.URL.RawQuery); length > 0 {
			w.Write(image[:length])
		}
	}))
	defer upstream.Close()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	packer.Write(image)
	packer.Close()
	empties := []byte(`{"title":"x","data":[` + strings.Repeat(`{},`, 8_000_000) + `{}]}`)

	gateway, pid := startGateway(b, durable(b), upstream.URL)
	for _, kind := range []struct {
		name, path, encoding string
		count                int
		body                 []byte
		unsized              bool
	}{
		{name: "requests", path: "/v1/chat", count: 50, body: image},
		{name: "requests of no stated length", path: "/v1/chat", count: 50, body: image, unsized: true},
		{name: "packed requests", path: "/v1/chat", count: 50, body: packed.Bytes(), encoding: "gzip"},
		{name: "responses", path: "/v1/chat?" + strconv.Itoa(size), count: 50, body: small},
		{name: "requests and responses", path: "/v1/chat?" + strconv.Itoa(size), count: 20, body: image},
		{name: "requests of 1 MB", path: "/v1/chat", count: 600, body: image[:1_000_000]},
		{name: "empty messages", path: "/v1/chat", count: 4, body: bytes.Replace(empties, []byte("data"), []byte("messages"), 1)},
		{name: "entries", path: "/entries", count: 8, body: empties},
	} {
		var clients sync.WaitGroup
		var answered atomic.Int64
		for range max(sized(kind.count), 1) {
			clients.Go(func() {
				request, _ := http.NewRequest(http.MethodPost, gateway+kind.path, bytes.NewReader(kind.body))
				request.Header.Set("Content-Encoding", kind.encoding)
				if kind.unsized {
					request.ContentLength = -1
				}
				// A refusal may come as a broken connection, before the body has gone.
				if response, err := http.DefaultClient.Do(request); err == nil {
					defer response.Body.Close()
					if _, err := io.Copy(io.Discard, response.Body); err == nil && response.StatusCode == http.StatusOK {
						answered.Add(1)
					}
				}
			})
		}
		time.Sleep(time.Second)
		wait := seconds(func() {
			_, err := call(gateway, small)
			must(b, err)
		})
		if clients.Wait(); answered.Load() == 0 {
			b.Fatalf("none of the %s was answered", kind.name)
		}
		b.Logf("%s: %d answered, a small call took %.2f s, and the peak so far is %d MB", kind.name, answered.Load(), wait, peakMB(pid))
	}
	peak := peakMB(pid)
	table = append(table, row{"Up to 50 bodies of 20 MB through the gateway at once", fmt.Sprintf("%d MB", peak), "", "under 800 MB", peak < 800})
}
