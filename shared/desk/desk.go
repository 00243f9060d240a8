// Package desk knows the Desk contract: which code is a Desk, the calls that it
// takes, the events that it emits, and who sent each of its actions.
//
// An action is a trade, a vault move or a checkpoint. The five events that
// announce actions are a format that other contracts emit too, and are read by
// [evm.DeskEvents]. Every other event is a [Change].
//
// The package is part of the WebAssembly module, so it keeps to the import
// rules of shared/: it opens no file or socket and reads no clock.
package desk

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Code says whose runtime code a contract has.
type Code uint8

// The kinds of code. Any of them may answer Seq, Head, Owner and Operator and
// emit actions. The other calls and events are those of Release1 alone.
const (
	UnknownCode Code = iota
	Shijima          // a clone of one of Shijima's desks
	Release1         // Desk.sol as Sealbook first released it
)

// A Contract is a desk's contract.
type Contract struct {
	Address base.Address
	Code    Code
}

// At is the contract at an address, whose code has not been read.
func At(address base.Address) Contract { return Contract{Address: address} }

// Identify is the contract with this runtime code, which is known by its hash.
// chain is nil for a chain that is not built in.
func Identify(address base.Address, code []byte, chain *evm.Chain) Contract {
	switch {
	case evm.IsDeskCode(code):
		return Contract{address, Release1}
	case chain != nil && chain.IsShijimaCode(code):
		return Contract{address, Shijima}
	}
	return At(address)
}

// The limits that the contract's code puts on the operator's trades.
const (
	// BandBps is how far from its feed's price a fill may be.
	BandBps = 800
	// FeedLife is the age at which a feed's answer no longer allows a trade.
	FeedLife = 6 * base.Day
)
