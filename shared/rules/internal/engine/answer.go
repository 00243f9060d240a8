package engine

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/shape"
)

// An Answer is what came of asking the advisor. All of it is published.
type Answer struct {
	Model string // that answered, as its provider names it
	// Mode is "builtin" for the built-in advisor, "serv" for a model behind SERV, and "raw" for any other.
	Mode         string
	Raw          string // word for word
	Refusal      string
	Error        string // why there was no answer
	FinishReason string
	LatencyMs    int64
	TotalTokens  int64 // 0 if the provider did not say

	// The rest is recorded from version 2 on.
	RequestedModel string
	Form           string // how the answer's form was asked for: "json_schema", "json_object" or "none"
	LimitMember    string // that held the token limit: "max_completion_tokens" or "max_tokens"
	Members        string // that the owner added to the request, as a JSON object
	Reasoning      string // where the provider gives it apart from the answer
	ReasoningCut   bool   // Reasoning is only its beginning; the rules also cut what is too long
}

// Limits on what is kept of an answer, which hold a record well under its own.
const (
	MaxRawBytes  = 32 << 10
	MaxNoteBytes = 2 << 10
)

// Advice is what an answer says, once it has been read and checked.
type Advice struct {
	Fault Fault // nothing is done on an answer that has one
	Why   string
	// To the question of timing.
	Decision    canon.Value
	Option      string
	PartPercent int64
	// To the question for a target.
	Weights []Weight
}

// A Fault is why an answer is refused. Its Code is empty for one that is not.
type Fault struct {
	Code  string
	Field string // the path of the member at fault, which is recorded if given
	// Problem says what is wrong with that member. It is not recorded, so its words may change.
	Problem string
}

type advice struct {
	Answer
	Advice
}

// Clip mends bad UTF-8 and cuts text between characters.
func Clip(text string, limit int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

func (s *Step) readAdvice(answer *Answer) *advice {
	a := &advice{Answer: Answer{Mode: "raw"}}
	if answer != nil {
		a.Answer = *answer
	}
	// Raw is cut just past its limit, so that the record still shows it to be over.
	a.Raw = Clip(a.Raw, MaxRawBytes+utf8.UTFMax)
	for _, note := range []*string{&a.Model, &a.Refusal, &a.Error, &a.FinishReason, &a.RequestedModel, &a.Form, &a.LimitMember, &a.Members} {
		*note = Clip(*note, MaxNoteBytes)
	}
	a.LatencyMs, a.TotalTokens = min(max(a.LatencyMs, 0), maxInt), min(a.TotalTokens, maxInt)

	switch {
	case a.Refusal != "" || a.FinishReason == "content_filter":
		a.Fault.Code = "refused"
	case a.FinishReason == "length":
		a.Fault.Code = "cut_off"
	case a.Error != "" || a.Raw == "":
		a.Fault.Code = "no_answer"
	case len(a.Raw) > MaxRawBytes:
		a.Fault.Code = "too_long"
	default:
		a.Advice = s.version.ReadAnswer(a.Raw, s.question.Topic)
	}
	return a
}

// TimingAdvice reads an answer that has the shape of shapes.Answer.
func TimingAdvice(v canon.Value, topic Topic) Advice {
	a := Advice{Decision: v, Option: v.Get("option").Str(), PartPercent: ReadInt(v.Get("partPercent")), Why: v.Get("headline").Str()}
	if a.Option == "ACT_PART" && a.PartPercent == 0 || a.Option == "ACT_NOW" && a.PartPercent != 0 {
		return Refuse("part_mismatch", "partPercent", "it does not fit the option "+a.Option)
	}
	cited := false
	for i, reason := range v.Get("reasons").Items() {
		for _, id := range reason.Get("evidenceIds").Items() {
			if cited = true; !slices.Contains(topic.EvidenceIDs, id.Str()) {
				return Refuse("unknown_evidence", "reasons["+itoa(int64(i))+"].evidenceIds", "it cites an id that was not shown")
			}
		}
	}
	if !cited {
		return Refuse("no_evidence", "reasons", "none cites any evidence")
	}
	return a
}

// TargetAnswer is the shape of an answer to the question for a target.
var TargetAnswer = shape.Object("targets", shape.List(shape.Object("symbol", shape.String, "weightPct", shape.Number)), "why", shape.String)

// TargetAdvice reads an answer that has the shape of [TargetAnswer].
func TargetAdvice(v canon.Value, topic Topic) Advice {
	a, unnamed := Advice{Why: v.Get("why").Str()}, append([]string(nil), topic.Symbols...)
	for n, item := range v.Get("targets").Items() {
		symbol, path := item.Get("symbol").Str(), "targets["+itoa(int64(n))+"]"
		i := slices.Index(unnamed, symbol)
		if i < 0 {
			return Refuse("unknown_asset", path+".symbol", "it is not listed, or is named twice")
		}
		unnamed = append(unnamed[:i], unnamed[i+1:]...)
		// Digits past a basis point are dropped. A sign or an exponent is no weight.
		whole, fraction, _ := strings.Cut(string(item.Get("weightPct").Bytes()), ".")
		bps, err := base.ParseDecimal(whole+"."+(fraction + "00")[:2], 2)
		if err != nil || strings.Contains(fraction, "e") {
			return Refuse("bad_weight", path+".weightPct", "want a percentage from 0 to 100")
		}
		a.Weights = append(a.Weights, Weight{symbol, small(bps)})
	}
	return a
}

// Refuse is the advice of an answer that is at fault.
func Refuse(code, field, problem string) Advice { return Advice{Fault: Fault{code, field, problem}} }

func (f Fault) codes() (codes []string) {
	if f.Code != "" {
		codes = append(codes, f.Code)
	}
	if f.Field != "" {
		codes = append(codes, "field:"+f.Field)
	}
	return codes
}

func (a *advice) value(q *Question) canon.Value {
	text := func(s string) canon.Value { return when(s != "", s) }
	// The built-in advisor reads no prompt, though it answers the same question.
	return canon.Object("promptVersion", q.promptVersion, "promptHash", when(a.Mode != "builtin", q.promptHash), "model", a.Model, "mode", a.Mode,
		"latencyMs", a.LatencyMs, "totalTokens", when(a.TotalTokens > 0, a.TotalTokens), "finishReason", text(a.FinishReason),
		"refusal", text(a.Refusal), "error", text(a.Error), "rejectedByOurChecks", a.Fault.codes(), "raw", text(a.Raw), "decision", a.Decision)
}

// RecordedAnswer is the answer as a record of this version keeps it.
func RecordedAnswer(version Version, body canon.Value) *Answer {
	v := body.Get("serv")
	a := &Answer{
		Model: v.Get("model").Str(), Mode: v.Get("mode").Str(), Raw: v.Get("raw").Str(), Refusal: v.Get("refusal").Str(), Error: v.Get("error").Str(),
		FinishReason: v.Get("finishReason").Str(), LatencyMs: ReadInt(v.Get("latencyMs")), TotalTokens: ReadInt(v.Get("totalTokens")),
	}
	version.ReadInputs(body.Get("rules").Get("inputs"), a)
	return a
}
