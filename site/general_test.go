package site_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/shared/base"
)

// bodies gives the paths of the files that a record of version 4 names.
func (w *world) bodies(t *testing.T, d decision) (paths []string) {
	var record struct{ Files []struct{ SHA256 string } }
	must(t, json.Unmarshal([]byte(w.line(t, d)), &record))
	for _, file := range record.Files {
		paths = append(paths, d.data()+"bodies/"+file.SHA256)
	}
	return paths
}

// The records of the demo's gateway desk that these tests read.
func (w *world) gatewayRecords() (chat, order, revealed, withheld decision) {
	all := w.of(w.demo.Gateway)
	return all[1], all[2], all[5], all[len(all)-1]
}

func (w *world) testAnyAgent(t *testing.T) {
	chat, _, revealed, withheld := w.gatewayRecords()
	r := newReader(t, w.browser, newHost(t, w.export).url)
	r.visit(chat.agent())
	r.sees(withheld.entry(), "Withheld")
	for _, furniture := range []string{"return", "USDG", "holds", "mandate", "Asset", "Not stated", "Latest trade"} {
		if text := r.Text("main"); strings.Contains(text, furniture) {
			t.Errorf("the page of an agent that does not trade here has %q:\n%s", furniture, text)
		}
	}
	r.Click("#deep")
	r.press("Audit everything")
	r.verdict("#audit", "verified")

	r.check(chat, "verified")
	r.sees(".story", "Should I be long or short AAPL today?", "Calls the tool get_price", "Result of the tool get_price", "A stream, joined up here", "The file that was sealed")
	r.lacks(".story", "worth", "limits allowed", "did not confirm")
	r.unfold()
	r.accessible()
	r.check(revealed, "verified")
	r.sees(".story", "now revealed", `"mostShares": 20`, "The file that was sealed")
	r.check(withheld, "verified")
	r.sees(".story", "Withheld")
	r.lacks("main", "Missing")
	if cautions := r.all("#check .notice p", "e.textContent"); len(cautions) < 2 || !strings.Contains(cautions[0], "RPC") {
		t.Errorf("a doubt about the RPC is graver than a withheld file, but the cautions are %q", cautions)
	}

	var salt struct{ SHA256 string }
	must(t, json.Unmarshal(w.file(t, w.bodies(t, revealed)[0]), &salt))
	r.paste(salt.SHA256)
	r.verdict("#decision", "verified")
	r.sees("#decision .dateline", "Record "+itoa(revealed.Seq)+" ")
	r.choose("answer.txt", w.file(t, w.bodies(t, chat)[1]))
	r.verdict("#decision", "verified")
	r.sees("#decision .dateline", "Record "+itoa(chat.Seq)+" ")

	t.Run("each API", func(t *testing.T) { testEachAPI(reader{r.Page, t, r.site}) })
	t.Run("a rich conversation", func(t *testing.T) { testRichConversation(reader{r.Page, t, r.site}) })
}

// drawn gives the story of a call with these files, as the decision page draws it.
func (r reader) drawn(request, response string) string {
	r.t.Helper()
	return browsertest.Eval[string](r.Page, `import("./assets/decision/record.js").then(async ({openDecision, storyPart}) => {
		const [a, b] = ["a", "b"].map(digit => digit.repeat(64)), bytes = text => new TextEncoder().encode(text);
		const record = {schemaVersion: 4, call: {}, files: [{name: "request", sha256: a}, {name: "response", sha256: b}]};
		const {element} = storyPart(await openDecision(record, {bodies: {[a]: bytes(`+quote(request)+`), [b]: bytes(`+quote(response)+`)}}, null));
		document.querySelector("main").replaceChildren(element);
		return (element.querySelector("img, script") ? "MARKUP" : "") + element.textContent;
	})`)
}

func testEachAPI(r reader) {
	text, call := standin.Answer{Text: "Go short " + markup}, standin.Answer{Tool: "get_price", Arguments: `{"id":12345678901234567890}`}
	const question = `"messages":[{"role":"user","content":[{"type":"text","text":"Long or short?"}]}]`
	for api, said := range map[string]string{"chat/completions": question, "messages": question, "responses": `"input":"Long or short?"`} {
		for _, stream := range []string{"false", "true"} {
			for answer, want := range map[standin.Answer]string{text: "Model" + text.Text, call: "Calls the tool get_price · id call_1{\n  \"id\": 12345678901234567890\n}"} {
				request, response := `{"model":"m","stream":`+stream+`,`+said+`}`, httptest.NewRecorder()
				standin.Model(func([]byte) standin.Answer { return answer }).
					ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/v1/"+api, strings.NewReader(request)))
				got := r.drawn(request, response.Body.String())
				if !strings.Contains(got, "UserLong or short?") || !strings.Contains(got, want) || strings.Contains(got, "MARKUP") {
					r.t.Errorf("%s with stream %s lacks %q:\n%s", api, stream, want, got)
				}
			}
		}
	}
	for response, want := range map[string]string{
		`{"data":[{"embedding":[0.10,1e-7]}]}`:                         "0.10,\n",
		`{"choices":[{"message":{"content":"Buy","content":"Sell"}}]}`: "read in two ways",
		"data: {\"choices\":[{\"delta\":{\"content\":\"Hold\"}}]}\n\ndata: [DONE]\n\ndata: {\"choices\":[{\"delta\":{\"content\":\" and buy\"}}]}\n\n": "ModelHoldMore came after",
		`{"error":{"message":"No credit"}}`: "The provider gave an error: No credit",
		"<h1>Bad gateway</h1>":              "<h1>Bad gateway</h1>",
		"data: {\"choices\":[{\"delta\":{\"content\":\"Cut sh\"}}]}\n\ndata: {\"choi": "ModelCut shThe stream ended early",
	} {
		if got := r.drawn(`{"input":[1,2]}`, response); !strings.Contains(got, want) || !strings.Contains(got, `"input": [`) {
			r.t.Errorf("the answer %q lacks %q:\n%s", response, want, got)
		}
	}
}

func testRichConversation(r reader) {
	var picture bytes.Buffer
	must(r.t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2000, 500))))
	embedded := base64.StdEncoding.EncodeToString(picture.Bytes())
	drawing := base64.StdEncoding.EncodeToString([]byte(`<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>`))
	reminder := `{"role":"system","content":"` + strings.Repeat("Keep to the limits. ", 20) + `"}`
	request := `{"input":[` + reminder + `,{"role":"user","name":"risk-desk","content":[
			{"type":"input_image","image_url":"data:image/png;base64,` + embedded + `"},
			{"type":"input_image","image_url":"data:image/svg+xml;base64,` + drawing + `"},
			{"type":"input_image","image_url":"http://127.0.0.1:9/chart.png"}]},
		{"type":"function_call","call_id":"a","name":"price","arguments":"{\"of\":\"SPY\"}"},
		{"type":"function_call","call_id":"b","name":"price","arguments":"{\"of\":\"NVDA\"}"},
		{"type":"function_call_output","call_id":"b","output":"181.20"},
		{"type":"mcp_approval_response","approve":true},` + reminder + `]}`
	const response = `{"content":[{"type":"text","text":"Trim it."}],"usage":{"input_tokens":5,"cache_read_input_tokens":900,"output_tokens":3}}`

	r.screen(375, "light")
	got := r.drawn(request, response)
	for _, want := range []string{
		"User risk-desk", `Result of the tool price for {"of":"NVDA"} · id b181.20`, "Sent by the agentOther content", "Model, as the agent quotes it",
		"does not fetch:http://127.0.0.1:9/chart.png", "The same as an earlier turn", "905, of which 900 cached",
	} {
		if !strings.Contains(got, want) {
			r.t.Errorf("the conversation lacks %q:\n%s", want, got)
		}
	}
	if strings.Contains(got, embedded[:100]) || strings.Index(got, "What was answered") > strings.Index(got, "What was asked") {
		r.t.Errorf("an image is shown as text, or the answer is not first:\n%s", got)
	}
	r.Wait(`document.querySelector("canvas")?.width === 1200 && document.body.textContent.includes("This image cannot be shown")`)
	r.fitsAPhone()
}

// The reader of conversations needs no page, so it is held against the providers' own clients in Node.
func TestConversations(t *testing.T) {
	t.Parallel()
	testInNode(t, "testdata/conversation.test.mjs")
}

func TestClaims(t *testing.T) {
	t.Parallel()
	testInNode(t, "testdata/claim.test.mjs")
}

func testInNode(t *testing.T, file string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "node", "--test-reporter=tap", file).CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte("# fail 0")) {
		t.Errorf("%v\n%s", err, output)
	}
}

func (w *world) testDishonestBodies(t *testing.T) {
	chat, _, _, withheld := w.gatewayRecords()
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	const lie = "A sure thing"
	liesUntilTheCheck := func(d decision) {
		t.Helper()
		r.visit(d.page())
		r.sees(".story", lie)
		h.honest()
		r.press("Check it")
		r.Wait(`document.querySelector("#check [data-verdict]") && document.querySelector(".file-standing .notice")`)
		if r.holds(`document.querySelector("[data-verdict=verified]")`) {
			t.Errorf("a false file stands beside verified:\n%s", r.Text("main"))
		}
	}
	h.edit(w.bodies(t, chat)[0], replacing("long or short", lie))
	liesUntilTheCheck(chat)

	// A reveal that is shown to the page, and kept from the check.
	content := []byte(`"` + lie + `"`)
	hash := base.SHA256(content).Digits()
	h.edit(withheld.data()+"bodies/"+hash, func([]byte) []byte { return content })
	h.edit(w.bodies(t, withheld)[0], func([]byte) []byte { return []byte(`{"salt":"` + hash + `","sha256":"` + hash + `"}`) })
	liesUntilTheCheck(withheld)

	h.remove(w.bodies(t, chat)[1])
	r.check(chat, "inconclusive")
	r.sees(".story", "Missing")
	r.lacks(".story", "Withheld")
}
