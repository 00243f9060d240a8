// Package looptest runs the agent's own loop with no database and no key, for
// tests that need the records of the rules.
package looptest

import (
	"context"
	"testing"

	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

// A World is all that one step can see.
type World struct {
	Block    evm.Header
	Call     func([]evm.Call) []evm.Reply // at Block
	Averages []rules.Average              // that were stored earlier
	Events   []evm.Event                  // all of the Desk's
	Owner    loop.Instructions
	Advise   func(*rules.Question) *rules.Answer
}

// Step makes the look's next record in this world, or gives nil if there is
// nothing new. Sending its order, if it has one, is left to the test.
func (w World) Step(t testing.TB, look loop.Look) *rules.Decision {
	t.Helper()
	p := parts{w}
	look.Market, look.Store, look.Advisor, look.Sender = p, p, p, p
	made, err := look.Step(t.Context(), t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if !made {
		return nil
	}
	return look.Tip.Decision
}

type parts struct{ World }

func (p parts) Read(_ context.Context, mandate *record.Mandate, last *rules.Decision) (loop.View, error) {
	reading := rules.Reading{Mandate: mandate, Block: p.Block, Last: last}
	market, err := reading.Market(p.Call(reading.Calls()))
	if err == nil {
		market.Recall(p.Averages)
	}
	return loop.View{Market: market, Time: p.Block.Time}, err
}

func (p parts) Quote(_ context.Context, calls []evm.Call) ([]evm.Reply, error) {
	return p.Call(calls), nil
}
func (p parts) Actions(context.Context, uint64) ([]evm.Event, error) { return p.Events, nil }
func (p parts) Time(context.Context) (base.Time, error)              { return p.Block.Time, nil }

func (p parts) Instructions(context.Context) (loop.Instructions, error) { return p.Owner, nil }
func (parts) PutMandate(context.Context, []byte) error                  { return nil }
func (parts) PutSnapshot(context.Context, []byte) error                 { return nil }

func (p parts) Ask(_ context.Context, q *rules.Question) rules.Answer { return *p.Advise(q) }

func (parts) Append(context.Context, loop.Draft) error { return nil }

func (parts) Act(_ context.Context, decide func() (loop.Draft, error)) (bool, error) {
	_, err := decide()
	return err == nil, err
}
