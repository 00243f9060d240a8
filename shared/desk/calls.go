package desk

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Move is a trade, or a move of cash into or out of the vault.
type Move struct {
	Kind             evm.EventKind // of the event that it will emit
	Token            base.Address  // of a trade
	AmountIn, MinOut *big.Int
	Deadline         int64 // in seconds since 1970
}

// Move makes a move under a hash, which no other move can then carry.
func (c Contract) Move(m Move, hash base.Hash) evm.Call {
	words := []base.Hash{AmountWord(m.AmountIn), AmountWord(m.MinOut), evm.UintWord(uint64(m.Deadline)), hash}
	parameters := "uint256,uint256,uint256,bytes32)"
	if m.Kind == evm.Bought || m.Kind == evm.Sold {
		words, parameters = append([]base.Hash{evm.AddressWord(m.Token)}, words...), "address,"+parameters
	}
	// The functions are named as a record's sides are.
	return c.call(m.Kind.Side()+"("+parameters, words...)
}

// Checkpoint seals a hash and moves no money. The deadline is in seconds since 1970.
func (c Contract) Checkpoint(hash base.Hash, deadline int64) evm.Call {
	return c.call("checkpoint(bytes32,uint256)", hash, evm.UintWord(uint64(deadline)))
}

// Pause stops the operator's moves. The operator may send it too.
func (c Contract) Pause() evm.Call { return c.call("pause()") }

// Resume ends a pause.
func (c Contract) Resume() evm.Call { return c.call("resume()") }

// SetLimits sets both caps, in USDG's smallest unit.
func (c Contract) SetLimits(perAction, daily *big.Int) evm.Call {
	return c.call("setLimits(uint256,uint256)", AmountWord(perAction), AmountWord(daily))
}

// SetOperator replaces the operator. The zero address dismisses it.
func (c Contract) SetOperator(operator base.Address) evm.Call {
	return c.call("setOperator(address)", evm.AddressWord(operator))
}

// List lets the operator trade a token in its pool of this fee tier.
func (c Contract) List(token, feed base.Address, feeTier int64) evm.Call {
	return c.call("list(address,address,uint24)", evm.AddressWord(token), evm.AddressWord(feed), evm.UintWord(uint64(feeTier)))
}

// Unlist ends the operator's trading in a token.
func (c Contract) Unlist(token base.Address) evm.Call {
	return c.call("unlist(address)", evm.AddressWord(token))
}

// Withdraw sends an amount of any token to the owner.
func (c Contract) Withdraw(token base.Address, amount *big.Int) evm.Call {
	return c.call("withdraw(address,uint256)", evm.AddressWord(token), AmountWord(amount))
}

// WithdrawAll sends the owner whatever the Desk then holds of a token.
func (c Contract) WithdrawAll(token base.Address) evm.Call {
	one := big.NewInt(1)
	largest := new(big.Int).Lsh(one, 256)
	return c.Withdraw(token, largest.Sub(largest, one))
}

// AmountWord is an amount as an argument. It panics if that takes over 256 bits.
func AmountWord(amount *big.Int) (word base.Hash) {
	amount.FillBytes(word[:])
	return word
}
