package engine

import "github.com/sealbook/sealbook/shared/canon"

// A cutTarget is what the risk limits made of the weights that the advisor named.
type cutTarget struct {
	weights []Weight // one for each listed asset, in the mandate's order
	cuts    []canon.Value
}

func (t *cutTarget) note(code, symbol, text string) {
	t.cuts = append(t.cuts, canon.Object("code", code, "symbol", when(symbol != "", symbol), "text", text))
}

// cut applies the risk limits. The limits on size come last as well as first,
// since a short step from a book that has drifted may still end outside them.
func (s *Step) cut(named []Weight) *cutTarget {
	v, limits, t := &s.valuation, &s.mandate.Limits, &cutTarget{}
	for _, p := range v.positions {
		t.weights = append(t.weights, Weight{p.Symbol, weightOf(named, p.Symbol)})
	}
	s.cutToSize(t)

	var turnover int64
	for i, p := range v.positions {
		room := small(mulDiv(p.impactRoom(limits.MaxImpactBps), num(wholeBps), v.total))
		w := &t.weights[i]
		if step := w.Bps - p.weightBps; abs(step) > room {
			w.Bps = p.weightBps + max(min(step, room), -room)
			t.note("impact", p.Symbol, "A larger move would push the pool by over "+percentText(limits.MaxImpactBps)+".")
		}
		turnover += abs(w.Bps - p.weightBps)
	}
	if left := small(mulDiv(s.turnoverLeft(), num(wholeBps), v.total)); turnover > left {
		for i, p := range v.positions {
			t.weights[i].Bps = p.weightBps + (t.weights[i].Bps-p.weightBps)*left/turnover
		}
		t.note("turnover", "", "Only "+percentText(left)+" of the book may still be traded today, so every move is shortened.")
	}
	s.cutToSize(t)
	return t
}

func (s *Step) cutToSize(t *cutTarget) {
	limits := &s.mandate.Limits
	var invested int64
	for i := range t.weights {
		w := &t.weights[i]
		if w.Bps > limits.MaxWeightBps {
			w.Bps = limits.MaxWeightBps
			t.note("max_weight", w.Symbol, "No asset may be over "+percentText(limits.MaxWeightBps)+" of the book.")
		}
		invested += w.Bps
	}
	if room := wholeBps - limits.MinCashBps; invested > room {
		for i := range t.weights {
			t.weights[i].Bps = t.weights[i].Bps * room / invested
		}
		t.note("min_cash", "", "At least "+percentText(limits.MinCashBps)+" stays in cash, so every weight is scaled down.")
	}
}

// targetValue is the record's target: the one that it sets, or the one that it works toward.
func (s *Step) targetValue(v *result) canon.Value {
	write := func(setBy, why, named canon.Value, weights []Weight, cuts []canon.Value) canon.Value {
		var allowed []canon.Value
		for _, p := range s.valuation.positions {
			allowed = append(allowed, canon.Object("token", p.Token, "symbol", p.Symbol, "weightBps", weightOf(weights, p.Symbol)))
		}
		return canon.Object("setBy", setBy, "why", why, "named", named, "allowed", allowed, "cuts", cuts)
	}
	var null canon.Value
	if t := v.target; t != nil {
		return write(null, canon.Of(v.advice.Why), canon.Of(weightsValue(v.advice.Weights)), t.weights, t.cuts)
	}
	if t := s.carried.target; t != nil {
		return write(t.value(), null, null, t.weights, nil)
	}
	return null
}
