package advisor

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/shared/rules"
)

const key = "sk-SECRET-0123456789"

var question = &rules.Question{Prompt: rules.Prompt{Text: "Advise."}, Snapshot: []byte(`{"a":"<é>"}`), Schema: []byte(`{"type":"object"}`)}

func ask(t *testing.T, timeout time.Duration, handle http.HandlerFunc) Answer {
	t.Helper()
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		w.Header().Set("Content-Type", "application/json")
		handle(w, r)
	}))
	defer server.Close()
	a := New(Endpoint{URL: server.URL + "/v1?token=SECRET-in-query", Name: "m", Key: key, Timeout: timeout}).Ask(t.Context(), question)
	if calls.Load() > 1 {
		t.Errorf("one question cost %d calls", calls.Load())
	}
	if text := fmt.Sprintf("%+v", a); strings.Contains(text, "SECRET") {
		t.Errorf("a secret is in %s", text)
	}
	return a
}

func TestTheRequest(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "another-provider's")
	t.Setenv("OPENAI_ORG_ID", "another-provider's")
	a := ask(t, 0, func(w http.ResponseWriter, r *http.Request) {
		var body any
		_ = json.NewDecoder(r.Body).Decode(&body)
		const want = `map[max_completion_tokens:4096 messages:[map[content:Advise. role:system] map[content:{"a":"<é>"} role:user]] model:m ` +
			`response_format:map[json_schema:map[name:answer schema:map[type:object] strict:true] type:json_schema]]`
		if got := fmt.Sprint(body); got != want {
			t.Errorf("body: %s", got)
		}
		if r.URL.String() != "/v1/chat/completions?token=SECRET-in-query" || r.Header.Get("Authorization") != "Bearer "+key || strings.Contains(fmt.Sprint(r.Header), "another") {
			t.Errorf("%s with %v", r.URL, r.Header)
		}
		fmt.Fprint(w, `{"id":"chat-1","usage":{"total_tokens":42},"choices":[{"finish_reason":"stop","message":{"content":"{\"x\":\"\\u0000\"}","refusal":null}}]}`)
	})
	if a.Raw != `{"x":"\u0000"}` || a.TotalTokens != 42 || a.RequestID != "chat-1" || a.Mode != "raw" || a.Trouble() != nil {
		t.Errorf("%+v", a)
	}
}

func TestAProvidersFailures(t *testing.T) {
	for _, c := range []struct {
		status        int
		body, trouble string
	}{
		{402, `{"error":{"message":"Top up account 77."}}`, "402 Payment Required: Top up account 77."},
		{429, `{"error":{"message":"Slow down, ` + key + `"}}`, "429 Too Many Requests: Slow down, [secret]"},
		{401, `{"error":{"message":"Incorrect key sk-SECRET***789"}}`, "401 Unauthorized"},
		{500, `{"error":"plain text"}`, "500 Internal Server Error"},
		{502, `<html>Bad gateway</html>`, "502 Bad Gateway"},
		{307, ``, "307 Temporary Redirect"},
		{200, `<html>Log in</html>`, "held no answer"},
		{200, `{"error":{"message":"upstream failed"}}`, "upstream failed"},
		{200, `{"choices":[{"message":{"content":null,"refusal":"I will not."}}]}`, "refused: I will not."},
		{200, `{"choices":[{"finish_reason":"length","message":{"content":"{\"opt"}}]}`, "cut off"},
		{200, `{"choices":[{"message":{"content":"Your key is ` + key + `"}}]}`, "not JSON"},
		{200, strings.Repeat(" ", maxResponse+1), "over 4 MiB"},
	} {
		a := ask(t, 0, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		if err := a.Trouble(); err == nil || !strings.Contains(err.Error(), c.trouble) || strings.Contains(a.Error, "account") {
			t.Errorf("want %q, got %v", c.trouble, err)
		}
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
	if a := New(Endpoint{URL: server.URL, Name: "local"}).Ask(t.Context(), question); a.Raw != "[]" {
		t.Errorf("%+v", a)
	}
}
