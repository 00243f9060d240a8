package engine

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// inherited is what a step takes over from the record before it. It is zero for the first.
type inherited struct {
	// As that record left them. Together they are rules.carried.
	quoted *state
	memory Memory

	account  *Account       // the book that goes on; nil if a new one starts
	unlisted []record.Asset // what that book values and the mandate does not list
}

// inherit is how state crosses from one record to the next, and so from one version of the rules to a later one.
func inherit(version Version, last *Decision, m *record.Mandate) inherited {
	if last == nil {
		return inherited{}
	}
	return newInherited(last.left, version.Remember(last.ending(), m), m)
}

func readInherited(version Version, carried canon.Value, m *record.Mandate) inherited {
	if carried.IsNull() {
		return inherited{}
	}
	return newInherited(readState(carried), version.ReadMemory(carried), m)
}

func newInherited(quoted *state, memory Memory, m *record.Mandate) inherited {
	account, tokens := memory.Book(quoted.Account, m.Mode == modePaper)
	return inherited{quoted: quoted, memory: memory, account: account, unlisted: NotListed(tokens, m)}
}

// NotListed is those of the tokens that a mandate does not name, each once.
func NotListed(tokens []record.Asset, m *record.Mandate) (unlisted []record.Asset) {
	valued := map[base.Address]bool{m.USDG: true, m.Vault: true}
	for _, a := range m.Assets {
		valued[a.Token] = true
	}
	for _, a := range tokens {
		if !valued[a.Token] {
			unlisted, valued[a.Token] = append(unlisted, a), true
		}
	}
	return unlisted
}

func (d *Decision) ending() Ending {
	s := d.step
	end := Ending{Account: d.left.Account, Block: s.market.block.Number, Memory: s.memory}
	// A listed asset counts even with no balance, since this very record may buy it.
	for _, a := range s.mandate.Assets {
		end.Tokens = append(end.Tokens, record.Asset{Symbol: a.Symbol, Token: a.Token, Pool: a.Pool, Feed: a.Feed})
	}
	if vault := s.mandate.Vault; !vault.IsZero() {
		end.Tokens = append(end.Tokens, record.Asset{Symbol: vaultSymbol, Token: vault})
	}
	for _, p := range s.valuation.unlisted {
		if p.held.Sign() > 0 {
			end.Tokens = append(end.Tokens, p.Asset)
		}
	}
	return end
}

// Unlisted is what a version's next step values although its mandate does not list it.
func Unlisted(version Version, last *Decision, m *record.Mandate) []record.Asset {
	return inherit(version, last, m).unlisted
}

// ActionsAfter is the Desk's seq after which the next step may need its events.
func (d *Decision) ActionsAfter() uint64 {
	if d.step.memory == nil {
		return d.ChainSeq
	}
	if account, _ := d.step.memory.Book(d.left.Account, false); account != nil {
		return min(account.ChainSeq, d.ChainSeq)
	}
	return d.ChainSeq
}

func (from *inherited) newBook() bool { return from.account == nil }

// followsDesk reports whether the book goes on from a real Desk's earlier balances.
func (from *inherited) followsDesk() bool { return from.account != nil && !from.account.Book.Paper }

func (from *inherited) carriedValue() canon.Value {
	if from.quoted == nil {
		return canon.Value{}
	}
	return from.memory.Write(from.quoted.value())
}

// wentBack says where a market lies before that of the last record.
func (from *inherited) wentBack(k *Market) []Difference {
	if from.quoted == nil {
		return nil
	}
	return append(earlierTime(k.block.Time, from.quoted.At), from.memory.WentBack(from.quoted.Account, k.block, k.Seq)...)
}

func earlierTime(now, last base.Time) []Difference {
	if now >= last {
		return nil
	}
	return []Difference{{"block.time", now.String(), "no earlier than the last record's, " + last.String()}}
}
