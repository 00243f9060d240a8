package gateway

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	// echoed finds where a response repeats its request.
	echoed = regexp.MustCompile(strings.Join([]string{
		`"instructions"\s*:\s*"[^"]`, // OpenAI's responses API, as are the next two
		`"(instructions|tools)"\s*:\s*\[\s*\{`,
		`"variables"\s*:\s*\{\s*"`,
		`"revised_prompt"\s*:\s*"`, // its images API
		`"flagged_input"\s*:\s*"`,  // OpenRouter's moderation, whose error may have status 200
		`"context"\s*:\s*\[\s*\d`,  // the prompt's tokens, in Ollama's generate API
	}, "|"))
	// echoAsked finds the option with which a text completion starts with its prompt.
	echoAsked = regexp.MustCompile(`"echo"\s*:\s*true`)
)

// showsPrompt reports whether a response is of a kind that holds a prompt, by its API's design
// and not by the model's choice. To publish it would give away what --bodies answers withholds.
func showsPrompt(method string, request []byte, p *reply) bool {
	switch {
	case p.status >= http.StatusBadRequest: // an error is no answer, and may quote what it refuses
		return true
	case echoed.Match(p.body) || echoAsked.Match(request):
		return true
	case method == http.MethodGet && p.form != eventsForm:
		// A GET can as well fetch a batch's input, or a thread's messages.
		return !hasAnswer(gjson.ParseBytes(bytes.TrimSpace(p.body)))
	}
	return false
}
