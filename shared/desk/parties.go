package desk

import (
	"context"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

// Parties are a transaction's sender and addressee, each zero if it is not known.
type Parties struct{ From, To base.Address }

// FindParties looks for a transaction in an answer that is a receipt, a
// transaction, or a block's list of either.
func FindParties(answer evm.Result, tx base.Hash) (p Parties) {
	v := answer.Value
	if v.Has("transactions") {
		v = v.Get("transactions")
	}
	for _, item := range append(v.Items(), v) {
		if isHash(item.Get("transactionHash"), tx) || isHash(item.Get("hash"), tx) {
			p.From, _ = base.ParseAddress(item.Get("from").Str())
			p.To, _ = base.ParseAddress(item.Get("to").Str())
		}
	}
	return p
}

func isHash(v canon.Value, want base.Hash) bool {
	got, err := base.ParseHash(v.Str())
	return err == nil && got == want
}

// BlockReceiptsRequest asks for the receipts of all of a block's transactions.
func BlockReceiptsRequest(block uint64) evm.Request {
	return evm.Request{Method: "eth_getBlockReceipts", Params: []any{evm.At(block)}}
}

// Old transactions drop out of an RPC's index, but stay in their blocks.
var partiesRequests = [...]func(*evm.Event) evm.Request{
	func(e *evm.Event) evm.Request { return evm.ReceiptRequest(e.TxHash) },
	func(e *evm.Event) evm.Request { return BlockReceiptsRequest(e.BlockNumber) },
	func(e *evm.Event) evm.Request {
		return evm.Request{Method: "eth_getBlockByNumber", Params: []any{evm.At(e.BlockNumber), true}}
	},
}

// ReadParties gives the parties to each action's transaction, which stay zero
// where the RPC does not have it. Its error is for an RPC that could not be reached.
func ReadParties(ctx context.Context, client *evm.Client, actions []evm.Event) ([]Parties, error) {
	found := make([]Parties, len(actions))
	for _, request := range partiesRequests {
		var open []int
		var requests []evm.Request
		for i := range actions {
			if found[i].From.IsZero() {
				open, requests = append(open, i), append(requests, request(&actions[i]))
			}
		}
		answers, err := client.Batch(ctx, requests...)
		if err != nil {
			return nil, err
		}
		for j, i := range open {
			found[i] = FindParties(answers[j], actions[i].TxHash)
		}
	}
	return found, nil
}
