package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// remembered is how many fetched answers, and how many jobs, a gateway remembers. One that it has forgotten is only recorded again.
const remembered = 10_000

// modelLists are the paths that tell of models, as OpenAI's, Gemini's and Ollama's do, or that the server is up.
var modelLists = regexp.MustCompile(`^$|(^|/)models(/|$)|(^|/)api/(tags|ps|version)$`)

// asksNothing reports whether a request can neither ask a model anything nor fetch an answer.
func asksNothing(r *http.Request, to target) bool {
	if r.ContentLength != 0 {
		return false
	}
	isList := modelLists.MatchString(to.path) && !strings.Contains(to.path, "/operations/")
	return r.Method == http.MethodHead || r.Method == http.MethodOptions || r.Method == http.MethodGet && isList
}

// fetch passes on a GET, and records it if it brings an answer that is new. The client
// gets nothing until that is known, unless the answer is a stream, which is always recorded.
func (g *Gateway) fetch(w http.ResponseWriter, r *http.Request, to target) *refusal {
	if refused := g.checkRecording(); refused != nil {
		return refused
	}
	c := g.newCall(r, to, nil)
	if c.draft.run == (base.Hash{}) {
		c.draft.follows = g.startOfJob(to)
	}
	p := g.newReply(w, r)
	p.holdWhole = true
	p.beforeEvents = func() error {
		if refused := c.begin(w); refused != nil {
			return refused
		}
		return nil
	}
	g.relay(p, r, to, nil)
	if c.release != nil {
		return c.end(p)
	}

	answer := fetched{to.Name, to.path, base.SHA256(p.body)}
	if p.status/100 != 2 || !p.isDelivered() || len(p.body) == 0 || isPending(p.body) || g.fetched.Contains(answer) {
		return p.finish()
	}
	if refused := c.begin(w); refused != nil {
		return refused
	}
	c.recorded = func(int64) { g.fetched.Add(answer, struct{}{}) }
	return c.end(p)
}

// fetched names an answer that has been recorded.
type fetched struct {
	upstream, path string
	content        base.Hash
}

// A job is a background response or a batch, by its provider's id.
type job struct{ upstream, id string }

// rememberJob notes the record of a call whose answer is to be fetched later.
func (g *Gateway) rememberJob(to target, response []byte, seq int64) {
	const largestReceipt = 256 << 10
	if len(response) <= largestReceipt && isPending(response) {
		v := members(gjson.ParseBytes(response), "id", "name")
		if id := cmp.Or(v[0].Str, v[1].Str); id != "" {
			g.jobs.Add(job{to.Name, shorten(path.Base(id), 200)}, seq)
		}
	}
}

// startOfJob is the seq of the call that began what a GET asks for, or null.
func (g *Gateway) startOfJob(to target) canon.Value {
	for segment := range strings.SplitSeq(to.path, "/") {
		if seq, known := g.jobs.Get(job{to.Name, segment}); known {
			return canon.Of(seq)
		}
	}
	return canon.Value{}
}

var pendingStates = []string{
	"queued", "in_progress", "validating", "finalizing", "cancelling", "canceling", "pending", "processing", "running", "starting",
	"batch_state_pending", "batch_state_running", "job_state_queued", "job_state_pending", "job_state_running",
}

// isPending reports whether a body says that a job is not done, and has no part of its answer.
func isPending(body []byte) bool {
	if len(body) > smallBody || !slices.ContainsFunc([]string{`status"`, `"state"`, `"done"`}, func(name string) bool {
		return bytes.Contains(body, []byte(name))
	}) {
		return false
	}
	job := gjson.ParseBytes(body)
	if !json.Valid(body) || hasAnswer(job) {
		return false
	}
	v := members(job, "status", "processing_status", "state", "metadata", "done")
	state := cmp.Or(v[0].Str, v[1].Str, v[2].Str, members(v[3], "state")[0].Str)
	return slices.Contains(pendingStates, strings.ToLower(state)) || v[4].Type == gjson.False
}

// hasAnswer reports whether an object has a member in which providers put a model's answer.
func hasAnswer(object gjson.Result) bool {
	answers := members(object, "output", "output_text", "response", "result", "choices", "candidates", "content", "message")
	return slices.ContainsFunc(answers, func(answer gjson.Result) bool {
		return answer.Type != gjson.Null && strings.Trim(answer.Raw, "[]{}\" \t\r\n") != ""
	})
}
