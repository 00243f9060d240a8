package gateway

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A refusal is an answer of the gateway's own, in place of the upstream's.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// send uses a form of error that the client shows to its user: Ollama's, or else one that OpenAI's, Anthropic's and Gemini's clients all read.
func (r *refusal) send(w http.ResponseWriter, to *http.Request) {
	message := "sealbook gateway: " + r.message
	if ollamaPath.MatchString(to.URL.Path) {
		sendJSON(w, r.status, map[string]string{"error": message})
		return
	}
	sendJSON(w, r.status, map[string]any{"type": "error", "error": map[string]string{"type": "sealbook_gateway", "message": message}})
}

var ollamaPath = regexp.MustCompile(`/api/[a-z]+$`)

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
	if g.Token != "" || isLoopback(host) || slices.Contains(containerHosts, strings.ToLower(host)) {
		return nil
	}
	return refuse(http.StatusForbidden, "the Host must be localhost, a loopback address or %s: for any other name, set %s",
		containerHosts[0], EnvToken)
}

// containerHosts are a container's names for the machine that it runs on. Nobody can register a name under .internal.
var containerHosts = []string{"host.docker.internal", "host.containers.internal"}

// keyHeaders are where providers' clients put their API key.
var keyHeaders = []string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key"}

// keyParameter is where Gemini's clients may put it in the query.
const keyParameter = "key"

func (g *Gateway) checkClient(r *http.Request) *refusal {
	switch {
	case g.Token == "" && isFromPage(r):
		return refuse(http.StatusForbidden, "without %s, a request from a web page is refused, since any page could send it", EnvToken)
	case g.Token != "" && !g.hasTokenHeader(r) && !g.isToken(r.URL.Query().Get(keyParameter)):
		return refuse(http.StatusUnauthorized, "give the value of %s as the API key", EnvToken)
	}
	return nil
}

// isFromPage also knows a page's GET, such as for an image, which has no Origin. "none" is an address that the user typed.
func isFromPage(r *http.Request) bool {
	_, hasOrigin := r.Header["Origin"]
	site := r.Header.Get("Sec-Fetch-Site")
	return hasOrigin || site != "" && site != "none"
}

func (g *Gateway) hasTokenHeader(r *http.Request) bool {
	return slices.ContainsFunc(keyHeaders, func(name string) bool { return g.isToken(r.Header.Get(name)) })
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
