package gateway

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// upstreamURL gives <upstream>/X for /v1/X. It refuses any X that some server could
// read as leading elsewhere, such as by decoding it twice or taking \ for /.
func (g *Gateway) upstreamURL(r *http.Request) (*url.URL, *refusal) {
	path := strings.TrimPrefix(r.URL.Path, "/v1")
	escaped, plain := strings.CutPrefix(r.URL.EscapedPath(), "/v1/")
	if !plain || escaped == "" || strings.Contains(path, "..") || strings.Contains(path, "//") || strings.ContainsAny(path, `\%`) || strings.ContainsFunc(path, unicode.IsControl) {
		return nil, refuse(http.StatusBadRequest, `the path after /v1/ must not be empty, or hold "..", "//", "\" or an escaped "%%"`)
	}
	to := *g.Upstream
	to.Path, to.RawPath = strings.TrimRight(to.Path, "/")+path, strings.TrimRight(to.EscapedPath(), "/")+"/"+escaped
	parameters := slices.DeleteFunc(strings.Split(to.RawQuery+"&"+r.URL.RawQuery, "&"), func(parameter string) bool {
		_, value, _ := strings.Cut(parameter, "=")
		value, _ = url.QueryUnescape(value)
		return parameter == "" || g.Token != "" && value == g.Token
	})
	to.RawQuery = strings.Join(parameters, "&")
	return &to, nil
}

// upstreamRequest is the client's request, with the same body, for the upstream.
func (g *Gateway) upstreamRequest(ctx context.Context, r *http.Request, to *url.URL, body []byte) *http.Request {
	header := endToEnd(r.Header)
	header.Set("Accept-Encoding", "identity") // the record must hold what the client reads
	header.Del("Expect")
	if _, named := header["User-Agent"]; !named {
		header.Set("User-Agent", "sealbook")
	}
	if g.Token != "" {
		g.swapKey(header)
	}
	out := &http.Request{Method: r.Method, URL: to, Header: header, ContentLength: int64(len(body))}
	if len(body) > 0 {
		open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		out.Body, _ = open()
		// With GetBody, net/http tries again when nothing was sent. With one of
		// these headers too it may send a call twice, and there is one record.
		if header["Idempotency-Key"] == nil && header["X-Idempotency-Key"] == nil {
			out.GetBody = open
		}
	}
	return out.WithContext(ctx)
}

// swapKey puts the provider's key where the client put the token.
func (g *Gateway) swapKey(header http.Header) {
	for name, values := range header {
		isKey := slices.Contains(keyHeaders, name)
		switch {
		case isKey && g.isToken(values[0]) && g.UpstreamKey != "" && name == "Authorization":
			header.Set(name, "Bearer "+g.UpstreamKey)
		case isKey && g.isToken(values[0]) && g.UpstreamKey != "":
			header.Set(name, g.UpstreamKey)
		case isKey || slices.ContainsFunc(values, g.isToken):
			delete(header, name)
		}
	}
}

// endToEnd copies a header, but for the fields that are about one connection.
func endToEnd(header http.Header) http.Header {
	kept := header.Clone()
	for _, list := range header["Connection"] {
		for name := range strings.SplitSeq(list, ",") {
			kept.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range []string{"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade"} {
		delete(kept, name)
	}
	return kept
}

// replyHeader is the upstream's header as the client gets it. The reply comes from the site's own
// origin, so it may not be run as a page, set that origin's cookies or open it to other origins.
func replyHeader(upstream http.Header, hidden credentials) http.Header {
	header := endToEnd(upstream)
	for name, values := range header {
		if slices.Contains([]string{"Set-Cookie", "Alt-Svc", "Strict-Transport-Security", CallHeader}, name) || strings.HasPrefix(name, "Access-Control-") ||
			hidden != nil && hidden.foundIn([]byte(strings.Join(values, ","))) {
			delete(header, name)
		}
	}
	header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), "application/octet-stream"))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	return header
}

// listModels passes on the one request that is not recorded. It asks no model anything, and many clients start with it.
func (g *Gateway) listModels(w http.ResponseWriter, r *http.Request) *refusal {
	to, refused := g.upstreamURL(r)
	if refused != nil {
		return refused
	}
	return g.relay(w, r, to, nil).finish()
}
