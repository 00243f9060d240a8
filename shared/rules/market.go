package rules

import (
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

func (r Reading) unread() *Market {
	return engine.NewMarket(r.Mandate, r.Block, engine.Unlisted(find(Newest()), r.Last, r.Mandate))
}

// Calls lists the view calls that make up the market, to be sent at its block.
func (r Reading) Calls() []evm.Call { return r.unread().Calls() }

// Market takes the replies to [Reading.Calls], in their order.
func (r Reading) Market(replies []evm.Reply) (*Market, error) {
	k := r.unread()
	if err := k.Read(replies); err != nil {
		return nil, err
	}
	return k, nil
}
