package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// What a reader most wants to hear of comes first among the differences.
var comparedFirst = [...]string{"outcome", "gate", "preview", "serv", "blockers", "candidate", "need", "target"}

// Replay runs a version of the rules again on a record's inputs, writes the
// record and its snapshot afresh, and returns each code or figure that differs.
// The snapshot may be nil.
func Replay(version Version, r *record.Record, m *record.Mandate, snapshot []byte) (*Decision, []Difference) {
	body := r.Value()
	s, stored := resume(version, r, body, m)
	d := s.finish(RecordedAnswer(version, body), ReadTime(body.Get("decidedAt")))
	// The next record names this one as it was written, sentences and all.
	d.left.rename(d.Fingerprint, r.Fingerprint)
	rebuilt, _ := canon.Parse(d.Record)
	d.Record, d.Fingerprint, d.stored = r.Bytes, r.Fingerprint, stored
	rebuilt = rebuilt.With("mandate", rebuilt.Get("mandate").With("fingerprint", r.Mandate))
	var all differences
	if s.quoted != nil {
		all = s.memory.WentBack(s.quoted.Account, s.market.block, s.market.Seq)
	}
	if rebuilt.Equal(body) {
		return d, all
	}
	for _, key := range comparedFirst {
		all.compare(key, body.Get(key), rebuilt.Get(key))
		body, rebuilt = body.Without(key), rebuilt.Without(key)
	}
	if shown, err := canon.Parse(snapshot); err == nil && s.question != nil {
		want, _ := canon.Parse(s.question.Snapshot)
		all.compare("snapshot", shown, want)
	}
	all.compare("", body, rebuilt)
	return d, all
}

// resume takes a step as far as its question, from the inputs in its record.
func resume(version Version, r *record.Record, body canon.Value, m *record.Mandate) (*Step, []Average) {
	block, wake, inputs := body.Get("block"), body.Get("wake"), body.Get("rules").Get("inputs")
	from := readInherited(version, body.Get("rules").Get("carried"), m)
	k := NewMarket(m, evm.Header{Number: uint64(ReadInt(block.Get("number"))), Hash: readHash(block.Get("hash")), Time: ReadTime(block.Get("time"))}, from.unlisted)
	k.Seq, k.Head = uint64(max(r.SeqBefore, 0)), r.HeadBefore
	stored := k.load(inputs)
	look := Look{
		Market: k, Seq: uint64(r.Seq), PrevHash: r.PrevHash, LiftLossStop: inputs.Get("lossStopLifted").Bool(), EndBackoff: inputs.Get("backoffEnded").Bool(),
		ScheduledFor: ReadTime(wake.Get("scheduledFor")), Trigger: wake.Get("trigger").Str(), PausedSince: ReadTime(wake.Get("pausedSince")),
	}
	if a := body.Get("approvalOf"); !a.Get("answeredAt").IsNull() {
		look.Approvals = []Approval{{uint64(ReadInt(a.Get("decisionSeq"))), a.Get("answer").Str() == answerApproved, ReadTime(a.Get("answeredAt")), a.Get("answeredVia").Str()}}
	}
	var traded legs
	if from.followsDesk() {
		traded = readLegs(m, inputs.Get("traded"))
	}
	if last := from.quoted; last != nil && last.from.seq == r.Seq-1 {
		last.from.fingerprint = r.PrevHash // so that naming any other shows as a difference
	}
	s := begin(version, look, from, traded)
	// Whether the record was worth writing is no part of whether it is true.
	s.choose(readQuotes(inputs.Get("quotes")))

	// An answer's form belongs to the rules, so a later prompt leaves only itself unchecked.
	if q, serv := s.question, body.Get("serv"); q != nil && !serv.IsNull() {
		if q.unknown = !version.KnowsPrompt(serv.Get("promptVersion").Str()); q.unknown {
			q.promptVersion, q.promptHash = serv.Get("promptVersion").Str(), readHash(serv.Get("promptHash"))
		}
	}
	return s, stored
}

func (st *state) rename(from, to base.Hash) {
	refs := []*ref{&st.from}
	for i := range st.priors {
		refs = append(refs, &st.priors[i].ref)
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
	s := d.step
	if last != nil {
		if was := last.step.version.Number(); s.version.Number() < was {
			return []Difference{{"rules.version", itoa(s.version.Number()), "no lower than the last record's, " + itoa(was)}}
		}
		if was := last.step.mandate; s.mandate.Version <= was.Version && s.mandate.Fingerprint() != was.Fingerprint() {
			all = append(all, Difference{"mandate.version", itoa(s.mandate.Version), "above " + itoa(was.Version) + ", since the mandate changed"})
		}
		all = append(all, earlierTime(s.now, last.left.At)...)
	}
	left := inherit(s.version, last, s.mandate)
	all.compare("rules.carried", s.carriedValue(), left.carriedValue())
	return all
}

// The methods below compare a decision's inputs with the chain. What they find
// is evidence only if the chain still has the decision's block.

// Mandate is the mandate that the decision followed.
func (d *Decision) Mandate() *record.Mandate { return d.step.mandate }

// Block is the block at which every chain fact was read, as the record states it.
func (d *Decision) Block() evm.Header { return d.step.market.block }

// SqrtPriceX96 is the price that the record states for the pool of the mandate's asset i.
// The snapshot's price is made from it.
func (d *Decision) SqrtPriceX96(i int) *big.Int { return d.step.market.assets[i].sqrtPrice }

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
	k := d.step.market
	if k.funds != nil {
		balances = append(balances, Balance{k.mandate.USDG, k.funds.cash})
		if !k.mandate.Vault.IsZero() {
			balances = append(balances, Balance{k.mandate.Vault, k.funds.shares})
		}
	}
	for _, a := range append(k.assets[:len(k.assets):len(k.assets)], k.unlisted...) {
		if k.funds != nil {
			balances = append(balances, Balance{a.Token, a.balance})
		}
		if a.feedPrice != nil {
			answers = append(answers, FeedAnswer{a.Feed, a.feedPrice, a.feedAt})
		}
	}
	return balances, answers
}

// FactCalls lists the calls that the agent sent at [Decision.Block].
func (d *Decision) FactCalls() []evm.Call {
	s := d.step
	return append(s.market.Calls(), quoteCalls(s.mandate, s.used)...)
}

// CompareFacts takes the replies to [Decision.FactCalls] and returns where the
// record's prices, averages, feeds, balances, caps and quotes differ from them.
// The error says that the replies make up no market at all.
func (d *Decision) CompareFacts(replies []evm.Reply) ([]Difference, error) {
	s := d.step
	k, quotes, err := d.readFacts(replies)
	if err != nil {
		return nil, err
	}
	var all differences
	all.compare("chain", canon.Object("seqBefore", s.market.Seq, "headBefore", s.market.Head), canon.Object("seqBefore", k.Seq, "headBefore", k.Head))
	all.compare("rules.inputs", s.market.value(s.question != nil), k.value(s.question != nil))
	all.compare("rules.inputs.quotes", canon.Of(quotesValue(s.used)), canon.Of(quotesValue(quotes)))
	return all, nil
}

// readFacts makes the market and the quotes of the replies to [Decision.FactCalls].
func (d *Decision) readFacts(replies []evm.Reply) (*Market, []quote, error) {
	s := d.step
	split := max(len(replies)-len(s.used), 0)
	k := NewMarket(s.mandate, s.market.block, s.unlisted)
	if err := k.Read(replies[:split]); err != nil {
		return nil, nil, err
	}
	k.Recall(d.stored)
	return k, answered(s.used, replies[split:]), nil
}

// CompareActions compares what the record says the Desk traded since the record
// before it with the Desk's events, which are given as in [Look]. The error
// says that one is missing.
func (d *Decision) CompareActions(actions []evm.Event) ([]Difference, error) {
	s := d.step
	if !s.followsDesk() {
		return nil, nil
	}
	traded, err := s.market.tradedBetween(actions, s.account.ChainSeq, s.market.Seq)
	if err != nil {
		return nil, err
	}
	var all differences
	all.compare("rules.inputs.traded", s.traded.value(s.mandate), traded.value(s.mandate))
	return all, nil
}
