package rpccache

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/sealbook/sealbook/shared/base"
)

type number = hexutil.Uint64

// saved is one RPC's answers about the chain up to an anchor.
type saved struct {
	Anchor struct {
		Number number    `json:"number"`
		Hash   base.Hash `json:"hash"`
	}
	Results map[string]json.RawMessage // by method and parameters
	Logs    map[string]*logSet         // by address and topics
}

// A store is one RPC's part of a Cache. A nil store knows and keeps nothing.
type store struct {
	before, now saved
	passing     map[string]json.RawMessage // answers that are good for this round only
	reused      bool
}

func newStore() *store {
	return &store{now: saved{Results: map[string]json.RawMessage{}, Logs: map[string]*logSet{}}, passing: map[string]json.RawMessage{}}
}

func keyOf(call message) string { return fmt.Sprintf("%s%s", call.Method, call.Params) }

// lookUp gives a call's result, or else the call that must be sent for it.
func (s *store) lookUp(call message) (json.RawMessage, message) {
	if s == nil {
		return nil, call
	}
	if f, ok := filterOf(call); ok {
		set := s.logs(f)
		gap := set.firstGap(f.From)
		if gap > f.To {
			return joinLogs(set.within(f.From, f.To)), call
		}
		f.From = gap
		narrowed, _ := json.Marshal(f)
		call.Params = []json.RawMessage{narrowed}
		return nil, call
	}
	key := keyOf(call)
	if result, ok := s.before.Results[key]; ok {
		s.now.Results[key], s.reused = result, true
	}
	if result, ok := s.now.Results[key]; ok {
		return result, call
	}
	return s.passing[key], call
}

// add takes the result of what was sent for a call, and gives the call's own.
func (s *store) add(call, sent message, result json.RawMessage) json.RawMessage {
	if s == nil {
		return result
	}
	if whole, ok := filterOf(call); ok {
		part, _ := filterOf(sent)
		fresh, err := parseLogs(result)
		if err != nil {
			return result
		}
		set := s.logs(whole)
		known := slices.DeleteFunc(set.within(whole.From, whole.To), func(l log) bool { return l.Block >= part.From })
		set.put(part.From, min(part.To, s.now.Anchor.Number), fresh)
		return joinLogs(append(known, fresh...))
	}
	if block, ok := blockOf(call, result); ok && block <= s.now.Anchor.Number {
		s.now.Results[keyOf(call)] = result
	} else if call.Method != "eth_blockNumber" { // which asks whether the RPC is up
		s.passing[keyOf(call)] = result
	}
	return result
}

// blockOf gives the block that fixes a call's result for good, if there is one.
func blockOf(call message, result json.RawMessage) (block number, ok bool) {
	at := 0
	switch call.Method {
	case "eth_getTransactionReceipt", "eth_getTransactionByHash":
		var mined struct{ BlockNumber *number }
		if json.Unmarshal(result, &mined) != nil || mined.BlockNumber == nil {
			return 0, false
		}
		return *mined.BlockNumber, true
	case "eth_call", "eth_getCode":
		at = 1
	case "eth_getBlockByNumber", "eth_getBlockReceipts":
	default:
		return 0, false
	}
	ok = at < len(call.Params) && json.Unmarshal(call.Params[at], &block) == nil
	return block, ok
}

type filter struct {
	Address json.RawMessage `json:"address"`
	Topics  json.RawMessage `json:"topics"`
	From    number          `json:"fromBlock"`
	To      number          `json:"toBlock"`
}

func filterOf(call message) (f filter, ok bool) {
	ok = call.Method == "eth_getLogs" && len(call.Params) == 1 && json.Unmarshal(call.Params[0], &f) == nil
	return f, ok
}

func (s *store) logs(f filter) *logSet {
	key := string(f.Address) + string(f.Topics)
	if s.now.Logs[key] == nil {
		s.now.Logs[key] = cmp.Or(s.before.Logs[key], new(logSet))
		s.reused = s.reused || s.before.Logs[key] != nil
	}
	return s.now.Logs[key]
}
