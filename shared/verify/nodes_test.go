package verify_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

const rpcKey = "s3cr3t-k3y"

// rpcURL names an RPC with some behaviours, joined by "+". Nothing dials it.
func rpcURL(behaviours string) string { return "http://127.0.0.1/" + rpcKey + "/" + behaviours }

// nodes is a Transport to the local chain, through whatever faults a URL names.
// Its clock only counts.
type nodes struct {
	chain *devnet.Chain
	// lostBlock is one whose logs eth_getLogs leaves out.
	lostBlock uint64

	mu      sync.Mutex
	posts   []string
	elapsed base.Time
}

type object = map[string]any

func (n *nodes) Wait(_ context.Context, span base.Time) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.elapsed += span
	return nil
}

func (n *nodes) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	n.mu.Lock()
	n.posts = append(n.posts, url)
	posts := len(n.posts)
	n.mu.Unlock()
	behaviours := strings.Split(url[strings.LastIndexByte(url, '/')+1:], "+")
	is := func(behaviour string) bool { return slices.Contains(behaviours, behaviour) }
	isBatch := body[0] == '['
	switch {
	case is("silent"):
		return evm.Response{Took: limit}, errors.Join(n.Wait(ctx, limit), errors.New("no answer"))
	case is("slow-gateway"):
		return evm.Response{Status: 504, Took: min(limit, 6*base.Second)}, n.Wait(ctx, min(limit, 6*base.Second))
	case is("gateway"), is("dies") && posts > 1:
		return evm.Response{Status: 502, Body: []byte("<h1>Bad gateway</h1>")}, nil
	case is("throttled") && posts%3 != 0:
		return evm.Response{Status: 429}, nil
	case is("unbatched") && isBatch:
		return evm.Response{Status: 200, Body: []byte(`{"id":null,"error":{"code":-32600,"message":"one at a time"}}`)}, nil
	case !isBatch:
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	var calls, answers []object
	if err := json.Unmarshal(body, &calls); err != nil {
		panic(err)
	}
	status := 200
	for _, call := range calls {
		answer := n.answer(url, is, call)
		if answer["error"] != nil && is("narrow") {
			status = 400
		}
		answers = append(answers, answer)
	}
	if is("shuffled") {
		slices.Reverse(answers)
	}
	if !isBatch {
		return evm.Response{Status: status, Body: must(json.Marshal(answers[0]))}, nil
	}
	return evm.Response{Status: status, Body: must(json.Marshal(answers))}, nil
}

func (n *nodes) forward(call object) (answer object) {
	request := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/", bytes.NewReader(must(json.Marshal(call))))
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	n.chain.ServeHTTP(recorder, request)
	if err := json.Unmarshal(recorder.Body.Bytes(), &answer); err != nil {
		panic(recorder.Body.String())
	}
	return answer
}

func quantity(v any) uint64 {
	text, _ := v.(string)
	number, _ := strconv.ParseUint(text, 0, 64)
	return number
}

func (n *nodes) answer(url string, is func(string) bool, call object) object {
	method, params := call["method"].(string), call["params"].([]any)
	result := func(value any) object { return object{"id": call["id"], "result": value} }
	refuse := func(message string) object {
		return object{"id": call["id"], "error": object{"code": -32000, "message": message}}
	}
	readsState := method == "eth_call" || method == "eth_getCode"
	final := method == "eth_getBlockByNumber" && (params[0] == "safe" || params[0] == "finalized")
	switch {
	case is("quotes-url"):
		return refuse("no such project: " + url)
	case is("mainnet") && method == "eth_chainId":
		return result("0x1")
	case is("unindexed") && method == "eth_getTransactionReceipt":
		return result(nil)
	case is("no-block-receipts") && method == "eth_getBlockReceipts":
		return refuse("the method does not exist")
	case is("logless") && method == "eth_getLogs":
		return result([]any{})
	case is("no-logs") && method == "eth_getLogs":
		return refuse("the method does not exist")
	case is("narrow") && method == "eth_getLogs" && quantity(params[0].(object)["toBlock"])-quantity(params[0].(object)["fromBlock"]) >= 3:
		return refuse("block range too wide")
	case is("one-address") && method == "eth_getLogs" && reflect.TypeOf(params[0].(object)["address"]).Kind() == reflect.Slice:
		return refuse("one address at a time")
	case is("no-old-blocks") && method == "eth_getBlockByNumber" && params[0] != "latest":
		return refuse("pruned")
	case is("recent") && readsState && params[1] != "latest" && quantity(params[1]) < n.chain.Height():
		return refuse("missing trie node")
	case is("no-multicall") && method == "eth_call" && params[0].(object)["to"] == n.chain.Multicall.String():
		return result("0x")
	case is("shijima") && method == "eth_getCode":
		return result(base.Hex(clone(evm.KnownChain(evm.RobinhoodChainID).Shijima[1])))
	case is("tagless") && final:
		return refuse("block not found")
	case final && (is("unfinal") || is("safe-only") && params[0] == "finalized"):
		params[0] = "0x0"
	case final:
		params[0] = "latest"
	case is("behind") && method == "eth_getBlockByNumber" && params[0] == "latest":
		params[0] = string(evm.At(n.chain.Height() - 3))
	}
	answer := n.forward(call)
	if logs, ok := answer["result"].([]any); ok && n.lostBlock != 0 {
		answer["result"] = slices.DeleteFunc(logs, func(log any) bool { return quantity(log.(object)["blockNumber"]) == n.lostBlock })
	}
	eachObject(answer["result"], func(o object) {
		topics, isLog := o["topics"].([]any)
		switch _, isReceipt := o["logs"]; {
		case isLog && is("removed"):
			o["removed"] = true
		case isLog && is("forger"):
			topics[len(topics)-1] = otherHash.String()
		case isLog && is("inflater") && len(o["data"].(string)) > 66:
			o["data"] = "0x01" + o["data"].(string)[4:]
		case isReceipt && is("reverted"):
			o["status"] = "0x0"
		case isReceipt && is("mixed-up"):
			o["transactionHash"] = otherHash.String()
		case o["parentHash"] != nil && is("forked"):
			o["hash"] = otherHash.String()
		case is("nitro"):
			o["l1BlockNumber"], o["gasUsedForL1"], o["timeboosted"] = "0x1", 0.5, false
		}
	})
	return answer
}

func eachObject(v any, visit func(object)) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			eachObject(item, visit)
		}
	case object:
		visit(v)
		eachObject(v["logs"], visit)
	}
}
