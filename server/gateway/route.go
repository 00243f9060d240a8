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
		"/entries": g.postEntry,
	}
}

// route does not clean the path, as http.ServeMux would, since that answers with a redirect.
func (g *Gateway) route(w http.ResponseWriter, r *http.Request) {
	g.working.Add(1)
	defer g.working.Done()
	handle, refused := g.handlerOf(r), g.checkHost(r)
	switch {
	case refused != nil:
	case handle == nil && r.URL.Path == "/metrics" && g.Metrics != nil:
		g.Metrics.ServeHTTP(w, r)
	case handle == nil:
		g.Site.ServeHTTP(w, r)
	default:
		if refused = g.checkClient(r); refused == nil {
			refused = handle(w, r)
		}
	}
	if refused != nil {
		refused.send(w, r)
	}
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
	case strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, "/to/") || r.Method == http.MethodPost:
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
	case refused != nil:
		return refused
	case r.Method == http.MethodGet && strings.HasPrefix(to.path+"/", "models/"):
		return g.relay(w, r, to, nil).finish()
	case r.Method != http.MethodPost:
		return refuse(http.StatusMethodNotAllowed, "this path takes only POST")
	}
	return g.call(w, r, to)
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
