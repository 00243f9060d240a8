package evidence

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Node is one RPC, and what has been learnt of it. It is safe for concurrent use.
type Node struct {
	client *evm.Client
	known  *evm.Chain
	newest uint64 // the block at which an audit read the contract, or 0

	mu     sync.Mutex
	outage error // after which it is asked no more
	pools  map[string]*Pools
	swaps  map[base.Address]swapMemory

	// How often in a row it has refused the logs of several addresses, and a block's state.
	listsRefused, statesRefused atomic.Int32
	// stateFrom is a block before which it has been found to keep no state.
	stateFrom atomic.Uint64
}

// refusalsToLearn is how many refusals in a row show what an RPC never gives.
const refusalsToLearn = 4

// Outage gives the error with which the RPC was given up, or nil.
func (n *Node) Outage() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.outage
}

func (n *Node) batch(ctx context.Context, requests ...evm.Request) ([]evm.Result, error) {
	if err := n.Outage(); err != nil {
		return nil, err
	}
	answers, err := n.client.Batch(ctx, requests...)
	if err != nil {
		n.mu.Lock()
		n.outage = err
		n.mu.Unlock()
	}
	return answers, err
}

// calls makes each call by itself.
func (n *Node) calls(ctx context.Context, block evm.Block, calls ...evm.Call) ([]evm.Reply, error) {
	requests := make([]evm.Request, len(calls))
	for i, call := range calls {
		requests[i] = evm.CallRequest(call, block)
	}
	answers, err := n.batch(ctx, requests...)
	replies := make([]evm.Reply, len(answers))
	for i := 0; i < len(answers) && err == nil; i++ {
		replies[i], err = answers[i].Reply()
	}
	return replies, err
}

// Block reads a block's header, and in the same round trip makes any calls there
// through Multicall3. The replies are nil if that gave none.
func (n *Node) Block(ctx context.Context, number uint64, calls []evm.Call) (header evm.Header, replies []evm.Reply, err error) {
	requests := []evm.Request{evm.HeaderRequest(evm.At(number))}
	if len(calls) > 0 && number >= n.stateFrom.Load() {
		// Multicall3 has one address on every chain that has it.
		requests = append(requests, evm.CallRequest(evm.Aggregate3(multicall, calls), evm.At(number)))
	}
	answers, err := n.batch(ctx, requests...)
	if err != nil {
		return header, nil, err
	}
	if len(answers) > 1 {
		reply, _ := answers[1].Reply()
		if parsed, err := evm.ParseAggregate3(reply, len(calls)); err == nil {
			replies = parsed
		}
	}
	header, err = answers[0].Header()
	return header, replies, err
}

var multicall = evm.KnownChain(evm.RobinhoodChainID).Multicall

// State makes each call by itself at a block. It gives nil if the RPC does not have that block's state.
func (n *Node) State(ctx context.Context, number uint64, calls []evm.Call) []evm.Reply {
	if number < n.stateFrom.Load() {
		return nil
	}
	if _, err := n.calls(ctx, evm.At(number), calls[0]); err != nil {
		if n.statesRefused.Add(1) == refusalsToLearn {
			n.findStateFrom(ctx, number)
			n.statesRefused.Store(0)
		}
		return nil
	}
	n.statesRefused.Store(0)
	replies, err := n.calls(ctx, evm.At(number), calls...)
	// Some nodes answer with nothing where they have no state.
	if err != nil || !slices.ContainsFunc(replies, func(r evm.Reply) bool { return r.Has(1) }) {
		return nil
	}
	return replies
}

// findStateFrom bisects the blocks after one whose state was refused, so that an
// audit does not ask for the state of each old record in vain.
func (n *Node) findStateFrom(ctx context.Context, refused uint64) {
	for given := n.newest; refused+1 < given; {
		middle := refused + (given-refused)/2
		answers, err := n.batch(ctx, evm.CodeRequest(multicall, evm.At(middle)))
		if err != nil {
			return
		}
		if answers[0].Err == nil {
			given = middle
		} else {
			refused = middle
			n.stateFrom.Store(refused + 1)
		}
	}
}
