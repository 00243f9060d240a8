package rules

import (
	"errors"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// Why a record cannot be replayed. None is evidence of a fault.
var (
	ErrNoRules      = errors.New("the record names no rules, so its decision is the operator's word")
	ErrUnknownRules = errors.New("the record names a version of the rules that this release does not have")
	ErrNoMandate    = errors.New("the rules cannot be run without the record's mandate")
)

// What a reader most wants to hear of comes first among the differences.
var comparedFirst = [...]string{"outcome", "gate", "preview", "serv", "blockers", "candidate", "need", "target"}

// Replay runs the rules again on a record's inputs, writes the record and its
// snapshot afresh, and returns each code or figure that differs. Any difference
// is evidence of a fault. The Decision is nil if the mandate is itself at fault.
//
// The mandate is the canonical file that the record names. The snapshot may be
// nil: its hash is compared all the same, and its bytes only serve to say which
// member differs.
func Replay(r *record.Record, mandate, snapshot []byte) (*Decision, []Difference, error) {
	body := r.Value()
	rules := body.Get("rules")
	switch {
	case r.Version < 3 || rules.IsNull():
		return nil, nil, ErrNoRules
	case readInt(rules.Get("version")) != Version:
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

	s, stored := resume(r, body, m)
	d := s.Finish(readAnswer(body.Get("serv")), readTime(body.Get("decidedAt")))
	// The next record names this one as it was written, sentences and all.
	d.left.rename(d.Fingerprint, r.Fingerprint)
	rebuilt, _ := canon.Parse(d.Record)
	d.Record, d.Fingerprint, d.stored = r.Bytes, r.Fingerprint, stored
	rebuilt = rebuilt.With("mandate", rebuilt.Get("mandate").With("fingerprint", r.Mandate))
	if rebuilt.Equal(body) {
		return d, nil, nil
	}

	var all differences
	for _, key := range comparedFirst {
		all.compare(key, body.Get(key), rebuilt.Get(key))
		body, rebuilt = body.Without(key), rebuilt.Without(key)
	}
	if shown, err := canon.Parse(snapshot); err == nil && s.question != nil {
		want, _ := canon.Parse(s.question.Snapshot)
		all.compare("snapshot", shown, want)
	}
	all.compare("", body, rebuilt)
	return d, all, nil
}

// resume takes a step as far as its question, from the inputs in its record.
func resume(r *record.Record, body canon.Value, m *record.Mandate) (*Step, []Average) {
	block, wake, inputs := body.Get("block"), body.Get("wake"), body.Get("rules").Get("inputs")
	k := newMarket(m, evm.Header{Number: uint64(readInt(block.Get("number"))), Hash: readHash(block.Get("hash")), Time: readTime(block.Get("time"))})
	k.Seq, k.Head = uint64(max(r.SeqBefore, 0)), r.HeadBefore
	stored := k.load(inputs)
	look := Look{
		Market: k, Seq: uint64(r.Seq), PrevHash: r.PrevHash, LiftLossStop: inputs.Get("lossStopLifted").Bool(),
		ScheduledFor: readTime(wake.Get("scheduledFor")), Trigger: wake.Get("trigger").Str(), PausedSince: readTime(wake.Get("pausedSince")),
	}
	if a := body.Get("approvalOf"); !a.Get("answeredAt").IsNull() {
		look.Approvals = []Approval{{uint64(readInt(a.Get("decisionSeq"))), a.Get("answer").Str() == answerApproved, readTime(a.Get("answeredAt")), a.Get("answeredVia").Str()}}
	}
	last := readState(body.Get("rules").Get("carried"))
	var traded legs
	if followsDesk(last, k) {
		traded = readLegs(m, inputs.Get("traded"))
	}
	if last != nil && last.from.seq == r.Seq-1 {
		last.from.fingerprint = r.PrevHash // so that naming any other shows as a difference
	}
	s := begin(look, last, traded)
	// Whether the record was worth writing is no part of whether it is true.
	s.choose(readQuotes(inputs.Get("quotes")))

	// An answer's form belongs to the rules, so a later prompt leaves only itself unchecked.
	if q, serv := s.question, body.Get("serv"); q != nil && !serv.IsNull() {
		q.unknown = true
		for _, known := range Prompts() {
			q.unknown = q.unknown && known.Version != serv.Get("promptVersion").Str()
		}
		if q.unknown {
			q.promptVersion, q.promptHash = serv.Get("promptVersion").Str(), readHash(serv.Get("promptHash"))
		}
	}
	return s, stored
}

func (st *state) rename(from, to base.Hash) {
	refs := []*ref{&st.from}
	for i := range st.holds {
		refs = append(refs, &st.holds[i].ref)
	}
	if st.target != nil {
		refs = append(refs, &st.target.ref)
	}
	for _, r := range refs {
		if r.fingerprint == from {
			r.fingerprint = to
		}
	}
}

// Follows compares the state that d carried in with what the rules' record
// before it left. last is nil if there is no such record.
func (d *Decision) Follows(last *Decision) []Difference {
	var all differences
	var left *state
	s := d.step
	if last != nil {
		left = last.left
		if was := last.step.mandate; s.mandate.Version <= was.Version && s.mandate.Fingerprint() != was.Fingerprint() {
			all = append(all, Difference{"mandate.version", itoa(s.mandate.Version), "above " + itoa(was.Version) + ", since the mandate changed"})
		}
		if s.now < left.at {
			all = append(all, Difference{"block.time", s.now.String(), "no earlier than the last record's, " + left.at.String()})
		}
	}
	all.compare("rules.carried", s.quoted.value(), left.value())
	return all
}

// The methods below hold a decision's inputs against the chain. What they find
// is evidence only if the chain still has the decision's block.

// Mandate is the mandate that the decision followed.
func (d *Decision) Mandate() *record.Mandate { return d.step.mandate }

// Block is the block at which every chain fact was read, as the record states it.
func (d *Decision) Block() evm.Header { return d.step.market.block }

// SqrtPriceX96 is the price that the record states for the pool of the mandate's asset i.
// The snapshot's price is made from it.
func (d *Decision) SqrtPriceX96(i int) *big.Int { return d.step.market.assets[i].sqrtPrice }

// FactCalls lists the calls that the agent sent at [Decision.Block].
func (d *Decision) FactCalls() []evm.Call {
	s := d.step
	return append(MarketCalls(s.mandate, s.market.block), quoteCalls(s.mandate, s.used)...)
}

// CompareFacts takes the replies to [Decision.FactCalls] and returns where the
// record's prices, averages, feeds, balances, caps and quotes differ from them.
// The error says that the replies make up no market at all.
func (d *Decision) CompareFacts(replies []evm.Reply) ([]Difference, error) {
	s := d.step
	split := max(len(replies)-len(s.used), 0)
	k, err := ReadMarket(s.mandate, s.market.block, replies[:split])
	if err != nil {
		return nil, err
	}
	k.Recall(d.stored)
	var all differences
	all.compare("chain", canon.Object("seqBefore", s.market.Seq, "headBefore", s.market.Head), canon.Object("seqBefore", k.Seq, "headBefore", k.Head))
	all.compare("rules.inputs", s.market.value(s.question != nil), k.value(s.question != nil))
	all.compare("rules.inputs.quotes", canon.Of(quotesValue(s.used)), canon.Of(quotesValue(answered(s.used, replies[split:]))))
	return all, nil
}

// CompareActions holds what the record says the Desk traded since the record
// before it against the Desk's events, which are given as in [Look]. The error
// says that one is missing.
func (d *Decision) CompareActions(actions []evm.Event) ([]Difference, error) {
	s := d.step
	if !followsDesk(s.quoted, s.market) {
		return nil, nil
	}
	traded, err := tradedBetween(s.mandate, actions, s.quoted.chainSeq, s.market.Seq)
	if err != nil {
		return nil, err
	}
	var all differences
	all.compare("rules.inputs.traded", s.traded.value(s.mandate), traded.value(s.mandate))
	return all, nil
}
