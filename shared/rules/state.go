package rules

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// state is what one record hands to the next, which quotes it as rules.carried.
type state struct {
	from     ref       // the record that left it
	at       base.Time // that record's block time
	mandate  int64     // and its mandate's version
	chainSeq uint64    // and the Desk's seq then
	outcome  string    // and its outcome, with any blockers' codes

	book    book
	holds   []hold
	blocked []block
	look    base.Time      // the time slot in progress
	handled []base.Address // tokens that have had their record in it
	target  *target
	// Questions that have failed in a row, and when the last did.
	failures int64
	failedAt base.Time
	recent   []remark
}

// A ref names an earlier record.
type ref struct {
	seq         int64
	fingerprint base.Hash
}

// A hold is the last decision on a token, while it bears on the next.
type hold struct {
	ref
	outcome, side, symbol string
	token                 base.Address
	at                    base.Time
	gapBps                int64
	request               *request // while the owner's answer is awaited
}

type request struct {
	amountIn, expectedOut *big.Int
	because               string
	inPart                bool
	mandate               int64
}

// A block is the blockers last recorded for a token, so that they are not recorded again.
type block struct {
	token base.Address
	codes string
}

// A target is the weights that a thesis agent works toward.
type target struct {
	ref
	at      base.Time
	weights []weight
}

type weight struct {
	symbol string
	bps    int64
}

// A remark is an advisor's decision, for its later snapshots.
type remark struct {
	at      base.Time
	weights []weight
	why     string
}

func (r ref) value() canon.Value { return canon.Object("seq", r.seq, "fingerprint", r.fingerprint) }

func readRef(v canon.Value) ref { return ref{readInt(v.Get("seq")), readHash(v.Get("fingerprint"))} }

func weightsValue(weights []weight) (items []canon.Value) {
	for _, w := range weights {
		items = append(items, canon.Object("symbol", w.symbol, "weightBps", w.bps))
	}
	return items
}

func readWeights(v canon.Value) (weights []weight) {
	for _, item := range v.Items() {
		weights = append(weights, weight{item.Get("symbol").Str(), readInt(item.Get("weightBps"))})
	}
	return weights
}

func weightOf(weights []weight, symbol string) int64 {
	for _, w := range weights {
		if w.symbol == symbol {
			return w.bps
		}
	}
	return 0
}

func (st *state) value() canon.Value {
	if st == nil {
		return canon.Value{}
	}
	var holds, blocked, handled, recent []canon.Value
	for _, h := range st.holds {
		var request canon.Value
		if r := h.request; r != nil {
			in, out := decimalsOf(h.side)
			request = canon.Object("amountIn", dec(r.amountIn, in), "expectedOut", dec(r.expectedOut, out),
				"askedBecause", r.because, "inPart", r.inPart, "mandateVersion", r.mandate)
		}
		holds = append(holds, canon.Object("from", h.value(), "outcome", h.outcome, "side", h.side, "symbol", h.symbol,
			"token", h.token, "at", h.at, "gapBps", h.gapBps, "request", request))
	}
	for _, b := range st.blocked {
		blocked = append(blocked, canon.Object("token", b.token, "codes", b.codes))
	}
	for _, token := range st.handled {
		handled = append(handled, canon.Of(token))
	}
	for _, r := range st.recent {
		recent = append(recent, canon.Object("at", r.at, "weights", weightsValue(r.weights), "why", r.why))
	}
	var target canon.Value
	if t := st.target; t != nil {
		target = canon.Object("from", t.value(), "at", t.at, "weights", weightsValue(t.weights))
	}
	return canon.Object("from", st.from.value(), "at", st.at, "mandateVersion", st.mandate, "chainSeq", st.chainSeq, "outcome", st.outcome,
		"book", st.book.value(), "holds", holds, "blocked", blocked, "look", canon.Object("scheduledFor", st.look, "handled", handled),
		"target", target, "failures", when(st.failures > 0, canon.Object("count", st.failures, "at", st.failedAt)), "recent", recent)
}

func readState(v canon.Value) *state {
	if v.IsNull() {
		return nil
	}
	st := &state{
		from: readRef(v.Get("from")), at: readTime(v.Get("at")), mandate: readInt(v.Get("mandateVersion")),
		chainSeq: uint64(max(readInt(v.Get("chainSeq")), 0)), outcome: v.Get("outcome").Str(), book: readBook(v.Get("book")),
		look:     readTime(v.Get("look").Get("scheduledFor")),
		failures: readInt(v.Get("failures").Get("count")), failedAt: readTime(v.Get("failures").Get("at")),
	}
	for _, item := range v.Get("holds").Items() {
		h := hold{
			ref: readRef(item.Get("from")), outcome: item.Get("outcome").Str(), side: item.Get("side").Str(), symbol: item.Get("symbol").Str(),
			token: readAddress(item.Get("token")), at: readTime(item.Get("at")), gapBps: readInt(item.Get("gapBps")),
		}
		if r := item.Get("request"); !r.IsNull() {
			in, out := decimalsOf(h.side)
			h.request = &request{readDec(r.Get("amountIn"), in), readDec(r.Get("expectedOut"), out),
				r.Get("askedBecause").Str(), r.Get("inPart").Bool(), readInt(r.Get("mandateVersion"))}
		}
		st.holds = append(st.holds, h)
	}
	for _, item := range v.Get("blocked").Items() {
		st.blocked = append(st.blocked, block{readAddress(item.Get("token")), item.Get("codes").Str()})
	}
	for _, item := range v.Get("look").Get("handled").Items() {
		st.handled = append(st.handled, readAddress(item))
	}
	for _, item := range v.Get("recent").Items() {
		st.recent = append(st.recent, remark{readTime(item.Get("at")), readWeights(item.Get("weights")), item.Get("why").Str()})
	}
	if t := v.Get("target"); !t.IsNull() {
		st.target = &target{readRef(t.Get("from")), readTime(t.Get("at")), readWeights(t.Get("weights"))}
	}
	return st
}

func (st *state) holdOn(token base.Address) *hold {
	for i := range st.holds {
		if st.holds[i].token == token {
			return &st.holds[i]
		}
	}
	return nil
}

func (st *state) blockOn(token base.Address) string {
	for _, b := range st.blocked {
		if b.token == token {
			return b.codes
		}
	}
	return ""
}

// backingOff reports whether it is too soon after a failed question to ask another.
func (st *state) backingOff(now base.Time) bool {
	const first, longest = 10 * base.Minute, 4 * base.Hour
	return st.failures > 0 && now < st.failedAt+min(first<<min(st.failures-1, 8), longest)
}
