package devnettest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/sealbook/sealbook/internal/tools/devnet"
)

// A replica is the chain as a node with some Faults shows it.
type replica struct {
	chain *devnet.Chain
	Faults
}

type answer struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

type object = map[string]json.RawMessage

var null = answer{Result: json.RawMessage("null")}

func refuse(code int, format string, args ...any) answer {
	return answer{Error: encode(map[string]any{"code": code, "message": fmt.Sprintf(format, args...)})}
}

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// decode gives the zero value for anything else, and leaves refusing it to the chain.
func decode[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// stateParam is where each method that reads state names its block.
var stateParam = map[string]int{
	"eth_call": 1, "eth_estimateGas": 1, "eth_getBalance": 1, "eth_getCode": 1, "eth_getTransactionCount": 1, "eth_getStorageAt": 2,
}

// head is the newest block that the replica has seen.
func (r replica) head() uint64 {
	height := r.chain.Height()
	return height - min(r.Behind, height)
}

var logTime = regexp.MustCompile(`"blockTimestamp":"0x[0-9a-f]+"`)

func (r replica) answer(call Call) answer {
	a := r.route(call)
	if r.Nitro && a.Result != nil {
		a.Result = logTime.ReplaceAll(a.Result, []byte(`"blockTimestamp":"0x0"`))
	}
	return a
}

func (r replica) route(call Call) answer {
	params := slices.Clone(call.Params)
	if i, ok := stateParam[call.Method]; ok && len(params) >= i && (r.Behind > 0 || r.StateBlocks > 0) {
		return r.state(call.Method, params, i)
	}
	switch {
	case call.Method == "eth_blockNumber":
		return answer{Result: encode(hexutil.Uint64(r.head()))}
	case len(params) == 0:
	case call.Method == "eth_getLogs":
		return r.logs(decode[object](params[0]))
	case call.Method == "eth_getBlockByNumber" || call.Method == "eth_getBlockByHash":
		if r.Behind > 0 && call.Method == "eth_getBlockByNumber" {
			params[0] = encode(hexutil.Uint64(r.number(params[0])))
		}
		return r.block(r.forward(call.Method, params...), len(params) > 1 && decode[bool](params[1]))
	case call.Method == "eth_getTransactionReceipt" || call.Method == "eth_getTransactionByHash":
		return r.mined(r.forward(call.Method, params...), "blockNumber", object{"gasUsedForL1": encode("0x0"), "l1BlockNumber": encode("0x1")})
	}
	return r.forward(call.Method, params...)
}

func (r replica) forward(method string, params ...json.RawMessage) answer {
	body := encode(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	request := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	response := httptest.NewRecorder()
	r.chain.ServeHTTP(response, request)
	if a := decode[answer](response.Body.Bytes()); a.Result != nil || a.Error != nil {
		return a
	}
	return refuse(-32603, "the chain gave no answer")
}

// number is the block that a tag, a number or a hash means here.
func (r replica) number(param json.RawMessage) uint64 {
	at := decode[rpc.BlockNumberOrHash](param)
	var header answer
	if hash, ok := at.Hash(); ok {
		header = r.forward("eth_getHeaderByHash", encode(hash))
	} else if n, ok := at.Number(); !ok || n == rpc.LatestBlockNumber || n == rpc.PendingBlockNumber {
		return r.head()
	} else if n >= 0 {
		return uint64(n)
	} else {
		header = r.forward("eth_getHeaderByNumber", encode(n))
	}
	if header.Result == nil || string(header.Result) == "null" {
		return r.head()
	}
	return uint64(decode[hexutil.Uint64](decode[object](header.Result)["number"]))
}

func (r replica) state(method string, params []json.RawMessage, i int) answer {
	if len(params) == i {
		params = append(params, encode("latest"))
	}
	switch n, head := r.number(params[i]), r.head(); {
	case n > head:
		return refuse(-32000, "header not found")
	case r.StateBlocks > 0 && n+r.StateBlocks < head:
		return refuse(-32000, "missing trie node %x (path ) state is not available", crypto.Keccak256(params[i]))
	case r.Behind > 0 && slices.Contains([]string{"latest", "pending"}, decode[string](params[i])):
		params[i] = encode(hexutil.Uint64(n))
	}
	return r.forward(method, params...)
}

func (r replica) logs(filter object) answer {
	if filter != nil && filter["blockHash"] == nil {
		from, to := r.number(filter["fromBlock"]), r.number(filter["toBlock"])
		if r.LogBlocks > 0 && to >= from+r.LogBlocks {
			return refuse(-32602, "query spans %d blocks, but only %d are allowed", to-from+1, r.LogBlocks)
		}
		if r.Behind > 0 || r.LogsThrough > 0 {
			// It says nothing of what it has not seen.
			if to = min(to, cmp.Or(r.LogsThrough, r.head())); from > to {
				return answer{Result: json.RawMessage("[]")}
			}
			filter["fromBlock"], filter["toBlock"] = encode(hexutil.Uint64(from)), encode(hexutil.Uint64(to))
		}
	} else if r.number(filter["blockHash"]) > r.head() {
		return refuse(-32000, "unknown block")
	}
	a := r.forward("eth_getLogs", encode(filter))
	if r.LogResults > 0 && len(decode[[]json.RawMessage](a.Result)) > r.LogResults {
		return refuse(-32000, "logs matched by query exceeds limit of %d", r.LogResults)
	}
	return a
}

// mined hides a block, transaction or receipt that is too new, and adds Nitro's fields to any other.
func (r replica) mined(a answer, numberKey string, nitro object) answer {
	found := decode[object](a.Result)
	if found == nil {
		return a
	}
	if uint64(decode[hexutil.Uint64](found[numberKey])) > r.head() {
		return null
	}
	for key, value := range nitro {
		if r.Nitro {
			found[key] = value
		}
	}
	return answer{Result: encode(found)}
}

func (r replica) block(a answer, full bool) answer {
	block := decode[object](a.Result)
	hash := crypto.Keccak256Hash(block["hash"])
	internal := encode(hash)
	if full {
		arbOS := common.HexToAddress("0xa4b05")
		internal = encode(map[string]any{
			"type": "0x6a", "hash": hash, "from": arbOS, "to": arbOS, "input": "0x6bf6a42d", "blockHash": block["hash"], "blockNumber": block["number"],
			"nonce": "0x0", "gas": "0x0", "gasPrice": "0x0", "value": "0x0", "v": "0x0", "r": "0x0", "s": "0x0", "transactionIndex": "0x0",
		})
	}
	return r.mined(a, "number", object{
		"transactions":  encode(slices.Insert(decode[[]json.RawMessage](block["transactions"]), 0, internal)),
		"l1BlockNumber": encode("0x1"), "sendCount": encode("0x0"), "sendRoot": encode(common.Hash{}),
	})
}

func (r replica) swallow(call Call) answer {
	if call.Method != "eth_sendRawTransaction" || len(call.Params) == 0 {
		return r.answer(call)
	}
	return answer{Result: encode(crypto.Keccak256Hash(decode[hexutil.Bytes](call.Params[0])))}
}
