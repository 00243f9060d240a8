package gateway_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/tools/standin"
)

// gemini answers in the form of Gemini's generateContent, whose stream has no last event of its own.
func gemini(script func([]byte) standin.Answer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		const form = `{"candidates":[{"content":{"role":"model","parts":[%s]}%s}],"modelVersion":"m-1"}`
		const stop = `,"finishReason":"STOP"`
		a := script(must(io.ReadAll(r.Body)))
		part := fmt.Sprintf(`{"text":%q}`, a.Text)
		if a.Tool != "" {
			part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, a.Tool, a.Arguments)
		}
		if r.PathValue("call") == "m-1:generateContent" {
			answer(200, "application/json", fmt.Sprintf(form, part, stop))(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		flush(w, "data: "+fmt.Sprintf(form, part, "")+"\r\n\r\n")
		flush(w, "data: "+fmt.Sprintf(form, `{"text":""}`, stop)+"\r\n\r\n")
	}
}

func TestRealClientsThroughToCheckIt(t *testing.T) {
	t.Parallel()
	script := func(request []byte) standin.Answer {
		if bytes.Contains(request, []byte(`"tools"`)) && !bytes.Contains(request, []byte("21 degrees")) {
			return standin.Answer{Tool: "weather", Arguments: `{"city":"Oslo"}`}
		}
		return standin.Answer{Text: "It is sunny in Oslo."}
	}
	providers := http.NewServeMux()
	providers.Handle("POST /openai/v1/chat/completions", standin.Model(script))
	providers.Handle("POST /openai/v1/responses", standin.Model(script))
	providers.Handle("POST /azure/openai/deployments/m-1/chat/completions", standin.Model(script))
	providers.Handle("POST /anthropic/v1/messages", standin.Model(script))
	providers.Handle("POST /gemini/v1beta/models/{call}", gemini(script))
	providers.Handle("GET /openai/v1/responses/resp_1", answer(200, "application/json", `{"id":"resp_1","status":"completed","output":[]}`))
	model := httptest.NewServer(providers)
	defer model.Close()
	o := newSealingOwner(t)
	p := o.gateway(model.URL+"/openai/v1", "--bodies", "public", "--seal-every", "1s", "--upstream", "azure="+model.URL+"/azure",
		"--upstream", "anthropic="+model.URL+"/anthropic/v1", "--upstream", "gemini="+model.URL+"/gemini")
	clients := exec.CommandContext(t.Context(), "node", "testdata/clients.mjs", p.url)
	clients.Env = []string{"OPENAI_API_KEY=" + clientKey}
	if out, err := clients.CombinedOutput(); err != nil {
		t.Fatalf("%v (`npm ci` installs the clients)\n%s", err, out)
	}
	const calls = 29
	o.awaitSeal(calls)
	if report := o.audit(p.site); number(report, "records") != calls || number(report, "sealedThrough") != calls || o.stores(clientKey) {
		t.Errorf("%s", report.Bytes())
	}

	for _, r := range o.records() {
		if callOf(r, "ending") != "complete" || !strings.Contains(titleOf(r), "Oslo") == (callOf(r, "model") == "m-1") {
			t.Errorf("%s", r.Bytes)
		}
	}

	o.run(0, "publish", "--desk", o.desk.String(), "--offer-rpc", o.rpc)
	page, pageOf := browsertest.New(t).Page(t), func(seq int) string { return fmt.Sprintf("%sdecision.html?desk=%s&seq=%d", p.site, o.desk, seq) }
	// A streamed chat, and a streamed response, each after a tool's result.
	for _, seq := range []int{6, 20} {
		page.Open(pageOf(seq))
		const button = `[...document.querySelectorAll("button")].find(b => b.textContent.trim() === "Check it")`
		page.Wait(button)
		browsertest.Eval[bool](page, button+`.click(), true`)
		page.Wait(`document.querySelector("[data-verdict]")?.dataset.verdict`)
		page.Wait(`document.body.textContent.includes("It is sunny in Oslo.")`)
		if verdict := browsertest.Eval[string](page, `document.querySelector("[data-verdict]").dataset.verdict`); verdict != "verified" {
			t.Errorf("record %d is %s, with the errors %v:\n%s", seq, verdict, page.Errors(), page.Text("body"))
		}
	}
}
