package evm_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	head      = 315_000_000
	roundTrip = 50 // milliseconds
	// Statuses that stand for no answer.
	hangUp, silence = -1, -2
)

// A server is an RPC on a clock of its own. It answers a call with its first parameter.
type server struct {
	// whole may refuse a request with a status, and then with the same members for each call, or none.
	whole func(calls []canon.Value) (status int, members string)
	// each may give the members of one call's answer.
	each func(call canon.Value) string

	now             base.Time
	requests, calls int
}

func (s *server) client() *evm.Client { return evm.NewClient(s, "http://127.0.0.1") }

func (s *server) Wait(_ context.Context, span base.Time) error {
	s.now += span
	return nil
}

func (s *server) Post(_ context.Context, _ string, body []byte, limit base.Time) (evm.Response, error) {
	request, _ := canon.Parse(body)
	calls, form := request.Items(), "[%s]"
	if calls == nil {
		calls, form = []canon.Value{request}, "%s"
	}
	s.requests, s.calls = s.requests+1, s.calls+len(calls)
	status, common := 0, ""
	if s.whole != nil {
		status, common = s.whole(calls)
	}
	response := evm.Response{Status: max(status, 200), Took: roundTrip}
	defer func() { s.now += response.Took }()
	switch {
	case status == silence:
		response = evm.Response{Took: limit}
		return response, errors.New("it did not answer in time")
	case status == hangUp:
		return evm.Response{Took: roundTrip}, errors.New("EOF")
	case status != 0 && common == "":
		response.Body = []byte("<html>No</html>")
		return response, nil
	}
	var answers []string
	for _, call := range calls {
		members := common
		if members == "" && s.each != nil {
			members = s.each(call)
		}
		switch {
		case members != "":
		case method(call) == "eth_blockNumber":
			members = fmt.Sprintf(`"result":"%#x"`, head)
		case method(call) == "eth_getLogs":
			members = `"result":[]`
		default:
			members = `"result":` + string(call.Get("params").Items()[0].Bytes())
		}
		answers = append(answers, fmt.Sprintf(`{"id":%s,%s}`, call.Get("id").Bytes(), members))
	}
	response.Body = fmt.Appendf(nil, form, strings.Join(answers, ","))
	return response, nil
}

func method(call canon.Value) string { return call.Get("method").Str() }

func refusal(code int, message string) string {
	return fmt.Sprintf(`"error":{"code":%d,"message":%q}`, code, message)
}

// A way is one of the forms that a refusal takes.
type way struct {
	status  int
	members string
}

var ways = map[string]way{
	"a bare 413": {413, ""}, "a bare 429": {429, ""}, "a bare 504": {504, ""}, "a hang-up": {hangUp, ""},
	"an error under 200": {200, refusal(-32012, "over budget by 17")}, "an error under 500": {500, refusal(31, "not on this plan")},
}

func (w way) when(refuses func(calls []canon.Value) bool) func([]canon.Value) (int, string) {
	return func(calls []canon.Value) (int, string) {
		if refuses(calls) {
			return w.status, w.members
		}
		return 0, ""
	}
}

// blocks gives the range of an eth_getLogs, and zeros for any other call.
func blocks(call canon.Value) (from, to uint64) {
	if method(call) == "eth_getLogs" {
		filter := call.Get("params").Items()[0]
		from, _ = strconv.ParseUint(filter.Get("fromBlock").Str(), 0, 64)
		to, _ = strconv.ParseUint(filter.Get("toBlock").Str(), 0, 64)
	}
	return from, to
}
