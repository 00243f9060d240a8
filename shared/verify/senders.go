package verify

import (
	"context"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

// parties are a transaction's sender and addressee, each zero if it is not known.
type parties struct{ from, to base.Address }

// findParties looks for a transaction in an answer that is a receipt, a
// transaction, or a block's list of either.
func findParties(answer evm.Result, tx base.Hash) (p parties) {
	v := answer.Value
	if v.Has("transactions") {
		v = v.Get("transactions")
	}
	for _, item := range append(v.Items(), v) {
		if isHash(item.Get("transactionHash"), tx) || isHash(item.Get("hash"), tx) {
			p.from, _ = base.ParseAddress(item.Get("from").Str())
			p.to, _ = base.ParseAddress(item.Get("to").Str())
		}
	}
	return p
}

func isHash(v canon.Value, want base.Hash) bool {
	got, err := base.ParseHash(v.Str())
	return err == nil && got == want
}

// Old transactions drop out of an RPC's index, but stay in their blocks.
var waysToFindParties = [...]func(*evm.Event) evm.Request{
	func(e *evm.Event) evm.Request { return evm.ReceiptRequest(e.TxHash) },
	func(e *evm.Event) evm.Request { return blockReceiptsRequest(e.BlockNumber) },
	func(e *evm.Event) evm.Request {
		return evm.Request{Method: "eth_getBlockByNumber", Params: []any{evm.At(e.BlockNumber), true}}
	},
}

// readParties finds who sent each of some actions, if all the RPCs agree on it.
func (a *auditor) readParties(ctx context.Context, actions []int) ([]parties, string) {
	all := make([][]parties, len(a.clients))
	problem := a.agree("who sent the desk's actions", func(n int, client *evm.Client) (digest, problem string) {
		found := make([]parties, len(actions))
		for _, way := range waysToFindParties {
			var open []int
			var requests []evm.Request
			for i, action := range actions {
				if found[i].from.IsZero() {
					open, requests = append(open, i), append(requests, way(&a.events[action]))
				}
			}
			answers, err := client.Batch(ctx, requests...)
			if err != nil {
				return "", sentence(err.Error())
			}
			for j, i := range open {
				found[i] = findParties(answers[j], a.events[actions[i]].TxHash)
			}
		}
		for _, p := range found {
			digest += p.from.String() + p.to.String()
		}
		all[n] = found
		return digest, ""
	})
	return all[0], problem
}

const (
	sendersAtOnce = 20
	// maxNeighbours bounds the search for a former operator among the senders of recorded actions.
	maxNeighbours = 1000
)

// judgeStrays judges the due actions whose hash is no record's, by who sent them.
func (a *auditor) judgeStrays(ctx context.Context, strays []int) {
	k, result := &a.contract, &a.tallies[tallyComplete]
	isOperator := map[base.Address]bool{k.owner: false, {}: false}
	if k.operator != k.owner && !k.operator.IsZero() {
		isOperator[k.operator] = true
	}
	for part := range slices.Chunk(strays, sendersAtOnce) {
		senders, problem := a.readParties(ctx, part)
		if problem != "" {
			result.worsen(stuck, problem)
			return
		}
		for i, action := range part {
			e, from := &a.events[action], senders[i].from
			// Through another contract, the transaction's sender need not be the action's.
			direct := senders[i].to == a.head.Desk
			if _, known := isOperator[from]; !known && direct {
				isOperator[from] = a.sentRecordedAction(ctx, from, action)
			}
			stray := "In action " + utoa(e.Seq) + ", transaction " + e.TxHash.String() + ", the desk " + deed(e) + " under the hash " + e.DecisionHash.String() + ", which is no record's. "
			switch byOwner := from == k.owner && !from.IsZero(); {
			case isOperator[from] && direct:
				result.worsen(broken, stray+"The operator, "+from.String()+", sent it.")
			case byOwner && k.owner == k.operator:
				result.worsen(stuck, stray+"Its sender is both the owner and the operator.")
			case byOwner && e.Kind == evm.Checkpoint:
				result.worsen(stuck, stray+"The owner sent it, and it may seal a second history.")
			case byOwner:
				a.report.Unrecorded++
			default:
				result.worsen(stuck, stray+"It is not known to come from the owner or the operator.")
			}
		}
	}
}

// sentRecordedAction reports whether an address has acted as the operator. It
// looks outward from one action, since a key's actions lie together.
func (a *auditor) sentRecordedAction(ctx context.Context, sender base.Address, near int) bool {
	var neighbours []int
	for distance := 1; distance < len(a.events) && len(neighbours) < maxNeighbours; distance++ {
		for _, i := range [...]int{near - distance, near + distance} {
			if i >= 0 && i < len(a.events) && a.recorded[i] {
				neighbours = append(neighbours, i)
			}
		}
	}
	for part := range slices.Chunk(neighbours, sendersAtOnce) {
		senders, problem := a.readParties(ctx, part)
		if problem != "" {
			return false
		}
		if slices.Contains(senders, parties{sender, a.head.Desk}) {
			return true
		}
	}
	return false
}
