package desk

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A ChangeKind is one of the Desk's events that is no action, and so leaves seq and head alone.
type ChangeKind uint8

// The kinds of Change, named as in Solidity.
const (
	Paused ChangeKind = iota + 1
	Resumed
	LimitsSet
	OperatorSet
	Listed
	Unlisted
	Withdrawn
)

var changeKinds = [...]struct {
	name, arguments string
	topics, words   int
}{
	Paused:      {"Paused", "(address)", 2, 0},
	Resumed:     {"Resumed", "()", 1, 0},
	LimitsSet:   {"LimitsSet", "(uint256,uint256)", 1, 2},
	OperatorSet: {"OperatorSet", "(address)", 2, 0},
	Listed:      {"Listed", "(address,address,address,uint24)", 2, 3},
	Unlisted:    {"Unlisted", "(address)", 2, 0},
	Withdrawn:   {"Withdrawn", "(address,uint256)", 2, 1},
}

var changeTopics = func() (topics [len(changeKinds)]base.Hash) {
	for kind, c := range changeKinds {
		topics[kind] = base.Keccak([]byte(c.name + c.arguments))
	}
	return topics
}()

// String is the event's name in Solidity.
func (k ChangeKind) String() string { return changeKinds[k].name }

// Topic is the first topic of the event's logs.
func (k ChangeKind) Topic() base.Hash { return changeTopics[k] }

// A Change is a withdrawal, or a change to a Desk's settings. Only the fields of its kind are set.
type Change struct {
	Kind                   ChangeKind
	Account                base.Address // Paused: who paused. OperatorSet: the new operator, or zero
	Token                  base.Address // Listed, Unlisted and Withdrawn
	Listing                Listing      // Listed
	Amount                 *big.Int     // Withdrawn
	PerActionCap, DailyCap *big.Int     // LimitsSet

	TxHash      base.Hash
	BlockNumber uint64
	LogIndex    uint64
}

// Change reads a log as one of the contract's changes. It reads none from code
// that is not a released Desk's, where an event of the same name may mean anything.
func (c Contract) Change(log evm.Log) (Change, bool) {
	if c.Code != Release1 || log.Address != c.Address || log.Removed {
		return Change{}, false
	}
	for kind := Paused; kind <= Withdrawn; kind++ {
		shape := changeKinds[kind]
		if len(log.Topics) != shape.topics || log.Topics[0] != kind.Topic() || len(log.Data) != 32*shape.words {
			continue
		}
		change := Change{Kind: kind, TxHash: log.TxHash, BlockNumber: log.BlockNumber, LogIndex: log.Index}
		subject, data := base.Address(log.Topics[shape.topics-1][12:]), evm.Reply{OK: true, Data: log.Data}
		switch kind {
		case Paused, OperatorSet:
			change.Account = subject
		case LimitsSet:
			change.PerActionCap, change.DailyCap = data.Uint(0), data.Uint(1)
		case Listed:
			change.Token, change.Listing = subject, ParseListing(data)
			change.Listing.Allowed = true
		case Unlisted:
			change.Token = subject
		case Withdrawn:
			change.Token, change.Amount = subject, data.Uint(0)
		}
		return change, true
	}
	return Change{}, false
}

// Changes picks out the contract's changes from logs, in their order.
func (c Contract) Changes(logs []evm.Log) (changes []Change) {
	for _, log := range logs {
		if change, ok := c.Change(log); ok {
			changes = append(changes, change)
		}
	}
	return changes
}
