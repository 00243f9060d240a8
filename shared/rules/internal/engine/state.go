package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// state is what one record leaves for the next, which quotes it as rules.carried.
type state struct {
	Account
	from    ref    // the record that left it
	mandate int64  // that record's mandate's version
	outcome string // and its outcome, with any blockers' codes

	priors  []prior
	blocked []blockedToken
	look    base.Time      // the time slot in progress
	handled []base.Address // tokens that have had their record in it
	target  *target
	// Questions that have failed in a row, and when the last did.
	failures int64
	failedAt base.Time
	recent   []recentDecision
}

// An Account is a book, with the block time and the Desk's seq at which it stood so.
type Account struct {
	Book     Book
	At       base.Time
	ChainSeq uint64
}

// ReadAccount reads the members book, at and chainSeq.
func ReadAccount(v canon.Value) Account {
	return Account{ReadBook(v.Get("book")), ReadTime(v.Get("at")), uint64(max(ReadInt(v.Get("chainSeq")), 0))}
}

// A ref names an earlier record.
type ref struct {
	seq         int64
	fingerprint base.Hash
}

// A prior is the last decision on a token, while it bears on the next.
type prior struct {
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

// A blockedToken has the blockers last recorded for a token, so that they are not recorded again.
type blockedToken struct {
	token base.Address
	codes string
}

// A target is the weights that a thesis agent works toward.
type target struct {
	ref
	at      base.Time
	weights []Weight
}

// A Weight is an asset's share of the book.
type Weight struct {
	Symbol string
	Bps    int64
}

// A recentDecision is an advisor's decision, for its later snapshots.
type recentDecision struct {
	at      base.Time
	weights []Weight
	why     string
}

func (r ref) value() canon.Value { return canon.Object("seq", r.seq, "fingerprint", r.fingerprint) }

func readRef(v canon.Value) ref { return ref{ReadInt(v.Get("seq")), readHash(v.Get("fingerprint"))} }

func weightsValue(weights []Weight) (items []canon.Value) {
	for _, w := range weights {
		items = append(items, canon.Object("symbol", w.Symbol, "weightBps", w.Bps))
	}
	return items
}

func readWeights(v canon.Value) (weights []Weight) {
	for _, item := range v.Items() {
		weights = append(weights, Weight{item.Get("symbol").Str(), ReadInt(item.Get("weightBps"))})
	}
	return weights
}

func weightOf(weights []Weight, symbol string) int64 {
	for _, w := range weights {
		if w.Symbol == symbol {
			return w.Bps
		}
	}
	return 0
}

func (st *state) value() canon.Value {
	var holds, blocked, handled, recent []canon.Value
	for _, h := range st.priors {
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
	return canon.Object("from", st.from.value(), "at", st.At, "mandateVersion", st.mandate, "chainSeq", st.ChainSeq, "outcome", st.outcome,
		"book", st.Book.Value(), "holds", holds, "blocked", blocked, "look", canon.Object("scheduledFor", st.look, "handled", handled),
		"target", target, "failures", when(st.failures > 0, canon.Object("count", st.failures, "at", st.failedAt)), "recent", recent)
}

func readState(v canon.Value) *state {
	if v.IsNull() {
		return nil
	}
	st := &state{
		Account: ReadAccount(v), from: readRef(v.Get("from")), mandate: ReadInt(v.Get("mandateVersion")), outcome: v.Get("outcome").Str(),
		look:     ReadTime(v.Get("look").Get("scheduledFor")),
		failures: ReadInt(v.Get("failures").Get("count")), failedAt: ReadTime(v.Get("failures").Get("at")),
	}
	for _, item := range v.Get("holds").Items() {
		h := prior{
			ref: readRef(item.Get("from")), outcome: item.Get("outcome").Str(), side: item.Get("side").Str(), symbol: item.Get("symbol").Str(),
			token: ReadAddress(item.Get("token")), at: ReadTime(item.Get("at")), gapBps: ReadInt(item.Get("gapBps")),
		}
		if r := item.Get("request"); !r.IsNull() {
			in, out := decimalsOf(h.side)
			h.request = &request{readDec(r.Get("amountIn"), in), readDec(r.Get("expectedOut"), out),
				r.Get("askedBecause").Str(), r.Get("inPart").Bool(), ReadInt(r.Get("mandateVersion"))}
		}
		st.priors = append(st.priors, h)
	}
	for _, item := range v.Get("blocked").Items() {
		st.blocked = append(st.blocked, blockedToken{ReadAddress(item.Get("token")), item.Get("codes").Str()})
	}
	for _, item := range v.Get("look").Get("handled").Items() {
		st.handled = append(st.handled, ReadAddress(item))
	}
	for _, item := range v.Get("recent").Items() {
		st.recent = append(st.recent, recentDecision{ReadTime(item.Get("at")), readWeights(item.Get("weights")), item.Get("why").Str()})
	}
	if t := v.Get("target"); !t.IsNull() {
		st.target = &target{readRef(t.Get("from")), ReadTime(t.Get("at")), readWeights(t.Get("weights"))}
	}
	return st
}

func (st *state) priorOn(token base.Address) *prior {
	for i := range st.priors {
		if st.priors[i].token == token {
			return &st.priors[i]
		}
	}
	return nil
}

func (st *state) blockersOn(token base.Address) string {
	for _, b := range st.blocked {
		if b.token == token {
			return b.codes
		}
	}
	return ""
}

// backingOff reports whether it is too soon after a failed question to ask another.
func (st *state) backingOff(now base.Time) bool {
	return st.failures > 0 && now < st.retryAt()
}

// retryAt is when the back-off ends, or zero if the last question did not fail.
func (st *state) retryAt() base.Time {
	const first, longest = 10 * base.Minute, 4 * base.Hour
	if st.failures <= 0 {
		return 0
	}
	return st.failedAt + min(first<<min(st.failures-1, 8), longest)
}
