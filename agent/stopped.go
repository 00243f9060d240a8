package agent

import (
	"context"

	"github.com/sealbook/sealbook/internal/deskstate"
)

// Stopped says why the desk does not trade and what to do, as its last look found. It is "" if the desk runs.
func (o Owner) Stopped(ctx context.Context) (string, error) {
	instructions, err := o.state().Instructions(ctx)
	if err != nil || instructions.Stopped != "" {
		return instructions.Stopped, err
	}
	reason, err := deskstate.Stopped(ctx, o.state().DB, o.state().Address)
	if reason == deskstate.PauseReason {
		return "", err // it has been ended since that look
	}
	return reason, err
}

// EndPause ends a pause that the owner asked for in Telegram, and reports whether
// there was one. Only the owner's key can resume a paused contract.
func (o Owner) EndPause(ctx context.Context) (bool, error) { return o.state().EndPauseRequest(ctx) }
