package advisor

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/rules"
)

// Builtin answers by arithmetic on the snapshot, and so always alike for the same one.
type Builtin struct{}

// How far the price may be against a trade, in basis points.
const (
	waitFrom    = 75  // while the market is shut
	declineFrom = 150 // while it is open
	halveFrom   = 75  // with the trade's own cost
	// Half of a smaller trade is not worth the gas, in USDG.
	smallestHalved = 10
)

// How the weights lean toward what has risen, in percent.
const (
	spareCash = 10 // kept above the floor, so that drift alone does not reach it
	fullTilt  = 4  // a lead on the average that earns the largest tilt
	maxTilt   = 50 // of an equal share
)

// snapshot is the part of one that the arithmetic uses.
type snapshot struct {
	Assets []struct {
		Sym       string
		ChangePct struct{ H6, D1, D3 *float64 }
	}
	Rules    struct{ MaxWeightPct, MinCashPct float64 }
	Question *struct {
		Candidate struct{ Side, Symbol string }
		// Each figure belongs to one kind of item, and is zero in the others.
		Evidence []struct {
			Anchored                  bool
			GapBps, CostBps, DriftBps int64
			CountsAgainstLimitsUsdg   string
		}
	}
}

// Ask implements Advisor.
func (Builtin) Ask(_ context.Context, q *rules.Question) Answer {
	a := Answer{Answer: rules.Answer{Model: "builtin", Mode: "builtin"}}
	var s snapshot
	switch err := json.Unmarshal(q.Snapshot, &s); {
	case err != nil:
		a.Error = "the snapshot could not be read"
	case s.Question != nil:
		a.Raw = string(s.timing().Bytes())
	default:
		a.Raw = string(s.target().Bytes())
	}
	return a
}

func (s *snapshot) timing() canon.Value {
	var open bool
	var gap, cost, drift int64
	var size float64
	for _, item := range s.Question.Evidence {
		counted, _ := strconv.ParseFloat(item.CountsAgainstLimitsUsdg, 64)
		open, gap, cost, drift, size = open || item.Anchored, gap+item.GapBps, cost+item.CostBps, drift+item.DriftBps, size+counted
	}
	symbol, verb, against := s.Question.Candidate.Symbol, "Buy", gap
	if s.Question.Candidate.Side == "sell" {
		verb, against = "Sell", -gap
	}
	market, reference := "closed", "its last close"
	if open {
		market, reference = "open", "the official price"
	}
	answer := func(option string, part any, headline, other, whyNot string) canon.Value {
		reason := func(text string, ids ...string) canon.Value { return canon.Object("text", text, "evidenceIds", ids) }
		// It is sure of its sums, and claims nothing about the future.
		return canon.Object("option", option, "partPercent", part, "headline", headline, "confidencePercent", 100, "warnings", []string{},
			"rejected", []canon.Value{canon.Object("option", other, "reason", whyNot)},
			"reasons", []canon.Value{
				reason(fmt.Sprintf("%s's weight is %s its target.", symbol, offBy(drift, " points")), "position"),
				reason(fmt.Sprintf("The market is %s, and the pool's price is %s %s.", market, offBy(gap, "%"), reference), "session", "price"),
				reason(fmt.Sprintf("The fee and the impact come to %.2f%%.", float64(cost)/100), "cost"),
			})
	}
	const dear = "The price is too far against the trade."
	switch away := offBy(gap, "%") + " " + reference; {
	case !open && against >= waitFrom:
		return answer("WAIT_REOPEN", nil, fmt.Sprintf("Wait for the market to open: %s is trading %s.", symbol, away), "ACT_NOW", dear)
	case against >= declineFrom:
		return answer("DECLINE", nil, fmt.Sprintf("Leave %s alone: the pool is %s.", symbol, away), "ACT_NOW", dear)
	case against+cost >= halveFrom && size >= smallestHalved:
		return answer("ACT_PART", 50, fmt.Sprintf("%s half of the %s now, since the price and the fee are somewhat against it.", verb, symbol), "ACT_NOW", "The rest may come cheaper later.")
	}
	return answer("ACT_NOW", nil, fmt.Sprintf("%s %s now: it is %s its target.", verb, symbol, offBy(drift, " points")), "WAIT_REOPEN", "Waiting would not save enough.")
}

func offBy(bps int64, unit string) string {
	if bps < 0 {
		return fmt.Sprintf("%.2f%s below", float64(-bps)/100, unit)
	}
	return fmt.Sprintf("%.2f%s above", float64(bps)/100, unit)
}

func (s *snapshot) target() canon.Value {
	changes, mean, leader, laggard := make([]float64, len(s.Assets)), 0.0, 0, 0
	for i, a := range s.Assets {
		for _, change := range []*float64{a.ChangePct.H6, a.ChangePct.D1, a.ChangePct.D3} {
			if change != nil {
				changes[i] = *change // the longest that is known
			}
		}
		mean += changes[i] / float64(len(changes))
		if changes[i] > changes[leader] {
			leader = i
		} else if changes[i] < changes[laggard] {
			laggard = i
		}
	}
	shares, sum := make([]float64, len(changes)), 0.0
	for i, change := range changes {
		shares[i] = 100 + maxTilt*max(min((change-mean)/fullTilt, 1), -1)
		sum += shares[i]
	}
	var targets []canon.Value
	var invested int64
	for i, a := range s.Assets {
		weight := int64(math.Min(max(100-s.Rules.MinCashPct-spareCash, 0)*shares[i]/sum+1e-9, s.Rules.MaxWeightPct))
		targets, invested = append(targets, canon.Object("symbol", a.Sym, "weightPct", weight)), invested+weight
	}
	if invested == 1 {
		targets = nil // the rules would take one percent for a fraction
	}
	why := "Equal weights, since no asset has led the others."
	if leader != laggard {
		why = fmt.Sprintf("Equal weights, tilted toward what has risen lately: most toward %s (%+.2f%%) and most away from %s (%+.2f%%).",
			s.Assets[leader].Sym, changes[leader], s.Assets[laggard].Sym, changes[laggard])
	}
	return canon.Object("targets", targets, "why", why+" This is arithmetic on prices; it cannot read the thesis.")
}
