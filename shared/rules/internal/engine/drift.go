package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/evm"
)

// A reorganisation leaves a true record near the chain's figures, and not equal
// to them. These functions say how near, in millionths.

// FarApart is the drift of figures that have nothing in common.
const FarApart = 1_000_000

// Drift is how far a stated figure lies from the actual one, rounded up. Either may be nil.
func Drift(stated, actual *big.Int) int64 {
	off := sub(orZero(stated), orZero(actual))
	switch {
	case off.Sign() == 0:
		return 0
	case orZero(actual).Sign() <= 0:
		return FarApart
	}
	return min(small(mulDiv(off.Abs(off), num(FarApart), actual))+1, FarApart)
}

// PriceDrift takes the replies to [Decision.FactCalls], and gives the greatest
// drift among the prices and quotes that value the book and fill its paper trades.
func (d *Decision) PriceDrift(replies []evm.Reply) (drift int64) {
	s := d.step
	k, quotes, err := d.readFacts(replies)
	if err != nil {
		return FarApart
	}
	for i, a := range k.assets {
		stated := s.market.assets[i]
		drift = max(drift, Drift(stated.spot().units(), a.spot().units()), Drift(stated.poolPrice(), a.poolPrice()))
	}
	for i, a := range k.unlisted {
		drift = max(drift, 2*Drift(s.market.unlisted[i].sqrtPrice, a.sqrtPrice))
	}
	for i, q := range quotes {
		drift = max(drift, Drift(s.used[i].out, q.out))
	}
	if k.funds != nil {
		drift = max(drift, Drift(s.market.funds.sharePrice, k.funds.sharePrice))
	}
	return drift
}

// TradedDrift is [Decision.CompareActions] as the greatest drift among the amounts.
func (d *Decision) TradedDrift(actions []evm.Event) (drift int64) {
	s := d.step
	traded, err := s.market.tradedBetween(actions, s.account.ChainSeq, s.market.Seq)
	if err != nil || len(traded) != len(s.traded) {
		return FarApart
	}
	for i, actual := range traded {
		stated := s.traded[i]
		if stated.token != actual.token {
			return FarApart
		}
		drift = max(drift, Drift(stated.received, actual.received), Drift(stated.spent, actual.spent))
	}
	return drift
}

// AsQuoted is the event that the decision's order makes if it is filled at its quote. The Order must not be nil.
func (d *Decision) AsQuoted() evm.Event {
	e := evm.Event{Kind: evm.Bought, DecisionHash: d.Fingerprint, Token: d.Order.Token, In: d.Order.AmountIn, Out: d.result.offer.out}
	for e.Kind < evm.Redeemed && e.Kind.Side() != d.Order.Side {
		e.Kind++
	}
	if e.Kind == evm.Swept || e.Kind == evm.Redeemed {
		e.Token = d.step.mandate.Vault
	}
	return e
}
