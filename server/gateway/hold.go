package gateway

import (
	"bytes"
	"mime"
	"net/http"
	"slices"
	"strings"
)

// A form is how a response's body is laid out.
type form int

const (
	otherForm  form = iota
	wholeJSON       // of a stated length
	openJSON        // of no stated length
	eventsForm      // server-sent events
	linesForm       // lines of JSON
)

func formOf(response *http.Response) form {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case kind == "text/event-stream":
		return eventsForm
	case strings.HasSuffix(kind, "ndjson") || strings.HasSuffix(kind, "jsonl"):
		return linesForm
	case strings.HasSuffix(kind, "json") && response.ContentLength >= 0:
		return wholeJSON
	case strings.HasSuffix(kind, "json"):
		return openJSON
	}
	return otherForm
}

func (f form) isStream() bool { return f == eventsForm || f == linesForm }

// isCut reports whether a body that the upstream closed in good order stops before its end.
// A stream's last event is among the unsent bytes, so a whole stream need not be read again.
func (f form) isCut(body, unsent []byte) bool {
	if f.isStream() {
		return !progressOf(unsent).ended && progressOf(body).isCut(f == eventsForm)
	}
	return f == openJSON && isOpenJSON(body)
}

// free says how much of a response's unsent bytes may go to the client before the call is
// recorded. It keeps back whatever would let a client take the reply as complete. last is true
// once the stream's last event has come.
func (f form) free(unsent []byte) (n int, last bool) {
	switch f {
	case eventsForm, linesForm:
		return beforeLastEvent(unsent)
	case wholeJSON:
		return 0, false // no client can use a part of it
	case openJSON:
		if text := bytes.TrimRight(unsent, " \t\r\n"); bytes.HasSuffix(text, []byte("}")) || bytes.HasSuffix(text, []byte("]")) {
			return len(text) - 1, false
		}
	}
	return len(unsent), false
}

// beforeLastEvent frees whole lines, up to the one that ends the stream. Clients stop reading there, and do not wait for the connection.
func beforeLastEvent(unsent []byte) (free int, last bool) {
	for {
		length := bytes.IndexAny(unsent[free:], "\r\n")
		if length < 0 {
			return free, false
		}
		if beginsLastEvent(unsent[free : free+length]) {
			wholeLines := unsent[free : bytes.LastIndexAny(unsent, "\r\n")+1]
			return free, progressOf(wholeLines).ended
		}
		free += length + 1
	}
}

func beginsLastEvent(line []byte) bool {
	// Most lines need no parsing, but a model may also write these words itself.
	mentions := func(word string) bool { return bytes.Contains(line, []byte(word)) }
	isGemini := mentions(`"finishReason"`)
	if !isGemini && !bytes.Contains(line, doneMark) && !mentions(`"done"`) && !slices.ContainsFunc(lastEvents, mentions) {
		return false
	}
	p := progressOf(line)
	return p.ended || slices.Contains(lastEvents, p.name) || isGemini && len(p.stopped) > 0 && !p.isCut(true)
}
