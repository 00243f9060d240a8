package gateway

import (
	"bytes"
	"net/http"
	"regexp"

	"github.com/tidwall/gjson"
)

var (
	// echoed finds where a response repeats its request: the instructions of OpenAI's
	// responses API, and the prompt's tokens in the context of Ollama's generate API.
	echoed = regexp.MustCompile(`"instructions"\s*:\s*("[^"]|\[\s*\{)|"context"\s*:\s*\[\s*\d`)
	// echoAsked finds the option with which a text completion starts with its prompt.
	echoAsked = regexp.MustCompile(`"echo"\s*:\s*true`)
)

// showsPrompt reports whether a response is of a kind that holds a prompt, by its API's design
// and not by the model's choice. To publish it would give away what --bodies answers withholds.
func showsPrompt(method string, request []byte, p *reply) bool {
	switch {
	case p.status == http.StatusBadRequest || p.status == http.StatusUnprocessableEntity: // which quote what they refuse
		return true
	case echoed.Match(p.body) || echoAsked.Match(request):
		return true
	case method == http.MethodGet && p.form != eventsForm:
		// A GET can as well fetch a batch's input, or a thread's messages.
		return !hasAnswer(gjson.ParseBytes(bytes.TrimSpace(p.body)))
	}
	return false
}
