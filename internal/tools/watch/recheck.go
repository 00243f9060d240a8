package watch

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

const (
	// How many records of one file have their files asked for again in a round, of those with revealed files and of all.
	revealedPerRound, othersPerRound = 4, 2
	// maxLapsed bounds the records that are asked after in every round.
	maxLapsed = 8
)

// recheckFiles asks the site again for some of the files that the copy has, since it may
// have taken back what it revealed, or changed an old answer. A record whose files
// have lapsed so is asked after in every round, until they are back.
func (r *round) recheckFiles(ctx context.Context) error {
	c := r.copy
	seqs := slices.Clone(c.Lapsed)
	for _, k := range pick(c.filesWhere(func(t tally) bool { return t.Revealed > 0 }), 1) {
		found, err := c.survey(k)
		if err != nil {
			return err
		}
		hints := r.journalHints(ctx, k)
		admitted := slices.DeleteFunc(slices.Clone(found.revealed), func(seq int64) bool { return !hints[seq] || slices.Contains(found.withheld, seq) })
		seqs = slices.Concat(seqs, pick(admitted, revealedPerRound), pick(found.revealed, revealedPerRound))
	}
	for _, k := range pick(c.filesWhere(func(tally) bool { return true }), 1) {
		seqs = append(seqs, pick(span(k*archive.LinesPerFile+1, min((k+1)*archive.LinesPerFile, c.Checked)), othersPerRound)...)
	}
	var lapsed []int64
	for i, seq := range seqs {
		if slices.Contains(seqs[:i], seq) || len(lapsed) == maxLapsed {
			continue
		}
		rec, err := c.record(seq)
		if err != nil {
			continue // checkRecord has said so
		}
		if served, err := r.recheck(ctx, rec); err != nil {
			return err
		} else if !served {
			lapsed = append(lapsed, seq)
		}
	}
	c.Lapsed = lapsed
	return nil
}

// recheck reports whether the site still serves all that the copy has of a record's files.
func (r *round) recheck(ctx context.Context, rec *record.Record) (served bool, err error) {
	t := taker{round: r, found: new(Round)}
	for _, file := range r.heldFiles(rec) {
		_, err := t.fetch(ctx, file)
		switch {
		case errors.Is(err, archive.ErrMissing) || errors.Is(err, archive.StatusError(http.StatusForbidden)):
			t.found.worsen(verify.Inconclusive, "The site no longer serves %s, which it once published. The copy has it.", file.path)
			if r.takenBack == 0 {
				r.takenBack = rec.Seq
			}
		case err != nil:
			t.found.worsen(verify.Inconclusive, "A file that it names could not be fetched again, which is no sign of a fault: %v.", err)
		}
	}
	r.worsen(t.found.Verdict, "Record %d: %s", rec.Seq, t.found.Summary)
	return t.found.Verdict == "", t.err
}

// heldFiles are the snapshot and the bodies of a record that the site has been seen to publish.
func (r *round) heldFiles(rec *record.Record) (files []namedFile) {
	if slices.Contains(r.copy.Open, rec.Seq) {
		return nil
	}
	if rec.HasSnapshot {
		files = append(files, r.snapshotFile(rec))
	}
	for _, named := range rec.Files() {
		file := r.bodyFile(rec.Seq, named.SHA256, named.Salted)
		if !named.Salted {
			files = append(files, file)
		} else if content, ok := archive.SaltedContent(r.kept(file)); ok {
			files = append(files, file, r.bodyFile(rec.Seq, content, false))
		}
	}
	return files
}
