package gateway

import (
	"context"
	"errors"
	"net/http"
	"path"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// callKey makes a call one record, whoever appends it and however often.
func callKey(id base.Hash) string { return "call:" + id.Digits() }

var ledgerDown = refuse(http.StatusServiceUnavailable, "the ledger cannot be written; the gateway's log says why")

// call commits a request, relays it, and records it with its response before the client gets the end of that.
func (g *Gateway) call(w http.ResponseWriter, r *http.Request, to target) *refusal {
	if refused := g.checkRecording(); refused != nil {
		return refused
	}
	request, refused := g.readBody(w, r)
	if refused != nil {
		return refused
	}
	c, refused := g.beginCall(w, r, to, request)
	if refused != nil {
		return refused
	}
	p := g.newReply(w, r)
	g.relay(p, r, to, request)
	c.recorded = func(seq int64) { g.rememberJob(to, p.body, seq) }
	return c.end(p)
}

func (g *Gateway) beginCall(w http.ResponseWriter, r *http.Request, to target, request []byte) (*pendingCall, *refusal) {
	defer g.oneLargeAtATime(request)()
	c := g.newCall(r, to, request)
	c.draft.addFile("request", request, g.visibility("request", c.requestHeld))
	return c, c.begin(w)
}

// A pendingCall is a request to an upstream, on its way to its record.
type pendingCall struct {
	*Gateway
	id        base.Hash
	startedAt base.Time
	client    *http.Request
	to        target
	request   []byte

	secrets     []string
	requestHeld bool // whether the request holds one of them
	about       description
	draft       *draft

	release  func()          // nil until begin has succeeded
	recorded func(seq int64) // if not nil, it is called before the client gets the end of its reply
}

func (g *Gateway) newCall(r *http.Request, to target, request []byte) *pendingCall {
	c := &pendingCall{Gateway: g, id: randomHash(), startedAt: g.now(), client: r, to: to, request: request, secrets: g.secretsOf(r)}
	spellings := credentialsFrom(c.secrets)
	c.requestHeld = spellings.foundIn(request)
	c.about = describe(r.Method, to, request, g.Bodies.withholds("request") || c.requestHeld, spellings)
	c.draft = &draft{kind: "call", title: c.about.title, call: c.member(0, interrupted, c.requestHeld), run: g.runOf(r)}
	return c
}

// member is the record's call.
func (c *pendingCall) member(status int, ending string, heldCredential bool) canon.Value {
	return canon.Object(
		"id", c.id.Digits(), "startedAt", c.startedAt,
		"host", c.to.URL.Host, "path", orNull(c.about.path), "model", orNull(c.about.model),
		"status", orNull(status), "ending", ending, "heldCredential", heldCredential, "signature", nil,
	)
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// begin commits the call, so that it is recorded even if this process dies.
func (c *pendingCall) begin(w http.ResponseWriter) *refusal {
	ctx, cancel := context.WithTimeout(context.Background(), writeLimit)
	defer cancel()
	call := ledger.Call{ID: c.id, Draft: c.encode(c.draft, c.now()), Run: c.draft.run}
	if len(c.draft.bodies) > 0 {
		call.Request = &c.draft.bodies[0]
	}
	var err error
	if c.release, err = c.calls.Begin(ctx, call); err != nil {
		c.Log.Error("a call was refused, since the ledger cannot be written", "error", err)
		return ledgerDown
	}
	w.Header().Set(CallHeader, c.id.Digits())
	return nil
}

// end records the call with its response, and then gives the client the rest of that.
func (c *pendingCall) end(p *reply) *refusal {
	held := c.addResponse(p)
	c.draft.call = c.member(p.status, p.ending, held)
	if held {
		c.Log.Warn("a call held a credential, so its file is withheld for good", "call", c.id.Digits())
	}
	if p.cause != "" {
		c.Log.Warn("a call did not complete", "call", c.id.Digits(), "cause", p.cause)
	}
	if !held {
		c.draft.awaited = c.awaited(p)
	}
	recorded := c.record(c.id, c.draft, func(appended ledger.Appended, ours bool) {
		c.release()
		if ours && c.recorded != nil {
			c.recorded(appended.Seq)
		}
	})
	if !recorded {
		return p.fail(ledgerDown)
	}
	return p.finish()
}

// addResponse reports whether the call held a credential.
func (c *pendingCall) addResponse(p *reply) (held bool) {
	defer c.oneLargeAtATime(p.body)()
	spellings := credentialsAt(p.status, c.secrets)
	// A model that was shown a credential may repeat it in pieces, which no search would find.
	held = c.requestHeld || p.masked || spellings.foundIn(p.body) || p.form.isStream() && spellings.foundInPieces(p.body)
	if p.body == nil {
		return held
	}
	v := c.visibility("response", held)
	if v == public && c.Bodies == Answers && showsPrompt(c.client.Method, c.request, p) {
		v = private
		c.Log.Warn("an answer may repeat its prompt, so it is withheld too", "call", c.id.Digits())
	}
	c.draft.addFile("response", p.body, v)
	return held
}

func (g *Gateway) findCall(w http.ResponseWriter, r *http.Request) *refusal {
	id, err := base.ParseHash("0x" + path.Base(r.URL.Path))
	if err != nil {
		return refuse(http.StatusBadRequest, "a call's id is the 64 hex digits of its %s header", CallHeader)
	}
	found, err := g.Ledger.FindByKey(r.Context(), g.Desk, callKey(id))
	if errors.Is(err, ledger.ErrNotFound) {
		return refuse(http.StatusNotFound, "no call with this id has been recorded")
	} else if err != nil {
		return g.ledgerFailed(err)
	}
	g.sendPlace(w, r, found.Seq, found.Fingerprint)
	return nil
}
