package frozen_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A tape holds a chain's answers by method and parameters, so it serves however
// a later release batches and orders them.
type tape struct {
	recording bool
	mu        sync.Mutex
	answers   map[string]answer
}

type answer struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  json.RawMessage `json:"error,omitempty"`
}

func loadTape(name string) *tape {
	t := new(tape)
	text := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(name)))))
	return must(t, json.NewDecoder(text).Decode(&t.answers))
}

func (t *tape) save(name string) error {
	var file bytes.Buffer
	zipped := must(gzip.NewWriterLevel(&file, gzip.BestCompression))
	must(zipped.Write(must(json.Marshal(t.answers))))
	return os.WriteFile(name, must(&file, zipped.Close()).Bytes(), 0o644)
}

func (t *tape) Wait(context.Context, base.Time) error { return nil }

func (t *tape) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	requests := []json.RawMessage{body}
	batch := body[0] == '['
	if batch {
		requests = nil
		must(0, json.Unmarshal(body, &requests))
	}
	var answers []answer
	for _, text := range requests {
		var request struct {
			ID, Params json.RawMessage
			Method     string
		}
		must(0, json.Unmarshal(text, &request))
		// A Multicall3 call runs to kilobytes.
		key := request.Method + " " + base.Keccak(request.Params).Digits()[:16]
		a, ok := t.answers[key]
		switch {
		case ok:
		case t.recording:
			must(0, json.Unmarshal(must(transport.Native{}.Post(ctx, url, text, limit)).Body, &a))
			a.ID = nil
			t.answers[key] = a
		case request.Method == "eth_getLogs":
			a.Result = t.searchLogs(request.Params)
		default:
			a.Error = json.RawMessage(`{"code":-32601,"message":"the release did not ask this"}`)
		}
		a.ID = request.ID
		answers = append(answers, a)
	}
	if batch {
		return evm.Response{Status: 200, Body: must(json.Marshal(answers))}, nil
	}
	return evm.Response{Status: 200, Body: must(json.Marshal(answers[0]))}, nil
}

// searchLogs answers a search that the release did not make from all the logs that it was given,
// since a later one may cut the same blocks into other ranges.
func (t *tape) searchLogs(params json.RawMessage) json.RawMessage {
	var filters []struct {
		Address            common.Address
		Topics             []*common.Hash
		FromBlock, ToBlock hexutil.Uint64
	}
	must(0, json.Unmarshal(params, &filters))
	f, found := filters[0], map[[2]uint64]types.Log{}
	for key, a := range t.answers {
		var logs []types.Log
		if strings.HasPrefix(key, "eth_getLogs ") && a.Result != nil {
			must(0, json.Unmarshal(a.Result, &logs))
		}
		for _, log := range logs {
			picked := log.Address == f.Address && uint64(f.FromBlock) <= log.BlockNumber && log.BlockNumber <= uint64(f.ToBlock)
			for i, topic := range f.Topics {
				picked = picked && (topic == nil || i < len(log.Topics) && log.Topics[i] == *topic)
			}
			if picked {
				found[[2]uint64{log.BlockNumber, uint64(log.Index)}] = log
			}
		}
	}
	logs := []types.Log{}
	for _, at := range slices.SortedFunc(maps.Keys(found), func(a, b [2]uint64) int { return slices.Compare(a[:], b[:]) }) {
		logs = append(logs, found[at])
	}
	return must(json.Marshal(logs))
}
