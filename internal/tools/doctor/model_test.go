package doctor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/rules"
)

type object = map[string]any

// A chatRequest is what a provider's stand-in is asked.
type chatRequest struct {
	Model               string
	Messages            []struct{ Content string }
	ResponseFormat      struct{ Type string } `json:"response_format"`
	MaxCompletionTokens int                   `json:"max_completion_tokens"`
	MaxTokens           int                   `json:"max_tokens"`
	Provider            struct {
		RequireParameters bool `json:"require_parameters"`
	}
}

// A provider answers a request, given a right answer to its question.
type provider func(r chatRequest, right string) (status int, body any)

func says(message object) (int, any) {
	return http.StatusOK, object{"usage": object{"total_tokens": 1500}, "choices": []any{object{"finish_reason": "stop", "message": message}}}
}

func plainly(r chatRequest, right string) (int, any) {
	if r.MaxCompletionTokens == 0 {
		return http.StatusPaymentRequired, object{"error": object{"message": "The largest cost is more than your credit."}}
	}
	return says(object{"content": right})
}

func fenced(text string) string { return "Here it is:\n\n```json\n" + text + "\n```\n" }

// providers behave as each is reported to, by host.
var providers = map[string]provider{
	"api.openai.com": plainly, "inference-api.openserv.ai": plainly,
	"cloud-api.near.ai": func(r chatRequest, right string) (int, any) {
		return http.StatusOK, object{"id": "chatcmpl-1", "model": r.Model, "choices": []any{object{"message": object{"content": right}}}}
	},
	"generativelanguage.googleapis.com": plainly,
	"api.anthropic.com":                 func(_ chatRequest, right string) (int, any) { return says(object{"content": fenced(right)}) },
	"api.deepseek.com": func(r chatRequest, right string) (int, any) {
		if r.ResponseFormat.Type == "json_schema" || !strings.Contains(r.Messages[0].Content, "JSON") {
			return http.StatusBadRequest, object{"error": object{"message": "That response_format is unavailable."}}
		}
		return says(object{"content": right, "reasoning_content": "Let me see."})
	},
	"api.mistral.ai": func(r chatRequest, right string) (int, any) {
		if r.MaxCompletionTokens != 0 {
			return http.StatusUnprocessableEntity, object{"detail": []any{object{"loc": []string{"max_completion_tokens"}, "msg": "Not permitted."}}}
		}
		return says(object{"content": []any{object{"type": "text", "text": right[:9]}, object{"type": "text", "text": right[9:]}}})
	},
	"openrouter.ai": func(r chatRequest, right string) (int, any) {
		if !r.Provider.RequireParameters {
			right = fenced(right)
		}
		return http.StatusOK, object{"model": "the-real-one", "choices": []any{object{"message": object{"content": right}}}}
	},
	"localhost:11434": func(r chatRequest, right string) (int, any) {
		if r.MaxTokens == 0 {
			// With no limit that it knows, it thinks for as long as it likes.
			right = "<think>" + strings.Repeat("Wait. ", 10_000) + "</think>" + right
		}
		return says(object{"content": "<think>\nLet me see.\n</think>\n\n" + right})
	},
}

func serveProvider(t *testing.T, answer provider) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(&standin.Signer{Model: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		var request chatRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			t.Errorf("%s: %v", r.URL, err)
		}
		status, body := answer(request, advisor.Builtin{}.Ask(r.Context(), &rules.Question{Snapshot: []byte(request.Messages[1].Content)}).Raw)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	})})
	t.Cleanup(server.Close)
	return server.URL, requests
}

// twoDesks has a desk with fixed targets, and one under a thesis.
const twoDesks = `
[[desk]]
name = "fixed"
paper_address = "0x1000000000000000000000000000000000000001"
targets = { SPY = 30 }
[[desk]]
name = "thesis"
paper_address = "0x1000000000000000000000000000000000000002"
strategy = "thesis"
thesis = "Own what rises."
assets = ["SPY", "NVDA"]
`

// examineModels runs the checks of the models alone, and gives their lines.
func examineModels(t *testing.T, chain *devnet.Chain, text string) (out string, failures int) {
	t.Helper()
	path := filepath.Join(t.TempDir(), config.DefaultPath)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	var lines strings.Builder
	e := &exam{Doctor: Doctor{Config: c, Desks: c.Desks, Out: &lines}, rpc: transport.RPC(chain.URL)}
	e.checkModels(t.Context())
	return lines.String(), e.failures
}

func TestEachProvidersConfigInTheGuide(t *testing.T) {
	chain, tried := devnettest.StartRobinhood(t), 0
	origin, setting := regexp.MustCompile(`https?://([^/"]+)`), regexp.MustCompile(`(?m)^(form|limit_member|members) = .*$`)
	for _, block := range doctest.Blocks(t, "docs/models.md", "toml") {
		host := origin.FindStringSubmatch(block)[1]
		if providers[host] == nil {
			t.Fatalf("%s has no stand-in", host)
		}
		url, requests := serveProvider(t, providers[host])
		block = origin.ReplaceAllLiteralString(block, url)
		if out, failures := examineModels(t, chain, block+twoDesks); failures > 0 || requests.Load() != 2 {
			t.Errorf("%s: two questions took %d requests:\n%s", host, requests.Load(), out)
		}
		if out, failures := examineModels(t, chain, setting.ReplaceAllString(block, "")+twoDesks); failures > 0 {
			t.Errorf("%s with no settings:\n%s", host, out)
		}
		tried++
	}
	if tried != len(providers) {
		t.Errorf("the guide has %d providers, and there are %d", tried, len(providers))
	}
}

func TestASignatureIsTried(t *testing.T) {
	chain := devnettest.StartRobinhood(t)
	oneDesk := twoDesks[:strings.LastIndex(twoDesks, "[[desk]]")]
	for host, want := range map[string]string{
		"cloud-api.near.ai": "the key of m signed the question and the answer\nwarn  signature the key " + standin.Public(standin.ModelKey),
		"api.openai.com":    "FAIL  signature the answer cannot be shown as signed",
	} {
		url, _ := serveProvider(t, providers[host])
		out, _ := examineModels(t, chain, fmt.Sprintf("[model]\nurl = %q\nname = \"m\"\nsigner = \"near\"\n%s", url+"/v1", oneDesk))
		if !strings.Contains(out, want) {
			t.Errorf("%s: %s", host, out)
		}
	}
}

func TestTheModelGuidesCommands(t *testing.T) {
	url, _ := serveProvider(t, plainly)
	shell := &doctest.Shell{Env: []string{"SEALBOOK_RPC_URL=" + devnettest.StartRobinhood(t).URL, "DATABASE_URL=" + pgtest.Empty(t)}}
	setUp := fmt.Sprintf(`sealbook init && printf '[model]\nurl = "%s"\nname = "m"\n' >> sealbook.toml`, url)
	if out := shell.Run(t, append([]string{setUp}, doctest.Blocks(t, "docs/models.md", "sh")...)...); !strings.Contains(out, "the rules take the answer") {
		t.Error(out)
	}
}

func TestWhatDoctorSaysOfAModel(t *testing.T) {
	chain := devnettest.StartRobinhood(t)
	always := func(content string) provider {
		return func(r chatRequest, _ string) (int, any) {
			return says(object{"content": cmp.Or(content, r.Messages[1].Content)})
		}
	}
	check := func(answer provider, desks string, wantFailures int, want string) {
		t.Helper()
		url, _ := serveProvider(t, answer)
		out, failures := examineModels(t, chain, "[model]\nname = 'm'\nurl = '"+url+"'"+desks)
		if failures != wantFailures || !regexp.MustCompile("(?s)"+want).MatchString(out) {
			t.Errorf("want %d failures and %s, got:\n%s", wantFailures, want, out)
		}
	}
	check(plainly, twoDesks, 0, `Buy SPY now.*1500 tokens. A month is 300 questions if a trade .*about 450,000 tokens.*180 questions at the most: about 270,000 tokens`)
	check(plainly, twoDesks+"limits = { question_minutes = 30 }", 0, `1440 questions at the most: about 2.2 million tokens`)
	check(providers["openrouter.ai"], twoDesks, 0, `m \(answering as the-real-one\).*counts no tokens; by its length`)
	check(providers["api.mistral.ai"], twoDesks, 0, `form = "json_schema" and limit_member = "max_tokens"`)
	check(always(""), twoDesks, 2, `refused \(malformed\): confidencePercent: missing.*refused \(malformed\): targets: missing`)
	check(always(`{"why":"w","targets":[{"symbol":"SPY","weightPct":0.35}]}`), twoDesks, 2, `look like fractions`)
	check(func(chatRequest, string) (int, any) {
		return http.StatusBadRequest, []any{object{"error": object{"message": "Not for\x1b[2J this project."}}}
	}, twoDesks, 2, `400 Bad Request: Not for[^\x1b]* this project`)

	// A desk whose trades are all blocked would ask nothing, but its model is still tried.
	chain.PauseToken("SPY", true)
	check(plainly, twoDesks, 0, `Equal weights.*300 questions.*Equal weights`)
}
