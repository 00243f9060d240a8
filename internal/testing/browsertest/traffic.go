package browsertest

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"sync"
)

// Request is one that a page, or a worker of the page, made.
type Request struct {
	Method string
	URL    string
	Status int   // 0 until it is answered
	Bytes  int64 // of the response's body, as sent: compressed if it was
}

// traffic is a page's proxy. The DevTools events of a tab leave out what its
// workers fetch; a proxy sees everything.
type traffic struct {
	transport http.Transport
	mu        sync.Mutex
	log       []*Request
}

func (t *traffic) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	entry := &Request{Method: r.Method, URL: r.URL.String()}
	t.mu.Lock()
	t.log = append(t.log, entry)
	t.mu.Unlock()

	// Dropping the connection looks to the page like a host that is down.
	drop := func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	if host := r.URL.Hostname(); r.Method == http.MethodConnect || host != "127.0.0.1" && host != "localhost" {
		drop(w, r, nil)
	}
	proxy := httputil.ReverseProxy{
		Rewrite:      func(*httputil.ProxyRequest) {},
		Transport:    &t.transport,
		ErrorHandler: drop,
		ErrorLog:     log.New(io.Discard, "", 0),
		ModifyResponse: func(response *http.Response) error {
			t.mu.Lock()
			defer t.mu.Unlock()
			entry.Status = response.StatusCode
			response.Body = &counted{response.Body, &t.mu, &entry.Bytes}
			return nil
		},
	}
	proxy.ServeHTTP(w, r)
}

type counted struct {
	io.ReadCloser
	mu    *sync.Mutex
	total *int64
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	*c.total += int64(n)
	return n, err
}

// Requests lists what the page has asked for, in order, refused hosts included.
func (p *Page) Requests() []Request {
	p.traffic.mu.Lock()
	defer p.traffic.mu.Unlock()
	requests := make([]Request, 0, len(p.traffic.log))
	for _, request := range p.traffic.log {
		requests = append(requests, *request)
	}
	return requests
}
