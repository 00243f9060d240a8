package v2

import (
	"strconv"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

// memory is the members blockNumber, unlisted and realBook of rules.carried.
type memory struct {
	block uint64
	// unlisted is what the last record's book may hold, and this record's mandate does not name.
	unlisted []record.Asset
	realBook *realBook // while the desk is on paper
}

// A realBook is a Desk's book as it stood when the desk went onto paper, with all that it may hold.
type realBook struct {
	engine.Account
	tokens []record.Asset
}

func (Rules) Remember(end engine.Ending, next *record.Mandate) engine.Memory {
	m := memory{block: end.Block}
	if end.Book.Paper {
		// Version 1 kept no real book on paper, so there is none to take over from it.
		before, _ := end.Memory.(memory)
		m.realBook = before.realBook
	}
	switch paper := next.Paper != nil; {
	case paper == end.Book.Paper:
		m.unlisted = engine.NotListed(end.Tokens, next)
	case paper:
		m.realBook = &realBook{end.Account, end.Tokens}
	}
	return m
}

// Book goes on with the real book after a spell on paper. A paper book always starts anew.
func (m memory) Book(last engine.Account, paper bool) (*engine.Account, []record.Asset) {
	switch {
	case last.Book.Paper == paper:
		return &last, m.unlisted
	case !paper && m.realBook != nil:
		return &m.realBook.Account, m.realBook.tokens
	}
	return nil, nil
}

// WentBack refuses an earlier view of the chain, in which a trade would pass for a deposit, or be counted twice.
func (m memory) WentBack(last engine.Account, block evm.Header, chainSeq uint64) (found []engine.Difference) {
	atLeast := func(path string, now, before uint64) {
		if now < before {
			found = append(found, engine.Difference{
				Path: path, Recorded: strconv.FormatUint(now, 10), Expected: "no lower than the last record's, " + strconv.FormatUint(before, 10),
			})
		}
	}
	atLeast("block.number", block.Number, m.block)
	atLeast("chain.seqBefore", chainSeq, last.ChainSeq)
	return found
}

func (m memory) Write(carried canon.Value) canon.Value {
	var kept canon.Value
	if r := m.realBook; r != nil {
		kept = canon.Object("book", r.Book.Value(), "at", r.At, "chainSeq", r.ChainSeq, "tokens", tokensValue(r.tokens))
	}
	return carried.With("blockNumber", m.block).With("unlisted", tokensValue(m.unlisted)).With("realBook", kept)
}

func (Rules) ReadMemory(carried canon.Value) engine.Memory {
	m := memory{block: uint64(max(engine.ReadInt(carried.Get("blockNumber")), 0)), unlisted: readTokens(carried.Get("unlisted"))}
	if kept := carried.Get("realBook"); !kept.IsNull() {
		m.realBook = &realBook{engine.ReadAccount(kept), readTokens(kept.Get("tokens"))}
		m.realBook.Book.Paper = false // so that a record that says otherwise differs
	}
	return m
}

// tokensValue writes a vault with the zero address as its pool and its feed.
func tokensValue(tokens []record.Asset) (items []canon.Value) {
	for _, a := range tokens {
		items = append(items, canon.Object("symbol", a.Symbol, "token", a.Token, "pool", a.Pool, "feed", a.Feed))
	}
	return items
}

func readTokens(v canon.Value) (tokens []record.Asset) {
	for _, item := range v.Items() {
		tokens = append(tokens, record.Asset{
			Symbol: item.Get("symbol").Str(), Token: engine.ReadAddress(item.Get("token")),
			Pool: engine.ReadAddress(item.Get("pool")), Feed: engine.ReadAddress(item.Get("feed")),
		})
	}
	return tokens
}
