package agent

import (
	"context"

	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

// How often the balances of a desk that does not trade are read, unless a look sees a change.
const balancesEvery = base.Hour

// A glance is what a look's own calls show of a Desk's status, and when.
type glance struct {
	seq                uint64
	paused, noOperator bool
	at                 base.Time
}

// publishStatus keeps the pages true of a Desk. While it trades, its records
// give its balances, and this costs no call.
func (l *look) publishStatus(ctx context.Context) {
	v := l.view
	if v == nil || !v.HasDesk() {
		return
	}
	now := glance{v.Seq, v.Paused, v.Operator.IsZero(), v.Block.Time}
	var err error
	switch last := l.balancesRead.Load(); {
	case v.SealOnly:
		err = l.agent.ledger.SetStatus(ctx, l.address, ledger.Status{State: deskstate.SealOnly, At: now.at})
	case !now.paused && !now.noOperator && l.report.Stopped == "":
		l.balancesRead.Store(nil)
		err = l.agent.ledger.SetStatus(ctx, l.address, ledger.Status{State: deskstate.Live, At: now.at})
	case last == nil || now.at-last.at >= balancesEvery || *last != glance{now.seq, now.paused, now.noOperator, last.at}:
		if err = deskstate.Publish(ctx, l.agent.market.RPC, l.agent.ledger, l.address); err == nil {
			l.balancesRead.Store(&now)
		}
	}
	if err != nil && ctx.Err() == nil {
		l.log.Warn("the pages may not show the Desk's present state", "error", err)
	}
}
