package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
)

// A Summary is what a record says, as typed values.
type Summary struct {
	Move    *Move    // nil if the record has no candidate
	Reasons []Reason // the blockers, and then the gate's reasons
	Settles uint64   // the seq of the request that the record settles, or 0

	Asked   bool    // whether the advisor was
	Advice  string  // the advisor's own account of an answer that was taken
	Refusal *Reason // why its answer was not taken, or nil
	// RetryAt is when the advisor may be asked again, or zero if its last question did not fail.
	RetryAt base.Time

	// The book's value, and what was paid in and taken out since the last record, in USDG's smallest unit.
	Value, Deposited, Withdrawn *big.Int
	ReturnBps                   int64
}

// A Move is a trade or a vault move, with amounts in each token's smallest unit.
type Move struct {
	Side, Symbol string
	Token        base.Address
	// Once the gate has allowed the move, these are what would be sent and its
	// quote. Until then AmountIn is the candidate's, and ExpectedOut is nil.
	AmountIn, ExpectedOut *big.Int
	Why                   string // arithmetic proposed it
}

// InVault reports whether the move is a sweep or a redemption.
func (m *Move) InVault() bool { return m.Side == SideSweep || m.Side == SideRedeem }

// Summary says what was decided.
func (d *Decision) Summary() Summary {
	v := &d.step.valuation
	s := Summary{
		Move: d.move(), Reasons: append([]Reason(nil), d.result.blockers...), RetryAt: d.left.retryAt(),
		Value: own(v.total), Deposited: own(v.deposited), Withdrawn: own(v.withdrawn), ReturnBps: d.step.book.returnBps(),
	}
	if o := d.result.offer; o != nil {
		s.Reasons = append(s.Reasons, o.refusals...)
	}
	if request := d.step.resolving; request != nil {
		s.Settles = uint64(request.seq)
	}
	if advice := d.result.advice; advice != nil {
		s.Asked, s.Advice, s.Refusal = true, advice.Why, advice.Fault.reason()
	}
	return s
}

// A Target is the weights that an advisor named, and the limits that cut them.
type Target struct {
	Named, Allowed []Weight
	Cuts           []Cut
}

// A Cut is a limit that changed one asset's weight or, with no symbol, every weight.
type Cut struct {
	Reason
	Symbol string
}

// TargetSetBy is the seq of the record that set the target that this one works toward, or 0.
func (d *Decision) TargetSetBy() int64 {
	if t := d.step.carried.target; t != nil {
		return t.seq
	}
	return 0
}

// Target is the one that the record sets. It is empty unless the advisor named weights.
func (d *Decision) Target() Target {
	cut := d.result.target
	if cut == nil {
		return Target{}
	}
	t := Target{Named: d.result.advice.Weights, Allowed: cut.weights}
	for _, c := range cut.cuts {
		t.Cuts = append(t.Cuts, Cut{Reason{c.Get("code").Str(), c.Get("text").Str()}, c.Get("symbol").Str()})
	}
	return t
}

// NamedBps is the weight that the advisor gave an asset.
func (t Target) NamedBps(symbol string) int64 { return weightOf(t.Named, symbol) }

// AllowedBps is what the limits left of that weight.
func (t Target) AllowedBps(symbol string) int64 { return weightOf(t.Allowed, symbol) }

// move is the record's candidate, or nil if it has none.
func (d *Decision) move() *Move {
	mv := d.step.chosen
	if mv == nil {
		return nil
	}
	m := &Move{Side: mv.side, Symbol: mv.symbol, Token: mv.token, AmountIn: own(mv.amount), Why: mv.why}
	if o := d.result.offer; o != nil && len(o.refusals) == 0 {
		m.AmountIn, m.ExpectedOut = own(o.in), own(o.out)
	}
	return m
}

func (f Fault) reason() *Reason {
	text := f.Problem
	switch {
	case f.Code == "":
		return nil
	case f.Field != "":
		text = f.Field + ": " + f.Problem
	case f.Code == "refused":
		text = "the model would not answer"
	case f.Code == "cut_off":
		text = "it reached the token limit"
	case f.Code == "no_answer":
		text = "there is none"
	case f.Code == "too_long":
		text = "it is over 32 KiB"
	case text == "":
		text = "it is not the JSON that was asked for"
	}
	return &Reason{f.Code, text}
}

// own copies an amount for a caller, who may change it in place.
func own(n *big.Int) *big.Int { return new(big.Int).Set(n) }
