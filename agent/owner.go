package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/agent/internal/state"
	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/sender"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules"
)

// An Owner leaves instructions for a desk's next look. It needs no key and no running agent.
type Owner struct {
	DB   *pgxpool.Pool
	Desk base.Address
	Via  string           // how the owner speaks, such as "cli"; it is published with each answer
	Now  func() base.Time // the real clock unless set
}

// A Request is a move that waits for the owner's answer.
type Request struct {
	Seq     uint64 // of the record that asks
	Expires base.Time
	Move    string // such as "buy NVDA for 100 USDG"
	Why     string // may hold a model's words
	Cut     string // why the target that it works toward is not the one that the advisor named, or ""
}

func (o Owner) state() state.Desk { return state.Desk{DB: o.DB, Address: o.Desk} }

func (o Owner) now() base.Time {
	if o.Now == nil {
		return clock.Now()
	}
	return o.Now()
}

// Requests lists those that can still be answered, oldest first.
func (o Owner) Requests(ctx context.Context) ([]Request, error) {
	tip, err := o.state().Tip(ctx)
	if err != nil || tip.Decision == nil {
		return nil, err
	}
	instructions, err := o.state().Instructions(ctx)
	if err != nil {
		return nil, err
	}
	var open []Request
	for _, r := range tip.Decision.Requests() {
		if o.now() > r.Expires || slices.ContainsFunc(instructions.Approvals, func(a rules.Approval) bool { return a.Seq == r.Seq }) {
			continue
		}
		request, err := o.explain(ctx, r)
		if err != nil {
			return nil, err
		}
		open = append(open, request)
	}
	return open, nil
}

func (o Owner) explain(ctx context.Context, r rules.Request) (Request, error) {
	asked, err := o.decision(ctx, int64(r.Seq))
	if err != nil {
		return Request{}, err
	}
	s, cut := asked.Summary(), ""
	if seq := asked.TargetSetBy(); seq != 0 && !s.Move.InVault() {
		set, err := o.decision(ctx, seq)
		if err != nil {
			return Request{}, err
		}
		s.Advice, cut = set.Summary().Advice, cutInWords(set.Target(), s.Move.Symbol)
	}
	return Request{r.Seq, r.Expires, moveInWords(s.Move), strings.TrimSpace(s.Move.Why + " " + s.Advice), cut}, nil
}

func (o Owner) decision(ctx context.Context, seq int64) (*rules.Decision, error) {
	r, err := ledger.New(o.DB).Record(ctx, o.Desk, seq)
	if err != nil {
		return nil, fmt.Errorf("reading record %d: %w", seq, err)
	}
	return o.state().Replay(ctx, r)
}

// Answer approves or rejects a request. The note is never published. An answer
// cannot be taken back, since the look that acts on it may have begun.
func (o Owner) Answer(ctx context.Context, seq uint64, approved bool, note string) (Request, error) {
	answer := rules.Approval{Seq: seq, Approved: approved, At: o.now(), Via: o.Via}
	open, err := o.Requests(ctx)
	if err != nil {
		return Request{}, err
	}
	if i := slices.IndexFunc(open, func(r Request) bool { return r.Seq == seq }); i >= 0 {
		if first, err := o.state().Answer(ctx, answer, note); err != nil || first {
			return open[i], err
		}
	}
	return Request{}, fmt.Errorf("record %d is no open request: it asked nothing, has its answer, or has expired; see `sealbook approvals list`", seq)
}

// Resume lets a stopped desk trade again. It reports whether there was a loss
// stop to lift, and whether the cross-check had stopped the desk.
func (o Owner) Resume(ctx context.Context) (lossStop, crossCheck bool, err error) {
	if lossStop, err = o.state().LiftLossStop(ctx, o.now()); err != nil {
		return false, false, err
	}
	crossCheck, err = sender.New(sender.Config{Pool: o.DB}).Resume(ctx, o.Desk)
	return lossStop, crossCheck, err
}
