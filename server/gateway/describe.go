package gateway

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/canon"
)

// A description is what a call's record says in public about its request.
type description struct{ title, path, model string }

// standardPaths tell nothing about a private call. Any other path might, such as by naming a model.
var standardPaths = []string{"chat/completions", "completions", "responses", "messages", "embeddings"}

func describe(path string, request []byte, isPrivate bool, secrets credentials) description {
	d := description{title: "Private call"}
	if slices.Contains(standardPaths, path) {
		d.path = path
	}
	if isPrivate {
		return d
	}
	// Unescaping can bring out a credential that was not found in the bytes.
	excerpt := func(text string, limit int) string {
		if secrets.foundIn([]byte(text)) {
			return ""
		}
		return shorten(text, limit)
	}
	v, _ := canon.Parse(request) // what is not JSON has neither a model nor a question
	d.path, d.model = excerpt(path, 200), excerpt(v.Get("model").Str(), 200)
	d.title = cmp.Or(excerpt(question(v), 100), "Call to "+cmp.Or(d.model, d.path, "a model"))
	return d
}

// question is the last thing that the user says in a request to one of the usual APIs.
func question(request canon.Value) string {
	input := request.Get("input")
	text := cmp.Or(input.Str(), request.Get("prompt").Str())
	for _, message := range slices.Backward(append(request.Get("messages").Items(), input.Items()...)) {
		if message.Get("role").Str() != "user" {
			continue
		}
		content := message.Get("content")
		text = content.Str()
		for _, part := range content.All {
			text = cmp.Or(text, part.Get("text").Str())
		}
		if text != "" {
			break
		}
	}
	return text
}

// shorten gives one line of at most limit characters.
func shorten(text string, limit int) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		line = append(line, []rune(" "+word[:min(len(word), 4*limit+4)])...)
		if len(line) > limit+1 {
			return string(line[1:limit]) + "…"
		}
	}
	return strings.TrimPrefix(string(line), " ")
}
