package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/snapshot"
)

const (
	// A decision is not acted on once its block is this old.
	maxBlockAge = 5 * base.Minute
	// The contract refuses an action this long after it was decided.
	actionLife = 120 * base.Second
)

// A Decision is a finished record, and the state that it leaves for the next.
// Package rules documents its members.
type Decision struct {
	Record      []byte // canonical
	Fingerprint base.Hash
	Seq         uint64
	ChainSeq    uint64 // the Desk's seq at the record's block
	Outcome     string
	// Order is what to send once the record is appended, if anything.
	Order *Order
	// LossStopped says that nothing is traded until the owner lifts the loss stop.
	LossStopped bool
	// UnknownPrompt says that the record names a prompt that this release does not have.
	UnknownPrompt bool

	step   *Step
	result *result
	left   *state
	stored []Average
}

// Version is the version of the rules that made the decision.
func (d *Decision) Version() Version { return d.step.version }

// An Order is a call to the Desk, to carry the decision's fingerprint.
type Order struct {
	Side             string // "buy", "sell", "sweep" or "redeem"
	Token            base.Address
	AmountIn, MinOut *big.Int
	Deadline         base.Time
}

// A result is how a step came out.
type result struct {
	at       base.Time
	outcome  string
	blockers reasons
	advice   *advice
	offer    *offer
	inPart   bool
	ask      string
	movedBps canon.Value
	target   *cutTarget
}

func (v *result) sends() bool { return v.outcome == Acted || v.outcome == ActedInPart }

// Finish makes the record, at the agent's time now, and may be called again with a
// later one. The answer is nil if there was no [Step.Question].
func (s *Step) Finish(answer *Answer, now base.Time) *Decision {
	if answer != nil {
		fitted := s.version.Fit(*answer)
		answer = &fitted
	}
	return s.finish(answer, now)
}

func (s *Step) finish(answer *Answer, now base.Time) *Decision {
	v := &result{at: max(now, s.now)}
	if s.question != nil {
		v.advice = s.readAdvice(answer)
	}
	s.decide(v)
	d := &Decision{
		Record: s.body(v).Bytes(), Seq: s.look.Seq, ChainSeq: s.market.Seq, Outcome: v.outcome,
		LossStopped: s.book.stopped, UnknownPrompt: s.question != nil && s.question.unknown, step: s, result: v,
	}
	d.Fingerprint = base.Keccak(d.Record)
	d.left = s.nextState(v, ref{int64(d.Seq), d.Fingerprint})
	if o := v.offer; v.sends() {
		d.Order = &Order{o.side, o.token, o.in, o.minOut, base.Time((v.at + actionLife).Unix()) * base.Second}
	}
	return d
}

func (s *Step) decide(v *result) {
	mv := s.chosen
	switch {
	case v.advice != nil && v.advice.Fault.Code != "":
		v.outcome = NoDecision
	case mv == nil && v.advice != nil:
		if v.target = s.cut(v.advice.Weights); !s.stale(v) {
			v.outcome = TargetSet
		}
	case mv == nil:
		v.outcome, v.blockers = s.idle()
	case !mv.clear():
		v.outcome, v.blockers = s.stoppedAs(mv), append(append(v.blockers, mv.blockers...), mv.delays...)
	case s.resolving != nil:
		s.execute(v)
	case v.advice != nil && v.advice.Option == "WAIT_REOPEN":
		v.outcome = Waited
	case v.advice != nil && v.advice.Option == "DECLINE":
		v.outcome = Declined
	default:
		amount := mv.amount
		if v.inPart = v.advice != nil && v.advice.Option == "ACT_PART"; v.inPart {
			amount = ofBps(amount, 100*v.advice.PartPercent)
		}
		v.offer = s.gate(mv, amount)
		s.act(v)
	}
}

// stoppedAs is the outcome of a move that never reached the advisor or the gate.
func (s *Step) stoppedAs(mv *move) string {
	h := s.carried.priorOn(mv.token)
	switch {
	case len(mv.blockers) > 0:
		return BlockedByLimit
	case s.resolving != nil:
		return NotExecuted
	case h != nil && s.ended(h, mv) == "" && (h.outcome == Declined || h.outcome == BlockedByLimit):
		return h.outcome
	}
	return Waited
}

// act gives the outcome of a move that has been to the gate.
func (s *Step) act(v *result) {
	o, mode, large := v.offer, s.mandate.Mode, s.mandate.Limits.LargeAction
	switch {
	case len(o.refusals) > 0:
		v.outcome = BlockedByLimit
	case s.stale(v):
	case mode == modePaper || mode == modeShadow:
		v.outcome = WouldHaveActed
	case s.resolving == nil && mode == modeAskFirst:
		v.outcome, v.ask = Asked, "ask_first"
	case s.resolving == nil && o.position != nil && large != nil && !less(o.counted, large):
		v.outcome, v.ask = Asked, "large_action"
	case v.inPart:
		v.outcome = ActedInPart
	default:
		v.outcome = Acted
	}
}

// stale ends a decision that came too long after its block, and reports whether it did.
func (s *Step) stale(v *result) bool {
	if v.at-s.now <= maxBlockAge {
		return false
	}
	v.outcome = NotExecuted
	v.blockers.add("stale_block", "Over five minutes passed between the look and the decision.")
	return true
}

// body writes the record.
func (s *Step) body(v *result) canon.Value {
	look, k, m := &s.look, s.market, s.mandate
	var need, candidate, deferral, gate, preview, serv, shown canon.Value
	if mv := s.chosen; mv != nil {
		candidate, deferral = mv.value().With("why", mv.why), s.deferral(mv)
		need = when(mv.position != nil, canon.Object("driftBps", mv.driftBps, "thresholdBps", mv.thresholdBps, "limitedByPerActionLimit", mv.capped, "rule", nil))
	}
	if o := v.offer; o != nil {
		in, out := decimalsOf(o.side)
		gate = o.gateValue()
		preview = when(len(o.refusals) == 0, canon.Object("amountIn", dec(o.in, in), "expectedOut", dec(o.out, out), "minOut", dec(o.minOut, out),
			"slippageBps", m.Limits.SlippageBps, "deadline", when(v.sends(), (v.at+actionLife).Unix())))
	}
	if q := s.question; q != nil {
		serv, shown = v.advice.value(q), canon.Object("sha256", snapshot.Name(q.Snapshot).Digits())
	}
	kind := "decision"
	if s.resolving != nil {
		kind = "execution"
	}
	evidence := s.evidence(s.chosen)
	inputs := k.value(s.question != nil).With("quotes", quotesValue(s.used)).With("traded", s.traded.value(m)).With("lossStopLifted", s.lifted)
	if look.EndBackoff {
		inputs = inputs.With("backoffEnded", true)
	}
	var answer *Answer
	if v.advice != nil {
		answer = &v.advice.Answer
	}
	inputs = s.version.WriteInputs(inputs, answer)
	return canon.Object(
		"schemaVersion", 3, "kind", kind, "chainId", m.ChainID, "desk", m.Desk, "seq", look.Seq, "prevHash", look.PrevHash,
		"chain", canon.Object("seqBefore", k.Seq, "headBefore", k.Head),
		"block", canon.Object("number", k.block.Number, "hash", k.block.Hash, "time", s.now),
		"decidedAt", v.at,
		"wake", canon.Object("scheduledFor", look.ScheduledFor, "trigger", look.Trigger, "pausedSince", when(look.PausedSince != 0, look.PausedSince)),
		"mode", m.Mode, "mandate", canon.Object("version", m.Version, "fingerprint", m.Fingerprint()),
		"valuation", s.valuation.value(), "performance", s.performance(), "target", s.targetValue(v),
		"need", need, "candidate", candidate, "deferral", deferral, "blockers", v.blockers.value("rule"), "evidence", evidence,
		"snapshot", shown, "serv", serv, "gate", gate, "override", nil,
		"outcome", v.outcome, "ask", when(v.ask != "", v.ask), "preview", preview, "approvalOf", s.approvalOf(v),
		"rules", canon.Object("version", s.version.Number(), "inputs", inputs, "carried", s.carriedValue()))
}
