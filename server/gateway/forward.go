package gateway

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
)

// upstreamRequest is the client's request, with the same body, for the upstream.
func (g *Gateway) upstreamRequest(ctx context.Context, r *http.Request, to target, body []byte) *http.Request {
	header := endToEnd(r.Header)
	header.Set("Accept-Encoding", "identity") // the record must hold what the client reads
	header.Del("Expect")
	header.Del(RunHeader)
	if _, named := header["User-Agent"]; !named {
		header.Set("User-Agent", "sealbook")
	}
	if g.Token != "" {
		g.swapKey(header, to.Key)
	}
	out := &http.Request{Method: r.Method, URL: to.address, Header: header, ContentLength: int64(len(body))}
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
func (g *Gateway) swapKey(header http.Header, key string) {
	for name, values := range header {
		isKey := slices.Contains(keyHeaders, name)
		switch {
		case isKey && g.isToken(values[0]) && key != "" && name == "Authorization":
			header.Set(name, "Bearer "+key)
		case isKey && g.isToken(values[0]) && key != "":
			header.Set(name, key)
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

// keySent is the API key that the upstream gets.
func (g *Gateway) keySent(r *http.Request, to target) string {
	if g.Token != "" {
		return to.Key
	}
	for _, name := range keyHeaders {
		if value := r.Header.Get(name); value != "" {
			return withoutScheme(value)
		}
	}
	return r.URL.Query().Get(keyParameter)
}
