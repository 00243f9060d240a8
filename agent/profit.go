package agent

import (
	"context"

	"github.com/sealbook/sealbook/internal/telegram"
)

func (p phone) Profit(ctx context.Context, d telegram.Desk) (string, error) {
	tip, err := p.state(d).Tip(ctx)
	if err != nil || tip.Decision == nil {
		return "It has decided nothing yet.", err
	}
	return claim(tip.Decision), nil
}
