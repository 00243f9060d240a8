// Package evm is what Sealbook knows of an EVM chain: the Desk's events and
// head, a pool's prices, the known chains and code, and a small read-only
// JSON-RPC client.
//
// Every action of a Desk emits one of five events, raises the Desk's seq by one
// and moves its head, which starts at zero, to
//
//	keccak256(abi.encode(head, seq, decisionHash))
//
// so that head() commits to the hash of every action so far, in order.
package evm

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
)

// An EventKind is one of the Desk's five events.
type EventKind uint8

// The Desk's events.
const (
	Bought EventKind = iota + 1
	Sold
	Swept
	Redeemed
	Checkpoint
)

var eventKinds = [...]struct {
	name, side, arguments string
	topics, words         int
}{
	Bought:     {"Bought", "buy", "(uint64,address,uint256,uint256,int256,bytes32)", 4, 3},
	Sold:       {"Sold", "sell", "(uint64,address,uint256,uint256,int256,uint256,bytes32)", 4, 4},
	Swept:      {"Swept", "sweep", "(uint64,uint256,uint256,bytes32)", 3, 2},
	Redeemed:   {"Redeemed", "redeem", "(uint64,uint256,uint256,bytes32)", 3, 2},
	Checkpoint: {"Checkpoint", "", "(uint64,bytes32)", 3, 0},
}

var eventTopics = func() (topics [len(eventKinds)]base.Hash) {
	for kind, e := range eventKinds {
		topics[kind] = base.Keccak([]byte(e.name + e.arguments))
	}
	return topics
}()

// String is the event's name in Solidity.
func (k EventKind) String() string { return eventKinds[k].name }

// Side is a record's candidate.side for this action, and "" for a Checkpoint.
func (k EventKind) Side() string { return eventKinds[k].side }

// Topic is the first topic of the event's logs.
func (k EventKind) Topic() base.Hash { return eventTopics[k] }

// Decimals are the decimal places of an event's In and Out.
func (k EventKind) Decimals() (in, out int) {
	if k == Bought || k == Swept {
		return base.USDGDecimals, base.TokenDecimals
	}
	return base.TokenDecimals, base.USDGDecimals
}

// An Event is one action of a Desk.
type Event struct {
	Kind         EventKind
	Seq          uint64
	DecisionHash base.Hash
	Token        base.Address // Bought and Sold only
	In, Out      *big.Int     // paid and received, in smallest units; nil for a Checkpoint
	FeedPrice    *big.Int     // Bought and Sold only
	Counted      *big.Int     // Bought and Sold only: the USDG held against the caps

	TxHash      base.Hash
	BlockHash   base.Hash
	BlockNumber uint64
	LogIndex    uint64
}

// parseEvent reads a log as one of the five events. The caller must still see
// that the log is from the right address and is not Removed.
func parseEvent(log Log) (Event, bool) {
	for kind := Bought; kind <= Checkpoint; kind++ {
		shape := eventKinds[kind]
		if len(log.Topics) != shape.topics || log.Topics[0] != kind.Topic() || len(log.Data) != 32*shape.words {
			continue
		}
		seq := new(big.Int).SetBytes(log.Topics[1][:])
		e := Event{
			Kind: kind, Seq: seq.Uint64(), DecisionHash: log.Topics[shape.topics-1],
			TxHash: log.TxHash, BlockHash: log.BlockHash, BlockNumber: log.BlockNumber, LogIndex: log.Index,
		}
		data := Reply{OK: true, Data: log.Data}
		if kind != Checkpoint {
			e.In, e.Out = data.Uint(0), data.Uint(1)
		}
		if kind == Bought || kind == Sold {
			e.Token, e.FeedPrice, e.Counted = base.Address(log.Topics[2][12:]), data.Int(2), e.In
		}
		if kind == Sold {
			e.Counted = data.Uint(3)
		}
		return e, seq.IsUint64()
	}
	return Event{}, false
}

// DeskEvents picks out a desk's standing events from logs, in their order.
func DeskEvents(desk base.Address, logs []Log) []Event {
	var events []Event
	for _, log := range logs {
		if e, ok := parseEvent(log); ok && log.Address == desk && !log.Removed {
			events = append(events, e)
		}
	}
	return events
}

// NextHead is a Desk's head after the action with this seq and hash.
func NextHead(head base.Hash, seq uint64, decisionHash base.Hash) base.Hash {
	word := UintWord(seq)
	return base.Keccak(head[:], word[:], decisionHash[:])
}
