package server

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/common/lru"
	"golang.org/x/sync/singleflight"
)

// accepts reports whether an answer may have this Content-Encoding. None may
// for a range, which counts the plain file's bytes.
func accepts(request *http.Request, encoding string) bool {
	for offer := range strings.SplitSeq(request.Header.Get("Accept-Encoding"), ",") {
		name, weight, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(offer, " ", "")), ";q=")
		if name == encoding {
			return (weight == "" || strings.Trim(weight, "0.") != "") && request.Header.Get("Range") == ""
		}
	}
	return false
}

// A gzipCache compresses each content once, however many ask for it at a time.
type gzipCache struct {
	done    *lru.SizeConstrainedCache[string, []byte]
	working singleflight.Group
}

func newGzipCache() *gzipCache {
	return &gzipCache{done: lru.NewSizeConstrainedCache[string, []byte](4 << 20)}
}

var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func (g *gzipCache) get(tag string, body []byte) []byte {
	if packed, ok := g.done.Get(tag); ok {
		return packed
	}
	packed, _, _ := g.working.Do(tag, func() (any, error) {
		var out bytes.Buffer
		w := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(w)
		w.Reset(&out)
		_, _ = w.Write(body) // a Buffer does not fail
		_ = w.Close()
		packed := bytes.Clone(out.Bytes())
		g.done.Add(tag, packed)
		return packed, nil
	})
	return packed.([]byte)
}
