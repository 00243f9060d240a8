package gateway

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A refusal is an answer of the gateway's own, in place of the upstream's.
type refusal struct {
	status  int
	message string
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// send uses the form of error that OpenAI's and Anthropic's clients both show to their users.
func (r *refusal) send(w http.ResponseWriter) {
	sendJSON(w, r.status, map[string]any{"type": "error", "error": map[string]string{"type": "sealbook_gateway", "message": "sealbook gateway: " + r.message}})
}

func sendJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it fails only if the client has gone
}

// checkHost keeps a web page from reaching a gateway that has no token, under a name of the page's own that leads to loopback.
func (g *Gateway) checkHost(r *http.Request) *refusal {
	host := (&url.URL{Host: r.Host}).Hostname()
	if g.Token != "" || strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() {
		return nil
	}
	return refuse(http.StatusForbidden, "without %s, the Host must be localhost or a loopback address", EnvToken)
}

// keyHeaders are where providers' clients put their API key.
var keyHeaders = []string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key"}

func (g *Gateway) checkClient(r *http.Request) *refusal {
	switch _, fromPage := r.Header["Origin"]; {
	case g.Token == "" && fromPage:
		return refuse(http.StatusForbidden, "without %s, a request with an Origin header is refused, since any web page could send it", EnvToken)
	case g.Token != "" && !slices.ContainsFunc(keyHeaders, func(name string) bool { return g.isToken(r.Header.Get(name)) }):
		return refuse(http.StatusUnauthorized, "give the value of %s as the API key", EnvToken)
	}
	return nil
}

func (g *Gateway) isToken(headerValue string) bool {
	given, wanted := sha256.Sum256([]byte(withoutScheme(headerValue))), sha256.Sum256([]byte(g.Token))
	return subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

// withoutScheme takes "Bearer " or "Basic " from the front of a header's value.
func withoutScheme(value string) string {
	if scheme, rest, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Basic") {
		return strings.TrimSpace(rest)
	}
	return value
}

func readBody(w http.ResponseWriter, r *http.Request) (body []byte, _ *refusal) {
	var err error
	switch {
	case r.ContentLength > maxBody:
		err = new(http.MaxBytesError)
	case r.ContentLength >= 0:
		body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, body)
	default:
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	}
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the request is over the limit of %d MiB", maxBody>>20)
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "the request's body did not arrive whole")
	}
	return body, nil
}
