package gateway

import (
	"net/http"
	"strings"
)

// A handler answers a request, or gives the refusal to answer it with.
type handler func(http.ResponseWriter, *http.Request) *refusal

// posts are the routes at which the agent itself adds a record.
func (g *Gateway) posts() map[string]handler {
	return map[string]handler{
		"/entries":   g.postEntry,
		"/forecasts": g.postForecast,
	}
}

// route does not clean the path, as http.ServeMux would, since that answers with a redirect.
func (g *Gateway) route(w http.ResponseWriter, r *http.Request) {
	g.working.Add(1)
	defer g.working.Done()
	handle, refused := g.handlerOf(r), g.checkHost(r)
	switch {
	case refused != nil:
	case handle == nil:
		g.Site.ServeHTTP(w, r)
	default:
		if refused = g.checkClient(r); refused == nil {
			refused = g.answer(handle, w, r)
		}
	}
	if refused != nil {
		refused.send(w, r)
	}
}

func (g *Gateway) answer(handle handler, w http.ResponseWriter, r *http.Request) *refusal {
	ctx, release := g.withShares(r.Context())
	defer release()
	return handle(w, r.WithContext(ctx))
}

// handlerOf is nil for the site's paths.
func (g *Gateway) handlerOf(r *http.Request) handler {
	path, posts := r.URL.Path, g.posts()
	// A client's base URL often ends in /v1, and what is meant for the ledger must not reach the provider.
	own := path
	for strings.HasPrefix(own, "/v1/") {
		own = own[len("/v1"):]
	}
	post := strings.TrimRight(own, "/")
	switch {
	case posts[post] != nil:
		return only(http.MethodPost, posts[post])
	case strings.HasPrefix(own, "/calls/"):
		return only(http.MethodGet, g.findCall)
	case strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, "/to/") || r.Method == http.MethodPost || isWebSocket(r):
		return g.proxy
	}
	return nil
}

func only(method string, handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) *refusal {
		if r.Method != method {
			w.Header().Set("Allow", method)
			return refuse(http.StatusMethodNotAllowed, "this path takes only %s", method)
		}
		return handle(w, r)
	}
}

// proxy passes a request on to its upstream.
func (g *Gateway) proxy(w http.ResponseWriter, r *http.Request) *refusal {
	to, refused := g.targetOf(r)
	switch {
	case isWebSocket(r): // on this status alone, Codex falls back to HTTP at once
		return refuse(http.StatusUpgradeRequired, "a WebSocket cannot be recorded: use plain HTTP")
	case refused != nil:
		return refused
	case asksNothing(r, to):
		p := g.newReply(w, r)
		g.relay(p, r, to, nil)
		return p.finish()
	case r.Method == http.MethodGet && r.ContentLength == 0:
		return g.fetch(w, r, to)
	}
	return g.call(w, r, to)
}

func isWebSocket(r *http.Request) bool {
	return strings.Contains(strings.ToLower(r.Header.Get("Upgrade")), "websocket")
}

// checkRecording refuses a new call or entry while records cannot be written, or must not be.
func (g *Gateway) checkRecording() *refusal {
	if g.unrecorded.Load() > 0 {
		return ledgerDown
	}
	if g.Refuse != nil {
		if err := g.Refuse(); err != nil {
			return refuse(http.StatusServiceUnavailable, "%s", err)
		}
	}
	return nil
}
