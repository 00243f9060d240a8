package gateway

import (
	"strings"
	"testing"
)

func TestATitleTellsCallsApart(t *testing.T) {
	const (
		asked    = `{"role":"user","content":"Trim?"}`
		called   = `{"role":"assistant","content":null,"tool_calls":[{"function":{"name":"price","arguments":"{\"symbol\":\"NVDA\"}"}}]},{"role":"tool","content":"181"}`
		reminder = `{"type":"text","text":"<system-reminder>\nYou have tools.\n</system-reminder>"}`
		claude   = `{"role":"user","content":[` + reminder + `,{"type":"text","text":"Fix the test"}]}`
		gemini   = `{"parts":[{"text":"Trim?"}]}`
	)
	template := strings.Repeat("You trade with care. ", 10)
	for request, want := range map[string]string{
		`{"messages":[` + asked + `]}`:                                    "Trim?",
		`{"messages":[` + asked + `,` + called + `]}`:                     "Step 2, after price(NVDA): Trim?",
		`{"messages":[` + asked + `,` + called + `,` + called + `]}`:      "Step 3, after price(NVDA): Trim?",
		`{"messages":[` + asked + `,` + called + `,` + claude + `]}`:      "Fix the test",
		`{"messages":[` + asked + `,{"role":"assistant"},` + asked + `]}`: "Step 2: Trim?",
		`{"messages":[` + claude + `,{"role":"assistant","content":[{"type":"tool_use","name":"Read","input":{"path":"a.go"}}]},
			{"role":"user","content":[{"type":"tool_result","content":"package a"},` + reminder + `]}]}`: "Step 2, after Read(a.go): Fix the test",
		`{"input":[` + asked + `,{"type":"reasoning"},{"type":"function_call","name":"price","arguments":"{}"},{"type":"function_call_output","output":"181"}]}`: "Step 2, after price(): Trim?",
		`{"previous_response_id":"r1","input":[{"type":"function_call_output","output":"181"}]}`:                                                                 "Tool result: 181",
		`{"contents":[` + gemini + `]}`: "Trim?",
		`{"contents":[` + gemini + `,{"role":"model","parts":[{"functionCall":{"name":"price","args":{"symbol":"SPY"}}}]},
			{"role":"user","parts":[{"functionResponse":{"name":"price"}}]}]}`: "Step 2, after price(SPY): Trim?",
		`{"messages":[{"role":"system","content":"Up 4% \ud83d"},{"role":"user","content":"Up \ud83d"}]}`: "Up \ufffd",
		"\ufeff" + `{"prompt":"Old","prompt":"New","top_p":1e999}`:                                        "New",
		`{"input":["One","Two"]}`: "One",
		`{"prompt":"` + template + `NVDA is at 181.20 and falling fast."}`: template[:68] + "… is at 181.20 and falling fast.",
		`{"model":"old","model":"m-1","messages":[{},[],7]}`:               "Call to m-1",
		strings.Repeat(`{"messages":[`, 100_000):                           "Call to chat",
	} {
		if got := describe("POST", target{path: "chat"}, []byte(request), false, nil).title; got != want {
			t.Errorf("%.200s\nis titled %q, not %q", request, got, want)
		}
	}
}
