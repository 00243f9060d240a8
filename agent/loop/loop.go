// Package loop is the look: it reads the market, lets package rules decide, asks
// the advisor when they say so, and hands each record over to be appended and
// sent, until the rules have nothing new. It does no I/O of its own, so the agent
// and the tests of the rules and of the verifier all make their records here.
package loop

import (
	"context"
	"time"

	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

const (
	// Longest is how long a look may go on. One that lasts longer was frozen, as by a laptop's sleep.
	Longest = 10 * base.Minute
	// An older view is read again before a question, whose answer would come too late.
	freshFor = 2 * base.Minute
	// Only a backstop, since a record can never be removed: the rules end a look long before.
	mostRecords = 100
	// How long an answer is waited for after a stop. Its record must be written before a supervisor kills the process.
	answerGrace = 3 * time.Second
)

// A Market is the chain, as one desk sees it.
type Market interface {
	// Read pins the newest block, and reads the mandate's market there.
	Read(ctx context.Context, mandate *record.Mandate, last *rules.Decision) (View, error)
	// Quote makes calls at the pinned block.
	Quote(ctx context.Context, calls []evm.Call) ([]evm.Reply, error)
	// Actions gives the Desk's events after the one numbered after, up to the pinned block.
	Actions(ctx context.Context, after uint64) ([]evm.Event, error)
	// Time is that of the chain's newest block, which need not be the pinned one.
	Time(ctx context.Context) (base.Time, error)
}

// A View is the market at one block.
type View struct {
	Market *rules.Market
	Time   base.Time // the block's
	// Stopped, unless empty, tells the owner why nothing may be recorded or traded.
	Stopped string
}

// A Store keeps what a record refers to, and what the owner has said.
type Store interface {
	Instructions(ctx context.Context) (Instructions, error)
	PutMandate(ctx context.Context, mandate []byte) error
	PutSnapshot(ctx context.Context, snapshot []byte) error
}

// Instructions are what the owner has said that no record shows yet.
type Instructions struct {
	Approvals []rules.Approval
	Notes     map[uint64]string // by the request's seq; never published
	LiftedAt  base.Time         // when the loss stop was lifted, or zero
	// EndBackoff is set while the advisor is backed off from, if what made it fail may have been mended.
	EndBackoff bool
	// Stopped, unless empty, says how the owner has stopped the desk.
	Stopped string
}

// Newest is when the owner last answered a request or lifted the loss stop, or zero.
func (in Instructions) Newest() base.Time {
	newest := in.LiftedAt
	for _, a := range in.Approvals {
		newest = max(newest, a.At)
	}
	return newest
}

// An Advisor is told nothing but the question. Its failure is an answer like any other.
type Advisor interface {
	Ask(ctx context.Context, q *rules.Question) rules.Answer
}

// A Sender appends records, and sends the trades that they announce.
type Sender interface {
	// Append appends a draft that has no order.
	Append(ctx context.Context, d Draft) error
	// Act appends what decide gives, and then sees its order through, if it still
	// has one. It calls decide again after each wait, and only the last draft counts.
	Act(ctx context.Context, decide func() (Draft, error)) (appended bool, err error)
}

// A Draft is a record that is ready to be appended.
type Draft struct {
	*rules.Decision
	Answer       *rules.Answer // nil unless the advisor was asked
	Abandoned    bool          // the answer was not used, through no fault of the advisor's
	Instructions Instructions  // those that the rules were given
}

// A Tip is the end of a desk's history.
type Tip struct {
	// The newest record; zero before the first.
	Seq         uint64
	Fingerprint base.Hash
	// Mandate is the fingerprint of the newest mandate that a record names.
	Mandate base.Hash
	// Decision is the newest that the rules made, which holds all that a look
	// carries on from. It is nil if every record came from elsewhere.
	Decision *rules.Decision
}

// A Look is one visit to a desk. It makes a record for each thing that is new.
type Look struct {
	Market  Market
	Store   Store
	Advisor Advisor
	Sender  Sender
	Now     func() base.Time
	// TryVault, if not nil, says why the vault would refuse a move that it has quoted, or gives "".
	TryVault func(ctx context.Context, move *rules.Move) (refusal string, err error)

	Rules       int64 // the version to decide by; zero means the newest
	Mandate     *record.Mandate
	Slot        base.Time
	Trigger     string
	PausedSince base.Time // the time of the last look, if looks were missed since
	Tip         Tip       // moves on with each record

	// Stopped says, once the look has ended, why it could not go on, or is empty.
	Stopped string
	// Withheld says why the look ended at a vault move, which it did not record, or is empty.
	Withheld string
	// Pinned is the time of the block that was read last.
	Pinned base.Time

	market *rules.Market // nil when the chain must be read again
}

// Run makes records until there is nothing new. Once ctx ends it starts no
// question and no trade. A trade that is on record goes on until inFlight ends.
func (l *Look) Run(ctx, inFlight context.Context) error {
	began := l.Now()
	for range mostRecords {
		if more, err := l.Step(ctx, inFlight); err != nil || !more || l.Now()-began >= Longest {
			return err
		}
	}
	return nil
}

// Step makes the next record, and reports whether there was one to make.
func (l *Look) Step(ctx, inFlight context.Context) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if l.market == nil || l.Now()-l.Pinned > freshFor {
		view, err := l.Market.Read(ctx, l.Mandate, l.Tip.Decision)
		if err != nil {
			return false, err
		}
		if l.market, l.Pinned, l.Stopped = view.Market, view.Time, view.Stopped; l.Stopped != "" {
			return false, nil
		}
	}
	instructions, err := l.Store.Instructions(ctx)
	if l.Stopped = instructions.Stopped; err != nil || l.Stopped != "" {
		return false, err
	}
	step, err := l.begin(ctx, instructions)
	if err != nil {
		return false, err
	}
	quotes, err := l.Market.Quote(ctx, step.QuoteCalls())
	if err != nil || !step.Choose(quotes) {
		return false, err
	}
	if l.Withheld, err = l.tryVault(ctx, step); err != nil || l.Withheld != "" {
		return false, err
	}
	if l.Tip.Mandate != l.Mandate.Fingerprint() {
		if err := l.Store.PutMandate(ctx, l.Mandate.Bytes()); err != nil {
			return false, err
		}
	}
	draft := Draft{Instructions: instructions}
	if q := step.Question(); q != nil {
		// The snapshot is committed before anyone sees it.
		if err := l.Store.PutSnapshot(ctx, q.Snapshot); err != nil {
			return false, err
		}
		if err := ctx.Err(); err != nil {
			return false, err
		}
		asking, cancel := transact.Outlast(ctx, answerGrace)
		defer cancel()
		answer := l.Advisor.Ask(asking, q)
		draft.Answer, draft.Abandoned = &answer, asking.Err() != nil
	}
	return true, l.commit(ctx, inFlight, step, draft)
}

// tryVault keeps a move that is bound to revert off the record. The rules cannot be told that
// it has no quote, since an audit holds each quote against the vault's own.
func (l *Look) tryVault(ctx context.Context, step *rules.Step) (string, error) {
	if l.TryVault == nil || step.Question() != nil {
		return "", nil
	}
	d := step.Finish(nil, l.Now())
	if move := d.Summary().Move; move != nil && move.InVault() && (d.Order != nil || d.Outcome == rules.OutcomeAsked) {
		return l.TryVault(ctx, move)
	}
	return "", nil
}

func (l *Look) begin(ctx context.Context, instructions Instructions) (*rules.Step, error) {
	in := rules.Look{
		Version: l.Rules, Market: l.market, Seq: l.Tip.Seq + 1, PrevHash: l.Tip.Fingerprint, Last: l.Tip.Decision,
		ScheduledFor: l.Slot, Trigger: l.Trigger, PausedSince: l.PausedSince,
		Approvals: instructions.Approvals, LiftLossStop: instructions.LiftedAt != 0, EndBackoff: instructions.EndBackoff,
	}
	if in.Last != nil && l.Mandate.Mode != "paper" {
		var err error
		if in.Actions, err = l.Market.Actions(ctx, in.Last.ActionsAfter()); err != nil {
			return nil, err
		}
	}
	return rules.Begin(in)
}
