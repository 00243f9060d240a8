package rules

import (
	"errors"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

// Why a record cannot be replayed. None is evidence of a fault.
var (
	ErrNoRules      = errors.New("the record names no rules, so its decision is the operator's word")
	ErrUnknownRules = errors.New("the record names a version of the rules that this release does not have")
	ErrNoMandate    = errors.New("the rules cannot be run without the record's mandate")
)

// Replay runs the rules that a record names again on its inputs, writes the
// record and its snapshot afresh, and returns each code or figure that differs.
// Any difference is evidence of a fault. The Decision is nil if the mandate is
// itself at fault.
//
// The mandate is the canonical file that the record names. The snapshot may be
// nil: its hash is compared all the same, and its bytes only serve to say which
// member differs.
func Replay(r *record.Record, mandate, snapshot []byte) (*Decision, []Difference, error) {
	named := r.Value().Get("rules")
	version := find(engine.ReadInt(named.Get("version")))
	switch {
	case !r.HasInputs() || named.IsNull():
		return nil, nil, ErrNoRules
	case version == nil:
		return nil, nil, ErrUnknownRules
	case !r.HasMandate:
		return nil, []Difference{{Path: "mandate", Recorded: "null", Expected: "the mandate that the rules followed"}}, nil
	case base.Keccak(mandate) != r.Mandate:
		return nil, nil, ErrNoMandate
	}
	m, err := record.ParseMandate(mandate)
	if err != nil {
		return nil, []Difference{{Path: "mandate", Recorded: "at fault (" + err.Error() + ")", Expected: "one that these rules can follow"}}, nil
	}
	d, found := engine.Replay(version, r, m, snapshot)
	return d, found, nil
}

// FarApart is the greatest [Drift].
const FarApart = engine.FarApart

// Drift is how far a stated figure lies from the actual one, in millionths.
func Drift(stated, actual *big.Int) int64 { return engine.Drift(stated, actual) }

// RecordedAnswer is the advisor's answer as a record keeps it. It is nil if
// nothing was asked, or if this release does not have the record's rules.
func RecordedAnswer(r *record.Record) *Answer {
	body := r.Value()
	version := find(engine.ReadInt(body.Get("rules").Get("version")))
	if version == nil || body.Get("serv").IsNull() {
		return nil
	}
	return engine.RecordedAnswer(version, body)
}
