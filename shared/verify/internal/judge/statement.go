package judge

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/statement"
)

// The causes that are about the statement, and about what logs and feed rounds show of a record.
type (
	// NotOurDesk is an address with no contract, or with one of Shijima's desks.
	NotOurDesk struct{}
	// NoStatement has the summary of an inconclusive statement.
	NoStatement struct{ Why string }
	// StatementMade is a verified statement as of a block.
	StatementMade struct{ Block uint64 }
	// FalseBalance is a balance that is not the one that the transfers give.
	FalseBalance struct {
		*Decision
		Stated rules.Balance
		Actual *big.Int
	}
	// FalseAnswer is an answer that its feed had not given by the record's block.
	FalseAnswer struct {
		*Decision
		Stated rules.FeedAnswer
	}
	// UnreadBalance is a token whose balance the record leaves out.
	UnreadBalance struct{ Token base.Address }
	// BeyondEvidence is a record whose block, or an answer whose date, is outside what was read of a Contract.
	BeyondEvidence struct{ Contract base.Address }
)

// CompareBalance judges a balance that the record states by the token's transfers.
func (d *Decision) CompareBalance(stated rules.Balance, ledger *history.Ledger) Finding {
	switch actual := ledger.BalanceAt(d.Block.Number); {
	case stated.Units == nil:
		return Unchecked.With(UnreadBalance{stated.Token})
	case d.Block.Number > ledger.Through.Number:
		return Unchecked.With(BeyondEvidence{stated.Token})
	case actual.Cmp(stated.Units) != 0 && d.heldAsDisplaced(stated, actual):
		return Unchecked.With(NearReplaced)
	case actual.Cmp(stated.Units) != 0:
		return Failed.With(&FalseBalance{d, stated, actual})
	}
	return Finding{Grade: Passed}
}

// CompareAnswer judges an answer that the record quotes by the feed's rounds.
func (d *Decision) CompareAnswer(stated rules.FeedAnswer, feed *history.Feed) Finding {
	switch given := feed.Gave(stated.Answer, stated.At); {
	case given && stated.At <= d.Block.Time:
		return Finding{Grade: Passed}
	case !given && (feed.Gaps || feed.From != 0 && stated.At <= feed.From || d.Block.Number > feed.Through.Number):
		return Unchecked.With(BeyondEvidence{stated.Feed})
	}
	return Failed.With(&FalseAnswer{d, stated})
}

// A StatedReturn is what a record says that real money has returned.
type StatedReturn struct {
	Seq int64
	At  base.Time
	Bps int64
	// Block is the one that the record read, or 0.
	Block uint64
}

// Returns finds the newest sealed record that states a real-money return.
type Returns struct{ sealed, newest StatedReturn }

// Add takes the records in order, each with the newest seq that is known to be sealed by then.
func (r *Returns) Add(d *Decision, sealedThrough int64) {
	if r.newest.Seq <= sealedThrough {
		r.sealed = r.newest
	}
	if !d.Record.HasInputs() || d.Body.Get("mode").Str() == "paper" {
		return
	}
	if bps, stated := d.Body.Get("performance").Get("returnBps").Int(); stated {
		r.newest = StatedReturn{Seq: d.Record.Seq, At: d.Record.Date, Bps: bps}
		if d.Block != nil {
			r.newest.Block = d.Block.Number
		}
	}
}

// returnSlackBps allows for the records' pool prices, which stand off the feeds' at a weekend.
const returnSlackBps = 300

// A ComparedReturn is a record's return beside the statement's at the record's date.
type ComparedReturn struct {
	StatedReturn // zero if no sealed record states one
	TrueBps      int64
	// Unchecked says that the chain shows no return to compare it with.
	Unchecked, Differs bool
	// Earlier has the statement at that record's date, and at that of a newer one that is not sealed.
	Earlier []statement.Earlier
}

// Compare judges the newest sealed return by a statement, which may be nil.
func (r *Returns) Compare(sealedThrough int64, s *statement.Statement) (c ComparedReturn) {
	if c.StatedReturn = r.sealed; r.newest.Seq <= sealedThrough {
		c.StatedReturn = r.newest
	}
	for i, stated := range [...]StatedReturn{c.StatedReturn, r.newest} {
		if s != nil && stated.Seq != 0 && (i == 0 || stated != c.StatedReturn) {
			c.Earlier = append(c.Earlier, s.At(statement.Moment{Time: stated.At, Block: stated.Block}))
		}
	}
	if c.Unchecked = c.Seq != 0 && (s == nil || s.State == "seal_only"); c.Seq == 0 || c.Unchecked {
		return c
	}
	c.TrueBps = c.Earlier[0].ReturnBps
	c.Differs = max(c.Bps-c.TrueBps, c.TrueBps-c.Bps) > returnSlackBps
	return c
}
