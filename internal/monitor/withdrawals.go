package monitor

import "context"

func (r *round) noticeWithdrawals(context.Context) {
	after := r.copy.Notices.Block
	r.raise(eventWithdrawal, after, 0, "the owner has withdrawn from it after block %d.", after)
}
