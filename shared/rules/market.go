package rules

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
)

// A Reading says which market to read.
type Reading struct {
	Mandate *record.Mandate
	Block   evm.Header
	// Last is as in [Look]. From version 2 on, its book may hold tokens that the mandate no longer lists.
	Last *Decision
}

func (r Reading) unread() *engine.Market {
	return engine.NewMarket(r.Mandate, r.Block, engine.Unlisted(find(Newest()), r.Last.unwrap(), r.Mandate))
}

// Calls lists the view calls that make up the market, to be sent at its block.
func (r Reading) Calls() []evm.Call { return r.unread().Calls() }

// Market takes the replies to [Reading.Calls], in their order.
func (r Reading) Market(replies []evm.Reply) (*Market, error) {
	k := r.unread()
	if err := k.Read(replies); err != nil {
		return nil, err
	}
	return &Market{k.Seq, k.Head, k}, nil
}

// MarketCalls is [Reading.Calls] with no last decision, which is enough for version 1.
func MarketCalls(mandate *record.Mandate, block evm.Header) []evm.Call {
	return Reading{Mandate: mandate, Block: block}.Calls()
}

// ReadMarket takes the replies to [MarketCalls], in their order.
func ReadMarket(mandate *record.Mandate, block evm.Header, replies []evm.Reply) (*Market, error) {
	return Reading{Mandate: mandate, Block: block}.Market(replies)
}

// A Market is everything that the rules read from the chain, at one block.
type Market struct {
	// Seq and Head are what the Desk answered; zero for a paper agent without one.
	Seq  uint64
	Head base.Hash

	inner *engine.Market
}

// HasDesk reports whether a Desk stands at the mandate's address. Only a paper agent may lack one.
func (k *Market) HasDesk() bool { return k.inner.HasDesk() }

// An Average is a pool's mean tick over the five minutes that end at a time.
// The agent stores them, to stand in where a pool's oracle is too short.
type Average struct {
	Pool base.Address
	At   base.Time
	Tick int32
}

// Averages are those that end at the market's block, for the agent to store.
func (k *Market) Averages() []Average { return averages(k.inner.Averages()) }

// Missing lists, by pool and time, the averages that the oracles could not give.
func (k *Market) Missing() []Average { return averages(k.inner.Missing()) }

// Recall fills in what is [Market.Missing] from averages stored earlier. It
// takes the nearest in time, if one is within 15 minutes.
func (k *Market) Recall(stored []Average) {
	var inner []engine.Average
	for _, a := range stored {
		inner = append(inner, engine.Average(a))
	}
	k.inner.Recall(inner)
}

func averages(inner []engine.Average) (all []Average) {
	for _, a := range inner {
		all = append(all, Average(a))
	}
	return all
}
