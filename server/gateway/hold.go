package gateway

import (
	"bytes"
	"encoding/json"
	"mime"
	"net/http"
	"slices"
	"strings"
)

// A holder says how much of a response's unsent bytes may go to the client before the call is
// recorded. It keeps back whatever would let a client take the reply as complete. last is true
// once the stream's last event has begun.
type holder func(unsent []byte) (free int, last bool)

func holderOf(response *http.Response) (hold holder, isStream bool) {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case kind == "text/event-stream" || strings.HasSuffix(kind, "ndjson") || strings.HasSuffix(kind, "jsonl"):
		return holdLastEvent, true
	case strings.HasSuffix(kind, "json") && response.ContentLength >= 0:
		return func([]byte) (int, bool) { return 0, false }, false // no client can use a part of it
	case strings.HasSuffix(kind, "json"):
		return holdClosingBracket, false
	}
	return func(unsent []byte) (int, bool) { return len(unsent), false }, false
}

func holdClosingBracket(unsent []byte) (free int, last bool) {
	if text := bytes.TrimRight(unsent, " \t\r\n"); bytes.HasSuffix(text, []byte("}")) || bytes.HasSuffix(text, []byte("]")) {
		return len(text) - 1, false
	}
	return len(unsent), false
}

// holdLastEvent frees whole lines, up to the one that ends the stream. Clients stop reading there, and do not wait for the connection.
func holdLastEvent(unsent []byte) (free int, last bool) {
	for {
		length := bytes.IndexAny(unsent[free:], "\r\n")
		if length < 0 {
			return free, false
		}
		if endsStream(unsent[free : free+length]) {
			return free, true
		}
		free += length + 1
	}
}

// lastEvents end a stream of OpenAI's responses API or of Anthropic's messages.
var lastEvents = []string{"response.completed", "response.incomplete", "response.failed", "message_stop"}

func endsStream(line []byte) bool {
	if name, ok := bytes.CutPrefix(line, []byte("event:")); ok {
		return slices.Contains(lastEvents, string(bytes.TrimSpace(name)))
	}
	data := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("data:")))
	if bytes.HasPrefix(data, []byte("[DONE]")) {
		return true
	}
	// Most lines need no parsing, but a model may also write these words itself.
	mentions := func(word string) bool { return bytes.Contains(data, []byte(word)) }
	if !slices.ContainsFunc(lastEvents, mentions) && !mentions(`"done"`) {
		return false
	}
	var event struct {
		Type string
		Done bool // Ollama's
	}
	_ = json.Unmarshal(data, &event) // what is not JSON ends nothing
	return event.Done || slices.Contains(lastEvents, event.Type)
}
