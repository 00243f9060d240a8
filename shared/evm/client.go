package evm

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// A Transport posts JSON-RPC bodies and waits between tries. It must be safe
// for concurrent use.
type Transport interface {
	// Post gives the answer whatever its HTTP status. It gives up after limit,
	// and with ErrTooLarge past MaxAnswerSize. It sets Took even with an error,
	// and its errors never quote url, which may hold a key.
	Post(ctx context.Context, url string, body []byte, limit base.Time) (Response, error)
	// Wait returns after span, or with an error once ctx is done.
	Wait(ctx context.Context, span base.Time) error
}

// A Response is the outcome of one Post.
type Response struct {
	Status int
	Body   []byte
	Took   base.Time
}

// MaxAnswerSize is the most that is read of one answer, after decompression.
const MaxAnswerSize = 32 << 20

// Errors to test for with errors.Is.
var (
	// ErrTooLarge is a Transport's refusal of an answer past MaxAnswerSize.
	ErrTooLarge = errors.New("its answer is over the limit of 32 MiB")
	// ErrNotFound is a block or receipt that this RPC has not seen, or no longer keeps.
	ErrNotFound = errors.New("it has no such block or transaction")
	// ErrMalformed is an answer that is not of the kind asked for.
	ErrMalformed = errors.New("its answer is malformed")
)

// An Error is an RPC's failure to give what was asked. Its text holds no part
// of the RPC's URL but the host.
type Error struct {
	RPC     string
	Message string
	// Refused is set when the RPC answered with a JSON-RPC error, whose code is Code.
	Refused bool
	Code    int64
	Data    []byte // what a reverted call returned, if the RPC says
	cause   error
}

func (e *Error) Error() string { return "the RPC at " + e.RPC + ": " + e.Message }
func (e *Error) Unwrap() error { return e.cause }

// Refusal gives the JSON-RPC error behind err, or nil if the RPC sent none.
func Refusal(err error) *Error {
	for ; err != nil; err = errors.Unwrap(err) {
		if e, ok := err.(*Error); ok && e.Refused { //nolint:errorlint // errors.As needs reflection
			return e
		}
	}
	return nil
}

const (
	patience   = 17 * base.Second // for one request, with all its tries and waits
	tryLimit   = 10 * base.Second
	firstWait  = base.Second / 4
	maxRetries = 5
	// A replica that lacks a block gets this many chances to catch up.
	lagRetries = 2
	// Robinhood Chain's public RPC allows about this many calls a second.
	maxBatch = 20
)

// A Client reads one RPC. It batches where the RPC allows, tries again after a
// failure that may pass, and gives a silent RPC up within 20 seconds. It is
// safe for concurrent use.
type Client struct {
	transport Transport
	url       string
	noBatches atomic.Bool
}

// NewClient makes a client. It sends nothing yet.
func NewClient(transport Transport, url string) *Client {
	return &Client{transport: transport, url: url}
}

// Name is the RPC's URL without anything that may be a secret.
func (c *Client) Name() string { return PublicURL(c.url) }

// A Request is one JSON-RPC call. Its Params go through canon.Of.
type Request struct {
	Method string
	Params []any
}

// A Result is the answer to one Request.
type Result struct {
	Value canon.Value
	Err   error
	rpc   string
}

// Do makes one call.
func (c *Client) Do(ctx context.Context, request Request) Result {
	results, err := c.Batch(ctx, request)
	if err != nil {
		return Result{Err: err}
	}
	return results[0]
}

// Batch makes the calls in as few round trips as the RPC allows, and gives
// their results in order. Its error is for an RPC that could not be reached.
func (c *Client) Batch(ctx context.Context, requests ...Request) ([]Result, error) {
	results := make([]Result, len(requests))
	open := make([]int, len(requests))
	name := c.Name()
	for i := range open {
		open[i], results[i].rpc = i, name
	}
	for retries, left := 0, patience; len(open) > 0; {
		size := min(len(open), maxBatch)
		if c.noBatches.Load() {
			size = 1
		}
		response, err := c.transport.Post(ctx, c.url, encode(requests, open[:size]), min(left, tryLimit))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if errors.Is(err, ErrTooLarge) {
			return nil, c.fail(ErrTooLarge)
		}
		again := open[:size]
		if err == nil {
			again, err = c.settle(response, again, results, retries)
		}
		open = open[size-len(again):]
		copy(open, again)
		if len(again) < size {
			retries, left = 0, patience
		} else {
			left -= response.Took
		}
		if err == nil {
			continue
		}
		wait := firstWait << retries
		if retries++; retries > maxRetries || left <= wait {
			return nil, c.fail(err)
		}
		if err := c.transport.Wait(ctx, wait); err != nil {
			return nil, err
		}
		left -= wait
	}
	return results, nil
}

func encode(requests []Request, ids []int) []byte {
	bodies := make([]canon.Value, len(ids))
	for i, id := range ids {
		params := make([]canon.Value, len(requests[id].Params))
		for j, param := range requests[id].Params {
			params[j] = canon.Of(param)
		}
		bodies[i] = canon.Object("jsonrpc", "2.0", "id", id+1, "method", requests[id].Method, "params", params)
	}
	if len(bodies) == 1 {
		return bodies[0].Bytes()
	}
	return canon.Of(bodies).Bytes()
}

// settle files the answers to the requests sent. It gives those to send again,
// with an error when a wait should come first.
func (c *Client) settle(response Response, sent []int, results []Result, retries int) (again []int, wait error) {
	// Some providers send a JSON-RPC error under an HTTP error status, so the body comes first.
	body, _ := canon.Parse(response.Body)
	answers := body.Items()
	if body.Kind() == canon.KindObject {
		answers = []canon.Value{body}
	}
	limited := response.Status == 429 || len(answers) == 1 && isRateLimit(answers[0].Get("error"))
	for _, id := range sent {
		at := slices.IndexFunc(answers, func(answer canon.Value) bool {
			n, ok := answer.Get("id").Int()
			return ok && n == int64(id+1) || len(sent) == 1 && answer.Get("id").IsNull() && answer.Has("error")
		})
		if at < 0 {
			again = append(again, id)
			continue
		}
		switch fault := answers[at].Get("error"); {
		case fault.IsNull() && answers[at].Has("result"):
			results[id].Value = answers[at].Get("result")
		case limited || isRateLimit(fault):
			again, limited = append(again, id), true
		case fault.IsNull() || len(sent) > 1 && says(fault, "batch"):
			again = append(again, id)
		case retries < lagRetries && says(fault, "header not found", "unknown block", "internal error", "try again"):
			again, wait = append(again, id), c.refusal(fault)
		default:
			results[id].Err = c.refusal(fault)
		}
	}
	switch {
	case len(again) == 0 || wait != nil:
		return again, wait
	case limited:
		return again, errors.New("it says that there are too many requests")
	case len(sent) > 1 && (response.Status < 500 || body.Has("error")):
		c.noBatches.Store(true)
		return again, nil
	}
	return again, errors.New("it answered HTTP " + strconv.Itoa(response.Status) + " with no JSON-RPC result")
}

func isRateLimit(fault canon.Value) bool {
	code, _ := fault.Get("code").Int()
	return code == 429 || says(fault, "rate limit", "rate-limit", "too many requests", "per second", "request limit", "request rate")
}

// message is a JSON-RPC error's text. Some servers send the text alone.
func message(fault canon.Value) string { return fault.Str() + fault.Get("message").Str() }

func says(fault canon.Value, phrases ...string) bool { return contains(message(fault), phrases...) }

// contains looks for lower-case ASCII phrases in text of either case.
// strings.ToLower would bring Unicode's tables into the wasm module.
func contains(text string, phrases ...string) bool {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	text = string(lower)
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}

func (c *Client) refusal(fault canon.Value) *Error {
	code, _ := fault.Get("code").Int()
	data, _ := base.ParseHex(fault.Get("data").Str())
	return &Error{RPC: c.Name(), Message: scrub(message(fault), c.url), Refused: true, Code: code, Data: data}
}

func (c *Client) fail(cause error) *Error {
	if e := Refusal(cause); e != nil {
		return e
	}
	return &Error{RPC: c.Name(), Message: scrub(cause.Error(), c.url), cause: cause}
}
