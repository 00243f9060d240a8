package evm

import (
	"context"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/pace"
)

const (
	forbidden = 403
	// A public RPC's ban lasts about 13 minutes, and long work would be lost by giving up sooner.
	banPatience = 15 * base.Minute
	// A shorter wait is not worth a word.
	noticeableWait = 2 * base.Second

	banAdvice = " the RPC has probably banned this machine for sending too many, which can last a quarter of an hour." +
		" Wait that long, or use another RPC"
)

// A Waiting is a client's wait for an RPC that is away, or has banned this machine.
type Waiting struct {
	RPC string // without any part that may be a secret
	// The client gives up once it has waited for the limit.
	Waited, Limit base.Time
}

type waitingKey struct{}

// OnWaiting gives a context under which clients tell of their waits, every few seconds and from any goroutine.
func OnWaiting(ctx context.Context, tell func(Waiting)) context.Context {
	return context.WithValue(ctx, waitingKey{}, tell)
}

func (c *Client) tellWaiting(ctx context.Context, waited base.Time) {
	if tell, ok := ctx.Value(waitingKey{}).(func(Waiting)); ok && waited >= noticeableWait {
		limit := c.outageLimit()
		tell(Waiting{c.Name(), min(waited, limit), limit})
	}
}

// isBuiltIn reports whether url is the public RPC of a built-in chain.
func isBuiltIn(url string) bool {
	for _, id := range [...]uint64{RobinhoodChainID, TestnetChainID, ArbitrumChainID} {
		if strings.TrimSuffix(url, "/") == BuiltInChain(id).RPC {
			return true
		}
	}
	return false
}

// outageLimit is how long the client waits for an RPC that answers nothing.
func (c *Client) outageLimit() base.Time {
	switch {
	case !c.patient || !c.answered.Load():
		return patience
	case c.public:
		return banPatience
	}
	return longPatience
}

// looksBanned judges a response that answered no call. A public RPC's refusals
// lack a sound CORS header, so in a browser they are only a failed fetch.
func (c *Client) looksBanned(response Response, limit base.Time, isJSONRPC bool) bool {
	failedFetch := response.Status == 0 && response.Took < limit
	return response.Status == forbidden && !isJSONRPC || c.public && (response.Status == tooManyRequests || failedFetch)
}

// admit returns when a request may be sent. During a ban, only one of all the
// process's requests is, now and then. The ticket is for the gate.
func (c *Client) admit(ctx context.Context, calls int) (epoch pace.Epoch, ticket int, err error) {
	for err == nil {
		_, lasted, pause := c.pace.Ban()
		switch {
		case pause == 0:
			if epoch, err = c.pace.Admit(ctx, calls, c.transport.Wait); err != nil {
				break
			}
			if ticket, ok := c.pace.Pass(); ok {
				return epoch, ticket, nil
			}
		case pause > pace.TrialPause && lasted+pause > c.outageLimit():
			err = c.unreachable(c.banMessage())
		default:
			c.tellWaiting(ctx, lasted)
			err = c.transport.Wait(ctx, min(pause, base.Second))
		}
	}
	return 0, 0, err
}

func (c *Client) banMessage() string {
	if c.public {
		return "it answers no request. Unless the network is down," + banAdvice
	}
	return "it refuses every request with HTTP 403. Unless its URL or key is wrong," + banAdvice
}

// unreachable gives the RPC up.
func (c *Client) unreachable(message string) error {
	c.answered.Store(false)
	return &Error{RPC: c.Name(), Message: message, cause: ErrUnreachable}
}
