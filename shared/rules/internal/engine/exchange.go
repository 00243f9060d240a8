package engine

import "github.com/sealbook/sealbook/shared/canon"

// Exchange gives what the advisor was asked, and its answer as the record keeps it. The question is nil if there was none.
func (d *Decision) Exchange() (*Question, Answer) {
	if d.result.advice == nil {
		return nil, Answer{}
	}
	return d.step.Question(), d.result.advice.Answer
}

// Records reports whether a fresh answer would be recorded just as this decision's is. There must have been a question.
func (d *Decision) Records(fresh Answer) bool {
	s := d.step
	fresh = s.version.Fit(fresh)
	return s.written(s.readAdvice(&fresh)).Equal(s.written(d.result.advice))
}

// written is all that a record says of an answer.
func (s *Step) written(a *advice) canon.Value {
	return s.version.WriteInputs(canon.Object("serv", a.value(s.question)), &a.Answer)
}
