package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// An Upstream is a provider that calls are passed on to.
type Upstream struct {
	Name string // "" for the plain upstream
	URL  *url.URL
	Key  string // what it gets in place of the gateway's token
	// Signs says that it signs its answers. Key then also serves to fetch signatures after a restart, even with no token.
	Signs bool
}

// Prefix is the gateway's path that stands for the upstream's URL.
func (u Upstream) Prefix() string {
	if u.Name == "" {
		return "/v1"
	}
	return "/to/" + u.Name
}

func (u Upstream) keyVariable() string {
	if u.Name == "" {
		return EnvUpstreamKey
	}
	return EnvUpstreamKey + "_" + strings.ToUpper(strings.ReplaceAll(u.Name, "-", "_"))
}

var upstreamName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// ParseUpstream reads a provider's base URL, or NAME=URL. Its error does not repeat the URL, which may hold a key.
func ParseUpstream(text string) (u Upstream, err error) {
	text = strings.TrimSpace(text)
	if name, rest, named := strings.Cut(text, "="); named && !strings.Contains(name, "://") {
		if !upstreamName.MatchString(name) {
			return u, errors.New("in NAME=URL, the name must be letters, digits, - and _, such as gemini")
		}
		u.Name, text = name, rest
	}
	u.URL, err = url.Parse(text)
	switch {
	case err != nil || u.URL.Scheme != "http" && u.URL.Scheme != "https" || u.URL.Hostname() == "":
		return Upstream{}, errNoURL
	case u.URL.User != nil:
		return Upstream{}, fmt.Errorf("the upstream's URL must hold no user or password: the client sends the key, or %s holds it", u.keyVariable())
	}
	return u, nil
}

var errNoURL = errors.New("the upstream must be the provider's base URL, such as https://api.openai.com/v1")

func parseUpstreams(texts []string) (upstreams []Upstream, err error) {
	if len(texts) == 0 {
		return nil, errNoURL
	}
	for _, text := range texts {
		u, err := ParseUpstream(text)
		if err != nil {
			return nil, err
		}
		// Names that differ only in case would share a key.
		switch taken := slices.ContainsFunc(upstreams, func(other Upstream) bool { return other.keyVariable() == u.keyVariable() }); {
		case taken && u.Name == "":
			return nil, errors.New("only one upstream can have no name: write the others as NAME=URL")
		case taken:
			return nil, fmt.Errorf("two upstreams are named %s", u.Name)
		}
		upstreams = append(upstreams, u)
	}
	return upstreams, nil
}

// A target is where one request goes.
type target struct {
	Upstream
	path    string   // what follows the upstream's URL, with no slash before it
	address *url.URL // the whole URL
}

// lastVersion finds such an end of a path as /v1 or /v1beta.
var lastVersion = regexp.MustCompile(`/v\d\w*$`)

// targetOf gives <upstream>/X for /v1/X or /to/NAME/X. It refuses any X that some server
// could read as leading elsewhere, such as by decoding it twice or taking \ for /.
func (g *Gateway) targetOf(r *http.Request) (target, *refusal) {
	at := slices.IndexFunc(g.Upstreams, func(u Upstream) bool { return strings.HasPrefix(r.URL.Path+"/", u.Prefix()+"/") })
	if at < 0 {
		return target{}, g.noSuchPath()
	}
	u := g.Upstreams[at]
	escaped, plain := strings.CutPrefix(r.URL.EscapedPath(), u.Prefix())
	path := strings.TrimPrefix(r.URL.Path, u.Prefix())
	switch {
	case strings.Contains(path, "//"):
		return target{}, refuse(http.StatusBadRequest, `the path holds "//": take the last slash off the client's base URL`)
	case !plain || escaped != "" && escaped[0] != '/' || strings.Contains(path, "..") || strings.ContainsAny(path, `\%`) ||
		strings.ContainsFunc(path, unicode.IsControl):
		return target{}, refuse(http.StatusBadRequest, `the path must not hold "..", "\" or an escaped "%%"`)
	case u.Name == "" && len(path) <= 1:
		return target{}, refuse(http.StatusBadRequest, "the path after /v1/ must not be empty")
	}

	root, escapedRoot := strings.TrimRight(u.URL.Path, "/"), strings.TrimRight(u.URL.EscapedPath(), "/")
	// Some clients add the API's version to a base URL that has it. No provider's path has it twice.
	for version := lastVersion.FindString(escapedRoot); version != "" && strings.HasPrefix(escaped, version+"/"); {
		path, escaped = path[len(version):], escaped[len(version):]
	}
	address := *u.URL
	address.Path, address.RawPath = root+path, escapedRoot+escaped
	address.RawQuery = g.queryFor(u, r)
	return target{u, strings.TrimPrefix(path, "/"), &address}, nil
}

// queryFor joins the upstream's query and the client's. Where the client gave the token as key, the upstream's key takes its place.
func (g *Gateway) queryFor(u Upstream, r *http.Request) string {
	var parameters []string
	for parameter := range strings.SplitSeq(u.URL.RawQuery+"&"+r.URL.RawQuery, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		value, _ = url.QueryUnescape(value)
		switch isToken := g.Token != "" && g.isToken(value); {
		case isToken && name == keyParameter && u.Key != "" && !g.hasTokenHeader(r):
			parameters = append(parameters, name+"="+url.QueryEscape(u.Key))
		case !isToken && parameter != "":
			parameters = append(parameters, parameter)
		}
	}
	return strings.Join(parameters, "&")
}

// noSuchPath names the base URLs that a client can be given.
func (g *Gateway) noSuchPath() *refusal {
	var prefixes []string
	for _, u := range g.Upstreams {
		prefixes = append(prefixes, u.Prefix())
	}
	return refuse(http.StatusNotFound, "no upstream has this path: end the client's base URL with %s", strings.Join(prefixes, " or "))
}
