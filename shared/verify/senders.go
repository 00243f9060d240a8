package verify

import (
	"context"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

const (
	sendersAtOnce = 20
	// maxNeighbours bounds the search for a former operator among the senders of recorded actions.
	maxNeighbours = 1000
)

// addUnrecorded finds out who sent each of the due actions whose hash is no record's.
func (a *auditor) addUnrecorded(ctx context.Context, indexes []int) {
	h, k := &a.history, a.history.Actions
	wasOperator := map[base.Address]bool{{}: false}
	for part := range slices.Chunk(indexes, sendersAtOnce) {
		var asked []evm.Event
		for _, i := range part {
			if k.NeedsParties(&k.Events[i]) {
				asked = append(asked, k.Events[i])
			}
		}
		parties, err := a.chain.Parties(ctx, asked)
		if err != nil {
			h.Note(judge.Complete, 0, judge.Inconclusive.With(err))
			return
		}
		for _, i := range part {
			var tx desk.Parties
			e := &k.Events[i]
			if k.NeedsParties(e) {
				tx, parties = parties[0], parties[1:]
			}
			role := k.SentBy(e, tx)
			// Through another contract, the transaction's sender need not be the action's.
			if role == desk.UnknownRole && tx.To == k.Address {
				if _, known := wasOperator[tx.From]; !known {
					wasOperator[tx.From] = a.sentRecordedAction(ctx, tx, i)
				}
				if wasOperator[tx.From] {
					role = desk.Operator
				}
			}
			h.AddUnrecorded(e, role, tx)
		}
	}
}

// sentRecordedAction reports whether a sender has acted as the operator. It looks
// outward from one action, since a key's actions lie together.
func (a *auditor) sentRecordedAction(ctx context.Context, tx desk.Parties, near int) bool {
	for part := range slices.Chunk(a.history.RecordedNear(near, maxNeighbours), sendersAtOnce) {
		parties, err := a.chain.Parties(ctx, part)
		if err != nil {
			return false
		}
		if slices.Contains(parties, tx) {
			return true
		}
	}
	return false
}
