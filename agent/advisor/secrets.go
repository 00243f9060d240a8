package advisor

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/internal/config"
)

const (
	hidden = "[secret]"
	// Anything shorter is a placeholder, and may be a word of an honest answer.
	shortestSecret = 8
	maxDetail      = 400 // characters
)

// publicSegments stand in providers' published URLs, and may be words of an answer or of a model's name.
var publicSegments = []string{"accounts", "anthropic", "completions", "deployments", "endpoints", "inference", "locations", "openrouter", "projects"}

// secrets are all that a request carries which could be a credential. An endpoint, or a proxy before it, may echo any of them.
type secrets struct {
	all     []string
	pattern *regexp.Regexp // nil if there are none
}

func secretsOf(e config.Endpoint) *secrets {
	all := []string{e.Key}
	if e.Key != "" && len(e.Key) < shortestSecret {
		all = append(all, "Bearer "+e.Key)
	}
	if u, err := url.Parse(e.URL); err == nil {
		if password, _ := u.User.Password(); u.User != nil {
			all = append(all, u.User.Username(), password, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
		}
		for name, values := range u.Query() {
			if len(values[0]) < shortestSecret {
				all = append(all, name+"="+values[0])
			} else if name != "api-version" {
				all = append(all, values[0])
			}
		}
		// The whole path covers a key that is too short to be looked for alone.
		all = append(all, strings.TrimSuffix(u.Path, "/"))
		for segment := range strings.SplitSeq(u.Path, "/") {
			if !strings.Contains(e.Name, segment) && !slices.Contains(publicSegments, segment) {
				all = append(all, segment)
			}
		}
	}
	s := &secrets{all: slices.DeleteFunc(all, func(secret string) bool { return len(secret) < shortestSecret })}
	var patterns []string
	for _, secret := range s.all {
		patterns = append(patterns, anySpelling(secret))
	}
	if patterns != nil {
		s.pattern = regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
		s.pattern.Longest()
	}
	return s
}

// anySpelling matches a secret as it is, and as JSON or a URL would escape it, any number of times.
func anySpelling(secret string) string {
	var pattern strings.Builder
	for _, c := range secret {
		var escaped string
		for _, b := range []byte(string(c)) {
			escaped += fmt.Sprintf(`%%(?:25)*%02x`, b)
		}
		fmt.Fprintf(&pattern, `(?:\\*%s|%s|\\+u%04x)`, regexp.QuoteMeta(string(c)), escaped, c)
	}
	return pattern.String()
}

// hide takes the secrets out of a text that is otherwise kept word for word.
func (s *secrets) hide(text string) string {
	if text = strings.ToValidUTF8(text, "\ufffd"); s.pattern == nil {
		return text
	}
	return s.pattern.ReplaceAllLiteralString(text, hidden)
}

// in reports whether a body holds a secret.
func (s *secrets) in(body []byte) bool { return s.pattern != nil && s.pattern.Match(body) }

// keyLike is a run of the characters that keys, and masks over them, are made of.
var keyLike = regexp.MustCompile(`[\w*…•+=.-]{8,}`)

// detail makes a provider's words fit for a line of the owner's log. A refused key is often quoted in part, so parts go too.
func (s *secrets) detail(text string) string {
	// Far more than is shown, so that no secret is cut in two before it is found.
	const searched = 64 << 10
	return shorten(keyLike.ReplaceAllStringFunc(s.hide(text[:min(len(text), searched)]), func(word string) string {
		if slices.ContainsFunc(s.all, func(secret string) bool { return !strings.HasPrefix(secret, "/") && quotes(word, secret) }) {
			return hidden
		}
		return word
	}))
}

// quotes reports whether a word holds a stretch of a secret, or masks all but its end.
func quotes(word, secret string) bool {
	for i := 0; i+shortestSecret <= len(secret); i++ {
		if strings.Contains(word, secret[i:i+shortestSecret]) {
			return true
		}
	}
	const shownAtEnd = 3
	word = strings.TrimRight(word, ".")
	return (strings.ContainsAny(word, "*…•") || strings.Contains(word, "..")) && strings.HasSuffix(word, secret[len(secret)-shownAtEnd:])
}

// shorten keeps what fits in a line of a log or a notice.
func shorten(text string) string {
	characters := []rune(strings.Join(strings.Fields(text), " "))
	return string(characters[:min(len(characters), maxDetail)])
}
