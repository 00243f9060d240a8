package evidence

import (
	"bytes"
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

const (
	// MaxMissing is how many files in a row may be missing before the rest are given up.
	MaxMissing = 4
	// maxCached bounds each thing that is remembered for speed alone.
	maxCached = 16
)

// IsMissing reports whether err says only that a published file could not be had.
func IsMissing(err error) bool {
	_, ok := err.(*archive.FileError) //nolint:errorlint // it is never wrapped, and errors.As needs reflection
	return ok && !errors.Is(err, archive.ErrTooLarge)
}

// Published is a desk's folder, as far as its head.json counts. It is for one goroutine.
type Published struct {
	archive.Folder
	Head archive.Head

	mandates map[base.Hash]Named
	lines    [][]byte // of the records file that Record read last
	linesOf  int64
}

// CatchUp reads head.json again, and reports whether it counts so many actions now.
func (p *Published) CatchUp(ctx context.Context, actions int64, wait func(context.Context, base.Time) error) bool {
	for try := range 2 {
		// A live site takes a moment to learn of an action.
		if try > 0 && (!archive.IsURL(p.Location) || wait(ctx, base.Second) != nil) {
			break
		}
		head, err := p.Folder.Head(ctx)
		if err == nil && head.Desk == p.Head.Desk && head.ChainID == p.Head.ChainID && head.Records >= p.Head.Records && head.Seals >= p.Head.Seals {
			p.Head = head
		}
		if p.Head.Seals >= actions {
			return true
		}
	}
	return false
}

// AllSeals reads the seals files. If the error [IsMissing], it is about the first
// file that could not be had, and the lines are those that could.
func (p *Published) AllSeals(ctx context.Context) (all []archive.Seal, missing error) {
	for file, absent := int64(0), 0; file*archive.LinesPerFile < p.Head.Seals && absent < MaxMissing; file++ {
		seals, err := p.Seals(ctx, file, p.Head.Seals)
		if all, absent = append(all, seals...), absent+1; err == nil {
			absent = 0
		} else if !IsMissing(err) {
			return nil, err
		} else if missing == nil {
			missing = err
		}
	}
	return all, missing
}

// Record reads again, whole, a record of which a scan kept only a part. It gives
// nil unless the folder still has that very record.
func (p *Published) Record(ctx context.Context, seq int64, fingerprint base.Hash) *record.Record {
	if file := archive.FileOf(seq); p.lines == nil || p.linesOf != file {
		p.lines, _ = archive.ReadLines(ctx, p.Files, p.Locate(archive.RecordsPath(file)), archive.LinesIn(file, p.Head.Records))
		p.linesOf = file
	}
	if at := int((seq - 1) % archive.LinesPerFile); at < len(p.lines) {
		if r, err := record.Parse(p.lines[at]); err == nil && r.Fingerprint == fingerprint {
			return r
		}
	}
	return nil
}

// A Scanner scans a desk's records files.
type Scanner struct {
	Parallel    int
	KeepRecords bool
	// Delegate, if set, scans in place of [Scan]. It cannot keep records.
	Delegate func(ctx context.Context, location string, lines int) ([]byte, error)
}

// A ScannedFile is one file's scan, and its records if they are kept.
type ScannedFile struct {
	Scan    []byte
	Records []*record.Record // nil for a line that is no valid record
	Err     error            // the Delegate's
}

// Start scans several files at once, and gives them in order. It stays a bounded
// way ahead of its reader, which keeps memory flat.
func (s Scanner) Start(ctx context.Context, folder archive.Folder, records int64) <-chan chan ScannedFile {
	ahead := 64
	if s.KeepRecords {
		ahead = s.Parallel
	}
	queue, slots := make(chan chan ScannedFile, ahead), make(chan struct{}, s.Parallel)
	go func() {
		defer close(queue)
		for file := int64(0); file*archive.LinesPerFile < records; file++ {
			result := make(chan ScannedFile, 1)
			select {
			case queue <- result:
			case <-ctx.Done():
				return
			}
			slots <- struct{}{}
			go func() {
				result <- s.scan(ctx, folder.Files, folder.Locate(archive.RecordsPath(file)), archive.LinesIn(file, records))
				<-slots
			}()
		}
	}()
	return queue
}

func (s Scanner) scan(ctx context.Context, files archive.Fetcher, location string, count int) (f ScannedFile) {
	switch {
	case s.KeepRecords:
		lines, err := archive.ReadLines(ctx, files, location, count)
		f.Records = make([]*record.Record, len(lines))
		f.Scan = scanLines(lines, err, f.Records)
	case s.Delegate != nil:
		f.Scan, f.Err = s.Delegate(ctx, location, count)
	default:
		f.Scan = Scan(ctx, files, location, count)
	}
	return f
}

// RecordNaming gives the seq of a folder's first record that names a snapshot, or 0.
func RecordNaming(ctx context.Context, folder archive.Folder, snapshot base.Hash) (int64, error) {
	head, err := folder.Head(ctx)
	digits := []byte(snapshot.Digits())
	for file := int64(0); err == nil && file*archive.LinesPerFile < head.Records; file++ {
		var lines [][]byte
		lines, err = archive.ReadLines(ctx, folder.Files, folder.Locate(archive.RecordsPath(file)), archive.LinesIn(file, head.Records))
		for i, line := range lines {
			if !bytes.Contains(line, digits) {
				continue
			}
			if r, invalid := record.Parse(line); invalid == nil && r.HasSnapshot && r.Snapshot == snapshot {
				return file*archive.LinesPerFile + int64(i) + 1, nil
			}
		}
	}
	return 0, err
}
