package desk

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Role is the capacity in which an action was sent.
type Role uint8

// The roles.
const (
	UnknownRole Role = iota
	Owner
	Operator // whoever was the operator at the time
)

// Roles tells who sent a contract's actions. Its Code must be UnknownCode unless
// the code is known to have emitted the events, since a constructor can emit anything.
type Roles struct {
	Contract
	Owner, Operator base.Address // as they are today
}

// NeedsParties reports whether [Roles.SentBy] depends on the action's transaction.
func (r Roles) NeedsParties(action *evm.Event) bool {
	return r.Code != Release1 || action.Kind != evm.Bought && action.Kind != evm.Sold
}

// SentBy tells who sent an action. tx may be zero, for a transaction that was not found.
func (r Roles) SentBy(action *evm.Event, tx Parties) Role {
	direct := tx.To == r.Address
	switch {
	// The Desk reads the feed for the operator's trades alone, and refuses a price of zero.
	case !r.NeedsParties(action) && action.FeedPrice.Sign() == 0:
		return Owner
	case !r.NeedsParties(action):
		return Operator
	case tx.From.IsZero():
		return UnknownRole
	case tx.From == r.Owner:
		return Owner
	// The Desk takes actions from nobody else, so any other direct caller was the operator then.
	case direct && (tx.From == r.Operator || r.Code == Release1):
		return Operator
	// An owner that is a wallet contract is called, and calls the Desk in turn.
	case r.Code != UnknownCode && !direct && tx.To == r.Owner && !tx.To.IsZero():
		return Owner
	}
	return UnknownRole
}

// handPrefix is so long that no record's fingerprint can be made to start with it.
const handPrefix = "sealbook: owner, by hand"

// HandHash is the hash for a move that the owner makes by hand, with no record:
// a fixed text of 24 bytes, then n. Anyone can tell from the hash alone that it
// seals no second history. A hash pays for one move only, so n should be random:
// a thief with the operator's key could spend one that can be foreseen.
func HandHash(n uint64) base.Hash {
	hash := evm.UintWord(n)
	copy(hash[:], handPrefix)
	return hash
}

// IsHandHash reports whether a hash is a [HandHash]. It does not say who sent it.
func IsHandHash(hash base.Hash) bool { return string(hash[:len(handPrefix)]) == handPrefix }
