package sender

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

// An outcome is what is known of an action.
type outcome struct {
	status  Status
	reason  string
	at      base.Time
	block   uint64     // at which it was seen to end
	tx      base.Hash  // zero if none was signed
	gasUsed uint64     // 0 unless its receipt was read
	event   *evm.Event // of one that landed
}

// storeResult writes the unhashed result beside a move's record.
func (s *Sender) storeResult(ctx context.Context, tx pgx.Tx, a *action, how outcome) error {
	if a.purpose != forMove {
		return nil
	}
	var in, out any
	if how.event != nil {
		inPlaces, outPlaces := how.event.Kind.Decimals()
		in, out = base.FormatDecimal(how.event.In, inPlaces), base.FormatDecimal(how.event.Out, outPlaces)
	}
	var mined any
	if how.status == Landed || how.gasUsed > 0 {
		mined = how.block
	}
	result := canon.Object(
		"status", string(how.status), "reason", orNull(how.reason), "at", how.at,
		"txHash", orNull(how.tx), "blockNumber", mined, "gasUsed", orNull(how.gasUsed),
		"amountIn", in, "amountOut", out,
	)
	return s.ledger.In(tx).SetResult(ctx, a.desk, a.recordSeq, result.Bytes())
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
