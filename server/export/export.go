// Package export writes the published site to a folder, and runs the publisher's upload.
package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/ondisk"
	"github.com/sealbook/sealbook/server/view"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
)

// A Report says what one export did.
type Report struct {
	Desks        int
	Changed      int // files written or removed
	Files, Bytes int64
	Warnings     []string
	empty        bool // the database has no record at all
}

// An Exporter keeps a folder up to date. It remembers, from one export to the
// next, what makes the next quick.
type Exporter struct {
	ledger  *ledger.Ledger
	dir     string
	digests map[base.Address]*view.Digest // a desk that is here has had its folder surveyed

	forecasts map[base.Address]*ledger.Forecasts
}

// New gives an exporter from a database to a folder.
func New(pool *pgxpool.Pool, dir string) *Exporter {
	return &Exporter{ledger.New(pool), dir, map[base.Address]*view.Digest{}, map[base.Address]*ledger.Forecasts{}}
}

// Export brings the folder up to date with the site and every published desk. It may
// be interrupted at any point and read at any moment, and leaves others' files alone.
// A desk that cannot be exported holds up no other.
//
// It calls upload, if that is not nil, while no other export can change the folder.
// It does not if the database lacks records, since what it would upload is not to be trusted.
func (e *Exporter) Export(ctx context.Context, upload func(Report) error) (report Report, err error) {
	f, err := openFolder(ctx, e.dir)
	if err != nil {
		return report, err
	}
	defer f.close()
	defer func() { report.Changed = f.changed }() // also when it fails half way
	desks, err := e.desks(ctx, f)
	if err == nil {
		err = f.putPages()
	}
	if err != nil {
		return report, err
	}
	report.Files, report.Bytes = f.tally.Files, f.tally.Bytes

	var failures []error
	var listed, withdrawn []base.Address
	for _, d := range desks {
		if view.Shown(d) {
			failures = append(failures, e.revealForecasts(ctx, d.Address))
			err = e.exportDesk(ctx, f, d.Address)
		} else if err = e.guard(ctx, f, d.Address, d.Records); err == nil && !d.Published {
			withdrawn = append(withdrawn, d.Address)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("desk %s: %w", d.Address, err))
			delete(e.digests, d.Address)
		}
		if d.Published && (d.Records > 0 || err != nil) && f.hasDesk(d.Address) {
			t := f.state.Desks[d.Address].Tally
			listed, report.Files, report.Bytes = append(listed, d.Address), report.Files+t.Files, report.Bytes+t.Bytes
		}
	}
	if ctx.Err() != nil {
		return report, ctx.Err()
	}
	if err := f.putIndex(listed); err != nil {
		return report, err
	}
	if err := errors.Join(f.withdraw(withdrawn), f.finish()); err != nil {
		return report, err
	}
	report.Desks, report.Changed, report.Files = len(listed), f.changed, report.Files+2 // with the index and the time
	report.Warnings = limitWarnings(report, f.largest)
	report.empty = !slices.ContainsFunc(desks, func(d ledger.Desk) bool { return d.Records > 0 })
	if err = errors.Join(failures...); upload == nil || errors.Is(err, ErrLacking) {
		return report, err
	}
	return report, errors.Join(err, upload(report))
}

// desks gives the database's desks, and as desks with no record those that only the folder has.
func (e *Exporter) desks(ctx context.Context, f *folder) ([]ledger.Desk, error) {
	desks, err := e.ledger.Desks(ctx)
	if err != nil {
		return nil, err
	}
	found, err := ondisk.Desks(f.path("data"))
	for _, desk := range found {
		at, known := slices.BinarySearchFunc(desks, desk, func(d ledger.Desk, desk base.Address) int { return bytes.Compare(d.Address[:], desk[:]) })
		if !known {
			desks = slices.Insert(desks, at, ledger.Desk{Address: desk, Published: true})
		}
	}
	return desks, err
}

// withdraw removes the folders of desks that are no longer published.
func (f *folder) withdraw(desks []base.Address) error {
	for _, desk := range desks {
		name := archive.DeskPath(desk)
		if !f.has(name) {
			continue
		}
		// With head.json gone first, a reader finds no desk, and never half of one.
		if err := errors.Join(f.remove(name+"/"+archive.HeadPath), os.RemoveAll(f.path(name))); err != nil {
			return err
		}
		f.changed++
		delete(f.state.Desks, desk)
	}
	return nil
}

// exportDesk writes what has changed since the last export, or if the folder is
// not as that left it, compares every file.
func (e *Exporter) exportDesk(ctx context.Context, f *folder, desk base.Address) error {
	was := f.state.Desks[desk]
	found := was.Tally
	if e.digests[desk] == nil || !f.hasDesk(desk) {
		found = tally{}
		if err := f.survey(archive.DeskPath(desk), &found); err != nil {
			return err
		}
		e.digests[desk] = new(view.Digest)
	}
	known, err := e.holds(ctx, desk, was.Records, was.Last)
	if err != nil {
		return err
	}
	d, err := e.ledger.Desk(ctx, desk)
	intact := known && found == was.Tally
	if err != nil || intact && was.Records == d.Records && was.Revision == d.Revision {
		return err
	}
	if err := e.guard(ctx, f, desk, d.Records); err != nil {
		return err
	}
	return e.ledger.View(ctx, desk, func(r *ledger.View) error {
		if d = r.Desk; !view.Shown(d) { // unpublished just now; the next export withdraws it
			return nil
		}
		if !intact || was.Revision > d.Revision || was.Revision < d.Rewound {
			was = cursor{Revision: -1}
		}
		f.tally = &found
		last, err := r.Ledger.Last(ctx, desk)
		if err == nil {
			err = update{view.OfLedger(r, e.digests[desk]), desk, f}.run(ctx, r, was)
		}
		if err == nil {
			f.state.Desks[desk] = cursor{Records: d.Records, Revision: d.Revision, Last: last.Fingerprint, Tally: found}
		}
		return err
	})
}

// Once brings dir up to date with the site and every published desk.
func Once(ctx context.Context, pool *pgxpool.Pool, dir string) (Report, error) {
	return New(pool, dir).Export(ctx, nil)
}
