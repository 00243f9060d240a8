// Package server serves a published site from an fs.FS. It knows no database
// and holds no key, and it compiles for GOOS=js.
//
//	GET /<path>                     the file, to any origin; / is index.html
//	GET /healthz                    200, or 503 while the files cannot be read
//	GET /metrics                    in Prometheus's format
//	GET /private/<desk>/<seq>.json  a record's private part, for "Authorization: Bearer <token>"
package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
)

// Options may all be left out.
type Options struct {
	// CSP is the Content-Security-Policy that the pages need. With none, they can load nothing.
	CSP string
	// Private gives a record's private part, or fs.ErrNotExist. It is asked only
	// for a request that carries Token, and never while Token is empty.
	Private func(ctx context.Context, desk base.Address, seq int64) ([]byte, error)
	Token   string
	// Metrics are served beside the server's own.
	Metrics prometheus.Gatherer
	// Log hears of failures, whose details no visitor is shown.
	Log *slog.Logger
}

type server struct {
	Options
	files      fs.FS
	compressed *gzipCache
	sending    *sending

	pageTurns, dataTurns, bodyTurns chan struct{}
}

// New gives the handler for a site's files. It reads only a few at a time, and keeps what
// slow readers have yet to take in the temporary folder, so its memory is bounded.
func New(files fs.FS, o Options) http.Handler {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	if o.CSP == "" {
		o.CSP = "default-src 'none'"
	}
	s := &server{
		Options: o, files: files, compressed: newGzipCache(), sending: &sending{contents: map[string]*content{}},
		pageTurns: make(chan struct{}, 4), dataTurns: make(chan struct{}, 4), bodyTurns: make(chan struct{}, 1),
	}
	measure, metrics := newMetrics(o.Metrics)

	e := echo.New()
	e.HTTPErrorHandler = s.fail
	e.Use(measure, middleware.RecoverWithConfig(middleware.RecoverConfig{DisablePrintStack: true}), s.headers)
	read := []string{http.MethodGet, http.MethodHead}
	e.Match(read, "/healthz", s.health)
	e.Match(read, "/metrics", echo.WrapHandler(metrics))
	e.Match(read, "/private/:desk/:file", s.private)
	e.Match(read, "/*", s.file, openToAll)
	e.OPTIONS("/*", preflight, openToAll)
	return e
}

func (s *server) headers(next echo.HandlerFunc) echo.HandlerFunc {
	policy := s.CSP + "; frame-ancestors 'none'"
	return func(c echo.Context) error {
		h := c.Response().Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store") // until a file says otherwise
		return next(c)
	}
}

func openToAll(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		h := c.Response().Header()
		h.Set("Access-Control-Allow-Origin", "*")
		h.Set("Access-Control-Expose-Headers", "ETag, Content-Range, Content-Encoding")
		h.Set("Cross-Origin-Resource-Policy", "cross-origin")
		return next(c)
	}
}

func preflight(c echo.Context) error {
	h := c.Response().Header()
	h.Set("Access-Control-Allow-Methods", "GET, HEAD")
	h.Set("Access-Control-Allow-Headers", "Range, If-None-Match, If-Range, Cache-Control, Pragma")
	h.Set("Access-Control-Max-Age", "86400")
	return c.NoContent(http.StatusNoContent)
}

func (s *server) health(c echo.Context) error {
	done, err := s.takeTurn(c.Request().Context(), archive.IndexPath)
	if err != nil {
		return err
	}
	defer done()
	if _, err := s.read(archive.IndexPath); err != nil {
		return err
	}
	return c.String(http.StatusOK, "ok\n")
}

func (s *server) private(c echo.Context) error {
	if s.Token == "" || s.Private == nil {
		return fs.ErrNotExist
	}
	scheme, token, _ := strings.Cut(c.Request().Header.Get("Authorization"), " ")
	given, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.Token))
	if subtle.ConstantTimeCompare(given[:], want[:]) != 1 || !strings.EqualFold(scheme, "Bearer") {
		c.Response().Header().Set("WWW-Authenticate", "Bearer")
		return echo.ErrUnauthorized
	}
	number, isJSON := strings.CutSuffix(c.Param("file"), ".json")
	seq, badSeq := strconv.ParseInt(number, 10, 64)
	desk, badDesk := base.ParseAddress(c.Param("desk"))
	if !isJSON || badSeq != nil || badDesk != nil {
		return fs.ErrNotExist
	}
	body, err := s.Private(c.Request().Context(), desk, seq)
	if err != nil {
		return err
	}
	return c.Blob(http.StatusOK, contentTypes[".json"], body)
}

// fail answers 404 only for a file that is known not to exist: a checker takes
// 404 for an answer, and tries again after a 503.
func (s *server) fail(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	status := http.StatusServiceUnavailable
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
		status = refusal.Code
	} else if errors.Is(err, fs.ErrNotExist) {
		status = http.StatusNotFound
	} else {
		s.Log.Error("cannot serve a file", "path", c.Request().URL.Path, "error", err)
	}
	if status == http.StatusNotFound && strings.Contains(c.Request().Header.Get("Accept"), "text/html") {
		if page, err := s.read("404.html"); err == nil {
			// The page carries its own policy, which allows the script that finds the site's root.
			c.Response().Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
			_ = c.HTMLBlob(status, page)
			return
		}
	}
	_ = c.String(status, http.StatusText(status)+"\n")
}
