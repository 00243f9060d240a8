package doctor

import (
	"context"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/signer"
	"github.com/sealbook/sealbook/shared/rules"
)

// checkSignature fetches the signature of an answer, and checks it as a reader would.
func (e *exam) checkSignature(ctx context.Context, model config.Endpoint, answer advisor.Answer, decision *rules.Decision) {
	const topic, remedy = "signature", "name a model that NEAR AI Cloud signs for, with no proxy between, or take `signer` out of [model]"
	awaited, err := signer.DescribeDecision(answer.Request, answer.Response, decision)
	if err != nil {
		e.fail(topic, "the answer cannot be shown as signed: "+err.Error(), remedy)
		return
	}
	s, err := signer.Provider{URL: model.URL, Key: model.Key}.Await(ctx, *awaited)
	if err != nil {
		e.fail(topic, "the answer's signature could not be had: "+err.Error(), remedy)
		return
	}
	if s.Model == "" {
		e.warn(topic, "the provider's gateway signed the answer, so which model gave it is the provider's word",
			"give the model's full name under [model], and no alias, to have its own key sign")
	} else {
		e.ok(topic, "the key of %s signed the question and the answer", s.Model)
	}
	if s.TrustedBy(nil) == "" {
		e.warn(topic, "the key "+s.Key.Digits()+" is not built in, so readers see no mark until they choose to trust it",
			"tell them to get the key from the provider with `sealbook provider-key`, and to give it as --trust-key")
	}
}
