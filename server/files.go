package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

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
	".xml":   "application/atom+xml",
	".svg":   "image/svg+xml",
	".png":   "image/png",
	".wasm":  "application/wasm",
	".gz":    "application/gzip",
	".br":    echo.MIMEOctetStream,
}

func (s *server) file(c echo.Context) error {
	request := c.Request()
	name := strings.TrimPrefix(request.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	// A folder of files may be a checkout, whose .git is nobody's business.
	if !fs.ValidPath(name) || strings.Contains("/"+name, "/.") && name != ".nojekyll" {
		return fs.ErrNotExist
	}
	done, err := s.takeTurn(request.Context(), name)
	if err != nil {
		return err
	}
	var header http.Header
	var content *content
	err = onOwnStack(func() (err error) {
		defer done()
		header, content, err = s.prepare(request, name)
		return err
	})
	if err != nil {
		return err
	}
	defer content.release()
	maps.Copy(c.Response().Header(), header)
	http.ServeContent(leanWriter{c.Response(), content.body}, request, "", time.Time{}, content.reader())
	return nil
}

// onOwnStack keeps the caller's stack small, since a slow reader holds on to it.
func onOwnStack(work func() error) error {
	ended := make(chan error)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				ended <- fmt.Errorf("panic: %v", cause)
			}
		}()
		ended <- work()
	}()
	return <-ended
}

// prepare does all that takes a file's whole bytes, so that a request
// holds no copy of its own for as long as its reader takes.
func (s *server) prepare(request *http.Request, name string) (http.Header, *content, error) {
	body, err := s.read(name)
	if err != nil {
		return nil, nil, err
	}

	header, extension := http.Header{}, path.Ext(name)
	kind, known := contentTypes[extension]
	if folderOf(name) == "bodies" {
		// Anyone's bytes, which must never run as a page of this origin.
		kind = echo.MIMEOctetStream
		header.Set("Content-Disposition", "attachment")
		header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	} else if !known {
		kind = contentTypes[".txt"]
	}
	header.Set("Cache-Control", "no-cache")
	if neverChanges(name, body) || s.isThisModule(name, request.URL.Query().Get("v")) {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}

	sum := sha256.Sum256(body)
	tag, encoding := base64.RawURLEncoding.EncodeToString(sum[:18]), ""
	switch {
	case strings.HasSuffix(name, ".wasm.br"):
		// The same bytes either way. With the label, a browser unpacks them by itself.
		// They are not called application/wasm, which a CDN would compress anew, and less well.
		if header.Set("Vary", "Accept-Encoding"); accepts(request, "br") {
			tag, encoding = tag+".br", "br"
		}
	case len(body) >= 512 && extension != ".gz" && extension != ".png":
		if header.Set("Vary", "Accept-Encoding"); accepts(request, "gzip") {
			body, tag, encoding = s.compressed.get(tag, body), tag+".gz", "gzip"
		}
	}
	if encoding != "" {
		header.Set("Content-Encoding", encoding)
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	header.Set("Content-Type", kind)
	header.Set("ETag", `"`+tag+`"`)
	content, err := s.sending.hold(tag, body)
	return header, content, err
}

// takeTurn keeps a queue for each kind of file, so that the pages do not wait for a
// database, and bodies, which may be very large, are read one at a time.
func (s *server) takeTurn(ctx context.Context, name string) (done func(), err error) {
	turns := s.pageTurns
	if folderOf(name) == "bodies" {
		turns = s.bodyTurns
	} else if strings.HasPrefix(name, "data/") {
		turns = s.dataTurns
	}
	select {
	case turns <- struct{}{}:
		return func() { <-turns }, nil
	case <-ctx.Done():
		return nil, echo.ErrServiceUnavailable
	}
}

// read takes a folder for a missing file. Its result must not be changed.
func (s *server) read(name string) ([]byte, error) {
	file, err := s.files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if inMemory, ok := file.(interface{ Bytes() []byte }); ok {
		return inMemory.Bytes(), nil
	}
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

// folderOf gives the third part of data/<desk>/<folder>/<file>, or "".
func folderOf(name string) string {
	if parts := strings.Split(name, "/"); len(parts) == 4 && parts[0] == "data" {
		return parts[2]
	}
	return ""
}

// neverChanges is true of a file named by its hash, and of a full file of records.
// A full file of seals can change, in a reorganisation.
func neverChanges(name string, body []byte) bool {
	switch folderOf(name) {
	case "snapshots", "mandates", "bodies":
		return true
	case "records":
		return bytes.Count(body, []byte("\n")) == archive.LinesPerFile
	}
	return false
}

// isThisModule reports whether the loader's ?v= names the wasm module that the site has now.
func (s *server) isThisModule(name, version string) bool {
	if !strings.HasPrefix(name, "verifier/sealbook.wasm") || len(version) < 16 {
		return false
	}
	var build struct{ SHA256 string }
	text, _ := s.read("verifier/build.json")
	return json.Unmarshal(text, &build) == nil && strings.HasPrefix(build.SHA256, version)
}
