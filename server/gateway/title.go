package gateway

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// A conversation is what a title needs of a request's turns, in the form of any of the usual APIs.
type conversation struct {
	question string // the last thing that the user says
	steps    int    // the model's turns since that was first said
	tool     string // the last tool that the model called since then, with its arguments
	result   string // what a tool last gave

	modelSpoke bool // whether the last turn was the model's, which may come as several items
}

// title tells a tool loop's calls apart, although each repeats the first question.
func (c *conversation) title() string {
	question := bothEnds(c.question)
	switch {
	case question == "" && c.result != "":
		return "Tool result: " + bothEnds(c.result)
	case c.steps == 0:
		return question
	case c.tool == "":
		return strings.TrimSuffix(fmt.Sprintf("Step %d: %s", c.steps+1, question), ": ")
	}
	return strings.TrimSuffix(fmt.Sprintf("Step %d, after %s: %s", c.steps+1, c.tool, question), ": ")
}

func (c *conversation) add(turn gjson.Result) {
	v := members(turn, "role", "type", "content", "parts", "tool_calls", "output")
	role, kind, content, parts, toolCalls, output := v[0].Str, v[1].Str, v[2], v[3], v[4], v[5]
	byModel := role == "assistant" || role == "model" || kind == "reasoning" || strings.HasSuffix(kind, "_call")
	if byModel && !c.modelSpoke {
		c.steps, c.tool = c.steps+1, ""
	}
	c.modelSpoke = byModel
	switch {
	case byModel:
		if role == "" {
			c.addToolCall(turn)
		}
		for _, list := range []gjson.Result{content, parts, toolCalls} {
			each(list, c.addToolCall)
		}
	case role == "tool" || role == "function" || strings.HasSuffix(kind, "_call_output"):
		c.result = cmp.Or(textOf(content), textOf(output))
	case role == "user" || role == "" && parts.Exists():
		if said := cmp.Or(textOf(content), textOf(parts)); said != "" && said != c.question {
			c.question, c.steps, c.tool = said, 0, ""
		}
	}
}

// addToolCall takes any part of a model's turn, and ignores one that calls no tool.
func (c *conversation) addToolCall(part gjson.Result) {
	for _, call := range append(members(part, "function", "functionCall"), part) {
		v := members(call, "name", "arguments", "input", "args")
		if v[0].Str != "" {
			arguments := cmp.Or(v[1].String(), v[2].String(), v[3].String())
			c.tool = shorten(v[0].Str, 30) + "(" + shorten(firstValue(arguments), 40) + ")"
			return
		}
	}
}

// firstValue is the first of a tool's arguments, which is most often its subject.
func firstValue(arguments string) (text string) {
	if object := gjson.Parse(arguments); object.IsObject() {
		object.ForEach(func(_, value gjson.Result) bool {
			text = value.String()
			return false
		})
		return text
	}
	return arguments
}

// textOf gives the first text in a string or a list of parts, less what a client has put around it.
func textOf(content gjson.Result) (text string) {
	if !content.IsArray() {
		return withoutBoilerplate(content.Str)
	}
	content.ForEach(func(_, part gjson.Result) bool {
		if part.IsObject() {
			part = members(part, "text")[0]
		}
		text = withoutBoilerplate(part.Str)
		return text == ""
	})
	return text
}

// boilerplate are the tags in which coding agents add their own words to the user's.
var boilerplate = []string{
	"system-reminder", "local-command-caveat", "ide_opened_file", "ide_selection",
	"environment_context", "environment_details", "user_instructions",
}

func withoutBoilerplate(text string) string {
	if !strings.Contains(text, "<") {
		return strings.TrimSpace(text)
	}
	for _, tag := range boilerplate {
		before, rest, opened := strings.Cut(text, "<"+tag+">")
		if !opened {
			continue
		}
		var kept strings.Builder
		for opened {
			kept.WriteString(before + " ")
			_, rest, _ = strings.Cut(rest, "</"+tag+">")
			before, rest, opened = strings.Cut(rest, "<"+tag+">")
		}
		text = kept.String() + before
	}
	return strings.TrimSpace(text)
}

// bothEnds gives one line of at most 100 characters. It keeps a long text's end, since prompts from one template start alike.
func bothEnds(text string) string {
	const limit, endLength = 100, 30
	if line := shorten(text, limit+1); len([]rune(line)) <= limit {
		return line
	}
	end := []rune(shorten(strings.ToValidUTF8(text[max(len(text)-8*endLength, 0):], ""), 8*endLength))
	end = end[max(len(end)-endLength, 0):]
	return shorten(text, limit-endLength-1) + " " + strings.TrimSpace(string(end))
}
