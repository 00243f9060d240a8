package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/agent/internal/market"
	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/internal/lease"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
)

const (
	// How long a transaction in flight is seen through after a stop. The next start takes up what is left.
	inFlightGrace = 30 * time.Second

	lossStopped = "The loss stop has been passed. Nothing is sold, and nothing is traded until you run `sealbook agent resume`."
)

// A look is one visit to a desk. It gives package loop the real market, store,
// advisor and sender, whose methods are in parts.go.
type look struct {
	agent *Agent
	*desk
	loop   loop.Look
	lease  lease.Lease
	view   *market.View   // the one that was read last
	answer advisor.Answer // the last, with what only the owner may see
	report Report
}

func (a *Agent) look(ctx context.Context, address base.Address, slot base.Time, trigger string) (Report, error) {
	d := a.desks[address]
	if d == nil {
		return Report{}, fmt.Errorf("the agent has no desk %s", address)
	}
	if err := ctx.Err(); err != nil {
		return Report{}, err
	}
	inFlight, cancel := transact.Outlast(ctx, inFlightGrace)
	defer cancel()
	l := &look{agent: a, desk: d}
	l.loop = loop.Look{Market: l, Store: l, Advisor: l, Sender: l, TryVault: l.tryVault, Now: a.now, Slot: slot, Trigger: trigger}
	err := d.sender.Settle(inFlight, d.address)
	if err == nil {
		err = lease.Once(inFlight, a.db, d.address, slot, func(leased context.Context, held lease.Lease) error {
			l.lease = held
			running, stop := context.WithCancel(leased)
			defer stop()
			defer context.AfterFunc(ctx, stop)()
			return l.run(running, leased)
		})
	}
	if errors.Is(err, lease.ErrDone) || errors.Is(err, lease.ErrHeld) || ctx.Err() != nil {
		return l.report, err
	}
	a.metrics.Looked(d.address, err)
	// A desk that is stopped or failing still seals what it has.
	l.seal(inFlight)
	l.publishStatus(ctx)
	l.raiseAlarms(ctx, err)
	a.outbox.Deliver(ctx, d.address)
	return l.report, err
}

// seal sends the seal that is due, if any. One that fails takes nothing from
// the look, and is tried again after a later one.
func (l *look) seal(ctx context.Context) {
	if !l.Deployed {
		return
	}
	if err := l.sender.Seal(ctx, l.address); err != nil {
		l.log.Warn("a seal that is due is not on the chain yet", "error", err)
	}
}

func (l *look) run(ctx, inFlight context.Context) error {
	if err := l.begin(ctx); err != nil {
		return err
	}
	if err := l.loop.Run(ctx, inFlight); err != nil {
		return err
	}
	l.report.Stopped = l.loop.Stopped
	if last := l.loop.Tip.Decision; last != nil {
		if l.report.Stopped == "" && last.LossStopped {
			l.report.Stopped = lossStopped
		}
		if last.Summary().RetryAt > l.agent.now() {
			l.report.RetryAt = l.retryAt(ctx, last)
		}
	}
	if l.report.Withheld = l.loop.Withheld; l.report.Withheld != "" {
		l.log.Warn("a vault move is withheld", "reason", l.report.Withheld)
	}
	return l.ended(inFlight)
}

// begin finds where the desk stands, and which version of its mandate is in force.
func (l *look) begin(ctx context.Context) error {
	tip, err := l.state.Tip(ctx)
	if err != nil {
		return err
	}
	last, err := l.state.LastLook(ctx)
	if err != nil {
		return err
	}
	if last == 0 {
		last = tip.At // restored, or imported
	}
	// One late or failed look is no pause.
	if last != 0 && l.agent.now()-last > max(3*base.Time(l.agent.every.Milliseconds()), loop.Longest) {
		l.loop.PausedSince = last
	}
	mandate := l.Mandate
	if mandate.Version = tip.MandateVersion; mandate.Fingerprint() != tip.Mandate {
		mandate.Version = max(mandate.Version, 0) + 1
	}
	l.loop.Tip, l.loop.Mandate = tip.Tip, &mandate
	return nil
}
