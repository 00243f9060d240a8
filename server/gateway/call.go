package gateway

import (
	"context"
	"errors"
	"net/http"
	"path"
	"time"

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
	id, secrets := randomHash(), g.credentialsOf(r)
	requestHeld := secrets.foundIn(request)
	d := &draft{kind: "call", run: g.runOf(r)}
	d.addFile("request", request, g.visibility("request", requestHeld))
	about := describe(to.path, request, g.Bodies.withholds("request") || requestHeld, secrets)
	startedAt := g.now()
	callOf := func(status any, ending string, heldCredential bool) canon.Value {
		return canon.Object("id", id.Digits(), "startedAt", startedAt, "host", to.URL.Host, "path", orNull(about.path), "model", orNull(about.model),
			"status", status, "ending", ending, "heldCredential", heldCredential, "signature", nil)
	}
	d.title, d.call = about.title, callOf(nil, interrupted, requestHeld)
	release, err := g.begin(id, d)
	if err != nil {
		g.Log.Error("a call was refused, since the ledger cannot be written", "error", err)
		return ledgerDown
	}
	w.Header().Set(CallHeader, id.Digits())

	p := g.relay(w, r, to, request)
	// A model that was shown a credential may repeat it in pieces, which no search would find.
	held := requestHeld || p.masked || secrets.foundIn(p.body) || p.isStream && secrets.foundInPieces(p.body)
	if p.body != nil {
		d.addFile("response", p.body, g.visibility("response", held))
	}
	d.call = callOf(orNull(p.status), p.ending, held)
	if held {
		g.Log.Warn("a call held a credential, so its file is withheld for good", "call", id.Digits())
	}
	if p.cause != "" {
		g.Log.Warn("a call did not complete", "call", id.Digits(), "cause", p.cause)
	}
	heard := RecordedCall{
		Upstream: to.Upstream, Method: r.Method, Path: to.path, Credential: g.keySent(r, to),
		Request: request, Response: p.body, Status: p.status, Complete: p.ending == complete, HeldCredential: held,
	}
	recorded := g.record(id, d, func(appended ledger.Appended, ours bool) {
		release()
		if ours && g.OnCall != nil {
			heard.Seq, heard.Fingerprint = appended.Seq, appended.Fingerprint
			g.working.Go(func() { g.OnCall(heard) })
		}
	})
	if !recorded {
		return p.fail(ledgerDown)
	}
	return p.finish()
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func (g *Gateway) begin(id base.Hash, d *draft) (release func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), writeLimit)
	defer cancel()
	call := ledger.Call{ID: id, Draft: g.encode(d, g.now()), Run: d.run}
	if len(d.bodies) > 0 {
		call.Request = &d.bodies[0]
	}
	return g.calls.Begin(ctx, call)
}

// record reports whether the call's record is committed with its response. If the ledger
// fails, it waits a little, and goes on trying after it has returned. No new call is taken meanwhile.
// It calls ended when it has succeeded or given up.
func (g *Gateway) record(id base.Hash, d *draft, ended func(appended ledger.Appended, ours bool)) bool {
	appended, err := g.append(d, callKey(id))
	if err == nil {
		ended(appended, appended.New)
		return appended.New // or else another gateway took this one for dead, and recorded the call as interrupted
	}
	g.Log.Error("a call's record cannot be written yet, so new calls are refused", "call", id.Digits(), "error", err)
	g.unrecorded.Add(1)
	done := make(chan bool, 1)
	g.working.Go(func() {
		appended, ours := g.recordAgain(id, d)
		ended(appended, ours)
		g.unrecorded.Add(-1)
		done <- ours
	})
	select {
	case ours := <-done:
		return ours
	case <-time.After(3 * time.Second):
		return false
	}
}

func (g *Gateway) recordAgain(id base.Hash, d *draft) (_ ledger.Appended, ours bool) {
	for pause := 50 * time.Millisecond; sleep(g.stopping, pause); pause = min(2*pause, time.Second) {
		appended, err := g.append(d, callKey(id))
		if err != nil {
			continue
		}
		g.Log.Info("the ledger can be written again", "call", id.Digits(), "seq", appended.Seq)
		// A commit whose answer was lost leaves a record that is not new, and is still this one.
		r, err := g.Ledger.Record(g.stopping, g.Desk, appended.Seq)
		return appended, err == nil && r.Value().Get("call").Equal(d.call)
	}
	return ledger.Appended{}, false
}

func sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}

// recordAbandoned records, as interrupted, the calls that a gateway began and can no longer finish.
func (g *Gateway) recordAbandoned(ctx context.Context) error {
	if err := g.calls.KeepAlive(ctx); err != nil {
		return err
	}
	return g.calls.Abandoned(ctx, func(call ledger.Call) error {
		v, err := canon.Parse(call.Draft)
		if err != nil {
			return err
		}
		d := &draft{kind: "call", title: v.Get("title").Str(), call: v.Get("call"), files: v.Get("files").Items(), run: call.Run}
		if call.Request != nil {
			d.bodies = []ledger.Body{*call.Request}
		}
		appended, err := g.append(d, callKey(call.ID))
		if appended.New {
			g.Log.Warn("recorded a call that was cut short", "call", call.ID.Digits(), "seq", appended.Seq)
		}
		return err
	})
}

// watchAbandoned is for the calls of other gateways on the desk, and of one whose death the database had not yet seen at the start.
func (g *Gateway) watchAbandoned() {
	failing := false
	for sleep(g.stopping, 2*time.Second) {
		ctx, cancel := context.WithTimeout(g.stopping, writeLimit)
		err := g.recordAbandoned(ctx)
		cancel()
		if err != nil && !failing && g.stopping.Err() == nil {
			g.Log.Error("cannot look for calls that were cut short; will try again", "error", err)
		}
		failing = err != nil
	}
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
