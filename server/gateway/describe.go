package gateway

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A description is what a call's record says in public about its request.
type description struct{ title, path, model string }

// standardPaths tell nothing about a private call. Any other path might, such as by naming a model.
var standardPaths = []string{"chat/completions", "completions", "responses", "messages", "embeddings", "api/chat", "api/generate"}

// modelInPath finds the model's name for Gemini, and the deployment's for Azure.
var modelInPath = regexp.MustCompile(`(?:^|/)(?:models/([^/]+):|deployments/([^/]+)/)`)

func describe(method string, to target, request []byte, isPrivate bool, secrets credentials) description {
	d := description{title: "Private call"}
	if slices.Contains(standardPaths, strings.TrimPrefix(to.path, "v1/")) {
		d.path = to.path
	}
	if isPrivate {
		return d
	}
	if !secrets.foundIn([]byte(to.path)) {
		d.path = shorten(to.path, 200)
	}
	// Providers take JSON that the ledger would refuse, such as with half an emoji, so it is read leniently.
	v := members(gjson.ParseBytes(bytes.TrimPrefix(request, []byte("\ufeff"))), "model", "prompt", "input", "messages", "contents")
	d.model = v[0].Str
	if found := modelInPath.FindStringSubmatch(d.path); d.model == "" && found != nil {
		d.model = found[1] + found[2]
	}
	d.model = shorten(d.model, 200)

	c := conversation{question: cmp.Or(textOf(v[1]), textOf(v[2]))}
	for _, turns := range v[2:] {
		each(turns, c.add)
	}
	switch d.title = c.title(); {
	case d.title != "":
	case method == http.MethodPost:
		d.title = "Call to " + cmp.Or(d.model, d.path, "a model")
	case method == http.MethodGet:
		d.title = "Fetch " + cmp.Or(d.path, "an answer")
	default:
		d.title = strings.TrimSpace(shorten(method, 10) + " " + d.path)
	}
	return d
}

// members gives some members of an object. Of a repeated one it gives the last, as providers' parsers do.
func members(object gjson.Result, names ...string) []gjson.Result {
	found := make([]gjson.Result, len(names))
	if object.IsObject() {
		object.ForEach(func(name, value gjson.Result) bool {
			if at := slices.Index(names, name.Str); at >= 0 {
				found[at] = value
			}
			return true
		})
	}
	return found
}

// each visits the objects in a list, or one that stands alone. It keeps none, since there may be millions.
func each(list gjson.Result, visit func(gjson.Result)) {
	if list.IsObject() {
		visit(list)
	} else if list.IsArray() {
		list.ForEach(func(_, item gjson.Result) bool {
			if item.IsObject() && len(item.Raw) > len("{}") {
				visit(item)
			}
			return true
		})
	}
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
