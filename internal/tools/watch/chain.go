package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rpcs"
)

// A reading is what the notices need of the contract, at the round's block.
type reading struct {
	client   *evm.Client
	block    evm.Header
	contract desk.Contract
	operator base.Address
	paused   bool
}

func (r *round) offeredRPC() []string { return append(slices.Clip(r.site.Place.RPC), r.next.RPC) }

// readChain gives an error unless every RPC answers and agrees.
func (r *round) readChain(ctx context.Context) (*reading, error) {
	set, err := rpcs.Choose(r.cache, r.next.ChainID, r.RPC, r.offeredRPC())
	if err != nil {
		return nil, err
	}
	readings := make([]reading, len(set.Clients))
	err = set.Agree("the desk's state", func(i int, client *evm.Client) (digest string, err error) {
		readings[i], err = readContract(ctx, set, client, r.copy.Desk)
		return fmt.Sprint(readings[i].contract, readings[i].operator, readings[i].paused), err
	})
	if err != nil {
		return nil, err
	}
	// The cache would keep for good what an RPC that lags has left out of its logs.
	direct, err := rpcs.Choose(r.Transport, r.next.ChainID, r.RPC, r.offeredRPC())
	if err != nil {
		return nil, err
	}
	readings[0].client = direct.Clients[0]
	return &readings[0], nil
}

func readContract(ctx context.Context, set *rpcs.Set, client *evm.Client, address base.Address) (got reading, err error) {
	answers, err := client.Batch(ctx, rpcs.ChainIDRequest, evm.HeaderRequest(evm.Latest))
	if err == nil {
		err = rpcs.OnChain(client, answers[0], set.ChainID)
	}
	if err == nil {
		got.block, err = answers[1].Header()
	}
	if err != nil {
		return got, err
	}
	at, calls := evm.At(got.block.Number), desk.At(address)
	if answers, err = client.Batch(ctx, evm.CodeRequest(address, at), evm.CallRequest(calls.Operator(), at), evm.CallRequest(calls.Paused(), at)); err != nil {
		return got, err
	}
	code, noCode := answers[0].Bytes()
	operator, noOperator := answers[1].Reply()
	paused, noPaused := answers[2].Reply()
	got.contract = desk.Identify(address, code, set.Known)
	got.operator, got.paused = operator.Address(0), paused.OK && !paused.Word(0).IsZero()
	return got, errors.Join(noCode, noOperator, noPaused)
}

// maxWindows bounds a round's reading of logs on an RPC that gives few blocks at a time.
const maxWindows = 100

var errTooNarrow = errors.New("the RPC gives the logs of too few blocks at a time")

// logs gives the desk's own, from a block through the round's.
func (c *reading) logs(ctx context.Context, from uint64) (all []evm.Log, err error) {
	filter := evm.Filter{Address: c.contract.Address, From: from, To: c.block.Number}
	err = c.client.ScanLogs(ctx, filter, func(window evm.Filter, logs []evm.Log) error {
		if all = append(all, logs...); (filter.To-window.To)/(window.To-window.From+1) > maxWindows {
			return errTooNarrow
		}
		return nil
	})
	return all, err
}

// timeOfAction is when the contract made an action that is not before a block, or 0 if that is not found.
func (c *reading) timeOfAction(ctx context.Context, seq int64, from uint64) base.Time {
	logs, _ := c.logs(ctx, from)
	for _, event := range evm.DeskEvents(c.contract.Address, logs) {
		if int64(event.Seq) == seq {
			header, _ := c.client.Header(ctx, evm.At(event.BlockNumber))
			return header.Time
		}
	}
	return 0
}
