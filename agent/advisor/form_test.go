package advisor

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/rules"
)

const answered = `{"choices":[{"message":{"content":"{}"}}]}`

func formOf(r *http.Request) requestForm {
	var body map[string]any
	_ = json.NewDecoder(r.Body).Decode(&body)
	form := requestForm{config.NoForm, config.MaxCompletionTokens}
	if body["response_format"] != nil {
		form.answer = textAt(body, "response_format", "type")
	}
	if body[config.MaxTokens] != nil {
		form.limitMember = config.MaxTokens
	}
	return form
}

func TestEachFormIsFoundAndRemembered(t *testing.T) {
	refusals := []http.HandlerFunc{replies(400, `{}`), replies(422, `no`), replies(200, `{"error":{"code":400,"message":"no"}}`)}
	var takes atomic.Value
	endpoint, calls := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if form := formOf(r); form != takes.Load() {
			refusals[len(form.answer)%len(refusals)](w, r)
			return
		}
		fmt.Fprint(w, answered)
	})
	expect := func(m Advisor, requests int32) Answer {
		t.Helper()
		calls.Store(0)
		a := m.Ask(t.Context(), question)
		if a.Raw != "{}" || calls.Load() != requests || (requestForm{a.Form, a.LimitMember}) != takes.Load() {
			t.Errorf("for %v, %d requests and not %d gave %+v", takes.Load(), calls.Load(), requests, a)
		}
		return a
	}
	inOrder := []requestForm{
		{"json_schema", "max_completion_tokens"}, {"json_schema", "max_tokens"}, {"json_object", "max_completion_tokens"},
		{"json_object", "max_tokens"}, {"none", "max_completion_tokens"}, {"none", "max_tokens"},
	}
	for i, form := range inOrder {
		takes.Store(form)
		m := New(endpoint, nil)
		expect(m, int32(i+1))
		last := expect(m, 1).Answer

		// After a restart the record says what worked, unless it is about another model.
		history := func(context.Context) *rules.Answer { return &last }
		expect(New(endpoint, history), 1)
		last.RequestedModel = "another"
		expect(New(endpoint, history), int32(i+1))

		fixed := endpoint
		fixed.Form, fixed.LimitMember = form.answer, form.limitMember
		expect(New(fixed, nil), 1)

		if i > 0 {
			takes.Store(inOrder[0])
			expect(m, 2)
		}
	}
}

func TestARefusalOfTheFormIsKnownInEachShape(t *testing.T) {
	for _, refusal := range []http.HandlerFunc{
		replies(200, `{"error":{"code":"400","message":"no"}}`), replies(200, `[{"error":{"status":422}}]`), replies(200, `{"object":"error","code":400}`),
		replies(200, `{"error":{"type":"invalid_request_error","code":null}}`), replies(404, `{"error":{"message":"No endpoints found"}}`),
	} {
		endpoint, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if formOf(r).answer == config.JSONSchema {
				refusal(w, r)
				return
			}
			fmt.Fprint(w, "\ufeff"+answered)
		})
		endpoint.Members = `{"provider":{"require_parameters":true}}`
		if a := New(endpoint, nil).Ask(t.Context(), question); a.Raw != "{}" || a.Form != config.JSONObject {
			t.Errorf("%+v", a)
		}
	}
}

func TestOnlyAMalformedRequestIsSentAgain(t *testing.T) {
	for _, reply := range []http.HandlerFunc{
		replies(200, `{"choices":[{"message":{"content":"not JSON"}}]}`), replies(200, `{"choices":[{"message":{"content":""}}]}`),
		replies(200, `{"choices":[{"message":{"content":"{"},"error":{"code":400,"message":"no"}}]}`), replies(200, `{"error":{"code":502}}`),
		replies(401, ``), replies(402, ``), replies(404, ``), replies(408, ``), replies(429, ``), replies(500, ``), replies(504, ``),
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		endpoint, calls := serve(t, reply)
		if a := New(endpoint, nil).Ask(t.Context(), question); calls.Load() != 1 {
			t.Errorf("%d requests gave %+v", calls.Load(), a)
		}
	}
}

func TestWhenEveryFormIsRefusedTheRealReasonIsShown(t *testing.T) {
	endpoint, calls := serve(t, func(w http.ResponseWriter, r *http.Request) {
		reason := "No temperature."
		if form := formOf(r); form.answer != config.NoForm {
			reason = "No format."
		} else if form.limitMember == config.MaxTokens {
			reason = "No max_tokens."
		}
		http.Error(w, reason, http.StatusBadRequest)
	})
	if a := New(endpoint, nil).Ask(t.Context(), question); calls.Load() != 6 || !strings.HasPrefix(a.ProviderError, "No temperature.") {
		t.Errorf("%d requests gave %+v", calls.Load(), a)
	}
}

func TestALimitThatWasIgnoredIsSentByItsOtherName(t *testing.T) {
	endpoint, calls := serve(t, replies(200, `{"usage":{"completion_tokens":5000},"choices":[{"message":{"content":"{}"}}]}`))
	m := New(endpoint, nil)
	if first, second := m.Ask(t.Context(), question), m.Ask(t.Context(), question); calls.Load() != 2 || first.LimitMember != config.MaxCompletionTokens || second.LimitMember != config.MaxTokens {
		t.Errorf("%+v, then %+v", first, second)
	}
}
