package agent

import (
	"context"

	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/internal/signer"
	"github.com/sealbook/sealbook/ledger"
)

func (a *Agent) newCollector() *signer.Collector {
	providers := map[ledger.Signer]signer.Provider{}
	for _, d := range a.desks {
		if d.Model.Signed {
			providers[ledger.Signer{Desk: d.address}] = signer.Provider{URL: d.Model.URL, Key: d.Model.Key}
		}
	}
	return signer.NewCollector(a.ledger, providers, a.log)
}

// AwaitSignatures waits a few seconds for those of the last answers. [Agent.Run] fetches them by itself.
func (a *Agent) AwaitSignatures(ctx context.Context) { a.signatures.Finish(ctx, signer.Briefly) }

// awaited says how to ask for the signature of a draft's answer. It is nil if there is none to publish.
func (l *look) awaited(draft loop.Draft) *ledger.Awaited {
	answer := l.answerOf(draft)
	if !l.Model.Signed || l.Model.Name == "" || draft.Answer == nil || answer.Error != "" {
		return nil
	}
	awaited, err := signer.DescribeDecision(answer.Request, answer.Response, draft.Decision)
	if err != nil {
		l.log.Warn("an answer stays unsigned", "seq", draft.Seq, "reason", err)
	}
	return awaited
}
