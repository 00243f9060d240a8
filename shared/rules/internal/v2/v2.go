// Package v2 is version 2 of the rules: the engine, with the choices made here.
// Once released, it is never edited.
//
// It takes answers in the forms that models really give them, records more of
// the call, and keeps a book that neither a change of mandate nor a pushed pool
// can reset.
package v2

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

// maxReasoningBytes is how much of a model's reasoning a record keeps. With the
// answer's own limit, it lets a thousand records fit in one published file.
const maxReasoningBytes = 16 << 10

// Rules implements [engine.Version].
type Rules struct{}

func (Rules) Number() int64 { return 2 }

// Fit saves an answer that is too long only because of its thinking, by keeping that as reasoning.
func (Rules) Fit(a engine.Answer) engine.Answer {
	if len(a.Raw) > engine.MaxRawBytes {
		rest := afterThinking(a.Raw)
		a.Reasoning, a.Raw = a.Reasoning+a.Raw[:len(a.Raw)-len(rest)], rest
	}
	return a
}

// WriteInputs adds call, and writes unlisted even when it is empty.
func (Rules) WriteInputs(inputs canon.Value, a *engine.Answer) canon.Value {
	var call canon.Value
	if a != nil && a.Mode != "builtin" {
		// Clipping mends bad UTF-8, which can lengthen a text as well as shorten it.
		whole := engine.Clip(a.Reasoning, 3*len(a.Reasoning))
		call = canon.Object("requestedModel", a.RequestedModel, "form", orNull(a.Form), "limitMember", orNull(a.LimitMember), "members", orNull(a.Members),
			"reasoning", orNull(engine.Clip(whole, maxReasoningBytes)), "reasoningCut", a.ReasoningCut || len(whole) > maxReasoningBytes)
	}
	return inputs.With("call", call).With("unlisted", inputs.Get("unlisted").Items())
}

func (Rules) ReadInputs(inputs canon.Value, a *engine.Answer) {
	call := inputs.Get("call")
	a.RequestedModel, a.Form, a.LimitMember = call.Get("requestedModel").Str(), call.Get("form").Str(), call.Get("limitMember").Str()
	a.Members, a.Reasoning, a.ReasoningCut = call.Get("members").Str(), call.Get("reasoning").Str(), call.Get("reasoningCut").Bool()
}

func orNull(text string) canon.Value {
	if text == "" {
		return canon.Value{}
	}
	return canon.Of(text)
}

// HeldBack says so, as the record of a trade that is held back does.
func (Rules) HeldBack() (string, []engine.Reason) {
	return engine.Waited, []engine.Reason{engine.Backoff}
}

func (Rules) EndsBackoff() bool { return true }

// Price is the pool's, unless that is outside the band in which the Desk would
// trade. Anyone can push a thin pool, and so trip the loss stop or hide a loss from it.
func (Rules) Price(p engine.Prices) engine.Price {
	const wholeBps, largestPrice = 10_000, 1e15
	// Feeds have given answers 10^8 times too large, and one of those would be worse than any pool.
	if p.FeedLive && p.Feed.Cmp(big.NewInt(largestPrice)) <= 0 {
		off := new(big.Int).Sub(p.Pool, p.Feed)
		if off.Mul(off, big.NewInt(wholeBps)).CmpAbs(new(big.Int).Mul(p.Feed, big.NewInt(desk.BandBps))) > 0 {
			return engine.Price{Units: p.Feed, Source: "pool_twap_30m_or_feed",
				Blockers: []engine.Reason{{Code: "band", Text: "The pool's price is over 8% from the official price."}}}
		}
	}
	return engine.Price{Units: p.Pool}
}
