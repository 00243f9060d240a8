package archive

import (
	"context"
	"slices"
	"strconv"

	"github.com/sealbook/sealbook/shared/record"
)

var errWalkTooLong = &FileError{"the walk to the seal", "it is over the limit of 64 MiB; audit the desk instead", ErrTooLarge}

// Proof draws the proof of record seq: the walk to the record that seals it,
// its snapshot and its mandate. If a file cannot be had, the error is a
// *FileError, and the proof, unless nil, holds what there was: that may be
// evidence enough of a fault.
//
// An unsealed record stands alone, unless the next record shows that it has
// been changed.
func (f Folder) Proof(ctx context.Context, head Head, seq int64, shown Shown) (*Proof, error) {
	if seq > head.Records {
		return nil, &FileError{HeadPath, "it counts " + strconv.FormatInt(head.Records, 10) + " records, so record " + strconv.FormatInt(seq, 10) + " is not published here", ErrMissing}
	}
	walk := walker{folder: f, total: head.Records, next: seq}
	err := walk.through(ctx, seq)
	if len(walk.lines) == 0 {
		return nil, err
	}
	p := &Proof{Records: walk.lines[:1]}
	p.Show(shown)
	first, invalid := record.Parse(p.Records[0])
	if invalid != nil {
		// The next record still tells a changed schemaVersion from a newer one.
		_ = walk.through(ctx, min(seq+1, head.Records))
		p.Records = walk.lines[:min(2, len(walk.lines))]
		return p, ctx.Err()
	}

	seal, sealErr := f.findSeal(ctx, head, seq, first)
	walkErr := walk.through(ctx, min(max(seal.RecordSeq, seq+1), head.Records))
	switch length := int(seal.RecordSeq - seq + 1); {
	case seal.RecordSeq == 0:
		if walkErr = nil; len(walk.lines) > 1 {
			if next, err := record.Parse(walk.lines[1]); err == nil && next.HasPrevHash && next.PrevHash != first.Fingerprint {
				p.Records = walk.lines[:2]
			}
		}
	case length > len(walk.lines):
		p.Records = walk.lines
	default:
		p.Records, p.Seal, walkErr = walk.lines[:length], &Transaction{seal.TxHash, seal.BlockNumber}, nil
	}
	var snapshotErr, mandateErr error
	if first.HasSnapshot && p.Snapshot == nil {
		p.Snapshot, snapshotErr = f.Snapshot(ctx, first)
	} else if first.HasSnapshot && !HasSHA256(first.Snapshot)(p.Snapshot) {
		// A page may have drawn the host's error.
		if snapshotErr = f.HostError(ctx, SnapshotPath(first.Snapshot), p.Snapshot); snapshotErr != nil {
			p.Snapshot = nil
		}
	}
	if first.HasMandate && p.Mandate == nil {
		p.Mandate, mandateErr = f.Mandate(ctx, first)
	} else if first.HasMandate && !HasFingerprint(first.Mandate)(p.Mandate) {
		if mandateErr = f.HostError(ctx, MandatePath(first.Mandate), p.Mandate); mandateErr != nil {
			p.Mandate = nil
		}
	}
	p.Signature, _ = f.Signature(ctx, head, first) // no verdict rests on it
	return p, firstError(ctx.Err(), sealErr, walkErr, snapshotErr, mandateErr)
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// A walker gathers lines from one record on, a file at a time.
type walker struct {
	folder      Folder
	total, next int64
	lines       [][]byte
	size        int
	err         error
}

// through gathers at least as far as record last.
func (w *walker) through(ctx context.Context, last int64) error {
	for w.next <= last && w.err == nil {
		if w.size > MaxFileSize {
			return errWalkTooLong
		}
		file := FileOf(w.next)
		var lines [][]byte
		lines, w.err = ReadLines(ctx, w.folder.Files, w.folder.Locate(RecordsPath(file)), LinesIn(file, w.total))
		for _, line := range lines[min(int((w.next-1)%LinesPerFile), len(lines)):] {
			w.lines, w.size, w.next = append(w.lines, line), w.size+len(line), w.next+1
		}
	}
	if w.next <= last {
		return w.err
	}
	return nil
}

// findSeal gives the action that seals record seq by the shortest walk, or a
// zero Seal. The record's own action is the shortest, and shows its trade too.
func (f Folder) findSeal(ctx context.Context, head Head, seq int64, r *record.Record) (best Seal, err error) {
	if head.Seals == 0 {
		return best, nil
	}
	consider := func(file int64) (hasEarlier, isAllThere bool) {
		seals, fileErr := f.Seals(ctx, file, head.Seals)
		for _, s := range seals {
			closer := best.RecordSeq == 0 || s.RecordSeq < best.RecordSeq || s.RecordSeq == best.RecordSeq && s.ChainSeq < best.ChainSeq
			if s.RecordSeq >= seq && s.RecordSeq <= head.Records && closer {
				best = s
			}
		}
		err = firstError(err, fileErr)
		return slices.ContainsFunc(seals, func(s Seal) bool { return s.RecordSeq != 0 && s.RecordSeq <= seq }), fileErr == nil
	}
	// The seal comes after the actions that the record had seen. That is only
	// where to start, since the record may have been changed.
	start := FileOf(min(max(r.SeqBefore+1, 1), head.Seals))
	for file := start; file >= 0; file-- {
		if hasEarlier, ok := consider(file); hasEarlier || !ok {
			break
		}
	}
	for file := start + 1; file <= FileOf(head.Seals) && (best.RecordSeq == 0 || r.Acted() && best.RecordSeq != seq && file == start+1); file++ {
		if _, ok := consider(file); !ok {
			break
		}
	}
	if best.RecordSeq != 0 {
		return best, nil
	}
	return best, err
}
