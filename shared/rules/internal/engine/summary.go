package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
)

// A Move is the move that a record is about. Package rules documents its members.
type Move struct {
	Side, Symbol          string
	Token                 base.Address
	AmountIn, ExpectedOut *big.Int
	Why                   string
}

// Move is the record's candidate, or nil if it has none.
func (d *Decision) Move() *Move {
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

// Reasons are the record's blockers, and then the gate's reasons.
func (d *Decision) Reasons() []Reason {
	all := append([]Reason(nil), d.result.blockers...)
	if o := d.result.offer; o != nil {
		all = append(all, o.refusals...)
	}
	return all
}

// Settles is the seq of the request that the record settles, or 0.
func (d *Decision) Settles() uint64 {
	if d.step.resolving == nil {
		return 0
	}
	return uint64(d.step.resolving.seq)
}

// Advice is what the rules made of the advisor's answer, or nil if it was not asked.
func (d *Decision) Advice() *Advice {
	if d.result.advice == nil {
		return nil
	}
	return &d.result.advice.Advice
}

// RetryAt is when the advisor may be asked again, or zero if its last question did not fail.
func (d *Decision) RetryAt() base.Time { return d.left.retryAt() }

// Performance is the book's value, what was paid in and taken out since the last record, and its return.
func (d *Decision) Performance() (value, deposited, withdrawn *big.Int, returnBps int64) {
	v := &d.step.valuation
	return own(v.total), own(v.deposited), own(v.withdrawn), d.step.book.returnBps()
}

// own copies an amount for a caller, who may change it in place.
func own(n *big.Int) *big.Int { return new(big.Int).Set(n) }
