package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

const (
	month = 30 * 24 * time.Hour
	// A desk with fixed targets asks only when a weight has drifted, which nobody can foretell. This is a busy day's count.
	timingQuestionsADay = 10
	bytesPerToken       = 3 // about, for JSON
)

// checkModels asks each model one question of each kind that it will be asked, however many desks share it.
func (e *exam) checkModels(ctx context.Context) {
	type use struct {
		model    config.Model
		strategy string
	}
	var uses []use
	desks := map[use][]*config.Desk{}
	for i := range e.Desks {
		d := &e.Desks[i]
		if d.OwnAgent {
			continue
		}
		u := use{d.Model, d.Strategy}
		if d.Model.Builtin() {
			u = use{}
		}
		if desks[u] == nil {
			uses = append(uses, u)
		}
		desks[u] = append(desks[u], d)
	}
	for _, u := range uses {
		if u.model.Builtin() {
			e.ok("model", "the built-in advisor, which is plain arithmetic; [model] in the config names an AI")
		} else {
			e.checkModel(ctx, u.model, desks[u])
		}
	}
}

func (e *exam) checkModel(ctx context.Context, model config.Model, desks []*config.Desk) {
	step, err := e.firstQuestion(ctx, desks[0])
	if err != nil {
		e.fail("model", model.Name+" could not be asked: "+err.Error(), "mend the pools and feeds first")
		return
	}
	q := step.Question()
	answer := advisor.NewModel(model.Endpoint(), nil).Ask(ctx, q)
	decision := step.Finish(&answer.Answer, e.block.Time)
	if failure := answer.Failure(decision); failure != nil {
		remedy := "try again; if it keeps failing, name a more capable model under [model]"
		switch {
		case answer.Error != "":
			remedy = "check `url`, `name` and `members` under [model], the key in " + cmp.Or(model.KeyEnv, "a variable that `key_env` names") + ", and that its account has credit"
		case answer.FinishReason == "length":
			remedy = "raise `max_tokens`, or lower the reasoning effort in `members`"
		}
		e.fail("model", model.Name+": "+failure.Error(), remedy)
		return
	}
	name := model.Name
	if answer.Model != name {
		name += " (answering as " + answer.Model + ")"
	}
	e.ok("model", "%s at %s answered a real question in %.1f s, and the rules take the answer", name, evm.PublicURL(model.URL), float64(answer.LatencyMs)/1000)
	e.line("", "", fmt.Sprintf("It takes form = %q and limit_member = %q. It said: %s", answer.Form, answer.LimitMember, firstSentence(decision.Summary().Advice)))

	tokens, source := answer.TotalTokens, "The question used"
	if tokens == 0 {
		tokens, source = int64(len(q.Prompt.Text)+len(q.Snapshot)+len(answer.Raw)+len(answer.Reasoning))/bytesPerToken, "The provider counts no tokens; by its length the question used about"
	}
	count, pace := e.questionsAMonth(desks)
	e.line("", "", fmt.Sprintf("%s %d tokens. A month is %d questions %s: about %s tokens.", source, tokens, count, pace, roughly(count*tokens)))
	if model.Signed {
		e.checkSignature(ctx, model.Endpoint(), answer, decision)
	}
}

// firstQuestion takes a new paper book at the newest block as far as the desk's
// first question. Nothing is stored. If the desk would ask none just now, as when
// it is paused or its trades are blocked, the question is for weights.
func (e *exam) firstQuestion(ctx context.Context, d *config.Desk) (*rules.Step, error) {
	onPaper := *d
	onPaper.Mode = "paper"
	own := e.Config.Mandate(&onPaper, 1)
	forWeights := own
	forWeights.Desk, forWeights.Strategy, forWeights.Thesis = config.NewAddress(), "thesis", cmp.Or(own.Thesis, "Hold the listed assets in equal parts.")
	for _, mandate := range []*record.Mandate{&own, &forWeights} {
		if step, err := e.firstStep(ctx, mandate); err != nil || step.Question() != nil {
			return step, err
		}
	}
	return nil, errors.New("the desk's deposit is below its smallest trade")
}

func (e *exam) firstStep(ctx context.Context, mandate *record.Mandate) (*rules.Step, error) {
	// The block is read afresh, since an RPC may forget the last one while a model answers.
	block, err := e.rpc.Header(ctx, evm.Latest)
	if err != nil {
		return nil, err
	}
	send := func(calls []evm.Call) ([]evm.Reply, error) {
		return e.rpc.Multicall(ctx, e.Config.Chain.Multicall, evm.At(block.Number), calls...)
	}
	reading := rules.Reading{Mandate: mandate, Block: block}
	replies, err := send(reading.Calls())
	if err != nil {
		return nil, err
	}
	market, err := reading.Market(replies)
	if err != nil {
		return nil, err
	}
	step, err := rules.Begin(rules.Look{Version: rules.Newest(), Market: market, Seq: 1, ScheduledFor: block.Time, Trigger: "manual"})
	if err != nil {
		return nil, err
	}
	if replies, err = send(step.QuoteCalls()); err == nil {
		step.Choose(replies)
	}
	return step, err
}

// questionsAMonth is for desks of one strategy, and says what it assumes.
func (e *exam) questionsAMonth(desks []*config.Desk) (count int64, pace string) {
	for _, d := range desks {
		between := 24 * time.Hour / timingQuestionsADay
		pace = fmt.Sprintf("if a trade is weighed %d times a day, which is busy", timingQuestionsADay)
		if d.Strategy == "thesis" {
			between, pace = max(time.Duration(d.Limits.QuestionMinutes)*time.Minute, e.Config.Every, time.Minute), "at the most"
		}
		count += int64((month + between - 1) / between)
	}
	if len(desks) > 1 {
		pace = fmt.Sprintf("for %d desks, %s", len(desks), pace)
	}
	return count, pace
}

func roughly(n int64) string {
	switch {
	case n >= 999_500:
		return fmt.Sprintf("%.1f million", float64(n)/1e6)
	case n >= 1000:
		return fmt.Sprintf("%d,000", (n+500)/1000)
	}
	return fmt.Sprint(n)
}

func firstSentence(text string) string {
	const longest = 160
	if before, _, found := strings.Cut(text, ". "); found {
		text = before + "."
	}
	if characters := []rune(text); len(characters) > longest {
		return string(characters[:longest]) + "…"
	}
	return text
}
