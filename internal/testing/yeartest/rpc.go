package yeartest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"golang.org/x/time/rate"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// The public RPC's limits, as its users report them.
const (
	// CallsPerSecond counts each call of a batch.
	CallsPerSecond = 10

	stateBlocks   = 5000
	indexedBlocks = 147 * 24 * 3600 * blocksPerSecond // for finding a receipt by its hash
	maxBatch      = 36
	maxResults    = 10_000
	// The widest search of logs, for one address and for several.
	maxRange, maxListRange = 10_000_000, 100_000
)

// An RPC serves a chain, over HTTP or as an evm.Transport. It keeps no old state and gives logs no time.
type RPC struct {
	Chain *Chain
	// Rate, if set, limits the calls.
	Rate *rate.Limiter
	// Calls counts all that were sent, the refused ones too.
	Calls atomic.Int64
}

type object = map[string]any

type request struct {
	ID     json.RawMessage
	Method string
	Params []json.RawMessage
}

func (r *RPC) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body) // a short body fails to parse
	response, _ := r.Post(req.Context(), "", body, 0)
	w.WriteHeader(response.Status)
	_, _ = w.Write(response.Body)
}

// Wait lets no time pass.
func (r *RPC) Wait(ctx context.Context, _ base.Time) error { return ctx.Err() }

// Post answers one call or a batch.
func (r *RPC) Post(_ context.Context, _ string, body []byte, _ base.Time) (evm.Response, error) {
	batch := bytes.HasPrefix(body, []byte("["))
	if !batch {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	requests := decode[[]request](body)
	r.Calls.Add(int64(len(requests)))
	if len(requests) == 0 || len(requests) > maxBatch || r.Rate != nil && !r.Rate.AllowN(time.Now(), len(requests)) {
		return evm.Response{Status: http.StatusTooManyRequests}, nil
	}
	var answers []object
	for _, call := range requests {
		answer := object{"jsonrpc": "2.0", "id": call.ID}
		if result, refusal := r.Chain.serve(call); refusal != "" {
			answer["error"] = object{"code": -32000, "message": refusal}
		} else {
			answer["result"] = result
		}
		answers = append(answers, answer)
	}
	var whole any = answers
	if !batch {
		whole = answers[0]
	}
	data, err := json.Marshal(whole)
	return evm.Response{Status: http.StatusOK, Body: data}, err
}

// decode gives the zero value for anything else.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func (c *Chain) number(param json.RawMessage) uint64 {
	if n, err := hexutil.DecodeUint64(decode[string](param)); err == nil {
		return n
	}
	return c.head
}

func (c *Chain) serve(r request) (result any, refusal string) {
	if (r.Method == "eth_call" || r.Method == "eth_getCode") && c.number(r.Params[1])+stateBlocks < c.head {
		return nil, "missing trie node"
	}
	switch r.Method {
	case "eth_chainId":
		return hexutil.Uint64(known.ID), ""
	case "eth_blockNumber":
		return hexutil.Uint64(c.head), ""
	case "eth_getBlockByNumber":
		if n := c.number(r.Params[0]); n <= c.head {
			result = object{"number": hexutil.Uint64(n), "hash": c.hashOf(n), "timestamp": hexutil.Uint64(timeOf(n).Unix())}
		}
		return result, ""
	case "eth_getCode":
		return hexutil.Bytes(deskCode()), ""
	case "eth_call":
		call := decode[struct {
			To   base.Address
			Data hexutil.Bytes
		}](r.Params[0])
		if data := c.answer(evm.Call{To: call.To, Data: call.Data}); data != nil {
			return hexutil.Bytes(data), ""
		}
		return nil, "execution reverted"
	case "eth_getTransactionReceipt":
		hash := decode[base.Hash](r.Params[0])
		if tx, found := c.txs[hash]; found && tx.block+indexedBlocks >= c.head {
			result = c.receipt(hash)
		}
		return result, ""
	case "eth_getBlockReceipts":
		receipts := []object{}
		for hash, tx := range c.txs {
			if tx.block == c.number(r.Params[0]) {
				receipts = append(receipts, c.receipt(hash))
			}
		}
		return receipts, ""
	case "eth_getLogs":
		return c.serveLogs(r.Params[0])
	}
	return nil, "the method " + r.Method + " is not simulated"
}

func (c *Chain) receipt(hash base.Hash) object {
	tx := c.txs[hash]
	logs := slices.DeleteFunc(c.logsOf(Desk, tx.block, tx.block), func(log evm.Log) bool { return log.TxHash != hash })
	receipt := object{
		"transactionHash": hash, "status": "0x1", "from": tx.from, "to": tx.to, "blockNumber": hexutil.Uint64(tx.block), "blockHash": c.hashOf(tx.block),
		"gasUsed": hexutil.Uint64(200_000), "effectiveGasPrice": hexutil.Uint64(20_000_000), "logs": c.encodeLogs(logs),
	}
	if tx.to.IsZero() {
		receipt["to"], receipt["contractAddress"] = nil, Desk
	}
	return receipt
}

func (c *Chain) serveLogs(param json.RawMessage) (result any, refusal string) {
	filter := decode[struct {
		Address, FromBlock, ToBlock json.RawMessage
		Topics                      []*base.Hash
	}](param)
	addresses, most := decode[[]base.Address](filter.Address), uint64(maxListRange)
	if addresses == nil {
		addresses, most = []base.Address{decode[base.Address](filter.Address)}, maxRange
	}
	from, to := c.number(filter.FromBlock), min(c.number(filter.ToBlock), c.head)
	if to >= from+most {
		return nil, fmt.Sprintf("the range has %d blocks, and only %d are allowed", to-from+1, most)
	}
	var logs []evm.Log
	for _, address := range addresses {
		logs = append(logs, slices.DeleteFunc(c.logsOf(address, from, to), func(log evm.Log) bool {
			for i, topic := range filter.Topics {
				if topic != nil && (i >= len(log.Topics) || log.Topics[i] != *topic) {
					return true
				}
			}
			return false
		})...)
	}
	if len(logs) > maxResults {
		return nil, "the query has over 10000 results"
	}
	return c.encodeLogs(logs), ""
}

// logsOf gives a contract's logs between two blocks. Those of strangers are made as they are asked for.
func (c *Chain) logsOf(address base.Address, from, to uint64) (logs []evm.Log) {
	for _, log := range c.logs[address] {
		if from <= log.BlockNumber && log.BlockNumber <= to {
			logs = append(logs, log)
		}
	}
	strangers := func(every uint64, topic base.Hash, data func(block uint64) []byte) {
		for block := (from + every - 1) / every * every; block <= to && len(logs) <= maxResults; block += every {
			logs = append(logs, evm.Log{Address: address, Topics: []base.Hash{topic, {1}, {1}}, Data: data(block), TxHash: c.hashOf(block), BlockNumber: block})
		}
	}
	if i := slices.IndexFunc(assets, func(a evm.Asset) bool { return a.Pool == address }); i >= 0 {
		strangers(swapEvery, swapTopic, func(block uint64) []byte { return words(0, 0, sqrtPrice(i, block), 0, 0) })
	} else if address == known.Vault {
		strangers(vaultEvery, depositTopic, func(block uint64) []byte { return words(int64(1e9), whole(1e21/sharePrice(block))) })
	}
	return logs
}

func (c *Chain) encodeLogs(logs []evm.Log) []object {
	encoded := make([]object, len(logs))
	for i, log := range logs {
		encoded[i] = object{
			"address": log.Address, "topics": log.Topics, "data": hexutil.Bytes(log.Data), "transactionHash": log.TxHash, "blockTimestamp": "0x0",
			"blockNumber": hexutil.Uint64(log.BlockNumber), "blockHash": c.hashOf(log.BlockNumber), "logIndex": hexutil.Uint64(log.Index),
		}
	}
	return encoded
}
