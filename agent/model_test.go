package agent_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestTheRequestsFormOutlivesARestartAndIsOnRecord(t *testing.T) {
	r := newRig(t, inMode("paper"))
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		requests.Add(1)
		if body, _ := io.ReadAll(request.Body); bytes.Contains(body, []byte("json_schema")) {
			http.Error(w, "No schemas.", http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"model":"real-1","choices":[{"message":{"content":%q,"reasoning_content":"Hm."}}]}`, "```json\n"+timing("ACT_NOW")+"\n```")
	}))
	defer server.Close()
	r.desk.Model = config.Model{URL: server.URL, Name: "asked", Members: `{"temperature":0.2}`}
	first := r.look("WOULD_HAVE_ACTED")[0]
	r.expect(first, "serv.model", "real-1", "rules.inputs.call",
		`{"form":"json_object","limitMember":"max_completion_tokens","members":"{\"temperature\":0.2}","reasoning":"Hm.","reasoningCut":false,"requestedModel":"asked"}`)
	r.look("NOTHING_TO_DO")
	r.aim(20, 20)
	if r.look("WOULD_HAVE_ACTED"); requests.Load() != 4 {
		t.Errorf("%d requests, want three for the first question and one for the second", requests.Load())
	}
	r.audit(verify.Verified)
}

func TestAnEndpointThatEchoesItsRequestPutsNoSecretInTheLogOrTheDatabase(t *testing.T) {
	r := newRig(t, inMode("paper"))
	var status atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		echo := "Cannot POST " + request.URL.String() + " with " + request.Header.Get("Authorization")
		message := map[string]any{"content": strings.Replace(timing("ACT_NOW"), "So.", echo, 1), "reasoning": echo}
		w.Header().Set("X-Request-Id", echo)
		w.WriteHeader(int(status.Load()))
		_ = json.NewEncoder(w).Encode(map[string]any{"message": echo, "model": echo, "choices": []any{map[string]any{"message": message}}})
	}))
	defer server.Close()
	// The password becomes the Authorization header, in base 64.
	r.desk.Model = config.Model{URL: strings.Replace(server.URL, "//", "//me:hunter2hunter2@", 1) + "/hunter2-in-path/v1?key=hunter2-in-query", Name: "m"}
	var kept []byte
	for _, c := range []struct {
		status  int32
		outcome string
	}{{404, "FAILED_NO_DECISION"}, {200, "WOULD_HAVE_ACTED"}} {
		status.Store(c.status)
		r.chain.Advance(10 * time.Minute)
		record := r.look(c.outcome)[0]
		private, err := ledger.New(r.db).Private(t.Context(), r.desk.Address, r.seen)
		r.must(err)
		kept = append(append(kept, record.Bytes()...), private...)
	}
	for _, text := range []string{string(kept), r.log.String()} {
		if !strings.Contains(text, "with Basic [secret]") || strings.Contains(text, "hunter2") {
			t.Error(text)
		}
	}
}
