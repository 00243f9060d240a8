package gateway

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// minCredential is the length of the shortest credential that is looked for. Local
// servers are given keys such as "ollama" and "none", which are also ordinary words.
const minCredential = 8

// placeholders are the longer keys that local servers' guides tell clients to give. They are words of ordinary prompts too.
var placeholders = []string{"anything", "lm-studio", "not-needed", "placeholder", "whatever"}

// credentials are the spellings of some secrets: as they are, escaped for JSON and for a URL, and abridged as in providers' errors.
type credentials [][]byte

func (c *credentials) add(secret string) {
	if len(secret) < minCredential || slices.Contains(placeholders, secret) {
		return
	}
	quoted, _ := json.Marshal(secret) // a string always can be
	inJSON := string(quoted[1 : len(quoted)-1])
	end := secret[len(secret)-4:]
	for _, spelling := range []string{secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), url.QueryEscape(secret), "***" + end, "..." + end} {
		if !slices.ContainsFunc(*c, func(known []byte) bool { return string(known) == spelling }) {
			*c = append(*c, []byte(spelling))
		}
	}
}

// addNamed adds the values of those headers or query parameters whose names say that they are secret.
func (c *credentials) addNamed(fields map[string][]string) {
	for name, values := range fields {
		if !isSecretName(strings.ToLower(name)) {
			continue
		}
		for _, value := range values {
			c.add(withoutScheme(value))
			if strings.HasPrefix(value, "Basic ") {
				pair, _ := base64.StdEncoding.DecodeString(withoutScheme(value))
				_, password, _ := strings.Cut(string(pair), ":")
				c.add(password)
			}
		}
	}
}

// addPath adds a key in the upstream's path, which an error page may quote. A segment
// alone counts only if it could be no word, and is not a model's name, as it is on Azure.
func (c *credentials) addPath(path string) {
	const longestWord = 15
	before := ""
	for segment := range strings.SplitSeq(path, "/") {
		switch {
		case len(segment) < minCredential || before == "deployments" || before == "models" || segment == "deployments":
		case len(segment) > longestWord && strings.ContainsAny(segment, "0123456789"):
			c.add(segment)
		default:
			whole := strings.TrimRight(path, "/") + "/"
			*c = append(*c, []byte(whole), []byte(strings.ReplaceAll(whole, "/", `\/`)))
		}
		before = segment
	}
}

func isSecretName(name string) bool {
	if strings.Contains(name, "idempotency") {
		return false
	}
	for _, word := range []string{"auth", "key", "token", "secret", "password", "cookie", "signature"} {
		if strings.Contains(name, word) {
			return true
		}
	}
	return name == "sig" || name == "code"
}

// credentialsOf gives every secret that a request or the gateway holds, none of which may be stored.
func (g *Gateway) credentialsOf(r *http.Request) credentials {
	c := g.hiddenFromClients()
	c.add(g.Token)
	c.addNamed(r.Header)
	c.addNamed(r.URL.Query())
	cookies, _ := http.ParseCookie(r.Header.Get("Cookie"))
	for _, cookie := range cookies {
		c.add(cookie.Value)
	}
	return c
}

// hiddenFromClients gives the secrets that the gateway sends to the upstream, and its clients must not learn.
func (g *Gateway) hiddenFromClients() (c credentials) {
	for _, u := range g.Upstreams {
		c.add(u.Key)
		c.addNamed(u.URL.Query())
		c.addPath(u.URL.Path)
	}
	return c
}

func (c credentials) foundIn(data []byte) bool {
	return slices.ContainsFunc(c, func(secret []byte) bool { return bytes.Contains(data, secret) })
}

// foundInPieces is for a stream, whose text comes a little in each event, and which a
// page puts together again. It joins the strings of all JSON members that share a name.
func (c credentials) foundInPieces(stream []byte) bool {
	if len(c) == 0 {
		return false
	}
	joined := map[string]*bytes.Buffer{}
	for line := range bytes.Lines(stream) {
		var name []byte
		for between, text, rest := nextString(line); rest != nil; between, text, rest = nextString(rest) {
			if string(bytes.TrimSpace(between)) != ":" {
				name = text
				continue
			}
			if joined[string(name)] == nil {
				joined[string(name)] = new(bytes.Buffer)
			}
			joined[string(name)].Write(text)
		}
	}
	for _, text := range joined {
		if c.foundIn(text.Bytes()) {
			return true
		}
	}
	return false
}

// nextString cuts JSON around the text of its first string, which stays escaped. With none, after is nil.
func nextString(data []byte) (before, text, after []byte) {
	before, data, _ = bytes.Cut(data, []byte(`"`))
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return before, data[:i], data[i+1:]
		}
	}
	return before, nil, nil
}

// mask overwrites each secret in data with asterisks, and reports whether there was any.
func (c credentials) mask(data []byte) (found bool) {
	for _, secret := range c {
		for rest := data; ; {
			at := bytes.Index(rest, secret)
			if at < 0 {
				break
			}
			rest, found = rest[at+copy(rest[at:], strings.Repeat("*", len(secret))):], true
		}
	}
	return found
}

// partial is the length of the longest end of data that could be the start of a secret.
func (c credentials) partial(data []byte) (longest int) {
	for _, secret := range c {
		for n := min(len(secret)-1, len(data)); n > longest; n-- {
			if bytes.HasSuffix(data, secret[:n]) {
				longest = n
			}
		}
	}
	return longest
}
