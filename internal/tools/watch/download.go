package watch

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"sort"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

func (r *round) siteLines(ctx context.Context, name string, count int) ([][]byte, error) {
	return archive.ReadLines(ctx, r.Files, r.site.Folder.Locate(name), count)
}

// mendCopy replaces each file that has been damaged on this machine, if the site
// still has what was kept. It reports whether the copy is whole.
func (r *round) mendCopy(ctx context.Context) (whole bool, err error) {
	if whole, err := r.proveAdopted(ctx); !whole {
		return false, err
	}
	for name, count := range linesOf(r.copy.Head) {
		if _, err := r.copy.read(name); err == nil {
			continue
		} else if !errors.Is(err, errDamaged) {
			return false, err
		}
		lines, err := r.siteLines(ctx, name, count)
		// A seals file holds only hints, which may change.
		if isSeals := name[0] == archive.SealsPath(0)[0]; err != nil || !isSeals && digestOf(joinLines(lines)) != r.copy.Files[name] {
			r.sayDamaged(name)
			return false, nil
		}
		if err := r.copy.keep(name, lines); err != nil {
			return false, err
		}
		r.warn("The kept file %s was damaged on this machine, and has been fetched again.", r.copy.path(name))
	}
	return true, nil
}

func (r *round) sayDamaged(name string) {
	r.Verdict = ""
	r.worsen(verify.Inconclusive, "The kept file %s is damaged on this machine, and the site does not give back what it held."+
		" Restore it from a backup, or watch into a new folder.", r.copy.path(name))
}

// download compares the newest records file that both sides have, and an older one at
// random. If the site has all that the copy has, and is whole, it makes r.next of the rest.
func (r *round) download(ctx context.Context) error {
	head, kept := r.site.Head, r.copy.Head
	if head.Desk.IsZero() {
		return nil
	}
	next := update{Head: head, copy: r.copy, staged: map[string]digest{}}
	newest := archive.FileOf(max(min(head.Records, kept.Records), 1))
	whole := true
	if newest > 0 {
		_, ok, err := r.compare(ctx, rand.Int64N(newest)) //nolint:gosec // the site cannot foresee the runtime's generator
		if err != nil {
			return err
		}
		whole = ok
	}
	for k := newest; k*archive.LinesPerFile < head.Records; k++ {
		r.progress("download", k*archive.LinesPerFile, head.Records)
		lines, ok, err := r.compare(ctx, k)
		if err == nil && ok && head.Records > kept.Records {
			err = next.stage(archive.RecordsPath(k), lines)
		}
		if err != nil || !ok {
			return err
		}
	}
	if head.Records < kept.Records {
		r.worsen(verify.Inconclusive, "The site shows %d records, and the copy has %d. An old copy on a host looks like this, so it is no sign of a fault.", head.Records, kept.Records)
		return nil
	}
	// The newest seals may have been reorganised since the last round.
	ok, err := r.stageSeals(ctx, next, archive.FileOf(max(min(head.Seals, kept.Seals), 1)))
	if whole && ok {
		r.next = next
	}
	return err
}

func (r *round) stageSeals(ctx context.Context, next update, first int64) (ok bool, err error) {
	for k := first; k*archive.LinesPerFile < next.Seals; k++ {
		lines, err := r.siteLines(ctx, archive.SealsPath(k), archive.LinesIn(k, next.Seals))
		if err != nil {
			r.unreadable(err)
			return false, nil
		}
		if err := next.stage(archive.SealsPath(k), lines); err != nil {
			return false, err
		}
	}
	return true, nil
}

// A filePair is one records file as it was kept and as it is published.
type filePair struct {
	number          int64
	kept, published [][]byte
	unreadable      error // why published is short
}

func (r *round) readPair(ctx context.Context, k int64) (p filePair, err error) {
	p.number = k
	p.published, p.unreadable = r.siteLines(ctx, archive.RecordsPath(k), archive.LinesIn(k, r.site.Head.Records))
	p.kept, err = r.copy.records(k)
	return p, err
}

// difference is the index of the first line whose two versions are not the same record, or -1.
func (p filePair) difference() int {
	for i := range min(len(p.kept), len(p.published)) {
		if !sameRecord(p.kept[i], p.published[i]) {
			return i
		}
	}
	return -1
}

// sameRecord goes by the fingerprint, so that saving a file in another way is no rewrite.
func sameRecord(kept, published []byte) bool {
	if bytes.Equal(kept, published) {
		return true
	}
	a, badKept := record.Parse(kept)
	b, badPublished := record.Parse(published)
	return badKept == nil && badPublished == nil && a.Fingerprint == b.Fingerprint
}

// compare gives a file's kept lines and then the site's further ones. ok is false if the site's differ or fall short.
func (r *round) compare(ctx context.Context, k int64) (lines [][]byte, ok bool, err error) {
	pair, err := r.readPair(ctx, k)
	switch {
	case err != nil:
		return nil, false, err
	case pair.difference() >= 0:
		return nil, false, r.keepRewrite(r.firstRewritten(ctx, pair))
	case pair.unreadable != nil:
		r.unreadable(pair.unreadable)
		return nil, false, nil
	}
	return append(pair.kept, pair.published[min(len(pair.kept), len(pair.published)):]...), true, nil
}

// firstRewritten looks for the file in which a rewrite starts. A changed record
// changes every later one's prevHash, so a binary search finds it.
func (r *round) firstRewritten(ctx context.Context, first filePair) filePair {
	sort.Search(int(first.number), func(k int) bool {
		pair, err := r.readPair(ctx, int64(k))
		if err != nil || pair.difference() < 0 {
			return false
		}
		first = pair
		return true
	})
	return first
}
