package evm

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/pace"
)

const (
	tryLimit     = 10 * base.Second  // for one HTTP request
	probeLimit   = 2 * base.Second   // the least time that eth_blockNumber is given
	patience     = 16 * base.Second  // for one call, with all its tries and waits
	longPatience = 120 * base.Second // the same, for a patient client in an outage
	firstWait    = base.Second / 4
	maxRetries   = 5
	// Every node keeps the state of this many blocks, and a replica that lags has seen older ones.
	recentBlocks = 64
)

// retry settles the first failed call of an exchange, and with it those that
// were refused in the same way. It gives the others, to be sent again.
//
// It reads no meaning into an error's words. Whether eth_blockNumber is answered
// tells an outage from a refusal, and sending the call again, alone and later,
// tells a limit on size or rate from a refusal that stays. Without insist, a call
// is sent again only if the RPC is seen to be busy or away.
func (c *Client) retry(ctx context.Context, sent exchange, insist bool) (again []*call, err error) {
	if sent.failed == nil {
		return nil, nil
	}
	first, kind := sent.failed[0], sent.failed[0].kind()
	habit := c.pace.Habit(kind)
	if sent.status == tooManyRequests {
		habit = pace.Passes
	}
	var head uint64
	var away bool
	last, spent, deadline := sent, sent.took, patience
	for tries := 0; ; tries++ {
		if habit == pace.Passes && tries < 2 {
			c.throttled(last)
		}
		// Where requests are rationed, a probe would use up the ration, so a quick
		// refusal that is known to pass is probed only around its last try.
		if habit != pace.Passes || tries >= maxRetries-1 || last.took >= probeLimit || spent >= deadline {
			if head, away, err = c.awaitRPC(ctx, &spent, first.failure); err != nil {
				return nil, err
			} else if away {
				habit, tries, deadline = pace.Passes, 0, spent+patience
			} else if c.pace.Passes(kind) {
				habit = pace.Passes // another caller has just found it so
			}
		}
		if !insist && habit != pace.Passes {
			first.result.Err = first.failure
			return nil, nil
		}
		allowed := first.retries(habit, head)
		if sent.size > 1 && !first.failure.Refused {
			allowed = max(allowed, 1) // nothing shows yet that this call is the one to blame
		}
		if tries >= allowed || tries > 0 && spent >= deadline {
			return c.giveUp(sent, head), nil
		}
		if wait := firstWait << tries; habit != pace.Stays {
			if err := c.transport.Wait(ctx, wait); err != nil {
				return nil, err
			}
			spent += wait
		}
		if last, err = c.send(ctx, []*call{first}, tryLimit); err != nil {
			return nil, err
		}
		if spent += last.took; last.failed == nil {
			c.throttled(sent)
			c.pace.Learn(kind, pace.Passes)
			return sent.failed[1:], nil
		}
		// The same refusal on both sides of a probe that was answered is no outage.
		if allowed == 1 && first.failure.Refused && first.kind() == kind && !c.pace.Passes(kind) {
			return c.giveUp(sent, head), nil
		}
	}
}

// awaitRPC asks for the newest block's number until the RPC gives it, and says
// whether it was away meanwhile. It adds the time taken to spent.
func (c *Client) awaitRPC(ctx context.Context, spent *base.Time, cause *Error) (head uint64, away bool, err error) {
	limit, retries := c.outageLimit(), maxRetries
	if limit > patience {
		retries = math.MaxInt
	}
	for try := 0; ; try++ {
		var result Result
		probe := &call{Request: Request{Method: "eth_blockNumber"}, id: 1, result: &result}
		sent, err := c.send(ctx, []*call{probe}, max(min(limit-*spent, tryLimit), probeLimit))
		if *spent += sent.took; err != nil || sent.failed == nil {
			head, _ = result.Number()
			return head, try > 0, err
		}
		// Later failures say nothing more of the pace: in an outage they come at any.
		if try == 0 {
			c.throttled(sent)
			c.pace.Learn(probe.kind(), pace.Passes)
		}
		wait := firstWait << min(try, maxRetries-1)
		*spent += wait
		banned, _, _ := c.pace.Ban()
		switch over := try >= retries || *spent >= limit; {
		case over && banned:
			return 0, true, c.unreachable(c.banMessage())
		case over:
			return 0, true, c.unreachable(cause.Message)
		case !banned:
			c.tellWaiting(ctx, *spent-wait)
		}
		if err := c.transport.Wait(ctx, wait); err != nil {
			return 0, true, err
		}
	}
}

func (c *Client) throttled(e exchange) { c.pace.Throttled(e.epoch, e.size, len(e.failed) == e.size) }

// giveUp lets the refusal of an exchange's first failed call stand, and gives the calls that it says nothing of.
func (c *Client) giveUp(sent exchange, head uint64) (again []*call) {
	first := sent.failed[0]
	kind, habit := first.kind(), pace.Stays
	if block, named := first.block(); named && block+recentBlocks >= head {
		habit = pace.Unknown // the replica may only be behind
	}
	c.pace.Learn(kind, habit)
	if !first.failure.Refused && sent.size > 1 {
		// One such call takes its whole batch down.
		c.throttled(sent)
	}
	for _, call := range sent.failed {
		if call == first || call.failure.Refused && call.Method == first.Method && call.kind() == kind {
			call.result.Err = call.failure
		} else {
			again = append(again, call)
		}
	}
	return again
}

// retries is how many more tries a refused call gets while the RPC answers others.
func (c *call) retries(habit pace.Habit, head uint64) int {
	block, named := c.block()
	switch {
	case habit == pace.Passes:
		return maxRetries
	case habit == pace.Stays:
		return 0
	case c.failure.Refused && (named && block+recentBlocks < head || c.Method == "eth_sendRawTransaction" || c.Method == "eth_estimateGas"):
		// Old state and transactions are refused every day, and somebody is waiting.
		return 1
	}
	return 3
}

// block is the number of the block that the call names, if it names one.
func (c *call) block() (number uint64, named bool) {
	for _, param := range c.Params {
		if block, ok := param.(Block); ok {
			number, err := strconv.ParseUint(string(block), 0, 53)
			return number, err == nil
		}
	}
	return 0, false
}

// kind is the same for refusals that differ only in their numbers and hashes.
func (c *call) kind() string {
	if !c.failure.Refused {
		return c.Method + " " + c.failure.Message
	}
	kind := strconv.FormatInt(c.failure.Code, 10)
	for word := range strings.SplitSeq(c.failure.Message, " ") {
		if !strings.ContainsAny(word, "0123456789") {
			kind += " " + word
		}
	}
	return kind
}
