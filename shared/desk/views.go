package desk

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

func (c Contract) call(signature string, words ...base.Hash) evm.Call {
	return evm.NewCall(c.Address, signature, words...)
}

// Seq asks how many actions there have been.
func (c Contract) Seq() evm.Call { return c.call("seq()") }

// Head asks for the hash that commits to every action so far.
func (c Contract) Head() evm.Call { return c.call("head()") }

// Owner asks for the owner, who never changes.
func (c Contract) Owner() evm.Call { return c.call("owner()") }

// Operator asks for the operator, which is zero when there is none.
func (c Contract) Operator() evm.Call { return c.call("operator()") }

// Paused asks whether the operator's trading is paused.
func (c Contract) Paused() evm.Call { return c.call("paused()") }

// USDG asks for the cash token, which is zero in a Desk that only seals.
func (c Contract) USDG() evm.Call { return c.call("usdg()") }

// Router asks for Uniswap's router, which is zero in a Desk that only seals.
func (c Contract) Router() evm.Call { return c.call("router()") }

// Vault asks for the vault, which is zero when there is none.
func (c Contract) Vault() evm.Call { return c.call("vault()") }

// PerActionCap asks for the most USDG that the operator may trade at once.
func (c Contract) PerActionCap() evm.Call { return c.call("perActionCap()") }

// DailyCap asks for the most USDG that the operator may trade in any 24 hours.
func (c Contract) DailyCap() evm.Call { return c.call("dailyCap()") }

// SpentToday asks how much of the daily cap is used.
func (c Contract) SpentToday() evm.Call { return c.call("spentToday()") }

// Spent asks whether a trade or a vault move has carried this hash.
func (c Contract) Spent(hash base.Hash) evm.Call { return c.call("spent(bytes32)", hash) }

// Tokens asks for every token that was ever listed. [ParseTokens] reads the reply.
func (c Contract) Tokens() evm.Call { return c.call("tokens()") }

// ParseTokens reads the reply to [Contract.Tokens].
func ParseTokens(reply evm.Reply) (tokens []base.Address) {
	// The first two words are the list's offset and length.
	for i := 2; reply.Has(i + 1); i++ {
		tokens = append(tokens, reply.Address(i))
	}
	return tokens
}

// A Listing is how a Desk trades one token. It is zero for a token that was never listed.
type Listing struct {
	Pool, Feed base.Address
	FeeTier    int64 // in millionths
	Allowed    bool  // whether the operator may trade it
}

// ListingWords is the length of a reply to [Contract.Listing].
const ListingWords = 4

// Listing asks how a token is listed. [ParseListing] reads the reply.
func (c Contract) Listing(token base.Address) evm.Call {
	return c.call("listing(address)", evm.AddressWord(token))
}

// ParseListing reads the reply to [Contract.Listing].
func ParseListing(reply evm.Reply) Listing {
	return Listing{reply.Address(0), reply.Address(1), reply.Uint(2).Int64(), !reply.Word(3).IsZero()}
}
