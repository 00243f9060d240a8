package v2

import (
	"strings"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

const (
	// Spelt out, since what Unicode counts as space may change and a replay may not.
	space = " \t\r\n\ufeff"
	fence = "```"
)

var thinkingTags = [...]struct{ open, close string }{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"}, {"[THINK]", "[/THINK]"},
}

// extract finds the one JSON object that follows any thinking. It must stand
// alone, or else fill a code fence, which may have prose around it.
func extract(raw string) (canon.Value, engine.Fault) {
	text := afterThinking(raw)
	start, end := firstObject(text)
	if start == end {
		return canon.Value{}, engine.Fault{Code: "malformed", Problem: "it holds no whole JSON object"}
	}
	before, after := strings.Trim(text[:start], space), strings.Trim(text[end:], space)
	// Even a second one that is broken may be what the model meant.
	if objectStart(after) < len(after) {
		return canon.Value{}, engine.Fault{Code: "two_answers", Problem: "it holds more than one JSON object"}
	}
	alone := before == "" && after == ""
	fenced := strings.HasSuffix(strings.TrimRight(before, "jsonJSON5c "), fence) && (after == "" || strings.HasPrefix(after, fence))
	if !alone && !fenced {
		return canon.Value{}, engine.Fault{Code: "malformed", Problem: "its JSON object is neither alone nor in a code fence"}
	}
	v, err := canon.Parse([]byte(text[start:end]))
	if err != nil {
		return canon.Value{}, engine.Fault{Code: "malformed", Problem: "it is not JSON: " + err.Error()}
	}
	return v, engine.Fault{}
}

// afterThinking is the text after the thinking blocks that it begins with. One that never ends leaves nothing.
func afterThinking(text string) string {
	text = afterUnopenedBlock(text)
	for found := true; found; {
		found = false
		for _, tag := range thinkingTags {
			if inside, opens := strings.CutPrefix(strings.TrimLeft(text, space), tag.open); opens {
				_, text, _ = strings.Cut(inside, tag.close)
				found = true
			}
		}
	}
	return text
}

// afterUnopenedBlock is for servers that put the opening tag in the prompt, so that the answer has only the closing one.
func afterUnopenedBlock(text string) string {
	tag := thinkingTags[0]
	before, after, closes := strings.Cut(text, tag.close)
	start, end := firstObject(text)
	quoted := start < len(before) && len(before) < end
	if quoted {
		_, err := canon.Parse([]byte(text[start:end]))
		quoted = err == nil
	}
	if !closes || quoted || strings.Contains(before, tag.open) {
		return text
	}
	return after
}

// objectStart is the place of the first brace that a quoted key follows, or the text's length. Other braces are prose.
func objectStart(text string) int {
	for i := range len(text) {
		if text[i] != '{' {
			continue
		}
		if rest := strings.TrimLeft(text[i+1:], space); rest != "" && (rest[0] == '"' || rest[0] == '\'') {
			return i
		}
	}
	return len(text)
}

// firstObject gives the span from objectStart to its closing brace, which is empty if there is none.
func firstObject(text string) (start, end int) {
	start = objectStart(text)
	depth, inString := 0, false
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return start, i + 1
			}
		}
	}
	return start, start
}
