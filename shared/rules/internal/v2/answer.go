package v2

import (
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/shape"
	"github.com/sealbook/sealbook/shared/internal/shapes"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

// ReadAnswer takes the one answer in a text. A refusal names the member at fault.
func (Rules) ReadAnswer(raw string, topic engine.Topic) engine.Advice {
	v, fault := extract(raw)
	switch {
	case fault.Code != "":
		return engine.Advice{Fault: fault}
	case topic.Timing:
		return readTiming(v, topic)
	}
	return readTarget(v, topic)
}

func readTiming(v canon.Value, topic engine.Topic) engine.Advice {
	// A part that only says again what the option says is no part.
	option, part := v.Get("option").Str(), string(v.Get("partPercent").Bytes())
	waits := option == "WAIT_REOPEN" || option == "DECLINE"
	if part == "null" || option == "ACT_NOW" && part == "100" || waits && (part == "0" || part == "100") {
		v = v.With("partPercent", nil)
	}
	if faults := shapes.Answer.Check(v); faults != nil {
		return malformed(faults[0])
	}
	return engine.TimingAdvice(v, topic)
}

func readTarget(v canon.Value, topic engine.Topic) engine.Advice {
	const onePercent, whole = 100, 10_000 // in basis points
	if faults := engine.TargetAnswer.Check(v); faults != nil {
		return malformed(faults[0])
	}
	targets, anyWeight := v.Get("targets").Items(), false
	for i, target := range targets {
		weight := string(target.Get("weightPct").Bytes())
		anyWeight = anyWeight || weight != "0"
		// Canonical JSON writes a number under 10^-6 with an exponent. It is far below a basis point.
		if weight[0] != '-' && strings.Contains(weight, "e-") {
			targets[i] = target.With("weightPct", 0)
		}
	}
	advice := engine.TargetAdvice(v.With("targets", targets), topic)
	var sum int64
	for i, w := range advice.Weights {
		if w.Bps > whole {
			return engine.Refuse("bad_weight", "targets["+strconv.Itoa(i)+"].weightPct", "want a percentage from 0 to 100")
		}
		sum += w.Bps
	}
	if advice.Fault.Code == "" && anyWeight && sum <= onePercent {
		return engine.Refuse("fractions", "targets[].weightPct", "the weights add up to 1 or less, so they look like fractions; want percentages, such as 25 for a quarter")
	}
	return advice
}

func malformed(fault shape.Fault) engine.Advice {
	return engine.Refuse("malformed", fault.Path, fault.Problem)
}
