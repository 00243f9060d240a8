package agent_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/backup"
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

func TestNewSettingsEndABackoffOnce(t *testing.T) {
	r := newRig(t, inMode("paper"), underThesis)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		http.Error(w, "Wrong key.", http.StatusUnauthorized)
	}))
	defer server.Close()
	r.desk.Model = config.Model{URL: server.URL, Name: "first"}
	r.look("FAILED_NO_DECISION")
	r.desk.Model.Name = "second"
	r.expect(r.look("FAILED_NO_DECISION")[0], "rules.inputs.backoffEnded", "true")
	if r.look("WAITED"); requests.Load() != 2 {
		t.Errorf("%d requests, want one under each setting", requests.Load())
	}
	r.chain.Advance(5 * time.Minute)
	r.look("FAILED_NO_DECISION")
	r.look("WAITED")
	r.desk.Model = config.Model{}
	r.expect(r.look()[0], "outcome", "TARGET_SET", "rules.inputs.backoffEnded", "true")
	r.audit(verify.Verified)
}

func TestATopUpEndsTheBackoffWithinTheHour(t *testing.T) {
	r := newRig(t, inMode("paper"), underThesis)
	var refusal atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if text := refusal.Load().(string); text != "" {
			http.Error(w, text, http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}]}`, `{"targets":[],"why":"Cash."}`)
	}))
	defer server.Close()
	r.desk.Model = config.Model{URL: server.URL, Name: "m"}
	failAfter := func(wait time.Duration, text string) {
		refusal.Store(text)
		r.chain.Advance(wait)
		r.look("FAILED_NO_DECISION")
	}
	for range 4 {
		failAfter(40*time.Minute, "Wrong key.")
	}
	// The wait is now 80 minutes, and for any other cause it runs its course.
	r.chain.Advance(time.Hour)
	r.look("WAITED")
	failAfter(20*time.Minute, "Your credit balance is too low.")
	refusal.Store("")
	r.chain.Advance(30 * time.Minute)
	r.look("WAITED")
	r.chain.Advance(10 * time.Minute)
	r.expect(r.look("TARGET_SET")[0], "rules.inputs.backoffEnded", "true")
	r.audit(verify.Verified)
}

// backedUp is all that a backup holds, uncompressed.
func (r *rig) backedUp() string {
	var file, text bytes.Buffer
	_, err := backup.Write(r.Context(), r.db, &file)
	r.must(err)
	entries, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	r.must(err)
	for _, entry := range entries.File {
		content, err := fs.ReadFile(entries, entry.Name)
		r.must(err)
		text.Write(content)
	}
	return text.String()
}

func TestAnEchoedModelKeyStaysOutOfABackup(t *testing.T) {
	r := newRig(t, inMode("paper"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		http.Error(w, "Cannot POST "+request.URL.String()+" with "+request.Header.Get("Authorization"), http.StatusNotFound)
	}))
	defer server.Close()
	settings := r.settings()
	settings.Desks[0].Model = config.Endpoint{URL: server.URL + "/hunter2-in-path/v1", Name: "m", Key: "sk-hunter2-in-header"}
	// A notice that cannot be delivered waits in the database, and quotes the provider too.
	settings.Now, settings.Webhook = r.now, server.URL+"/hunter2-in-webhook"
	a, err := agent.New(t.Context(), r.db, settings)
	r.must(err)
	_, err = a.Once(t.Context(), r.desk.Address)
	r.must(err)
	if text := r.backedUp(); strings.Count(text, "with Bearer [secret]") != 2 || strings.Contains(text, "hunter2") {
		t.Errorf("%q", text)
	}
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
