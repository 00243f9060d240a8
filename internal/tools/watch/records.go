package watch

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

const (
	// retriesPerRound is how many files that stay absent are asked for again in one round.
	retriesPerRound = 2
	fetchesAtOnce   = 8
)

// checkRecords copies the files that the kept records name, and checks each record
// once, with them and without the chain: its rules are run again on its snapshot.
func (r *round) checkRecords(ctx context.Context) error {
	c := r.copy
	if r.site.Head.Desk.IsZero() && len(c.Open) == 0 && c.Checked == c.Head.Records {
		return nil
	}
	// A record that failed is first in the list, and stays so.
	var again []int64
	for tries := 0; len(c.Open) > 0 && tries < retriesPerRound; {
		open, err := r.checkEach(ctx, c.Open[:1])
		if err != nil {
			return err
		}
		delete(c.Private, archive.FileOf(c.Open[0]))
		c.Open, again, tries = c.Open[1:], append(again, open...), tries+len(open)
	}
	if r.Verdict == verify.Failed {
		c.Open = append(again, c.Open...)
	} else {
		c.Open = append(c.Open, again...)
	}
	if err := r.lookAgain(ctx); err != nil {
		return err
	}
	for c.Checked < c.Head.Records && r.Verdict != verify.Failed {
		r.progress("snapshots", c.Checked, c.Head.Records)
		seqs := span(c.Checked+1, min((archive.FileOf(c.Checked+1)+1)*archive.LinesPerFile, c.Head.Records))
		open, err := r.checkEach(ctx, seqs)
		if err != nil {
			return err
		}
		delete(c.Private, archive.FileOf(seqs[0]))
		c.Open, c.Checked = append(open, c.Open...), seqs[len(seqs)-1]
		if err := c.saveState(); err != nil {
			return err
		}
		// The site has gone down, or publishes none of these files.
		if len(open) == archive.LinesPerFile {
			break
		}
	}
	return errors.Join(c.surveyNew(), c.saveState())
}

// lookAgain finds what has changed among the files of the records that earlier rounds checked.
func (r *round) lookAgain(ctx context.Context) error {
	if err := r.copy.surveyNew(); err != nil || r.site.Head.Desk.IsZero() || r.Verdict == verify.Failed {
		return err
	}
	if err := r.recheckFiles(ctx); err != nil {
		return err
	}
	return r.lookForReveals(ctx)
}

func span(first, last int64) (seqs []int64) {
	for seq := first; seq <= last; seq++ {
		seqs = append(seqs, seq)
	}
	return seqs
}

// checkEach checks some records of one file, and gives those that did not pass, the failed ones first.
func (r *round) checkEach(ctx context.Context, seqs []int64) (open []int64, err error) {
	lines, err := r.copy.records(archive.FileOf(seqs[0]))
	if err != nil {
		return nil, err
	}
	found := make([]Round, len(seqs))
	checks, ctx := errgroup.WithContext(ctx)
	checks.SetLimit(fetchesAtOnce)
	for i, seq := range seqs {
		checks.Go(func() error { return r.checkRecord(ctx, lines[(seq-1)%archive.LinesPerFile], &found[i]) })
	}
	if err := checks.Wait(); err != nil {
		return nil, err
	}
	for _, verdict := range []verify.Verdict{verify.Failed, verify.Inconclusive} {
		for i, f := range found {
			if f.Verdict == verdict {
				open = append(open, seqs[i])
				r.worsen(verdict, "Record %d: %s", seqs[i], f.Summary)
			}
		}
	}
	return open, nil
}

func (r *round) checkRecord(ctx context.Context, line []byte, found *Round) error {
	rec, err := record.Parse(line)
	if err != nil {
		found.worsen(verify.Inconclusive, "%v.", err)
		return nil
	}
	t := taker{round: r, found: found}
	shown := t.takeAll(ctx, rec)
	if t.err != nil {
		return t.err
	}
	if _, err := r.takeSignature(ctx, rec); err != nil && !isSiteError(err) {
		return err
	}
	report, err := verify.Check(ctx, line, verify.Options{Shown: shown})
	if err == nil && report.Verdict == verify.Failed {
		found.worsen(verify.Failed, "%s", report.Summary)
	}
	return err
}
