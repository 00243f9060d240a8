package agent_test

import (
	"context"
	"errors"
	"testing"

	"github.com/sealbook/sealbook/agent/internal/state"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestAStopFinishesTheTradeInFlightAndStartsNoOther(t *testing.T) {
	r := newRig(t)
	r.aim(20, 19, 18)
	model := r.model(always(timing("ACT_NOW")))
	ctx, stop := context.WithCancel(t.Context())
	r.rpc.Set(devnettest.Faults{Before: once("eth_sendRawTransaction", stop)})
	_, err := r.agent().Once(ctx, r.desk.Address)
	records := r.newRecords()
	if !errors.Is(err, context.Canceled) || len(records) != 1 || model.calls() != 1 {
		t.Fatalf("%d records and %d questions: %v", len(records), model.calls(), err)
	}
	r.expect(r.result(records[0]), "status", "landed")
	r.audit(verify.Verified)
}

func TestAnAnswerThatComesAfterAStopIsRecordedButNotTraded(t *testing.T) {
	r := newRig(t)
	h := r.hook("model_failing")
	ctx, stop := context.WithCancel(t.Context())
	r.model(func(string) string { stop(); return timing("ACT_NOW") })
	_, _ = r.agent().Once(ctx, r.desk.Address)
	records := r.newRecords()
	if len(records) != 1 || r.cash() != 1000 {
		t.Fatalf("%d records, and cash is %v", len(records), r.cash())
	}
	r.expect(records[0], "outcome", "FAILED_NO_DECISION")
	r.look()
	h.expect() // the model is not at fault
	r.audit(verify.Verified)
}

func TestAPauseDuringAQuestionStopsItsTrade(t *testing.T) {
	r := newRig(t)
	r.model(func(string) string {
		if err := (state.Desk{DB: r.db, Address: r.desk.Address}).RequestPause(t.Context()); err != nil {
			t.Error(err)
		}
		return timing("ACT_NOW")
	})
	if report, err := r.try(); err != nil || report.Stopped != deskstate.PauseReason || len(report.Records) != 1 || r.cash() != 1000 {
		t.Errorf("%+v, %v; cash is %v", report, err, r.cash())
	}
}
