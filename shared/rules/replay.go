package rules

import (
	"errors"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

// Why a record cannot be replayed. None is evidence of a fault.
var (
	ErrNoRules      = errors.New("the record names no rules, so its decision is the operator's word")
	ErrUnknownRules = errors.New("the record names a version of the rules that this release does not have")
	ErrNoMandate    = errors.New("the rules cannot be run without the record's mandate")
)

// A Difference is a place where a record, or its snapshot, says something other than it should.
type Difference struct {
	Path     string // such as gate.result, or snapshot.assets[0].priceUsd
	Recorded string // as JSON, shortened
	Expected string
}

func (d Difference) String() string { return engine.Difference(d).String() }

func differences(inner []engine.Difference) (all []Difference) {
	for _, d := range inner {
		all = append(all, Difference(d))
	}
	return all
}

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
	case r.Version < 3 || named.IsNull():
		return nil, nil, ErrNoRules
	case version == nil:
		return nil, nil, ErrUnknownRules
	case !r.HasMandate:
		return nil, []Difference{{"mandate", "null", "the mandate that the rules followed"}}, nil
	case base.Keccak(mandate) != r.Mandate:
		return nil, nil, ErrNoMandate
	}
	m, err := record.ParseMandate(mandate)
	if err != nil {
		return nil, []Difference{{"mandate", "at fault (" + err.Error() + ")", "one that these rules can follow"}}, nil
	}
	d, found := engine.Replay(version, r, m, snapshot)
	return wrap(d), differences(found), nil
}

// RecordedAnswer is the advisor's answer as a record keeps it. It is nil if
// nothing was asked, or if this release does not have the record's rules.
func RecordedAnswer(r *record.Record) *Answer {
	body := r.Value()
	version := find(engine.ReadInt(body.Get("rules").Get("version")))
	if version == nil || body.Get("serv").IsNull() {
		return nil
	}
	return (*Answer)(engine.RecordedAnswer(version, body))
}

// Follows compares the state that d carried in with what the rules' record
// before it left, also where that record is of an earlier version. A later
// version before it is a difference. last is nil if there is no such record.
func (d *Decision) Follows(last *Decision) []Difference {
	return differences(d.inner.Follows(last.unwrap()))
}

// The methods below compare a decision's inputs with the chain. What they find
// is evidence only if the chain still has the decision's block.

// Mandate is the mandate that the decision followed.
func (d *Decision) Mandate() *record.Mandate { return d.inner.Mandate() }

// Block is the block at which every chain fact was read, as the record states it.
func (d *Decision) Block() evm.Header { return d.inner.Block() }

// SqrtPriceX96 is the price that the record states for the pool of the mandate's asset i.
// The snapshot's price is made from it.
func (d *Decision) SqrtPriceX96(i int) *big.Int { return d.inner.SqrtPriceX96(i) }

// A Balance is what a record says that the real Desk held of a token, in its
// smallest unit. Units is nil where the record says that it could not be read.
type Balance struct {
	Token base.Address
	Units *big.Int
}

// A FeedAnswer is one that a record quotes, as the feed gave it.
type FeedAnswer struct {
	Feed   base.Address
	Answer *big.Int
	At     base.Time
}

// Quoted lists the facts that can be checked without old state. On paper there are no balances.
func (d *Decision) Quoted() (balances []Balance, answers []FeedAnswer) {
	d.inner.Quoted(
		func(token base.Address, units *big.Int) { balances = append(balances, Balance{token, units}) },
		func(feed base.Address, answer *big.Int, at base.Time) {
			answers = append(answers, FeedAnswer{feed, answer, at})
		})
	return balances, answers
}

// FactCalls lists the calls that the agent sent at [Decision.Block].
func (d *Decision) FactCalls() []evm.Call { return d.inner.FactCalls() }

// CompareFacts takes the replies to [Decision.FactCalls] and returns where the
// record's prices, averages, feeds, balances, caps and quotes differ from them.
// The error says that the replies make up no market at all.
func (d *Decision) CompareFacts(replies []evm.Reply) ([]Difference, error) {
	found, err := d.inner.CompareFacts(replies)
	return differences(found), err
}

// CompareActions compares what the record says the Desk traded since the record
// before it with the Desk's events, which are given as in [Look]. The error
// says that one is missing.
func (d *Decision) CompareActions(actions []evm.Event) ([]Difference, error) {
	found, err := d.inner.CompareActions(actions)
	return differences(found), err
}
