package gateway

import (
	"bytes"
	"encoding/hex"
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
var placeholders = []string{
	"anything", "lm-studio", "lmstudio", "llama.cpp", "localhost", "not-needed", "not needed", "not-required", "not-used",
	"placeholder", "required", "sk-no-key-required", "whatever",
}

// credentials are the spellings of some secrets: as they are, and escaped for JSON and for a URL.
type credentials [][]byte

func credentialsFrom(secrets []string) (c credentials) {
	for _, secret := range secrets {
		if !isLookedFor(secret) {
			continue
		}
		quoted, _ := json.Marshal(secret) // a string always can be
		inJSON := string(quoted[1 : len(quoted)-1])
		for _, spelling := range []string{secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), url.QueryEscape(secret)} {
			if !slices.ContainsFunc(c, func(known []byte) bool { return string(known) == spelling }) {
				c = append(c, []byte(spelling))
			}
		}
	}
	return c
}

// credentialsAt is for a response. An error's may have a secret's end, as providers
// abridge a key that they refuse. In any other text that could be a word.
func credentialsAt(status int, secrets []string) credentials {
	c := credentialsFrom(secrets)
	for _, secret := range secrets {
		if status >= http.StatusBadRequest && isLookedFor(secret) {
			end := secret[len(secret)-4:]
			c = append(c, []byte("***"+end), []byte("..."+end))
		}
	}
	return c
}

func isLookedFor(secret string) bool {
	return len(secret) >= minCredential && !slices.Contains(placeholders, strings.ToLower(secret))
}

// ownSecrets are those that the gateway sends to its upstreams, and its clients must not learn.
func ownSecrets(upstreams []Upstream) (secrets []string) {
	for _, u := range upstreams {
		secrets = append(append(secrets, u.Key), secretsOfURL(u.URL)...)
	}
	return secrets
}

// secretsOf gives every secret that a request or the gateway holds, none of which may be stored.
func (g *Gateway) secretsOf(r *http.Request) []string {
	return append(append(secretsOfRequest(r), g.Token), g.hidden...)
}

func (c credentials) foundIn(data []byte) bool {
	found := func(data []byte) bool {
		return slices.ContainsFunc(c, func(secret []byte) bool { return bytes.Contains(data, secret) })
	}
	return found(data) || len(c) > 0 && bytes.Contains(data, escapeStart) && found(unescapeASCII(data))
}

var escapeStart = []byte(`\u00`)

// unescapeASCII undoes such escapes as \u002B, which some JSON writers use for the + and = of a key.
func unescapeASCII(data []byte) []byte {
	plain := make([]byte, 0, len(data))
	for {
		before, after, _ := bytes.Cut(data, escapeStart)
		plain = append(plain, before...)
		if len(after) < 2 {
			return append(plain, after...)
		}
		plain, _ = hex.AppendDecode(plain, after[:2]) // what is no escape adds nothing
		data = after[2:]
	}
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

func (c credentials) longest() (length int) {
	for _, secret := range c {
		length = max(length, len(secret))
	}
	return length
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
