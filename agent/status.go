package agent

import (
	"context"
	"errors"
	"strings"

	"github.com/sealbook/sealbook/agent/internal/state"
	"github.com/sealbook/sealbook/internal/owner"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// How often the balances of a desk that does not trade are read, unless a look sees a change.
const balancesEvery = base.Hour

// publishStatus reads a Desk whole, and stores its state and balances for the
// pages. It stores nothing of a contract that is not one of our Desks.
func publishStatus(ctx context.Context, rpc *evm.Client, book *ledger.Ledger, desk base.Address) error {
	s, err := owner.Read(ctx, rpc, desk)
	if errors.Is(err, owner.ErrOtherCode) {
		return nil
	} else if err != nil {
		return err
	}
	return book.SetStatus(ctx, desk, s.Status())
}

// publicReason is the first sentence of a stop. The rest is advice for the owner.
func publicReason(stop string) string {
	if stop == state.PauseReason {
		return "The owner has paused it."
	}
	if reason, _, found := strings.Cut(stop, ". "); found {
		return reason + "."
	}
	return stop
}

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
		err = l.agent.ledger.SetStatus(ctx, l.address, ledger.Status{State: owner.SealOnly, At: now.at})
	case !now.paused && !now.noOperator && l.report.Stopped == "":
		l.balancesRead.Store(nil)
		err = l.agent.ledger.SetStatus(ctx, l.address, ledger.Status{State: owner.Live, At: now.at})
	case last == nil || now.at-last.at >= balancesEvery || *last != glance{now.seq, now.paused, now.noOperator, last.at}:
		if err = publishStatus(ctx, l.agent.market.RPC, l.agent.ledger, l.address); err == nil {
			l.balancesRead.Store(&now)
		}
	}
	if err != nil && ctx.Err() == nil {
		l.log.Warn("the pages may not show the Desk's present state", "error", err)
	}
}
