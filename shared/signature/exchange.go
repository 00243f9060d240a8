package signature

import (
	"bytes"
	"errors"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/rules"
)

// HarmlessMembers says, for a person, what [Harmless] takes.
const HarmlessMembers = "temperature (0 to 2), top_p, top_k, seed, reasoning_effort, " +
	"and chat_template_kwargs with only enable_thinking"

// Harmless reports whether a request may have this member beside its question. None
// of them can put words before the model, or favour one answer. So even a name's
// values are listed, wherever a server would copy text into the model's input.
func Harmless(name string, value canon.Value) bool {
	_, whole := value.Int()
	text := string(value.Bytes())
	switch name {
	case "max_tokens", "max_completion_tokens", "seed", "top_k":
		return whole
	case "temperature", "top_p":
		// Far above 2 the model's choice is noise, which a seed would then decide.
		units, _, _ := bytes.Cut(value.Bytes(), []byte("."))
		small := string(units) == "0" || string(units) == "1" || text == "2"
		return small && !bytes.Contains(value.Bytes(), []byte("e+"))
	case "reasoning_effort":
		return text == `"none"` || text == `"minimal"` || text == `"low"` || text == `"medium"` || text == `"high"`
	case "chat_template_kwargs":
		return text == `{"enable_thinking":false}` || text == `{"enable_thinking":true}`
	case "stream":
		return text == "false"
	}
	return false
}

// CheckExchange fails unless the request put exactly a decision's question, and the
// response gave exactly its answer. It gives the model that both name, or "" if they differ.
//
// Both are read strictly, so that the provider cannot have understood either in another way.
func CheckExchange(request, response []byte, d *rules.Decision) (model string, err error) {
	question, recorded := d.Exchange()
	if question == nil || recorded.Mode == "builtin" {
		return "", errors.New("the record names no model that was asked")
	}
	asked, err := canon.Parse(request)
	if err != nil {
		return "", errors.New("the signed request is not strict JSON")
	}
	if err := checkRequest(asked, question); err != nil {
		return "", err
	}
	model = asked.Get("model").Str()
	if recorded.RequestedModel != "" && recorded.RequestedModel != model {
		return "", errors.New("the signed request asks for another model than the record says")
	}
	answered, _ := canon.Parse(response)
	if given, ok := answerIn(answered, recorded); !ok || !d.Records(given) {
		return "", errors.New("the signed answer is not the record's")
	}
	if recorded.Model != model {
		return "", nil
	}
	return model, nil
}

func checkRequest(request canon.Value, q *rules.Question) error {
	messages := canon.Of([]canon.Value{
		canon.Object("role", "system", "content", q.Prompt.Text),
		canon.Object("role", "user", "content", string(q.Snapshot)),
	})
	if !request.Get("messages").Equal(messages) {
		return errors.New("the signed request is not just the published prompt and this record's snapshot")
	}
	for _, name := range request.Keys() {
		switch value := request.Get(name); name {
		case "model", "messages":
		case "response_format":
			if !isPublishedForm(value, q.Schema) {
				return errors.New("the signed request asks for another form of answer than the published one")
			}
		default:
			if !Harmless(name, value) {
				return errors.New("the signed request has a setting that could dictate the answer")
			}
		}
	}
	return nil
}

// isPublishedForm compares the schema as text, since the order of its members steers the model.
func isPublishedForm(format canon.Value, schema []byte) bool {
	given := format.Get("json_schema").Get("schema")
	strict := canon.Object("type", "json_schema", "json_schema", canon.Object("name", "answer", "strict", true, "schema", given))
	return format.Equal(canon.Object("type", "json_object")) || format.Equal(strict) && bytes.Equal(given.Raw(), schema)
}

// answerIn is the recorded answer with all that a response has to say put in its place.
func answerIn(response canon.Value, a rules.Answer) (_ rules.Answer, ok bool) {
	choices := response.Get("choices").Items()
	if len(choices) != 1 || !response.Get("error").IsNull() {
		return a, false
	}
	message := choices[0].Get("message")
	content := message.Get("content")
	a.Model, a.FinishReason = response.Get("model").Str(), choices[0].Get("finish_reason").Str()
	a.Raw, a.Refusal, a.Error = content.Str(), message.Get("refusal").Str(), ""
	a.Reasoning, a.ReasoningCut = message.Get("reasoning_content").Str(), false
	if a.Reasoning == "" {
		a.Reasoning = message.Get("reasoning").Str()
	}
	return a, !message.IsNull() && (content.IsNull() || content.Kind() == canon.KindString)
}
