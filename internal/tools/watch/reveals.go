package watch

import (
	"context"
	"maps"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/sealbook/sealbook/server/view"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

// A tally counts the private files that some records name.
type tally struct{ Withheld, Revealed int }

// privateRecords are those checked records of a file that have a private file which the copy lacks, or holds.
type privateRecords struct{ withheld, revealed []int64 }

// checkedRecords gives those records of a file that checkRecords has come to.
func (c *localCopy) checkedRecords(k int64) (records []*record.Record, err error) {
	lines, err := c.records(k)
	for _, line := range lines {
		if rec, bad := record.Parse(line); bad == nil && rec.Seq <= c.Checked {
			records = append(records, rec)
		}
	}
	return records, err
}

func (c *localCopy) tallyOf(rec *record.Record) (count tally) {
	for _, file := range rec.Files() {
		if !file.Salted {
			continue
		}
		if _, err := os.Stat(c.path(archive.BodyPath(file.SHA256))); err == nil {
			count.Revealed++
		} else {
			count.Withheld++
		}
	}
	return count
}

// survey looks at which private files of a records file the copy has, and brings its tally up to date.
func (c *localCopy) survey(k int64) (found privateRecords, err error) {
	records, err := c.checkedRecords(k)
	if err != nil {
		return found, err
	}
	var count tally
	for _, rec := range records {
		own := c.tallyOf(rec)
		count = tally{count.Withheld + own.Withheld, count.Revealed + own.Revealed}
		if own.Withheld > 0 {
			found.withheld = append(found.withheld, rec.Seq)
		}
		if own.Revealed > 0 {
			found.revealed = append(found.revealed, rec.Seq)
		}
	}
	c.Private[k] = count
	return found, nil
}

// surveyNew tallies each checked records file that has no tally yet.
func (c *localCopy) surveyNew() error {
	for k := int64(0); k*archive.LinesPerFile < c.Checked; k++ {
		if _, done := c.Private[k]; done {
			continue
		} else if _, err := c.survey(k); err != nil {
			return err
		}
	}
	return nil
}

// filesWhere gives the numbers of the records files whose tally passes a test, in order.
func (c *localCopy) filesWhere(test func(tally) bool) []int64 {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Private)), func(k int64) bool { return !test(c.Private[k]) })
}

// withheldFiles counts the private files that the copy lacks.
func (c *localCopy) withheldFiles() (n int64) {
	for _, count := range c.Private {
		n += int64(count.Withheld)
	}
	return n
}

// pick gives up to n of the items, at random, so that the site cannot foresee them.
func pick[T any](items []T, n int) []T {
	items = slices.Clone(items)
	rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items[:min(n, len(items))]
}

// lookForReveals tries the oldest and the newest records file with withheld files, and one
// more. Files are mostly revealed together, so once any has come it tries all the others.
func (r *round) lookForReveals(ctx context.Context) error {
	files := r.copy.filesWhere(func(t tally) bool { return t.Withheld > 0 })
	if len(files) == 0 {
		return nil
	}
	first := slices.Compact(slices.Sorted(slices.Values(append(pick(files, 1), files[0], files[len(files)-1]))))
	rest := slices.DeleteFunc(files, func(k int64) bool { return slices.Contains(first, k) })
	before := r.copy.withheldFiles()
	for _, files := range [][]int64{first, rest} {
		for i, k := range files {
			r.progress("reveals", int64(i), int64(len(files)))
			if err := r.takeReveals(ctx, k); err != nil || r.Verdict == verify.Failed {
				return err
			}
		}
		if r.copy.withheldFiles() == before {
			return nil
		}
	}
	// Without its summary, the copy's pages are all made again.
	return os.RemoveAll(r.copy.path(view.SummaryPath))
}

// takeReveals tries the records of one file that the site's journal calls revealed. The journal is
// only a hint, so it tries two others as well, and if either has come, all the rest.
func (r *round) takeReveals(ctx context.Context, k int64) error {
	found, err := r.copy.survey(k)
	if err != nil {
		return err
	}
	hints := r.journalHints(ctx, k)
	var hinted, others []int64
	for _, seq := range pick(found.withheld, archive.LinesPerFile) {
		if withheld, listed := hints[seq]; listed && !withheld {
			hinted = append(hinted, seq)
		} else {
			others = append(others, seq)
		}
	}
	if _, err := r.tryReveals(ctx, k, hinted); err != nil {
		return err
	}
	tried := min(retriesPerRound, len(others))
	if came, err := r.tryReveals(ctx, k, others[:tried]); err != nil || !came {
		return err
	}
	_, err = r.tryReveals(ctx, k, others[tried:])
	return err
}

// tryReveals checks some records of a file again, and reports whether any of their files has come.
func (r *round) tryReveals(ctx context.Context, k int64, seqs []int64) (came bool, err error) {
	c, before := r.copy, r.copy.Private[k]
	if seqs = slices.DeleteFunc(slices.Clone(seqs), func(seq int64) bool { return slices.Contains(c.Open, seq) }); len(seqs) == 0 {
		return false, nil
	}
	open, err := r.checkEach(ctx, seqs)
	if c.Open = append(open, c.Open...); err == nil {
		_, err = c.survey(k)
	}
	return c.Private[k] != before, err
}

// journalHints is whether each record of a file has a withheld file, by the site's own word, or empty.
func (r *round) journalHints(ctx context.Context, k int64) map[int64]bool {
	data, _ := r.Files.Fetch(ctx, r.site.Folder.Locate(view.JournalPath(k)), archive.MaxFileSize)
	journal, _ := canon.Parse(data)
	hints := map[int64]bool{}
	for _, row := range journal.Get("rows").Items() {
		if seq, ok := row.Get("seq").Int(); ok && row.Has("withheld") {
			hints[seq] = row.Get("withheld").Bool()
		}
	}
	return hints
}
