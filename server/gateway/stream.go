package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// lastEvents end a stream of OpenAI's responses, images or audio, of Anthropic's messages, or of Cohere's chat.
var lastEvents = []string{
	"response.completed", "response.incomplete", "response.failed", "message_stop", "message-end",
	"image_generation.completed", "image_edit.completed", "transcript.text.done", "speech.audio.done",
}

// doneMark ends a stream of chat or text completions.
var doneMark = []byte("[DONE]")

// earlierEvents start the names of events that one of lastEvents must follow.
var earlierEvents = []string{
	"response.", "message_start", "message_delta", "content_block_", "message-start", "error", "image_", "transcript.", "speech.", "thread.",
}

// progress is what the lines of a stream, of server-sent events or of JSON, show about its end.
type progress struct {
	name    string          // of the event whose data comes next
	events  int             // how many lines of data there were, but for those that carry no answer
	ended   bool            // the event that ends a stream has come whole
	awaited bool            // there was an event that must be followed by that one
	broken  bool            // the last line of data stops short
	stopped map[string]bool // for each choice or candidate, whether it has been given a reason to stop
}

func progressOf(stream []byte) progress {
	p := progress{stopped: map[string]bool{}}
	for line := range bytes.FieldsFuncSeq(stream, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if name, ok := bytes.CutPrefix(line, []byte("event:")); ok {
			p.name = string(bytes.TrimSpace(name))
			p.awaited = p.awaited || slices.Contains(lastEvents, p.name)
		} else if data, ok := bytes.CutPrefix(line, []byte("data:")); ok || line[0] == '{' {
			p.add(bytes.TrimSpace(data), ok)
		}
	}
	return p
}

func (p *progress) add(data []byte, isEvent bool) {
	name := p.name
	p.name = ""
	if bytes.HasPrefix(data, doneMark) {
		p.ended = true
		return
	}
	isHalfDone := len(data) > 0 && bytes.HasPrefix(doneMark, data)
	if p.broken = isHalfDone || len(data) > 0 && data[0] == '{' && !json.Valid(data); p.broken {
		return
	}
	v := members(gjson.ParseBytes(data), "type", "done", "error", "choices", "candidates")
	kind, done, failure := v[0].Str, v[1], v[2]
	name = cmp.Or(kind, name)
	if name != "ping" && v[3].Raw != "[]" { // Azure starts with an event that has no choice
		p.events++
	}
	switch {
	case done.Type == gjson.True || slices.Contains(lastEvents, name):
		p.ended = true
	case done.Type == gjson.False || isEvent && failure.Type != gjson.Null: // in a batch's results, an error is one of the answers
		p.awaited = true
	case slices.ContainsFunc(earlierEvents, func(start string) bool { return strings.HasPrefix(name, start) }):
		p.awaited = true
	}
	for _, list := range v[3:] {
		each(list, func(choice gjson.Result) {
			c := members(choice, "index", "finish_reason", "finishReason")
			index := strings.TrimPrefix(c[0].Raw, "0") // Gemini leaves out an index of 0
			p.stopped[index] = p.stopped[index] || c[1].Str != "" || c[2].Str != ""
		})
	}
}

// isCut reports whether a stream closed before its last event. Gemini's streams, and some
// chats, have no event of their own for that: they end once each choice has a reason to stop.
// A stream of an unknown kind is cut only if it is in the middle of a line.
func (p progress) isCut(isEvents bool) bool {
	if p.ended {
		return false
	}
	for _, stopped := range p.stopped {
		if !stopped {
			return true
		}
	}
	return p.awaited || p.broken || isEvents && p.events == 0
}

// isOpenJSON reports whether a list or an object lacks its closing bracket.
func isOpenJSON(body []byte) bool {
	body = bytes.TrimSpace(body)
	return len(body) > 0 && (body[0] == '[' && body[len(body)-1] != ']' || body[0] == '{' && body[len(body)-1] != '}')
}
