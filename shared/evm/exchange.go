package evm

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/pace"
)

// JSON-RPC's own code for a method that the server lacks, and HTTP's status for too many requests.
const methodNotFound, tooManyRequests = -32601, 429

// A call is a Request on its way to its Result.
type call struct {
	Request
	id      int
	result  *Result
	failure *Error // of the last try
}

// An exchange is one HTTP request and what came of it.
type exchange struct {
	epoch  pace.Epoch
	size   int
	failed []*call // those that another try might get answered
	status int
	took   base.Time
}

// send posts the calls once, and files the answers that are final.
// Its error is the context's, or wraps ErrUnreachable.
func (c *Client) send(ctx context.Context, calls []*call, limit base.Time) (exchange, error) {
	epoch, ticket, err := c.admit(ctx, len(calls))
	if err != nil {
		return exchange{}, err
	}
	response, err := c.transport.Post(ctx, c.url, encode(calls), limit)
	if ctx.Err() != nil {
		return exchange{}, ctx.Err()
	}
	sent := exchange{epoch: epoch, size: len(calls), status: response.Status, took: response.Took}
	if err == nil {
		err = errors.New("it answered HTTP " + strconv.Itoa(response.Status) + " with no JSON-RPC result")
		if response.Status == tooManyRequests {
			err = errors.New("it says that there are too many requests")
		}
	}
	// Some providers send a JSON-RPC error under an HTTP error status, so the body comes first.
	body, _ := canon.Parse(response.Body)
	answers := body.Items()
	if body.Kind() == canon.KindObject {
		answers = []canon.Value{body}
	}
	for _, call := range calls {
		var answer canon.Value
		if at := slices.IndexFunc(answers, func(answer canon.Value) bool {
			n, ok := answer.Get("id").Int()
			return ok && n == int64(call.id) || len(calls) == 1 && answer.Get("id").IsNull() && answer.Has("error")
		}); at >= 0 {
			answer = answers[at]
		}
		fault := answer.Get("error")
		switch {
		case fault.IsNull() && answer.Has("result"):
			call.result.Value = answer.Get("result")
			continue
		case fault.IsNull() || response.Status == tooManyRequests:
			call.failure = c.fail(err)
		default:
			call.failure = c.refusal(fault)
		}
		if e := call.failure; e.reverted() || len(calls) == 1 && (e.Code == methodNotFound || errors.Is(e, ErrTooLarge)) {
			call.result.Err = e
		} else {
			sent.failed = append(sent.failed, call)
		}
	}
	if len(sent.failed) == len(calls) && c.looksBanned(response, limit, calls[0].failure.Refused) {
		c.pace.Barred(ticket)
	} else {
		c.pace.Open(ticket)
	}
	if len(sent.failed) < len(calls) {
		c.answered.Store(true)
	}
	if sent.failed == nil {
		c.pace.Accepted(len(calls))
	}
	return sent, nil
}

func encode(calls []*call) []byte {
	bodies := make([]canon.Value, len(calls))
	for i, call := range calls {
		params := make([]canon.Value, len(call.Params))
		for j, param := range call.Params {
			params[j] = canon.Of(param)
		}
		bodies[i] = canon.Object("jsonrpc", "2.0", "id", call.id, "method", call.Method, "params", params)
	}
	if len(bodies) == 1 {
		return bodies[0].Bytes()
	}
	return canon.Of(bodies).Bytes()
}

func (c *Client) refusal(fault canon.Value) *Error {
	code, _ := fault.Get("code").Int()
	data, _ := base.ParseHex(fault.Get("data").Str())
	// Some servers send the text alone.
	message := fault.Str() + fault.Get("message").Str()
	return &Error{RPC: c.Name(), Message: scrub(message, c.url), Refused: true, Code: code, Data: data}
}

// reverted says whether the error is a contract's answer and not the node's.
func (e *Error) reverted() bool {
	message := strings.ToLower(e.Message)
	return e.Refused && (e.Code == 3 || strings.Contains(message, "revert") || strings.Contains(message, "invalid opcode"))
}
