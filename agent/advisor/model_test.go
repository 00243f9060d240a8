package advisor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/rules"
)

const key = "sk-SECRET/0123456789"

var question = &rules.Question{Prompt: rules.Prompt{Text: "Advise."}, Snapshot: []byte(`{"a":"<é>"}`), Schema: []byte(`{"type":"object","properties":{"z":{},"a":{}}}`)}

// serve gives an endpoint with secrets in its key, its path and its query, and a count of its requests.
func serve(t *testing.T, handle http.HandlerFunc) (config.Endpoint, *atomic.Int32) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		w.Header().Set("Content-Type", "application/json")
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	return config.Endpoint{URL: server.URL + "/SECRET-in-path/v1?token=SECRET-in-query", Name: "m", Key: key}, &calls
}

func ask(t *testing.T, timeout time.Duration, handle http.HandlerFunc) Answer {
	t.Helper()
	endpoint, calls := serve(t, handle)
	endpoint.Timeout, endpoint.Form, endpoint.LimitMember = timeout, config.JSONSchema, config.MaxCompletionTokens
	a := New(endpoint, nil).Ask(t.Context(), question)
	if calls.Load() > 1 {
		t.Errorf("one question in a fixed form cost %d calls", calls.Load())
	}
	if text := fmt.Sprintf("%+v %s %s", a, a.Request, a.Response); strings.Contains(text, "SECRET") || strings.Contains(text, "6789") {
		t.Errorf("a secret is in %s", text)
	}
	return a
}

func replies(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestTheRequest(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "another-provider's")
	t.Setenv("OPENAI_ORG_ID", "another-provider's")
	const members = `{"a.b":1,"provider":{"require_parameters":true},"seed":9007199254740993,"temperature":0.2}`
	var sent []byte
	endpoint, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent = body
		var request any
		_ = json.Unmarshal(body, &request)
		const want = `map[a.b:1 max_completion_tokens:4096 messages:[map[content:Advise. role:system] map[content:{"a":"<é>"} role:user]] model:m ` +
			`provider:map[require_parameters:true] response_format:map[json_schema:map[name:answer schema:map[properties:map[a:map[] z:map[]] type:object] strict:true] ` +
			`type:json_schema] seed:9.007199254740992e+15 temperature:0.2]`
		if fmt.Sprint(request) != want || !bytes.Contains(body, question.Schema) || !bytes.Contains(body, []byte("9007199254740993")) {
			t.Errorf("body: %s", body)
		}
		if r.URL.String() != "/SECRET-in-path/v1/chat/completions?token=SECRET-in-query" || r.Header.Get("Authorization") != "Bearer "+key || strings.Contains(fmt.Sprint(r.Header), "another") {
			t.Errorf("%s with %v", r.URL, r.Header)
		}
		fmt.Fprint(w, `{"id":"chat-1","model":"m-0613","usage":{"total_tokens":42},"choices":[{"finish_reason":"stop","message":{"content":"{\"x\":\"\\u0000\"}","refusal":null}}]}`)
	})
	endpoint.Members = members
	for _, path := range []string{"/v1", "/v1/", "/v1/chat/completions"} {
		at := endpoint
		at.URL = strings.Replace(at.URL, "/v1", path, 1)
		a := New(at, nil).Ask(t.Context(), question)
		want := rules.Answer{Model: "m-0613", RequestedModel: "m", Mode: "raw", Raw: `{"x":"\u0000"}`, FinishReason: "stop", LatencyMs: a.LatencyMs, TotalTokens: 42,
			Form: config.JSONSchema, LimitMember: config.MaxCompletionTokens, Members: members}
		if a.Answer != want || a.RequestID != "chat-1" || !bytes.Equal(a.Request, sent) || !bytes.HasPrefix(a.Response, []byte(`{"id":"chat-1",`)) {
			t.Errorf("%+v", a)
		}
	}
}

func TestContentAndReasoning(t *testing.T) {
	for _, message := range []string{
		`"content":"AB","reasoning_content":"why"`,
		`"content":"AB","reasoning":"why","reasoning_details":[{"type":"reasoning.text","text":"why"}]`,
		`"content":"AB","reasoning":null,"reasoning_details":[{"type":"reasoning.summary","summary":"wh"},{"type":"reasoning.encrypted","data":"x"},{"text":"y"}]`,
		`"content":[{"type":"thinking","thinking":[{"type":"text","text":"why"}]},{"type":"text","text":"A"},{"type":"text","text":"B"}]`,
		`"content":[{"type":"reasoning","text":"why"},"A",{"type":"image_url","image_url":{}},{"type":"output_text","text":"B"}],"refusal":false`,
	} {
		a := ask(t, 0, replies(200, `{"created":"today","usage":{"prompt_tokens":3,"completion_tokens":4},"choices":[{"message":{`+message+`}}]}`))
		if a.Raw != "AB" || a.Reasoning != "why" || a.Model != "m" || a.TotalTokens != 7 || a.Incomplete() != nil {
			t.Errorf("%s gives %+v", message, a)
		}
	}
}

func TestAProvidersOwnReasonIsShownAndNotPublished(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{402, `{"error":{"message":"Top up account 77."}}`, "402 Payment Required: Top up account 77."},
		{400, `[{"error":{"code":400,"message":"No account."}}]`, "400 Bad Request: No account."},
		{422, `{"message":{"detail":[{"loc":["body","x"],"msg":"No account."}]}}`, "422 Unprocessable Entity: body.x: No account."},
		{403, `{"detail":"No account."}`, "403 Forbidden: No account."},
		{404, `{"errors":[{"message":"No"},{"message":"account."}]}`, "404 Not Found: No; account."},
		{500, `{"error":"No account."}`, "500 Internal Server Error: No account."},
		{500, `{"why":"No account."}`, `500 Internal Server Error: {"why":"No account."}`},
		{503, "No\naccount.", "503 Service Unavailable: No account."},
		{502, `<html><style>p{}</style><p>No &amp; account.</html>`, "502 Bad Gateway: No & account."},
		{429, `{"error":{"message":"Slow down, ` + key + `"}}`, "429 Too Many Requests: Slow down, [secret]"},
		{401, `{"error":{"message":"Incorrect key sk-SECRET***789, or ****6789. See the docs."}}`, "401 Unauthorized: Incorrect key [secret], or [secret] See the docs."},
		{307, ``, "307 Temporary Redirect"},
		{200, `<html>Log in</html>`, "held no answer: Log in"},
		{200, `{"error":{"code":502,"message":"Upstream","metadata":{"raw":"{\"error\":{\"message\":\"No account.\"}}"}}}`, "502 Bad Gateway: Upstream; No account."},
		{200, `{"choices":[{"finish_reason":"error","error":{"message":"No account."},"message":{"content":"{}"}}]}`, "while the model was answering: No account."},
		{200, `{"choices":[{"message":{"content":null,"refusal":"I will not."}}]}`, "would not answer: I will not."},
		{200, `{"choices":[{"message":{"content":[{"type":"refusal","refusal":"I will not."}]}}]}`, "would not answer: I will not."},
		{200, `{"choices":[{"finish_reason":"length","message":{"content":"{\"opt"}}]}`, "raise max_tokens under [model]"},
		{200, strings.Repeat(" ", maxResponse+1), "over 4 MiB"},
	} {
		a := ask(t, 0, replies(c.status, c.body))
		if failure := a.Incomplete(); failure == nil || !strings.HasSuffix(failure.Error(), c.want) || strings.Contains(a.Error, "account") {
			t.Errorf("want %q, got %v", c.want, failure)
		}
	}
}

func TestAnEchoedRequestGivesNoSecretAway(t *testing.T) {
	for _, status := range []int{200, 400, 401, 404} {
		a := ask(t, 0, func(w http.ResponseWriter, r *http.Request) {
			plain := r.URL.String() + " " + r.Header.Get("Authorization")
			echo, _ := json.Marshal(strings.Join([]string{plain, url.QueryEscape(plain), strings.ReplaceAll(plain, "/", `\/`), strings.ReplaceAll(plain, "-", `\u002d`)}, " "))
			w.Header().Set("X-Request-Id", plain)
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"id":%[1]s,"model":%[1]s,"error":%[1]s,"choices":[{"finish_reason":%[1]s,"message":{"reasoning":%[1]s,"refusal":%[1]s,
				"content":[%[1]s,"sk-SEC","RET/0123456789"]}}]}`, echo)
		})
		if !strings.Contains(a.ProviderError, hidden) {
			t.Errorf("%+v", a)
		}
	}

	endpoint, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.URL.String()+" "+r.Header.Get("Authorization"), http.StatusNotFound)
	})
	base, _, _ := strings.Cut(endpoint.URL, "/SECRET")
	for _, short := range []config.Endpoint{{URL: base + "/k3y/v1/x?token=k3y", Key: "k3y"}, {URL: strings.Replace(base, "//", "//me:password@", 1)}} {
		short.Name = "m"
		if a := New(short, nil).Ask(t.Context(), question); strings.Contains(a.ProviderError, "k3y") || !strings.HasSuffix(a.ProviderError, hidden) {
			t.Errorf("%+v", a)
		}
	}
}

func TestAnHonestAnswerIsKeptWordForWord(t *testing.T) {
	const text = "By inference, since 2024-10-21 gpt-4o-mini has said ollama."
	s := secretsOf(config.Endpoint{URL: "http://127.0.0.1/inference/deployments/gpt-4o-mini?api-version=2024-10-21", Name: "gpt-4o-mini", Key: "ollama"})
	if got := s.hide(text); got != text {
		t.Error(got)
	}
}

func TestAnEndpointThatHangsOrHangsUp(t *testing.T) {
	a := ask(t, 50*time.Millisecond, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	if a.Error != "no answer came within 0.05 seconds" {
		t.Errorf("%+v", a)
	}
	if a = ask(t, 0, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }); a.Error != "the endpoint could not be reached" {
		t.Errorf("%+v", a)
	}
}

func TestALocalModelNeedsNoKey(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"choices":[{"message":{"content":"[%s]"}}]}`, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	if a := New(config.Endpoint{URL: server.URL, Name: "local"}, nil).Ask(t.Context(), question); a.Raw != "[]" {
		t.Errorf("%+v", a)
	}
}
