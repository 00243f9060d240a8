// Package standin is a scripted model for the demo and for tests. It answers in the forms
// of OpenAI's chat and responses APIs and of Anthropic's messages, streamed or not.
package standin

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"strings"
)

// ToolCallID is the id of every tool call.
const ToolCallID = "call_1"

// An Answer is a text, or else a call of a tool with JSON arguments.
type Answer struct{ Text, Tool, Arguments string }

// pieces are the parts in which an answer is streamed.
func (a Answer) pieces() []string {
	if a.Tool != "" {
		return strings.SplitAfter(a.Arguments, ":")
	}
	return strings.SplitAfter(a.Text, " ")
}

type object = map[string]any

// with is a copy of an object with more members.
func with(o, more object) object {
	o = maps.Clone(o)
	maps.Copy(o, more)
	return o
}

// Model answers each request with what script makes of its body.
func Model(script func(request []byte) Answer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model  string
			Stream bool
		}
		body, _ := io.ReadAll(r.Body)
		form := map[string]func(string, Answer) (object, []object){"completions": chat, "responses": responses, "messages": messages}[path.Base(r.URL.Path)]
		if json.Unmarshal(body, &request) != nil || form == nil {
			http.Error(w, "not a request to a model", http.StatusBadRequest)
			return
		}
		whole, events := form(request.Model, script(body))
		if !request.Stream {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(whole)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			if name, ok := event["type"]; ok {
				fmt.Fprintf(w, "event: %s\n", name)
			}
			data, _ := json.Marshal(event)
			fmt.Fprintf(w, "data: %s\n\n", data)
			_ = http.NewResponseController(w).Flush()
		}
		if whole["choices"] != nil {
			fmt.Fprint(w, "data: [DONE]\n\n")
		}
	})
}

func chat(model string, a Answer) (whole object, events []object) {
	head := object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": model}
	chunk := func(delta object, finish any) {
		events = append(events, with(head, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}))
	}
	toolCall := func(arguments string) []object {
		return []object{{"index": 0, "id": ToolCallID, "type": "function", "function": object{"name": a.Tool, "arguments": arguments}}}
	}
	message, finish := object{"role": "assistant", "content": a.Text}, "stop"
	if a.Tool == "" {
		chunk(object{"role": "assistant", "content": ""}, nil)
	} else {
		message, finish = object{"role": "assistant", "content": nil, "tool_calls": toolCall(a.Arguments)}, "tool_calls"
		chunk(with(message, object{"tool_calls": toolCall("")}), nil)
	}
	for _, piece := range a.pieces() {
		if a.Tool == "" {
			chunk(object{"content": piece}, nil)
		} else {
			chunk(object{"tool_calls": []object{{"index": 0, "function": object{"arguments": piece}}}}, nil)
		}
	}
	chunk(object{}, finish)
	return with(head, object{"object": "chat.completion", "choices": []object{{"index": 0, "message": message, "finish_reason": finish}}}), events
}

func responses(model string, a Answer) (whole object, events []object) {
	event := func(name string, members object) {
		events = append(events, with(members, object{"type": "response." + name, "sequence_number": len(events)}))
	}
	part := object{"type": "output_text", "text": a.Text, "annotations": []object{}}
	item := object{"id": "item_1", "type": "message", "role": "assistant", "status": "completed", "content": []object{part}}
	empty, delta := object{"status": "in_progress", "content": []object{}}, "output_text.delta"
	if a.Tool != "" {
		item = object{"id": "item_1", "type": "function_call", "status": "completed", "call_id": ToolCallID, "name": a.Tool, "arguments": a.Arguments}
		empty, delta = object{"status": "in_progress", "arguments": ""}, "function_call_arguments.delta"
	}
	whole = object{"id": "resp_1", "object": "response", "created_at": 1, "model": model, "status": "completed", "output": []object{item},
		"usage": object{"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}}
	place := object{"item_id": "item_1", "output_index": 0, "content_index": 0}
	event("created", object{"response": with(whole, object{"status": "in_progress", "output": []object{}})})
	event("output_item.added", object{"output_index": 0, "item": with(item, empty)})
	if a.Tool == "" {
		event("content_part.added", with(place, object{"part": with(part, object{"text": ""})}))
	}
	for _, piece := range a.pieces() {
		event(delta, with(place, object{"delta": piece}))
	}
	event("output_item.done", object{"output_index": 0, "item": item})
	event("completed", object{"response": whole})
	return whole, events
}

func messages(model string, a Answer) (whole object, events []object) {
	block, empty, stop := object{"type": "text", "text": a.Text}, object{"text": ""}, "end_turn"
	delta, member := "text_delta", "text"
	if a.Tool != "" {
		block, empty, stop = object{"type": "tool_use", "id": ToolCallID, "name": a.Tool, "input": json.RawMessage(a.Arguments)}, object{"input": object{}}, "tool_use"
		delta, member = "input_json_delta", "partial_json"
	}
	usage := object{"input_tokens": 0, "output_tokens": 0}
	whole = object{"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []object{block}, "stop_reason": stop, "usage": usage}
	events = []object{
		{"type": "message_start", "message": with(whole, object{"content": []object{}, "stop_reason": nil})},
		{"type": "content_block_start", "index": 0, "content_block": with(block, empty)},
	}
	for _, piece := range a.pieces() {
		events = append(events, object{"type": "content_block_delta", "index": 0, "delta": object{"type": delta, member: piece}})
	}
	return whole, append(events, object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage}, object{"type": "message_stop"})
}
