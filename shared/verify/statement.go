package verify

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/statement"
	"github.com/sealbook/sealbook/shared/verify/internal/explain"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// auditedStatement is what a deep audit keeps of the desk's past on the chain.
type auditedStatement struct {
	past *history.Reader // nil if the chain could not be read
	// A record may name tokens and feeds that the statement does not read.
	ledgers map[base.Address]read[*history.Ledger]
	feeds   map[base.Address]read[*history.Feed]
	outage  error
	// leftOut is why the statement found the RPCs' logs incomplete, or nil.
	leftOut error
	returns judge.Returns
}

type read[T any] struct {
	value T
	err   error
}

// maxContracts bounds the tokens, and the feeds, that records can make an audit read.
const maxContracts = 256

var errTooManyContracts = errors.New("the records name too many tokens or feeds to read them all")

// readOnce remembers what a read gave, or why it gave nothing. After an outage it reads no more.
func readOnce[T any](s *auditedStatement, known map[base.Address]read[T], address base.Address, get func() (T, error)) (T, error) {
	r, ok := known[address]
	switch {
	case ok:
	case s.outage != nil:
		r.err = s.outage
	case len(known) >= maxContracts:
		r.err = errTooManyContracts
	default:
		if r.value, r.err = get(); history.Interrupts(r.err) {
			s.outage = r.err
		}
		known[address] = r
	}
	return r.value, r.err
}

// readStatement runs once in a deep audit, after the desk's actions are read and before the first record.
func (a *auditor) readStatement(ctx context.Context) {
	actions, s := a.history.Actions, &a.statement
	s.past = history.NewReader(a.chain.Set, actions.Address)
	s.ledgers, s.feeds = map[base.Address]read[*history.Ledger]{}, map[base.Address]read[*history.Feed]{}
	if !actions.Exists || actions.Recognition.Shijima {
		a.step(judge.Statement, judge.Skipped.With(judge.NotOurDesk{}))
		return
	}
	for i, t := range actions.Times {
		if t != 0 {
			s.past.SetTime(actions.Events[i].BlockNumber, t)
		}
	}
	made, err := statement.ReadFrom(ctx, s.past, func(p statement.Progress) { a.progress(p.Phase, p.Done, p.Total) })
	switch s.leftOut = s.past.LeftOut(); {
	case history.Interrupts(err):
		s.outage = err
		a.step(judge.Statement, judge.Inconclusive.With(err))
	case made.Verdict != statement.Verified:
		a.step(judge.Statement, judge.Unchecked.With(judge.NoStatement{Why: made.Summary}))
	default:
		a.report.Statement = made
		a.step(judge.Statement, judge.Passed.With(judge.StatementMade{Block: made.Block}))
	}
}

// compareWithStatement is given every record in order. A fault counts only if the chain has the record's block.
func (a *auditor) compareWithStatement(ctx context.Context, d *judge.Decision) (balances, feeds judge.Finding) {
	s, h := &a.statement, &a.history
	s.returns.Add(d, h.SealedThrough)
	if d.Rerun == nil || d.Block == nil {
		return balances, feeds
	}
	held, answers := d.Rerun.Quoted()
	for _, balance := range held {
		balances.Worsen(a.compareQuoted(ctx, d, func() (judge.Finding, evm.Header, error) {
			ledger, err := readOnce(s, s.ledgers, balance.Token, func() (*history.Ledger, error) { return s.past.Ledger(ctx, balance.Token) })
			if err != nil {
				return judge.Finding{}, evm.Header{}, err
			}
			// Logs that cancel, such as a purchase and its sale, add up just as well when all are left out.
			found := d.CompareBalance(balance, ledger)
			if found.Grade == judge.Failed && s.leftOut != nil {
				return judge.Finding{}, evm.Header{}, s.leftOut
			}
			return found, ledger.Through, nil
		}))
	}
	for _, answer := range answers {
		feeds.Worsen(a.compareQuoted(ctx, d, func() (judge.Finding, evm.Header, error) {
			feed, err := readOnce(s, s.feeds, answer.Feed, func() (*history.Feed, error) { return s.past.Feed(ctx, answer.Feed, d.Block.Time) })
			if err != nil {
				return judge.Finding{}, evm.Header{}, err
			}
			return d.CompareAnswer(answer, feed), feed.Through, nil
		}))
	}
	return balances, feeds
}

// compareQuoted judges one fact. compare also gives the block up to which its evidence was read.
func (a *auditor) compareQuoted(ctx context.Context, d *judge.Decision, compare func() (judge.Finding, evm.Header, error)) judge.Finding {
	s, h := &a.statement, &a.history
	switch {
	// An archive RPC has shown more than logs and rounds can.
	case d.Facts.State.Grade == judge.Passed:
		return judge.Finding{Grade: judge.Passed}
	case s.past == nil || h.Actions == nil:
		return judge.Unchecked.With(judge.ChainUnread)
	}
	found, through, err := compare()
	// After a fault in an earlier record, nothing rests on this one, and confirming it would cost calls.
	if found.Grade == judge.Failed && h.FirstBad != 0 && h.FirstBad < d.Record.Seq {
		return judge.Finding{}
	} else if found.Grade == judge.Failed && s.outage == nil {
		if err = s.past.Confirm(ctx, through); history.Interrupts(err) {
			s.outage = err
		}
	} else if found.Grade == judge.Failed {
		err = s.outage
	}
	if history.Interrupts(err) {
		return judge.Inconclusive.With(err)
	} else if err != nil {
		return judge.Unchecked.With(err)
	}
	return found
}

// concludeStatement adds the caveats that come of the statement.
func (a *auditor) concludeStatement(c *explain.Conclusion) {
	if a.history.Actions == nil {
		a.report.Statement = nil // it is of another desk than the records
	}
	made := a.report.Statement
	if made != nil && a.history.SealedThrough == 0 {
		made.Untie()
	}
	compared := a.statement.returns.Compare(a.history.SealedThrough, made)
	if made != nil {
		made.Earlier = compared.Earlier
	}
	if a.outcome.Worst.Grade != judge.Failed {
		c.Statement(made, compared)
	}
}

func statementValue(s *statement.Statement) (v canon.Value) {
	if s != nil {
		v, _ = canon.Parse(s.JSON())
	}
	return v
}
