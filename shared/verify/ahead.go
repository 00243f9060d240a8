package verify

import (
	"context"
	"sync"

	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// A readAhead runs a decision's rules again and reads its facts while its seal is being read,
// which saves a reader a round trip. They count only once every RPC has shown the right chain.
type readAhead struct {
	decided func() *judge.Decision

	cancel  context.CancelFunc // nil until it starts
	reading sync.WaitGroup
	facts   judge.Facts
}

func (a *readAhead) start(ctx context.Context, chain *evidence.Chain) {
	ctx, a.cancel = context.WithCancel(ctx)
	a.reading.Go(func() {
		if d := a.decided(); d.Record.HasInputs() && d.Block != nil {
			a.facts = readFacts(ctx, chain, d)
		}
	})
}

func (a *readAhead) wait() judge.Facts {
	a.reading.Wait()
	return a.facts
}

func (a *readAhead) stop() {
	if a.cancel != nil {
		a.cancel()
		a.reading.Wait()
	}
}
