package watch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sealbook/sealbook/ledger/ondisk"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

// adopt takes over a folder that has no state, such as a copy that was moved without its hidden files.
func (c *localCopy) adopt() error {
	desks, err := ondisk.Desks(filepath.Join(c.dir, "data"))
	if err != nil {
		return err
	}
	if len(desks) == 0 {
		if _, err := os.Stat(filepath.Join(c.dir, "index.html")); err == nil {
			return fmt.Errorf("%s holds another site, whose pages a copy would replace: give a new or empty folder", c.dir)
		}
		return nil
	} else if len(desks) > 1 {
		return fmt.Errorf("%s holds %d desks, and a copy is of one: give a new or empty folder", c.dir, len(desks))
	}
	c.Desk, c.Adopted = desks[0], true
	if c.Head, err = ondisk.Folder(c.path("")).Head(context.Background()); err != nil {
		return fmt.Errorf("%s: %w", c.path(""), err)
	}
	return nil
}

// foundLines gives so many lines of an adopted file. Those that it lacks are nil.
func (c *localCopy) foundLines(ctx context.Context, name string, count int) [][]byte {
	lines, _ := archive.ReadLines(ctx, ondisk.Folder("").Files, filepath.ToSlash(c.path(name)), count)
	return append(lines, make([][]byte, count-len(lines))...)
}

// keep makes these lines the kept content of a file, however it was saved before.
func (c *localCopy) keep(name string, lines [][]byte) error {
	data := joinLines(lines)
	c.Files[name] = digestOf(data)
	if there, _ := os.ReadFile(c.path(name)); bytes.HasPrefix(there, data) {
		return nil
	}
	return writeFile(c.path(name), data)
}

// A proof goes back through an adopted copy. No digest says what was kept, so a
// line may accuse the site only if the next record, or a seal, names its fingerprint.
type proof struct {
	*round
	sealed map[base.Hash]bool
	named  *base.Hash // by the record after the present one, or nil
}

// proveAdopted mends an adopted copy from the site, and reports whether it is whole.
func (r *round) proveAdopted(ctx context.Context) (whole bool, err error) {
	c := r.copy
	if !c.Adopted {
		return true, nil
	} else if r.site.Head.Desk.IsZero() {
		return false, nil
	}
	p := proof{round: r, sealed: map[base.Hash]bool{}}
	for k := int64(0); k*archive.LinesPerFile < c.Head.Seals; k++ {
		seals, err := ondisk.Folder(c.path("")).Seals(ctx, k, c.Head.Seals)
		for _, seal := range seals {
			p.sealed[seal.DecisionHash] = true
		}
		// A file that is left without a digest is fetched again.
		if name := archive.SealsPath(k); err == nil {
			if err := c.keep(name, c.foundLines(ctx, name, archive.LinesIn(k, c.Head.Seals))); err != nil {
				return false, err
			}
		}
	}
	for k := archive.FileOf(c.Head.Records); k >= 0 && c.Head.Records > 0; k-- {
		if whole, err := p.proveFile(ctx, k); !whole {
			return false, errors.Join(err, ctx.Err())
		}
	}
	c.Adopted = false
	return true, nil
}

func (p *proof) proveFile(ctx context.Context, k int64) (whole bool, err error) {
	name, count := archive.RecordsPath(k), archive.LinesIn(k, p.copy.Head.Records)
	lines := p.copy.foundLines(ctx, name, count)
	var published [][]byte
	for i, line := range slices.Backward(lines) {
		kept, _ := record.Parse(line)
		if !p.vouchesFor(kept) {
			if published == nil {
				published, _ = p.siteLines(ctx, name, count)
			}
			var theirs *record.Record
			if i < len(published) {
				theirs, _ = record.Parse(published[i])
			}
			switch {
			case theirs == nil || p.named != nil && !p.vouchesFor(theirs):
				p.sayDamaged(name)
				return false, nil
			case kept != nil && kept.Fingerprint == theirs.Fingerprint:
			// The site has another version of the record before it too, which is for the comparison to find.
			case p.named == nil && kept != nil && i > 0 && kept.PrevHash != theirs.PrevHash && follows(kept, lines[i-1]):
			default:
				if err := p.replace(k*archive.LinesPerFile+int64(i)+1, line, theirs); err != nil {
					return false, err
				}
				lines[i], kept = published[i], theirs
			}
		}
		if p.named = nil; kept.HasPrevHash {
			p.named = &kept.PrevHash
		}
	}
	err = p.copy.keep(name, lines)
	return err == nil, err
}

func (p *proof) vouchesFor(r *record.Record) bool {
	if r == nil || p.named != nil {
		return r != nil && r.Fingerprint == *p.named
	}
	return p.sealed[r.Fingerprint]
}

func follows(r *record.Record, line []byte) bool {
	before, err := record.Parse(line)
	return err == nil && before.Fingerprint == r.PrevHash
}

// replace says why the site's version of a record takes the place of a kept line.
func (p *proof) replace(seq int64, kept []byte, theirs *record.Record) error {
	if p.vouchesFor(theirs) || kept == nil {
		p.warn("Record %d was damaged on this machine, and has been fetched again.", seq)
		return nil
	}
	dir, err := p.keepEvidence("uncertain", seq, kept, func(dir string) error { return writeFile(filepath.Join(dir, "kept.json"), kept) })
	p.worsen(verify.Inconclusive, "Record %d on the site is not the one in this copy, which has lost its hidden files, so nothing shows which of them changed."+
		" The copy now has the site's, and its own is in %s.", seq, dir)
	return err
}
