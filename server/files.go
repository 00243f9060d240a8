package server

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common/lru"
	"github.com/labstack/echo/v4"
	"golang.org/x/sync/singleflight"

	"github.com/sealbook/sealbook/shared/archive"
)

// The system's own table differs from machine to machine.
var contentTypes = map[string]string{
	".html":  "text/html; charset=utf-8",
	".css":   "text/css; charset=utf-8",
	".js":    "text/javascript; charset=utf-8",
	".json":  "application/json",
	".jsonl": "text/plain; charset=utf-8",
	".txt":   "text/plain; charset=utf-8",
	".svg":   "image/svg+xml",
	".png":   "image/png",
	".wasm":  "application/wasm",
	".gz":    "application/gzip",
}

func (s *server) file(c echo.Context) error {
	request, header := c.Request(), c.Response().Header()
	name := strings.TrimPrefix(request.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	// A folder of files may be a checkout, whose .git is nobody's business.
	if !fs.ValidPath(name) || strings.Contains("/"+name, "/.") && name != ".nojekyll" {
		return fs.ErrNotExist
	}
	body, err := s.read(name)
	if err != nil {
		return err
	}

	extension := path.Ext(name)
	kind, known := contentTypes[extension]
	if !known {
		kind = contentTypes[".txt"]
	}
	header.Set("Content-Type", kind)
	header.Set("Cache-Control", cachePolicy(name, body))
	sum := sha256.Sum256(body)
	tag := base64.RawURLEncoding.EncodeToString(sum[:18])
	if len(body) >= 512 && extension != ".gz" && extension != ".png" {
		header.Set("Vary", "Accept-Encoding")
		// A range counts the plain file's bytes.
		if acceptsGzip(request) && request.Header.Get("Range") == "" {
			body, tag = s.compressed.get(tag, body), tag+".gz"
			header.Set("Content-Encoding", "gzip")
			header.Set("Content-Length", strconv.Itoa(len(body)))
		}
	}
	header.Set("ETag", `"`+tag+`"`)
	http.ServeContent(c.Response(), request, "", time.Time{}, bytes.NewReader(body))
	return nil
}

// read takes a folder for a missing file.
func (s *server) read(name string) ([]byte, error) {
	file, err := s.files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fs.ErrNotExist
	}
	body := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = body.ReadFrom(file)
	return body.Bytes(), err
}

// cachePolicy lets a browser keep what can never change: a file named by its
// hash, and a full file of records. A full file of seals can, in a reorganisation.
func cachePolicy(name string, body []byte) string {
	if parts := strings.Split(name, "/"); len(parts) == 4 && parts[0] == "data" {
		if kind := parts[2]; kind == "snapshots" || kind == "mandates" || kind == "records" && bytes.Count(body, []byte("\n")) == archive.LinesPerFile {
			return "public, max-age=31536000, immutable"
		}
	}
	return "no-cache"
}

func acceptsGzip(request *http.Request) bool {
	for offer := range strings.SplitSeq(request.Header.Get("Accept-Encoding"), ",") {
		coding, weight, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(offer, " ", "")), ";q=")
		if coding == "gzip" {
			return weight == "" || strings.Trim(weight, "0.") != ""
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
	return &gzipCache{done: lru.NewSizeConstrainedCache[string, []byte](16 << 20)}
}

func (g *gzipCache) get(tag string, body []byte) []byte {
	if packed, ok := g.done.Get(tag); ok {
		return packed
	}
	packed, _, _ := g.working.Do(tag, func() (any, error) {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = w.Write(body) // a Buffer does not fail
		_ = w.Close()
		packed := bytes.Clone(out.Bytes())
		g.done.Add(tag, packed)
		return packed, nil
	})
	return packed.([]byte)
}
