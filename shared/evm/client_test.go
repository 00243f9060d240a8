package evm_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

// A server answers each call with the members that its function gives, beside the id.
type server struct {
	answer  func(call canon.Value, batch int) string
	batches []int
	waited  base.Time
}

func (s *server) Wait(_ context.Context, span base.Time) error {
	s.waited += span
	return nil
}

func (s *server) Post(_ context.Context, _ string, body []byte, _ base.Time) (evm.Response, error) {
	request, err := canon.Parse(body)
	calls, form := request.Items(), "[%s]"
	if calls == nil {
		calls, form = []canon.Value{request}, "%s"
	}
	s.batches = append(s.batches, len(calls))
	var answers []string
	for _, call := range calls {
		if members := s.answer(call, len(calls)); members != "" {
			answers = append(answers, fmt.Sprintf(`{"id":%s,%s}`, call.Get("id").Bytes(), members))
		}
	}
	return evm.Response{Status: 200, Body: fmt.Appendf(nil, form, strings.Join(answers, ","))}, err
}

func refusal(code int, message string) string {
	return fmt.Sprintf(`"error":{"code":%d,"message":%q}`, code, message)
}

func echo(call canon.Value) string {
	return `"result":` + string(call.Get("params").Items()[0].Bytes())
}

func TestBatchGivesEveryAnswerInOrder(t *testing.T) {
	calls := 0
	for name, c := range map[string]struct {
		answer func(call canon.Value, batch int) string
		posts  int
	}{
		"at the largest size": {func(call canon.Value, _ int) string { return echo(call) }, 3},
		"when only some of a batch pass the rate limit": {func(call canon.Value, _ int) string {
			if calls++; calls%4 == 0 {
				return refusal(-32005, "Rate limit exceeded")
			}
			return echo(call)
		}, 8},
		"when batches are refused call by call": {func(call canon.Value, batch int) string {
			if batch > 1 {
				return refusal(-32600, "Batch too large")
			}
			return echo(call)
		}, 51},
		"when a batch's answers are left out": {func(call canon.Value, batch int) string {
			if batch > 1 {
				return ""
			}
			return echo(call)
		}, 51},
	} {
		s, requests := &server{answer: c.answer}, make([]evm.Request, 50)
		for i := range requests {
			requests[i] = evm.Request{Method: "echo", Params: []any{evm.At(uint64(i))}}
		}
		results, err := evm.NewClient(s, "http://127.0.0.1").Batch(t.Context(), requests...)
		if err != nil || len(s.batches) > c.posts || slices.Max(s.batches) > 20 {
			t.Fatalf("%s: %v after %v", name, err, s.batches)
		}
		for i, result := range results {
			if n, err := result.Number(); err != nil || n != uint64(i) {
				t.Errorf("%s: answer %d is %d, %v", name, i, n, err)
			}
		}
	}
}

func TestARevertIsNotMissingState(t *testing.T) {
	for members, reverted := range map[string]bool{
		refusal(3, "nope"): true, refusal(-32000, "Execution reverted"): true,
		refusal(-32000, "missing trie node"): false, refusal(-32000, "header not found"): false, refusal(-32000, "out of gas"): false,
		`"result":null`: false, `"result":"0x1"`: false,
	} {
		s := &server{answer: func(canon.Value, int) string { return members }}
		replies, err := evm.NewClient(s, "http://127.0.0.1").Calls(t.Context(), evm.Latest, evm.Call{})
		if (err == nil) != reverted || reverted && replies[0].OK {
			t.Errorf("%s gives %v, %v", members, replies, err)
		}
	}
}

func TestScanLogsCoversEachBlockOnce(t *testing.T) {
	for _, message := range []string{"query spans too much, but only 70 are allowed", "log query timed out", "more than 10000 results"} {
		s := &server{answer: func(call canon.Value, _ int) string {
			filter := call.Get("params").Items()[0]
			from, _ := strconv.ParseUint(filter.Get("fromBlock").Str(), 0, 64)
			if to, _ := strconv.ParseUint(filter.Get("toBlock").Str(), 0, 64); to-from >= 70 {
				return refusal(-32000, message)
			}
			return `"result":[]`
		}}
		next := uint64(5)
		err := evm.NewClient(s, "http://127.0.0.1").ScanLogs(t.Context(), evm.Filter{From: next, To: 1000}, func(window evm.Filter, _ []evm.Log) error {
			if window.From != next {
				return errors.New("a gap or an overlap")
			}
			next = window.To + 1
			return nil
		})
		if err != nil || next != 1001 || len(s.batches) > 50 {
			t.Errorf("%s: %v at block %d after %d requests", message, err, next, len(s.batches))
		}
	}
}

func TestNoErrorHoldsASecret(t *testing.T) {
	for url, public := range map[string]string{
		"http://127.0.0.1:8545":                        "http://127.0.0.1:8545",
		"http://127.0.0.1/v2/hunter2":                  "http://127.0.0.1/…",
		"http://127.0.0.1?key=hunter2":                 "http://127.0.0.1/…",
		"http://me:hunter2@127.0.0.1/":                 "http://127.0.0.1/…",
		"http://me:hunter2/x@127.0.0.1/":               "http:///…",
		"http://[::1]:1/hunt/hunter2?who=me@elsewhere": "http://[::1]:1/…",
		"127.0.0.1/hunter2":                            "/…",
	} {
		s := &server{answer: func(canon.Value, int) string { return refusal(-32000, "bad key hunter2 in "+url) }}
		_, err := evm.NewClient(s, url).ChainID(t.Context())
		if got := evm.PublicURL(url); got != public || url != public && strings.Contains(err.Error(), "er2") {
			t.Errorf("%s is shown as %s, and gives %v", url, got, err)
		}
	}
}

func TestAggregate3RefusesWhatIsNotItsAnswer(t *testing.T) {
	words := func(values ...uint64) (data []byte) {
		for _, value := range values {
			word := evm.UintWord(value)
			data = append(data, word[:]...)
		}
		return data
	}
	good := words(32, 1, 32, 1, 64, 32, 7)
	if replies, err := evm.ParseAggregate3(evm.Reply{OK: true, Data: good}, 1); err != nil || replies[0].Uint(0).Int64() != 7 {
		t.Fatal(replies, err)
	}
	for _, data := range [][]byte{nil, good[:200], words(32, 2, 32, 1, 64, 32, 7), words(32, 1, 1<<63, 1, 64, 32, 7), words(32, 1, 32, 1, 64, 33, 7)} {
		if _, err := evm.ParseAggregate3(evm.Reply{OK: true, Data: data}, 1); !errors.Is(err, evm.ErrNoMulticall) {
			t.Errorf("%x gives %v", data, err)
		}
	}
}
