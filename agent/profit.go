package agent

import (
	"bytes"
	"context"
	"strings"

	"golang.org/x/time/rate"

	"github.com/sealbook/sealbook/internal/telegram"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/pace"
	"github.com/sealbook/sealbook/shared/statement"
)

// The calls a second that /profit may take from the looks: a quarter of what a public RPC allows.
const profitRate = 5

// Profit gives the statement's figures. Paper has no statement, so it gives the agent's claim.
func (p phone) Profit(ctx context.Context, d telegram.Desk) (string, error) {
	if d.Mode == "paper" {
		tip, err := p.state(d).Tip(ctx)
		if err != nil || tip.Decision == nil {
			return "It has decided nothing yet.", err
		}
		return claim(tip.Decision) + " The chain cannot confirm this.", nil
	}
	s, err := statement.Read(ctx, d.Address.String(), statement.Options{Transport: newSlowTransport(p.rpc), RPC: []string{p.rpc}, ChainID: d.ChainID})
	if err != nil {
		return "", err
	}
	lines := []string{s.Summary}
	if s.BenchmarkReturnBps != nil {
		lines = append(lines, "SPY has returned "+base.FormatPercent(*s.BenchmarkReturnBps)+" in that time.")
	}
	for _, caveat := range s.Caveats {
		lines = append(lines, caveat.Text)
	}
	return strings.Join(lines, "\n"), nil
}

// A slowTransport leaves most of an RPC's rate to the looks. It has a pace of its
// own, so no look queues behind it, and only a ban that it meets holds a look back.
type slowTransport struct {
	transport.Native
	limiter *rate.Limiter
	pace    *pace.RPC
}

func newSlowTransport(url string) slowTransport {
	return slowTransport{limiter: rate.NewLimiter(profitRate, profitRate), pace: transport.Native{}.Pace(url).Apart(profitRate)}
}

func (t slowTransport) Pace(string) *pace.RPC { return t.pace }

func (t slowTransport) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	if err := t.limiter.WaitN(ctx, min(bytes.Count(body, []byte(`"method"`)), profitRate)); err != nil {
		return evm.Response{}, err
	}
	return t.Native.Post(ctx, url, body, limit)
}
