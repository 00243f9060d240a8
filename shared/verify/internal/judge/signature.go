package judge

import (
	"errors"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/signature"
)

// A Signing is how a provider's signature stands with its record. It is zero if there is none, or too little to judge it by.
type Signing struct {
	// Signature is set only if it is of this record's very question and answer. It keeps no bodies.
	Signature *signature.Signature
	TrustedBy string // "" for a key that the reader has no reason to trust
	Fault     error  // why it does not hold, or is another record's
}

var (
	errOtherCall  = errors.New("it is of another request or response than this record's")
	errOtherModel = errors.New("it is of another model than the record names")
	errUnjudged   = errors.New("there is too little to hold it against")
)

// CompareSignature judges a signature file, which may be nil, once the record's bodies
// have been compared with their contents kept. readers are the reader's own keys.
func (d *Decision) CompareSignature(file []byte, readers []base.Hash) Signing {
	if file == nil {
		return Signing{}
	}
	s, err := signature.Parse(file)
	if err == nil && d.Record.HasFiles() {
		err = d.compareCall(s)
	} else if err == nil {
		err = d.compareExchange(s)
	}
	if errors.Is(err, signature.ErrNewer) || errors.Is(err, errUnjudged) {
		return Signing{}
	} else if err != nil {
		return Signing{Fault: err}
	}
	s.Request, s.Response = nil, nil
	return Signing{Signature: s, TrustedBy: s.TrustedBy(readers)}
}

// compareExchange is for a decision, whose question only a replay can give.
func (d *Decision) compareExchange(s *signature.Signature) error {
	if d.Replay.Grade != Passed {
		return errUnjudged
	}
	if s.Request == nil {
		return errors.New("its file lacks the request and the response")
	}
	model, err := signature.CheckExchange(s.Request, s.Response, d.Rerun)
	if err == nil && !s.Allows(model) {
		return errOtherModel
	}
	return err
}

// compareCall is for a gateway's call. Any further file would stand beside the signed ones as if it were one of them.
func (d *Decision) compareCall(s *signature.Signature) error {
	if !d.Record.HasAnswer() || len(d.Bodies) != 2 || d.Bodies[0].Name != "request" || d.Bodies[1].Name != "response" {
		return errOtherCall
	}
	request, response := d.Bodies[0], d.Bodies[1]
	if request.Want.IsZero() || response.Want.IsZero() {
		return errUnjudged
	}
	if !s.Covers(request.Want, response.Want) {
		return errOtherCall
	}
	if request.State != BodyMatched || response.State != BodyMatched {
		return errUnjudged
	}
	// A private call names no model. The provider's gateway names none either, but vouches for the request's.
	named, signed := d.Body.Get("call").Get("model"), s.Model
	if signed == "" {
		asked, _ := canon.Parse(request.Content)
		signed = asked.Get("model").Str()
	}
	if !named.IsNull() && named.Str() != signed {
		return errOtherModel
	}
	return nil
}

// Answers counts those of a history.
type Answers struct {
	Total, Signed int64
	ByGateway     int64 // of the signed ones
	UnknownKey    int64
	// Bad signatures. The first is that of record BadSeq.
	Bad, BadSeq int64
	BadWhy      error

	responses map[base.Hash]bool
}

// Add counts the answer of record seq. A response that was signed once is signed for only one record.
func (a *Answers) Add(seq int64, signing Signing) {
	a.Total++
	switch s := signing.Signature; {
	case signing.Fault != nil:
		if a.Bad++; a.Bad == 1 {
			a.BadSeq, a.BadWhy = seq, signing.Fault
		}
	case s == nil || a.responses[s.ResponseHash]:
	case signing.TrustedBy == "":
		a.UnknownKey++
	default:
		if a.responses == nil {
			a.responses = map[base.Hash]bool{}
		}
		a.responses[s.ResponseHash] = true
		if a.Signed++; s.Model == "" {
			a.ByGateway++
		}
	}
}
