package verify

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/target"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/explain"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// An auditor is the state of one audit.
type auditor struct {
	*run
	report     *AuditReport
	published  evidence.Published
	history    judge.History
	statement  auditedStatement
	sampler    *sampler // nil unless there is a sample
	claim      *judge.Claim
	conclusion explain.Conclusion
	files      fileQueue
	answers    judge.Answers
	// onFiles, if set, is given each record that has files, in order, with their contents.
	onFiles func(*record.Record, []judge.ComparedBody)
}

// Audit judges a desk's whole history. location is a URL, or a path with forward
// slashes: that of the desk's folder data/<desk>, of its agent page, or of a site
// that has one desk or has o.Desk. The error is an *InputError, the context's, or
// that of Options.Scan: all else is a verdict.
func Audit(ctx context.Context, location string, o Options) (*AuditReport, error) {
	a, err := newAuditor(o)
	if err != nil {
		return nil, err
	}
	if err := a.auditAt(ctx, location); err != nil {
		return nil, err
	}
	return a.report, nil
}

func newAuditor(o Options) (a *auditor, err error) {
	o.Deep = o.Deep || o.Sample > 0
	a = &auditor{report: &AuditReport{Deep: o.Deep, RecordsOnly: o.RecordsOnly}}
	if a.run, err = newRun(o, &a.report.Findings); err != nil {
		return nil, err
	}
	switch {
	case o.Files == nil:
		return nil, errNoFiles
	case o.Deep && o.RecordsOnly:
		return nil, inputError("a deep or sampled audit reads the files, so it cannot be of the records only")
	case o.Deep:
		a.history.Named, a.history.Deep = new(judge.NamedFiles), new(judge.Deep)
	case !o.RecordsOnly:
		a.history.Named = new(judge.NamedFiles)
	}
	if o.Expect != "" {
		kept, err := parseHash(o.Expect)
		if err != nil {
			return nil, inputError("expect: " + err.Error())
		}
		a.history.Kept = &kept
	}
	a.sampler, err = newSampler(o.Sample, o.Random)
	return a, err
}

// auditAt finishes the report, unless it gives one of the errors of [Audit].
func (a *auditor) auditAt(ctx context.Context, location string) error {
	var want base.Address
	if len(a.expected) > 0 {
		want = a.expected[0]
	}
	found, err := target.Open(ctx, a.Files, location, want)
	a.expect(found.Place)
	a.published = evidence.Published{Folder: found.Folder, Head: found.Head}
	if err = classify(ctx, err); evidence.IsMissing(err) {
		a.step(judge.Files, missing(err))
	} else if err != nil {
		return err
	} else if err := a.audit(ctx); err != nil {
		return err
	}
	a.finish()
	return nil
}

// Scan does the part of an audit that needs no other file: it fetches one file
// of records, and validates and hashes its first lines. Its result, failures
// included, is only for [Options.Scan] in the same build of this package. It
// keeps nothing of the file.
func Scan(ctx context.Context, files archive.Fetcher, location string, lines int) []byte {
	return evidence.Scan(ctx, files, location, lines)
}

func (a *auditor) audit(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p, h := &a.published, &a.history
	a.report.ChainID, a.report.Desk = p.Head.ChainID, p.Head.Desk
	a.offer(p.Head.RPC)

	contract := a.readContract(ctx)
	scanner := evidence.Scanner{Parallel: a.Parallel, KeepRecords: !a.RecordsOnly, Delegate: a.Scan}
	if a.Parallel < 1 {
		scanner.Parallel = 4
	}
	files := scanner.Start(ctx, p.Folder, p.Head.Records)
	seals, err := p.AllSeals(ctx)
	if err = classify(ctx, err); evidence.IsMissing(err) {
		h.Note(judge.Files, 0, missing(err))
	} else if err != nil {
		return err
	}
	h.Head, h.Seals, h.Expected = p.Head, seals, a.expected
	if contract != nil {
		a.readActions(ctx, contract)
	}
	if a.Deep && h.Actions != nil {
		a.readStatement(ctx)
	}
	h.Start()
	if err := a.addRecords(ctx, files); err != nil {
		return err
	}
	a.compareVaultMoves(ctx)
	a.addUnrecorded(ctx, h.End())
	if a.report.ChainID, a.report.Desk = h.ChainID, h.Desk; h.SealedThrough > 0 {
		a.claim = judge.ClaimOf(p.Record(ctx, h.SealedThrough, h.SealedFingerprint))
	}

	// The summary speaks of the first bad record.
	a.outcome.Worst.Worsen(h.FirstFault)
	for step := judge.Files; step < judge.StepCount; step++ {
		if found, ok := h.Outcome(step); ok {
			a.step(step, found)
		}
	}
	return ctx.Err()
}

// readContract gives nil unless every RPC answers and agrees. A live desk may act
// between the reading of head.json and of the chain, so both are read again until
// they stand still.
func (a *auditor) readContract(ctx context.Context) (contract *evidence.Contract) {
	const rounds = 3
	p, err := &a.published, a.connect(true)
	for round := 1; err == nil; round++ {
		if contract, err = a.chain.Contract(ctx, p.Head.Desk); err != nil {
			break
		}
		if seq := int64(contract.Seq); round == rounds || seq <= p.Head.Seals || !p.CatchUp(ctx, seq, a.Transport.Wait) || p.Head.Seals <= seq {
			break
		}
	}
	a.stepChain(judge.Events, err)
	return contract
}

func (a *auditor) readActions(ctx context.Context, contract *evidence.Contract) {
	a.report.Actions = int64(contract.Seq)
	actions, err := a.chain.Actions(ctx, contract, a.history.Seals, a.Deep, func(found int64) { a.progress("chain", found, a.report.Actions) })
	switch a.history.Actions = actions; {
	case err != nil:
		a.step(judge.Events, judge.Inconclusive.With(err))
		a.reachable = !errors.Is(err, evm.ErrUnreachable)
	case !contract.Exists:
		a.step(judge.Events, judge.Skipped.With(judge.AllActions{Contract: contract}))
	default:
		a.step(judge.Events, judge.Passed.With(judge.AllActions{Contract: contract}))
		a.step(judge.Code, judge.Recognition(actions.Recognition))
	}
}

func (a *auditor) progress(phase string, done, total int64) {
	if a.OnProgress != nil {
		a.OnProgress(Progress{phase, done, total})
	}
}

// addRecords adds the records and their files to the history, in order.
func (a *auditor) addRecords(ctx context.Context, files <-chan chan evidence.ScannedFile) error {
	total := a.history.Head.Records
	a.progress("records", 0, total)
	file, absent := int64(0), 0
	for result := range files {
		scanned := <-result
		if ctx.Err() != nil {
			return ctx.Err()
		} else if scanned.Err != nil {
			return scanned.Err
		}
		first := file*archive.LinesPerFile + 1
		whole, err := a.addScan(scanned.Scan, first, archive.LinesIn(file, total))
		// What was read from the chain is about the desk that head.json names.
		a.reachable = a.reachable && a.history.IsHeadsDesk()
		a.resolvePending(ctx)
		if err == nil && a.Deep {
			err = a.addDecisions(ctx, scanned.Records, first, whole)
		} else if err == nil {
			err = a.queueFiles(ctx, scanned.Records, first)
		}
		if err != nil {
			return err
		}
		file, absent = file+1, absent+1
		if len(a.files.reads) == 0 {
			a.progress("records", min(file*archive.LinesPerFile, total), total)
		}
		if whole {
			absent = 0
		} else if absent == evidence.MaxMissing {
			break
		}
	}
	for len(a.files.reads) > 0 {
		if err := a.takeFiles(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

var errScan = errors.New("Options.Scan gave something other than what Scan gives")

func (a *auditor) addScan(scan []byte, first int64, lines int) (whole bool, err error) {
	seq := first
	for entry := range evidence.Entries(scan) {
		switch entry.Kind {
		case evidence.EntryDamaged:
			return false, errScan
		case evidence.EntryTooLarge:
			return false, inputError(entry.Message)
		}
		if a.history.Add(entry, seq); entry.Kind == evidence.EntryMissing {
			return false, nil
		}
		seq++
	}
	if seq-first != int64(lines) {
		return false, errScan
	}
	return true, nil
}

// resolvePending looks for the block of each record that gives a false account of the contract.
func (a *auditor) resolvePending(ctx context.Context) {
	h := &a.history
	for _, pending := range h.Pending {
		// After a fault in an earlier record, nothing rests on the answer.
		canonical := h.FirstBad != 0 && h.FirstBad <= pending.Seq
		if !canonical {
			r := a.published.Record(ctx, pending.Seq, pending.Fingerprint)
			canonical = r != nil && a.hasBlock(ctx, judge.QuotedBlock(r))
		}
		h.Resolve(pending, canonical)
	}
	h.Pending = nil
}

func (a *auditor) compareVaultMoves(ctx context.Context) {
	h := &a.history
	if len(h.VaultMoves) == 0 {
		return
	}
	tokens, err := a.chain.VaultTokens(ctx, h.Desk)
	for _, move := range h.VaultMoves {
		h.Note(judge.Trades, move.Seq, move.Compare(tokens, err))
	}
}

func (a *auditor) finish() {
	r, h := a.report, &a.history
	r.Records, r.SealedThrough, r.SealedFingerprint, r.FirstBad = h.Records, h.SealedThrough, h.SealedFingerprint, h.FirstBad
	r.Unsealed, r.Unrecorded, r.NotShown, r.Suspect, r.Claim = h.Unsealed, h.Unrecorded, h.NotShown, h.Suspect, (*Claim)(a.claim)
	if h.Named != nil {
		r.Withheld = h.Named.Withheld
	}
	if a.Sample > 0 {
		r.Sample = &Sample{int64(a.Sample), h.Deep.Compared}
	}
	a.outcome.Sealed, a.outcome.Recognised = h.SealedThrough > 0, h.Actions != nil && h.Actions.Recognition.Recognised()
	a.conclusion = explain.Audit(a.outcome, h, a.claim)
	a.concludeStatement(&a.conclusion)
	a.concludeAnswers(&a.conclusion)
	a.conclude(a.conclusion)
	r.BalancesChecked = r.Verdict == Verified && h.BalancesChecked()
}
