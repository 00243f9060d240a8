package rules_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/rules"
)

// An answerCase is a model's text, and the summary of the record that it leads to under rules 2.
type answerCase struct {
	raw, want string
	thesis    bool
	// underRules1 is the code for which rules 1 refuses the same text, where a case says.
	underRules1 string
}

func (c answerCase) world(t *testing.T) *world {
	w := newWorld(t, "on_its_own", 3000)
	if c.thesis {
		w = thesisWorld(t, "")
	}
	w.advise = func(*rules.Question) *rules.Answer {
		return &rules.Answer{Model: "m-2026", RequestedModel: "m", Mode: "raw", Raw: c.raw, FinishReason: "stop",
			Form: "json_object", LimitMember: "max_tokens", Members: `{"temperature":0.2}`, Reasoning: "Hm."}
	}
	return w
}

func answerCases() []answerCase {
	const acted, failed = "ACTED buy A", "FAILED_NO_DECISION buy A "
	good, decline := says("ACT_NOW")(nil).Raw, says("DECLINE")(nil).Raw
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(good) }
	fenced := func(text string) string { return "```json\n" + text + "\n```" }
	weights := func(want string, percents ...string) answerCase {
		var targets []string
		for i, percent := range percents {
			targets = append(targets, fmt.Sprintf(`{"symbol":"%c","weightPct":%s}`, 'A'+i, percent))
		}
		return answerCase{raw: `{"why":"w","targets":[` + strings.Join(targets, ",") + `]}`, want: want, thesis: true}
	}
	const fractions, badWeight = "FAILED_NO_DECISION fractions field:targets[].weightPct", "FAILED_NO_DECISION bad_weight field:targets[0].weightPct"
	return []answerCase{
		{raw: "\ufeff \n" + good + "\r\n", want: acted},
		{raw: fenced(good), want: acted, underRules1: "malformed"},
		{raw: "```\r\n" + good + "\r\n```", want: acted},
		{raw: "```JSON " + good + "```", want: acted},
		{raw: "```json\n" + good, want: acted},
		{raw: "Here is my {careful} answer:\n\n" + fenced(good) + "\nAsk if you need more.", want: acted},
		{raw: "<think>Perhaps " + fenced(decline) + `, or {"opt</think>` + "\n" + good, want: acted, underRules1: "malformed"},
		{raw: "\n<thinking>a</thinking><thought>b</thought>[THINK]c[/THINK]" + fenced(good), want: acted},
		{raw: "The opening tag was in the prompt. " + decline + "</think>" + good, want: acted},
		{raw: fenced(edit(`"h"`, "\"</think> ``` } \\\" {\\\"a\\\"\"")), want: acted},
		{raw: "<think>" + strings.Repeat("é", 40<<10) + "</think>" + good, want: acted, underRules1: "too_long"},

		{raw: good + good, want: failed + "two_answers"},
		{raw: fenced(good) + "\nOr:\n" + fenced(decline), want: failed + "two_answers"},
		{raw: fenced(good) + "\nNo, " + decline[:30], want: failed + "two_answers"},
		{raw: good + "<think>Or not.</think>" + decline, want: failed + "two_answers"},
		{raw: "<think>" + good, want: failed + "malformed"},
		{raw: "<think>" + good + "</think>I cannot say.", want: failed + "malformed"},
		{raw: fenced(good) + "</think>I cannot say.", want: failed + "malformed"},
		{raw: "I would never answer " + good, want: failed + "malformed"},
		{raw: "[" + good + "]", want: failed + "malformed"},
		{raw: edit(`{"option"`, `{"option":"DECLINE","option"`), want: failed + "malformed"},

		{raw: edit("null", "100"), want: acted, underRules1: "malformed"},
		{raw: edit("null", "100.0"), want: acted},
		{raw: edit(`"partPercent":null,`, ""), want: acted},
		{raw: edit("ACT_NOW", "DECLINE", "null", "0"), want: "DECLINED buy A"},
		{raw: edit("null", "0"), want: failed + "malformed field:partPercent"},
		{raw: edit("null", "50"), want: failed + "part_mismatch field:partPercent", underRules1: "part_mismatch"},
		{raw: edit("ACT_NOW", "ACT_PART"), want: failed + "part_mismatch field:partPercent"},
		{raw: edit("ACT_NOW", "ACT_PART", "null", "100"), want: failed + "malformed field:partPercent"},
		{raw: edit("70", "0.7"), want: failed + "malformed field:confidencePercent", underRules1: "malformed"},
		{raw: edit(`,"warnings":[]`, ""), want: failed + "malformed field:warnings"},
		{raw: edit(`{"option"`, `{"the amount, é":"9999","option"`), want: failed + `malformed field:["the amount, \u00e9"]`},
		{raw: edit(`"r"`, "1"), want: failed + "malformed field:reasons[0].text"},
		{raw: edit("price", "rumour"), want: failed + "unknown_evidence field:reasons[0].evidenceIds", underRules1: "unknown_evidence"},
		{raw: edit(`"price"`, ""), want: failed + "no_evidence field:reasons", underRules1: "no_evidence"},

		weights(fractions, "0.35", "0.30", "0.25"),
		weights(fractions, "0.5", "0.5", "0"),
		weights(fractions, "1"),
		weights(fractions, "0.001", "1e-9"),
		weights("TARGET_SET", "0.5", "0.51"),
		weights("TARGET_SET", "0", "0.0", "-0"),
		weights("TARGET_SET"),
		weights("TARGET_SET", "100", "1e-9"),
		weights(badWeight, "2500"),
		weights(badWeight, "-10"),
		weights(badWeight, "-1e-9"),
		weights(badWeight, "1.5e30"),
		weights("FAILED_NO_DECISION malformed field:targets[0].weightPct", `"25%"`),
		weights("FAILED_NO_DECISION unknown_asset field:targets[3].symbol", "5", "5", "5", "5"),
		{raw: `{"why":"w","targets":[{"symbol":"A","weightPct":10},{"symbol":"A","weightPct":10}]}`, thesis: true,
			want: "FAILED_NO_DECISION unknown_asset field:targets[1].symbol", underRules1: "unknown_asset"},
	}
}

func TestWhichAnswersAreTaken(t *testing.T) {
	for _, c := range answerCases() {
		w := c.world(t)
		if got := summary(w.look()[0]); got != c.want {
			t.Errorf("%.200q gives %q, want %q", c.raw, got, c.want)
		}
		if _, field, named := strings.Cut(c.want, "field:"); named && !strings.HasPrefix(w.last.Summary().Refusal.Text, field+": ") {
			t.Errorf("%.200q is refused as %q, which does not name %s", c.raw, w.last.Summary().Refusal.Text, field)
		}
		if c.underRules1 != "" {
			w = c.world(t)
			w.version = 1
			want(t, w.look()[0], `["`+c.underRules1+`"]`, "serv", "rejectedByOurChecks")
		}
	}
}

func TestTheRecordKeepsTheCall(t *testing.T) {
	good := says("ACT_NOW")(nil).Raw
	r := answerCase{raw: "<think>So.</think>" + good}.world(t).look()[0]
	want(t, r, `"m-2026"`, "serv", "model")
	want(t, r, string(canon.Of("<think>So.</think>"+good).Bytes()), "serv", "raw")
	want(t, r, `{"form":"json_object","limitMember":"max_tokens","members":"{\"temperature\":0.2}","reasoning":"Hm.","reasoningCut":false,"requestedModel":"m"}`,
		"rules", "inputs", "call")

	for _, a := range []rules.Answer{
		{Mode: "raw", Raw: good, Reasoning: "a" + strings.Repeat("é", 8<<10)},
		{Mode: "raw", Raw: "<think>" + strings.Repeat("é", 1<<20) + "</think>" + good},
	} {
		w := newWorld(t, "on_its_own", 3000)
		w.advise = func(*rules.Question) *rules.Answer { return &a }
		call := w.expect("ACTED buy A")[0].Get("rules").Get("inputs").Get("call")
		if kept := call.Get("reasoning").Str(); len(kept) != 16<<10-1 || !strings.HasSuffix(kept, "é") || !call.Get("reasoningCut").Bool() {
			t.Errorf("%d bytes of reasoning are kept, cut: %s", len(kept), call.Get("reasoningCut").Bytes())
		}
	}

	w := newWorld(t, "on_its_own", 3000)
	w.advise = func(*rules.Question) *rules.Answer { return &rules.Answer{Mode: "builtin", Raw: good} }
	want(t, w.look()[0], `null`, "rules", "inputs", "call")
}

// invent makes a value that a schema allows, favouring its edges.
func invent(schema canon.Value, random *rand.Rand) canon.Value {
	if choices := schema.Get("enum").Items(); choices != nil {
		return choices[random.IntN(len(choices))]
	}
	switch schema.Get("type").Str() {
	case "object":
		v := canon.Object()
		for _, key := range schema.Get("required").Items() {
			v = v.With(key.Str(), invent(schema.Get("properties").Get(key.Str()), random))
		}
		return v
	case "array":
		least, _ := schema.Get("minItems").Int()
		items := make([]canon.Value, int(least)+random.IntN(3))
		for i := range items {
			items[i] = invent(schema.Get("items"), random)
		}
		return canon.Of(items)
	case "string":
		return canon.Of([]string{"", "\x00", "</think>", "```"}[random.IntN(4)])
	case "number":
		if random.IntN(2) == 0 {
			return canon.Number([]string{"1e-30", "33.333333333333336"}[random.IntN(2)])
		}
	}
	bound := []string{"minimum", "maximum"}[random.IntN(2)]
	if !schema.Has(bound) {
		return canon.Of(-1)
	}
	return schema.Get(bound)
}

func TestTheSchemaAllowsOnlyWhatIsTaken(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 200 {
		w := answerCase{thesis: i%2 == 0}.world(t)
		var answer canon.Value
		w.advise = func(q *rules.Question) *rules.Answer {
			answer = invent(parse(t, q.Schema), random)
			if i < 20 {
				w.must(validate(q.Schema, answer.Bytes()))
			}
			return raw(string(answer.Bytes()))(q)
		}
		// Strict mode cannot tie one member to another, and these three faults lie between members.
		switch codes := w.look()[0].Get("serv").Get("rejectedByOurChecks").Items(); {
		case len(codes) == 0:
			taken++
		case !slices.Contains([]string{"part_mismatch", "unknown_asset", "fractions"}, codes[0].Str()):
			t.Fatalf("%s is refused: %s", answer.Bytes(), canon.Of(codes).Bytes())
		}
	}
	if taken < 100 {
		t.Errorf("only %d of 200 answers were taken", taken)
	}
}

func validate(schema, instance []byte) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("answer.json", document); err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(instance))
	if err != nil {
		return err
	}
	return compiler.MustCompile("answer.json").Validate(value)
}

// Whatever a model says, its record is well formed and replays: world.look checks both.
func FuzzAnswer(f *testing.F) {
	for _, c := range answerCases() {
		f.Add(c.raw, c.thesis)
	}
	f.Fuzz(func(t *testing.T, text string, thesis bool) { answerCase{raw: text, thesis: thesis}.world(t).look() })
}
