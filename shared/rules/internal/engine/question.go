package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/calendar"
	"github.com/sealbook/sealbook/shared/snapshot"
)

// A Prompt is a system message, which a record names by its version and its hash.
type Prompt struct{ Version, Text string }

// A Topic is what a question is about: the timing of one trade, or else the weights to hold.
type Topic struct {
	Timing      bool
	EvidenceIDs []string // that an answer on timing may cite
	Symbols     []string // that an answer with weights may name
}

// A Question is all that the advisor is given.
type Question struct {
	Topic
	Prompt   Prompt // the system message
	Snapshot []byte // the user message, to be committed before it is sent
	Schema   []byte // the answer's JSON Schema, to be sent with its members in this order

	// How the record names the prompt. On replay it may be one that is unknown here.
	promptVersion string
	promptHash    base.Hash
	unknown       bool
}

// ask makes the question: about the chosen move, or for a target if there is none.
func (s *Step) ask() *Question {
	q := &Question{Topic: Topic{Timing: s.chosen != nil}}
	for _, a := range s.mandate.Assets {
		q.Symbols = append(q.Symbols, a.Symbol)
	}
	var question canon.Value
	if mv := s.chosen; mv != nil {
		evidence := s.evidence(mv)
		for _, item := range evidence {
			q.EvidenceIDs = append(q.EvidenceIDs, item.Get("id").Str())
		}
		question = canon.Object("candidate", mv.value(), "evidence", evidence)
	}
	q.Prompt, q.Snapshot = s.version.Prompt(q.Topic), s.snapshot(question).Bytes()
	q.promptVersion, q.promptHash = q.Prompt.Version, base.Keccak([]byte(q.Prompt.Text))
	return q
}

func dollars(amount *big.Int) canon.Value { return snapshot.Price(amount, num(1e6)) }
func percent(bps int64) canon.Value       { return snapshot.Percent(num(bps), num(wholeBps)) }

func change(now, then *big.Int) canon.Value { return snapshot.Percent(sub(now, then), then) }

func (s *Step) snapshot(question canon.Value) canon.Value {
	m, v, b, limits := s.mandate, &s.valuation, &s.book, &s.mandate.Limits
	var assets, sources, recent []canon.Value
	for _, p := range v.positions {
		assets = append(assets, s.shown(p))
		sources = append(sources, canon.Object("sym", p.Symbol, "token", p.Token, "pool", p.Pool))
	}
	for _, r := range s.carried.recent {
		target := canon.Object()
		for _, a := range m.Assets {
			for _, w := range r.weights {
				if w.Symbol == a.Symbol {
					target = target.With(w.Symbol, percent(w.Bps))
					break
				}
			}
		}
		recent = append(recent, canon.Object("at", r.at, "target", target, "why", r.why))
	}
	var ethUsd canon.Value
	if s.market.ethUsd != nil {
		ethUsd = snapshot.Price(s.market.ethUsd, num(1e8))
	}
	thesis := m.Strategy == strategyThesis
	return canon.Object(
		"v", 1,
		"agent", canon.Object("id", m.Desk, "thesis", when(m.Thesis != "", m.Thesis)),
		"at", s.now,
		"nyseSession", calendar.Session(s.now),
		"minutesToCloseIfOpen", when(calendar.IsOpen(s.now), int64((calendar.DayOf(s.now).Close()-s.now)/base.Minute)),
		"ethUsd", ethUsd,
		"book", canon.Object("navUsd", dollars(v.total), "cashUsd", dollars(v.allCash()), "cashWeightPct", snapshot.Percent(v.allCash(), v.total),
			"indexSinceStartPct", change(num(b.index), num(indexOne)), "drawdownFromHighPct", snapshot.Percent(num(b.high-b.index), num(b.high)),
			"todayPct", change(num(b.index), num(b.dayStart)), "equalWeightBenchmarkUsd", dollars(b.benchmarkValue()),
			"paused", nil), // a paused desk asks nothing
		"assets", assets,
		"recentDecisions", recent,
		"rules", canon.Object("maxWeightPct", percent(limits.MaxWeightBps), "minCashPct", percent(limits.MinCashBps),
			"tolerancePct", percent(limits.ToleranceBps), "lossStopPct", percent(limits.LossStopBps),
			"maxCostPct", percent(limits.MaxCostBps), "maxGapPct", percent(limits.MaxGapBps),
			"perActionCapUsd", dollars(v.perActionCap), "dailyCapUsd", dollars(v.dailyCap),
			"maxDailyTurnoverPct", when(thesis, percent(limits.DailyTurnoverBps)), "maxImpactPct", when(thesis, percent(limits.MaxImpactBps)),
			"minutesBetweenQuestions", when(thesis, limits.QuestionMinutes)),
		"source", canon.Object("chainId", m.ChainID, "blockNumber", s.market.block.Number, "blockHash", s.market.block.Hash, "assets", sources),
		"question", question)
}

// shown is an asset as the advisor sees it.
func (s *Step) shown(p *position) canon.Value {
	spot, changes := p.spot(), canon.Object()
	for i, h := range horizons {
		var since canon.Value
		if past := p.past[i]; past != nil {
			then := p.priceAt(past)
			since = change(mul(spot.num, then.den), mul(then.num, spot.den))
		}
		changes = changes.With(h.name, since)
	}
	// The price moves with the square of the USDG in the pool. $1,000 less the fee, in millionths, goes in.
	depth := p.depth()
	after := add(depth, num(1000*(1e6-p.FeeTier)))
	return canon.Object("sym", p.Symbol, "priceUsd", snapshot.Price(spot.num, spot.den), "changePct", changes,
		"poolFeePct", snapshot.Percent(num(p.FeeTier), num(1e6)), "impactPctPer1000Usd", change(mul(after, after), mul(depth, depth)),
		"holdingUsd", dollars(p.value), "weightPct", snapshot.Percent(p.value, s.valuation.total))
}
