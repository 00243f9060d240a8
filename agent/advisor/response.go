package advisor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A response is what came of one request. Providers differ in the type of nearly
// every member, so it is read from plain JSON values, and what is odd is left out.
type response struct {
	Answer
	status           int // HTTP's, or that of an error inside a response with status 200
	completionTokens int64
	requiresMembers  bool // the request set provider.require_parameters
	secrets          *secrets
}

// malformed reports whether the endpoint refused the request itself, and so gave no answer and charged for none.
func (r *response) malformed() bool {
	// OpenRouter says "not found" when it must honour every member, and no provider of the model takes them all.
	unrouted := r.status == http.StatusNotFound && r.requiresMembers
	return r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity || unrouted
}

// at follows keys through objects. Where it finds a list it takes the first item.
func at(v any, keys ...string) any {
	for _, key := range keys {
		if list, ok := v.([]any); ok && len(list) > 0 {
			v = list[0]
		}
		object, _ := v.(map[string]any)
		v = object[key]
	}
	return v
}

func textAt(v any, keys ...string) string {
	text, _ := at(v, keys...).(string)
	return text
}

func numberAt(v any, keys ...string) int64 {
	n, _ := at(v, keys...).(float64)
	return int64(min(max(n, 0), 1<<53))
}

func decode(body []byte) (v any) {
	if json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &v) != nil {
		return nil
	}
	return v
}

// read takes a response with status 200.
func (r *response) read(body []byte) {
	v := decode(body)
	message := at(v, "choices", "message")
	if message == nil {
		// Some gateways send their upstream's failure with status 200.
		if code := statusIn(v); code != 0 {
			r.refused(code, body)
		} else {
			r.Error, r.ProviderError = "the endpoint's response held no answer", r.secrets.detail(reasonIn(body))
		}
		return
	}
	content := partsOf(at(message, "content"))
	reasoning := cmp.Or(partsOf(at(message, "reasoning_content")).all(), partsOf(at(message, "reasoning")).all(), partsOf(at(message, "reasoning_details")).all())
	r.Raw, r.Reasoning = r.secrets.hide(content.text), r.secrets.hide(cmp.Or(reasoning, content.thinking))
	r.Refusal = r.secrets.hide(cmp.Or(textAt(message, "refusal"), content.refusal))
	r.Model, r.FinishReason = shorten(r.secrets.hide(textAt(v, "model"))), shorten(r.secrets.hide(textAt(v, "choices", "finish_reason")))
	r.RequestID = cmp.Or(r.RequestID, r.secrets.detail(textAt(v, "id")))
	r.completionTokens = numberAt(v, "usage", "completion_tokens")
	r.TotalTokens = cmp.Or(numberAt(v, "usage", "total_tokens"), numberAt(v, "usage", "prompt_tokens")+r.completionTokens)
	if reason := strings.Join(messagesIn(cmp.Or(at(v, "choices", "error"), at(v, "error"))), "; "); reason != "" || r.FinishReason == "error" {
		r.Error, r.ProviderError = "the provider failed while the model was answering", r.secrets.detail(reason)
	}
}

// statusIn is the HTTP status that the body of an error states or implies, or 0.
func statusIn(v any) int {
	failure := cmp.Or(at(v, "error"), v)
	for _, key := range []string{"code", "status", "status_code"} {
		if code, _ := strconv.Atoi(fmt.Sprint(at(failure, key))); code >= 400 && code < 600 {
			return code
		}
	}
	if textAt(failure, "type") == "invalid_request_error" {
		return http.StatusBadRequest
	}
	return 0
}

func (r *response) refused(status int, body []byte) {
	r.status, r.Error = status, strings.TrimSpace(fmt.Sprintf("the endpoint answered %d %s", status, http.StatusText(status)))
	r.ProviderError = r.secrets.detail(reasonIn(body))
}

// parts are a message's content, by kind.
type parts struct{ text, thinking, refusal string }

func (p parts) all() string { return p.thinking + p.text }

// partsOf reads content that is a string, a part, or a list of either.
func partsOf(content any) parts {
	var text, thinking, refusal strings.Builder
	var walk func(content any, into *strings.Builder)
	walk = func(content any, into *strings.Builder) {
		switch v := content.(type) {
		case string:
			into.WriteString(v)
		case []any:
			for _, part := range v {
				walk(part, into)
			}
		case map[string]any:
			if kind := textAt(v, "type"); kind == "thinking" || strings.HasPrefix(kind, "reasoning") || v["thought"] == true {
				into = &thinking
			}
			walk(v["thinking"], &thinking)
			walk(v["summary"], &thinking)
			walk(v["refusal"], &refusal)
			walk(v["text"], into)
		}
	}
	walk(content, &text)
	return parts{text.String(), thinking.String(), refusal.String()}
}

var markup = regexp.MustCompile(`(?is)<(?:style|script)\b.*?</(?:style|script)>|<[a-z/!][^>]*>`)

// reasonIn finds a provider's own words in the body of an error. Failing that, it gives the body.
func reasonIn(body []byte) string {
	if messages := messagesIn(decode(body)); len(messages) > 0 {
		return strings.Join(slices.Compact(messages), "; ")
	}
	if text := strings.TrimSpace(string(body)); strings.HasPrefix(text, "<") {
		return html.UnescapeString(markup.ReplaceAllString(text, " "))
	}
	return string(body)
}

func messagesIn(v any) (messages []string) {
	switch v := v.(type) {
	case string:
		// A gateway may quote its upstream's whole error.
		if inner := messagesIn(decode([]byte(v))); len(inner) > 0 {
			return inner
		}
		if v != "" {
			return []string{v}
		}
	case []any:
		for _, item := range v {
			messages = append(messages, messagesIn(item)...)
		}
	case map[string]any:
		for _, key := range []string{"error", "errors", "title", "message", "msg", "error_description", "detail", "metadata", "raw"} {
			messages = append(messages, messagesIn(v[key])...)
		}
		// A validator's message makes no sense without the member that it is about.
		if place := messagesIn(v["loc"]); len(place) > 0 && len(messages) > 0 {
			messages[0] = strings.Join(place, ".") + ": " + messages[0]
		}
	}
	return messages
}
