package watch

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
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
		c.Open, again, tries = c.Open[1:], append(again, open...), tries+len(open)
	}
	if r.Verdict == verify.Failed {
		c.Open = append(again, c.Open...)
	} else {
		c.Open = append(c.Open, again...)
	}
	if err := r.lookForReveals(ctx); err != nil {
		return err
	}
	for c.Checked < c.Head.Records && r.Verdict != verify.Failed {
		r.progress("snapshots", c.Checked, c.Head.Records)
		seqs := span(c.Checked+1, min((archive.FileOf(c.Checked+1)+1)*archive.LinesPerFile, c.Head.Records))
		open, err := r.checkEach(ctx, seqs)
		if err != nil {
			return err
		}
		c.Open, c.Checked = append(open, c.Open...), seqs[len(seqs)-1]
		if err := c.saveState(); err != nil {
			return err
		}
		// The site has gone down, or publishes none of these files.
		if len(open) == archive.LinesPerFile {
			break
		}
	}
	return c.saveState()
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
	f := namedFiles{round: r, found: found, seq: rec.Seq}
	var shown archive.Shown
	if rec.HasSnapshot {
		shown.Snapshot = f.take(ctx, archive.SnapshotPath(rec.Snapshot), hasSHA256(rec.Snapshot), func() ([]byte, error) { return r.site.Folder.Snapshot(ctx, rec) })
	}
	if rec.HasMandate {
		shown.Mandate = f.take(ctx, archive.MandatePath(rec.Mandate), hasFingerprint(rec.Mandate), func() ([]byte, error) { return r.site.Folder.Mandate(ctx, rec) })
	}
	for _, file := range rec.Files() {
		if body := f.takeBody(ctx, file.SHA256, file.Salted); file.Salted && body != nil {
			if content, ok := archive.SaltedContent(body); ok {
				f.takeBody(ctx, content, false)
			}
		}
	}
	if f.err != nil {
		return f.err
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

func hasSHA256(want base.Hash) func([]byte) bool {
	return func(data []byte) bool { return base.SHA256(data) == want }
}

func hasFingerprint(want base.Hash) func([]byte) bool {
	return func(saved []byte) bool {
		data, _ := canon.Decode(saved)
		v, err := canon.Parse(data)
		return err == nil && base.Keccak(v.Bytes()) == want
	}
}

// namedFiles takes the files that one record names into the copy.
type namedFiles struct {
	*round
	found *Round
	seq   int64
	err   error // of the local disk, or the context's
}

// take gives a file that is named by its hash, from the copy or else from the site, or nil.
func (f *namedFiles) take(ctx context.Context, name string, isRight func([]byte) bool, fetch func() ([]byte, error)) []byte {
	if data, err := os.ReadFile(f.copy.path(name)); err == nil && isRight(data) {
		return data
	}
	if f.site.Head.Desk.IsZero() {
		f.found.worsen(verify.Inconclusive, "The copy lacks %s.", name)
		return nil
	}
	data, err := fetch()
	switch {
	case err != nil || data == nil:
		if f.err = errors.Join(f.err, ctx.Err()); err != nil {
			f.found.worsen(verify.Inconclusive, "A file that it names could not be fetched, which is no sign of a fault: %v.", err)
		}
	case isRight(data):
		f.err = errors.Join(f.err, writeFile(f.copy.path(name), data))
		return data
	default:
		dir, err := f.keepEvidence("changed", f.seq, data, func(dir string) error { return writeFile(filepath.Join(dir, name), data) })
		f.err = errors.Join(f.err, err)
		f.found.worsen(verify.Failed, "The site's %s is not the file that the record names. What the site gave is in %s.", name, dir)
	}
	return nil
}

// takeBody takes a file of a version 4 record. A salt file that is not published is withheld, and not missing.
func (f *namedFiles) takeBody(ctx context.Context, hash base.Hash, mayBeWithheld bool) []byte {
	return f.take(ctx, archive.BodyPath(hash), hasSHA256(hash), func() ([]byte, error) {
		data, err := f.site.Folder.Body(ctx, hash)
		if err != nil && mayBeWithheld {
			return nil, nil
		}
		return data, err
	})
}

// lookForReveals tries a few records with withheld files, of one records file at
// random. Files are mostly revealed together, so after one that has come it tries all the rest.
func (r *round) lookForReveals(ctx context.Context) error {
	if r.copy.Checked == 0 || r.site.Head.Desk.IsZero() || r.Verdict == verify.Failed {
		return nil
	}
	k := rand.Int64N(archive.FileOf(r.copy.Checked) + 1) //nolint:gosec // no secret
	withheld, err := r.withheld(k)
	if err != nil || len(withheld) == 0 {
		return err
	}
	rand.Shuffle(len(withheld), func(i, j int) { withheld[i], withheld[j] = withheld[j], withheld[i] })
	tried := min(retriesPerRound, len(withheld))
	for _, seqs := range [][]int64{withheld[:tried], withheld[tried:]} {
		if len(seqs) == 0 {
			break
		}
		open, err := r.checkEach(ctx, seqs)
		if err != nil {
			return err
		}
		r.copy.Open = append(open, r.copy.Open...)
		if left, err := r.withheld(k); err != nil || len(left) == len(withheld) {
			return err
		}
	}
	return nil
}

// withheld gives those checked records of a file that have a private file which the copy lacks.
func (r *round) withheld(k int64) (seqs []int64, err error) {
	lines, err := r.copy.records(k)
	for i, line := range lines {
		seq := k*archive.LinesPerFile + int64(i) + 1
		if rec, bad := record.Parse(line); bad == nil && seq <= r.copy.Checked && !slices.Contains(r.copy.Open, seq) && r.copy.lacksPrivateFile(rec) {
			seqs = append(seqs, seq)
		}
	}
	return seqs, err
}

func (c *localCopy) lacksPrivateFile(rec *record.Record) bool {
	return slices.ContainsFunc(rec.Files(), func(file record.File) bool {
		_, err := os.Stat(c.path(archive.BodyPath(file.SHA256)))
		return file.Salted && err != nil
	})
}
