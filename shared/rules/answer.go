package rules

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/shape"
	"github.com/sealbook/sealbook/shared/internal/shapes"
)

// An Answer is what came of asking the advisor. All of it is published.
type Answer struct {
	Model string
	// Mode is "builtin" for the built-in advisor, "serv" for a model behind SERV, and "raw" for any other.
	Mode         string
	Raw          string // word for word
	Refusal      string
	Error        string // why there was no answer
	FinishReason string
	LatencyMs    int64
	TotalTokens  int64 // 0 if the provider did not say
}

// Limits on what is kept of an answer, which hold a record well under its own.
const (
	maxRawBytes  = 32 << 10
	maxNoteBytes = 2 << 10
)

// advice is an answer, read and checked.
type advice struct {
	Answer
	faults []string // codes; nothing is done on an answer that has any

	why string
	// To the question of timing.
	decision    canon.Value
	option      string
	partPercent int64
	// To the question for a target.
	weights []weight
}

// clip mends bad UTF-8 and cuts text between characters.
func clip(text string, limit int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

func (s *Step) hear(answer *Answer) *advice {
	a := &advice{Answer: Answer{Mode: "raw"}}
	if answer != nil {
		a.Answer = *answer
	}
	// Raw is cut just past its limit, so that the record still shows it to be over.
	a.Raw = clip(a.Raw, maxRawBytes+utf8.UTFMax)
	for _, note := range []*string{&a.Model, &a.Refusal, &a.Error, &a.FinishReason} {
		*note = clip(*note, maxNoteBytes)
	}
	a.LatencyMs, a.TotalTokens = min(max(a.LatencyMs, 0), maxInt), min(a.TotalTokens, maxInt)

	parsed, err := canon.Parse([]byte(a.Raw))
	fault := "malformed"
	switch {
	case a.Refusal != "" || a.FinishReason == "content_filter":
		fault = "refused"
	case a.FinishReason == "length":
		fault = "cut_off"
	case a.Error != "" || a.Raw == "":
		fault = "no_answer"
	case len(a.Raw) > maxRawBytes:
		fault = "too_long"
	case err != nil:
	case s.chosen != nil:
		fault = a.readTiming(parsed, s.question.evidenceIDs)
	default:
		fault = a.readTarget(parsed, s)
	}
	if fault != "" {
		a.faults = []string{fault}
	}
	return a
}

func (a *advice) readTiming(v canon.Value, evidenceIDs []string) (fault string) {
	if shapes.Answer.Err(v) != nil {
		return "malformed"
	}
	a.option, a.partPercent, a.why = v.Get("option").Str(), readInt(v.Get("partPercent")), v.Get("headline").Str()
	if a.option == "ACT_PART" && a.partPercent == 0 || a.option == "ACT_NOW" && a.partPercent != 0 {
		return "part_mismatch"
	}
	fault = "no_evidence"
	for _, reason := range v.Get("reasons").Items() {
		for _, id := range reason.Get("evidenceIds").Items() {
			if !slices.Contains(evidenceIDs, id.Str()) {
				return "unknown_evidence"
			}
			fault = ""
		}
	}
	a.decision = when(fault == "", v)
	return fault
}

var targetAnswer = shape.Object("targets", shape.List(shape.Object("symbol", shape.String, "weightPct", shape.Number)), "why", shape.String)

func (a *advice) readTarget(v canon.Value, s *Step) (fault string) {
	if targetAnswer.Err(v) != nil {
		return "malformed"
	}
	var unnamed []string
	for _, listed := range s.mandate.Assets {
		unnamed = append(unnamed, listed.Symbol)
	}
	for _, item := range v.Get("targets").Items() {
		symbol := item.Get("symbol").Str()
		i := slices.Index(unnamed, symbol)
		if i < 0 {
			return "unknown_asset" // or one named twice
		}
		unnamed = append(unnamed[:i], unnamed[i+1:]...)
		// Digits past a basis point are dropped. A sign or an exponent is no weight.
		whole, fraction, _ := strings.Cut(string(item.Get("weightPct").Bytes()), ".")
		bps, err := base.ParseDecimal(whole+"."+(fraction + "00")[:2], 2)
		if err != nil || strings.Contains(fraction, "e") {
			return "bad_weight"
		}
		a.weights = append(a.weights, weight{symbol, small(bps)})
	}
	a.why = v.Get("why").Str()
	return ""
}

func (a *advice) value(q *Question) canon.Value {
	text := func(s string) canon.Value { return when(s != "", s) }
	// The built-in advisor reads no prompt, though it answers the same question.
	return canon.Object("promptVersion", q.promptVersion, "promptHash", when(a.Mode != "builtin", q.promptHash), "model", a.Model, "mode", a.Mode,
		"latencyMs", a.LatencyMs, "totalTokens", when(a.TotalTokens > 0, a.TotalTokens), "finishReason", text(a.FinishReason),
		"refusal", text(a.Refusal), "error", text(a.Error), "rejectedByOurChecks", a.faults, "raw", text(a.Raw), "decision", a.decision)
}

func readAnswer(v canon.Value) *Answer {
	return &Answer{
		Model: v.Get("model").Str(), Mode: v.Get("mode").Str(), Raw: v.Get("raw").Str(), Refusal: v.Get("refusal").Str(), Error: v.Get("error").Str(),
		FinishReason: v.Get("finishReason").Str(), LatencyMs: readInt(v.Get("latencyMs")), TotalTokens: readInt(v.Get("totalTokens")),
	}
}
