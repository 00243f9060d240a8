package evm

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/pace"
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
	// ErrUnreachable is an RPC that did not answer eth_blockNumber either, for as long as the client waited.
	ErrUnreachable = errors.New("it cannot be reached")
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

// A Client reads one RPC. It batches calls, and after any refusal tries again
// smaller and slower. It gives a silent RPC up within 20 seconds. It is safe for
// concurrent use.
type Client struct {
	transport Transport
	url       string
	pace      *pace.RPC
	public    bool
	patient   bool
	answered  *atomic.Bool // since the client last gave the RPC up
}

// NewClient makes a client. It sends nothing yet.
func NewClient(transport Transport, url string) *Client {
	c := &Client{transport: transport, url: url, pace: PaceOf(transport, url), public: isBuiltIn(url), answered: new(atomic.Bool)}
	if c.public {
		c.pace.Ration()
	}
	return c
}

// PaceOf is what a transport knows of an RPC. Sealbook's own transports pace all
// of a process's clients of one RPC together.
func PaceOf(transport Transport, url string) *pace.RPC {
	if shared, ok := transport.(interface{ Pace(url string) *pace.RPC }); ok {
		return shared.Pace(url)
	}
	return pace.New()
}

// Patient gives a client for long work. Once the RPC has answered either of the
// two, it waits up to two minutes for the end of an outage, and sits out a public RPC's ban.
func (c *Client) Patient() *Client {
	patient := *c
	patient.patient = true
	return &patient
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

// Batch makes the calls in as few round trips as the RPC allows, and gives their
// results in order. Its error is the context's, or wraps ErrUnreachable. A call
// that is refused while the RPC answers others has its error in its Result.
func (c *Client) Batch(ctx context.Context, requests ...Request) ([]Result, error) {
	results := make([]Result, len(requests))
	open := make([]*call, len(requests))
	name := c.Name()
	for i := range open {
		results[i].rpc = name
		open[i] = &call{Request: requests[i], id: i + 1, result: &results[i]}
	}
	for len(open) > 0 {
		size := min(len(open), c.pace.BatchSize())
		sent, err := c.send(ctx, open[:size], tryLimit)
		if err != nil {
			return nil, err
		}
		again, err := c.retry(ctx, sent, true)
		if err != nil {
			return nil, err
		}
		open = open[size-len(again):]
		copy(open, again)
	}
	return results, nil
}

func (c *Client) fail(cause error) *Error {
	return &Error{RPC: c.Name(), Message: scrub(cause.Error(), c.url), cause: cause}
}
