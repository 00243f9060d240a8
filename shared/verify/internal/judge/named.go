package judge

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
)

// ComparedFiles is how the files that one record names stand with it.
type ComparedFiles struct {
	SnapshotFile, MandateFile, BodyFiles Finding
	Bodies                               []ComparedBody
}

// NamedFiles is what an audit has found of the files that its records name.
type NamedFiles struct {
	Matched, Withheld int64

	mandate base.Hash // the last that was found true
	// lacking is the first file that could not be had. It is of record lackingSeq.
	lacking     Finding
	lackingStep Step
	lackingSeq  int64
}

// HostGaveUp is a host that failed for so many files in a row that those from record Seq on were not asked for.
type HostGaveUp struct{ Seq int64 }

// Compare judges a record's files, and nothing else of its content.
func (f *NamedFiles) Compare(n *evidence.Named) (files ComparedFiles) {
	r := n.Record
	files.SnapshotFile = compareSnapshot(r, n.Snapshot)
	files.CompareBodies(r.Seq, n.Bodies)
	if n.Mandate != nil && r.Mandate == f.mandate && !f.mandate.IsZero() {
		files.MandateFile.Grade = Passed
		return files
	}
	files.MandateFile, _ = compareMandate(r, n.Mandate)
	if files.MandateFile.Grade == Passed {
		f.mandate = r.Mandate
	}
	return files
}

// AddFiles takes in the files of the record in place seq. unread is why its
// snapshot or its mandate could not be had, or nil. Records must come in order.
func (h *History) AddFiles(seq int64, files *ComparedFiles, unread error) {
	f, bodies := h.Named, files.BodyFiles
	if unread != nil {
		f.lack(Files, seq, Inconclusive.With(MissingFile{unread}))
	}
	if bodies.Grade == Inconclusive {
		f.lack(Bodies, seq, bodies)
		bodies.Grade = Unchecked
	}
	h.Count(Snapshot, seq, files.SnapshotFile)
	h.Count(Mandate, seq, files.MandateFile)
	h.Count(Bodies, seq, bodies)
	f.Matched += files.CountBodies(BodyMatched)
	f.Withheld += files.CountBodies(BodyWithheld)
}

func (f *NamedFiles) lack(step Step, seq int64, found Finding) {
	if f.lackingSeq == 0 {
		f.lacking, f.lackingStep, f.lackingSeq = found, step, seq
	}
}

// noteLackingFile waits for the end, when it is known which records are sealed:
// only a deep audit's verdict rests on the files of the others.
func (h *History) noteLackingFile() {
	if f := h.Named; f != nil && (f.lackingSeq <= h.SealedThrough || h.Deep != nil) {
		h.Note(f.lackingStep, 0, f.lacking)
	}
}

// SealsOf yields, in the chain's order, the index in Actions.Events of each action that commits
// to record seq. It is for a whole history, in which each record commits to all before it.
func (h *History) SealsOf(seq int64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for i, carried := range h.carried {
			if carried >= seq && !yield(i) {
				return
			}
		}
	}
}
