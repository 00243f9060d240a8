package gateway

import (
	"context"
	"time"

	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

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
	for pause := 50 * time.Millisecond; transact.Sleep(g.stopping, pause) == nil; pause = min(2*pause, time.Second) {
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
		d := &draft{kind: "call", title: v.Get("title").Str(), call: v.Get("call"), follows: v.Get("follows"), run: call.Run}
		d.files = v.Get("files").Items()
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
	for transact.Sleep(g.stopping, 2*time.Second) == nil {
		ctx, cancel := context.WithTimeout(g.stopping, writeLimit)
		err := g.recordAbandoned(ctx)
		cancel()
		if err != nil && !failing && g.stopping.Err() == nil {
			g.Log.Error("cannot look for calls that were cut short; will try again", "error", err)
		}
		failing = err != nil
	}
}
