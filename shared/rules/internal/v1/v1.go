// Package v1 is version 1 of the rules: the engine, with the choices made here.
// It has been released, so it is never edited.
package v1

import (
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/shapes"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

// Rules implements [engine.Version].
type Rules struct{}

func (Rules) Number() int64 { return 1 }

// ReadAnswer takes an answer that is JSON and nothing else. A refusal gives only its code.
func (Rules) ReadAnswer(raw string, topic engine.Topic) engine.Advice {
	form, read := engine.TargetAnswer, engine.TargetAdvice
	if topic.Timing {
		form, read = shapes.Answer, engine.TimingAdvice
	}
	v, err := canon.Parse([]byte(raw))
	if err != nil || form.Err(v) != nil {
		return engine.Refuse("malformed", "", "")
	}
	advice := read(v, topic)
	advice.Fault.Field = ""
	return advice
}

func (Rules) Fit(a engine.Answer) engine.Answer { return a }

// WriteInputs adds nothing, and so keeps nothing of a call besides serv.
func (Rules) WriteInputs(inputs canon.Value, _ *engine.Answer) canon.Value { return inputs }

func (Rules) ReadInputs(canon.Value, *engine.Answer) {}

func (Rules) HeldBack() (string, []engine.Reason) { return engine.NothingToDo, nil }

func (Rules) EndsBackoff() bool { return false }

// Price is the pool's, whatever the feed says.
func (Rules) Price(p engine.Prices) engine.Price { return engine.Price{Units: p.Pool} }

func (Rules) Remember(engine.Ending, *record.Mandate) engine.Memory { return memory{} }

func (Rules) ReadMemory(canon.Value) engine.Memory { return memory{} }

// memory is empty: this version carries only what all versions do.
type memory struct{}

func (memory) Write(carried canon.Value) canon.Value { return carried }

// Book starts anew on every change between paper and a real Desk, and values only what is listed.
func (memory) Book(last engine.Account, paper bool) (*engine.Account, []record.Asset) {
	if last.Book.Paper != paper {
		return nil, nil
	}
	return &last, nil
}

func (memory) WentBack(engine.Account, evm.Header, uint64) []engine.Difference { return nil }
