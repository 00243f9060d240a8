package gateway

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A file that holds a credential is discarded for good, and one that is missed is published.
// So these rules must tell what authenticates from what is only named like it.

// The ends of the names of headers, parameters and cookies, in lower case and with only their letters.
var (
	// These always hold a credential.
	secretNames = []string{
		"authorization", "secret", "password", "apikey", "accesskey", "authkey", "secretkey", "subscriptionkey",
		"apitoken", "accesstoken", "authtoken", "securitytoken", "sessiontoken",
	}
	// These hold one if the value could be no word.
	doubtfulNames = []string{"key", "token", "auth", "signature", "credential", "jwt"}
	// These never do.
	harmlessNames = []string{
		"idempotencykey", "cachekey", "partitionkey", "routingkey", "publickey", "websocketkey", "sortkey",
		"idempotencytoken", "pagetoken", "nexttoken", "continuationtoken",
	}
)

var (
	notLetter = regexp.MustCompile(`[^a-z]+`)
	// A trading agent's "token" is as likely to be an asset.
	evmAddress = regexp.MustCompile(`^0x[0-9a-fA-F]{40}$`)
)

func authenticates(name, value string) bool {
	name = notLetter.ReplaceAllString(strings.ToLower(name), "")
	endsIn := func(ends []string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(name, end) })
	}
	switch {
	case endsIn(secretNames) || name == keyParameter:
		return true
	case endsIn(harmlessNames):
		return false
	case endsIn(doubtfulNames) || name == "sig" || name == "code": // Azure's names
		return couldBeNoWord(value)
	}
	return false
}

func couldBeNoWord(value string) bool {
	return (len(value) >= 16 || len(value) >= 12 && hasDigit(value)) && !strings.Contains(value, " ") && !evmAddress.MatchString(value)
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// secretsOfRequest gives the credentials in a request's headers, cookies and query.
func secretsOfRequest(r *http.Request) []string {
	secrets := append(secretsOfFields(r.Header), secretsOfFields(r.URL.Query())...)
	for _, cookie := range r.Cookies() {
		// A session's cookie may have any name.
		if authenticates(cookie.Name, cookie.Value) || couldBeNoWord(cookie.Value) && (hasDigit(cookie.Value) || isSession(cookie.Name)) {
			secrets = append(secrets, cookie.Value)
		}
	}
	return secrets
}

func isSession(cookie string) bool { return strings.Contains(strings.ToLower(cookie), "sess") }

func secretsOfFields(fields map[string][]string) (secrets []string) {
	for name, values := range fields {
		for _, value := range values {
			secrets = append(secrets, secretsOfField(name, value)...)
		}
	}
	return secrets
}

func secretsOfField(name, value string) (secrets []string) {
	// A router's settings, such as Portkey's, come as JSON with the providers' keys inside.
	if settings := gjson.Parse(value); settings.Type == gjson.JSON && gjson.Valid(value) {
		secrets = secretsOfSettings(name, settings, deepestSetting)
	}
	if bare := withoutScheme(value); authenticates(name, bare) || strings.HasPrefix(bare, keyPrefix) && couldBeNoWord(bare) {
		secrets = append(secrets, bare)
	}
	// Providers have schemes of their own, such as Token, Key and Api-Key.
	words := strings.Fields(value)
	if len(words) != 2 {
		return secrets
	}
	scheme, secret := words[0], words[1]
	isStandard := withoutScheme(value) != value && couldBeNoWord(secret) // and so is not "Basic materials"
	if !isStandard && !authenticates(name, secret) {
		return secrets
	}
	pair := secret
	if strings.EqualFold(scheme, "Basic") {
		decoded, _ := base64.StdEncoding.DecodeString(secret)
		pair = string(decoded)
	}
	user, password, _ := strings.Cut(pair, ":")
	return append(secrets, secret, cmp.Or(password, user))
}

// deepestSetting bounds the search, since each level of a header's JSON is read again.
const deepestSetting = 8

func secretsOfSettings(name string, settings gjson.Result, depth int) (secrets []string) {
	// Among settings, "key" alone is as likely to name one of them.
	if text := withoutScheme(settings.Str); authenticates(name, text) && (name != keyParameter || couldBeNoWord(text)) {
		secrets = []string{text}
	}
	if settings.Type == gjson.JSON && depth > 0 {
		settings.ForEach(func(member, value gjson.Result) bool {
			secrets = append(secrets, secretsOfSettings(cmp.Or(member.Str, name), value, depth-1)...)
			return true
		})
	}
	return secrets
}

// keyPrefix starts the API keys of most providers.
const keyPrefix = "sk-"

var (
	// A word, a version and a model's name have no run of letters and digits as long as a key's.
	longRun = regexp.MustCompile(`[A-Za-z0-9]{16}|^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// A model's name has a part that starts with a number: its version, size or date.
	numberedPart = regexp.MustCompile(`[-_.]v?[0-9]`)
	// The segment of a path after one of these is a name, which answers may repeat.
	collections = []string{"accounts", "deployments", "endpoints", "engines", "models", "projects", "serving-endpoints", "workspaces"}
	keyLabels   = []string{"k", "key", "apikey", "api-key", "token", "secret"}
)

// secretsOfURL gives the keys in an upstream's URL, which an error page may quote.
func secretsOfURL(u *url.URL) []string {
	secrets, before := secretsOfFields(u.Query()), ""
	for segment := range strings.SplitSeq(u.Path, "/") {
		if slices.Contains(keyLabels, before) || looksLikeKey(segment) && !slices.Contains(collections, before) {
			secrets = append(secrets, segment)
		}
		before = segment
	}
	return secrets
}

func looksLikeKey(segment string) bool {
	switch {
	case strings.HasPrefix(segment, keyPrefix):
		return true
	case longRun.MatchString(segment):
		return hasDigit(segment) || segment != strings.ToLower(segment)
	}
	return len(segment) >= 16 && hasDigit(segment) && !numberedPart.MatchString(segment)
}
