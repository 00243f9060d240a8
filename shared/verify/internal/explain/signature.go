package explain

import (
	"slices"

	"github.com/sealbook/sealbook/shared/signature"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

const (
	badSignatureID = "bad_signature"
	// What stands in place of the sentences that a signature outdates.
	steered = "That the answer was the model's free choice. The operator wrote the question, which can steer or dictate the answer, " +
		"and could have asked more than once. A signature has no date."
	unsignedOfAnswer = "The answer's timing and token count, and the settings that the record gives for the request."
	unsignedOfCall   = "All but a signed call's two files: titles, entries, failed calls, and what was done elsewhere."
	gatewaysWord     = "Which model answered is the provider's word."
)

// Signed adds to the conclusion of a check what a signature showed.
func (c *Conclusion) Signed(s judge.Signing) {
	if s.Fault != nil {
		c.caveat(true, badSignatureID, "The provider's signature that comes with this record counts for nothing: "+s.Fault.Error()+".")
	}
	if s.TrustedBy == "" {
		return
	}
	whose := "a built-in key"
	if s.TrustedBy == signature.Reader {
		whose = "a key that you chose to trust"
	}
	model := evidence.Clip(s.Signature.Model, evidence.LongestQuote)
	c.prove(model != "", "The provider signed exactly this question and this answer, as those of "+model+", with "+whose+".")
	c.prove(model == "", "The provider's gateway signed exactly this question and this answer, with "+whose+". "+gatewaysWord)
	c.allSigned()
}

// SignedAnswers adds to the conclusion of an audit what its signatures showed.
func (c *Conclusion) SignedAnswers(a *judge.Answers) {
	if a.Bad > 0 {
		c.caveat(true, badSignatureID, "The provider's signature counts for nothing in "+count(a.Bad, "record")+
			". In record "+itoa(a.BadSeq)+", "+a.BadWhy.Error()+".")
	}
	if a.Signed == 0 {
		return
	}
	c.prove(true, "The provider signed exactly the question and the answer for "+itoa(a.Signed)+" of "+count(a.Total, "answer")+".")
	c.leaveUnproven(a.ByGateway > 0, "Which model gave "+count(a.ByGateway, "answer")+" that only the provider's gateway signed. That is the provider's word.")
	c.caveat(a.Signed < a.Total, "unsigned_answers", "No signature by a trusted key was found for "+itoa(a.Total-a.Signed)+" of "+count(a.Total, "answer")+
		", or only one that an earlier record had used. The operator may have made those up.")
	if a.Signed == a.Total {
		c.allSigned()
	} else {
		c.NotProven = append(c.NotProven, steered)
	}
}

// allSigned rewords what no longer rests on the operator's word.
func (c *Conclusion) allSigned() {
	c.NotProven = append(slices.DeleteFunc(c.NotProven, func(text string) bool { return text == modelUnproven }), steered)
	for i, text := range c.OperatorsWord {
		switch text {
		case wordOnAnswer:
			c.OperatorsWord[i] = unsignedOfAnswer
		case wordOnContent:
			c.OperatorsWord[i] = unsignedOfCall
		}
	}
}
