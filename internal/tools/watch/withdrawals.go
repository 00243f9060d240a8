package watch

import (
	"context"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/statement"
)

// largeShare makes a withdrawal large: one part in so many of the Desk's value.
const largeShare = 10

// noticeWithdrawals adds up the last day's withdrawals with the new ones, so that many small ones count as one.
// The new ones are after one block, and the last of them is in another.
func (r *round) noticeWithdrawals(ctx context.Context, after, last uint64) {
	s, err := statement.Read(ctx, r.copy.Desk.String(), statement.Options{Transport: r.Transport, RPC: r.RPC, OfferedRPC: r.offeredRPC(), ChainID: r.next.ChainID})
	if err != nil || s.Verdict != statement.Verified || s.Block < last {
		r.raise(eventWithdrawal, after, 0, "the owner has withdrawn from it after block %d. The amount's value could not be worked out.", after)
		return
	}
	taken, left := new(big.Int), s.Value
	for _, e := range s.Entries {
		if e.Kind == "withdrawal" && (e.Block > after || r.chain.block.Time-e.Time < base.Day) {
			taken.Add(taken, e.Value)
			left = e.DeskValue
		}
	}
	before := new(big.Int).Add(taken, left)
	if taken.Sign() > 0 && new(big.Int).Mul(taken, big.NewInt(largeShare)).Cmp(before) >= 0 {
		r.raise(eventWithdrawal, after, 0, "the owner has withdrawn %s of about %s.", base.FormatUSDG(taken), base.FormatUSDG(before))
	}
}
