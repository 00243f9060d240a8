package judge

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/snapshot"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
)

// Unreadable is a record that is invalid, or newer than this verifier.
type Unreadable struct {
	Seq      int64 // its place in the history, or 0 if that is not known
	Item, Of int   // its place in a proof, from 1
	Message  string
	Newer    bool
}

func (u Unreadable) finding() Finding {
	if u.Newer {
		return Inconclusive.With(u)
	}
	return Failed.With(u)
}

// A LinkFault is the rule that a BrokenLink breaks.
type LinkFault uint8

// The faults of a link.
const (
	FirstHasPrevHash LinkFault = iota
	FollowsNewer
	OtherDesk
	LowerVersion
	WrongSeq
	WrongPrevHash
	Misplaced      // it stands in the place of record Other
	FollowsUpLater // it follows up record Other, which does not come before it
	NoPrevHash     // which breaks no rule in version 0, but commits to nothing
)

// BrokenLink is a record that does not follow the one before.
type BrokenLink struct {
	Fault        LinkFault
	Record, Last record.Tail
	PrevHash     base.Hash
	Other        int64
}

// A linker compares each record of a run with those before it.
type linker struct {
	last record.Tail // the last that could be read
	// started is set once there is a last, and adjacent while it is the one just before.
	started, adjacent bool
	afterNewer        bool
}

// gap notes a record that could not be read.
func (l *linker) gap(newer bool) { l.adjacent, l.afterNewer = false, l.afterNewer || newer }

// next takes the following record, which follows up an earlier one unless
// follows is 0. linked says that it commits to the one before.
func (l *linker) next(r *record.Record, follows int64) (linked bool, found Finding) {
	broken := func(fault LinkFault) {
		found = Failed.With(&BrokenLink{fault, r.Tail(), l.last, r.PrevHash, follows})
	}
	switch faults := l.last.Check(r); {
	case r.Seq == 1 && r.HasPrevHash && !r.PrevHash.IsZero():
		broken(FirstHasPrevHash)
	case follows >= r.Seq:
		broken(FollowsUpLater)
	case l.afterNewer:
		broken(FollowsNewer)
	case !l.started:
	case faults.Has(record.OtherDesk | record.OtherChain):
		broken(OtherDesk)
	case faults.Has(record.LowerVersion):
		broken(LowerVersion)
	case !l.adjacent:
	case faults.Has(record.WrongSeq):
		broken(WrongSeq)
	case faults.Has(record.WrongPrevHash):
		broken(WrongPrevHash)
	default:
		linked = r.HasPrevHash
	}
	l.last, l.started, l.adjacent, l.afterNewer = r.Tail(), true, true, false
	return linked, found
}

// A Walk is a proof's records, from the one in question to the one that is sealed.
type Walk struct {
	// First and Last are nil if they cannot be read.
	First, Last *record.Record
	Read        []record.Tail
	// Whole says that the last record commits to the first.
	Whole        bool
	Valid, Links Finding
	// NotJSON is the error of the first record that is not even JSON, whose index is NotJSONAt.
	NotJSON   error
	NotJSONAt int
}

// The causes of a walk that holds.
type (
	// ValidWalk says that each of its records is valid.
	ValidWalk struct{ *Walk }
	// LinkedWalk says that each of its records follows the one before.
	LinkedWalk struct{ *Walk }
)

// WalkThrough validates and links records. firstSeq is where the reader expects them to start, or 0.
func WalkThrough(texts [][]byte, firstSeq int64) *Walk {
	w := &Walk{Whole: true}
	var linker linker
	for i, text := range texts {
		r := new(record.Record)
		if err := r.Read(text); err != nil {
			if _, notJSON := err.(*canon.Error); notJSON && w.NotJSON == nil { //nolint:errorlint // it is never wrapped
				w.NotJSON, w.NotJSONAt = err, i
			}
			kind, message := evidence.Classify(err)
			unreadable := Unreadable{Item: i + 1, Of: len(texts), Message: message, Newer: kind == evidence.EntryNewer}
			if firstSeq != 0 {
				unreadable.Seq = firstSeq + int64(i)
			}
			w.Valid.Worsen(unreadable.finding())
			linker.gap(unreadable.Newer)
			w.Last, w.Whole = nil, false
			continue
		}
		follows, _ := r.Follows()
		linked, found := linker.next(r, follows)
		if w.Links.Worsen(found); i > 0 && !r.HasPrevHash {
			w.Links.Worsen(Unchecked.With(&BrokenLink{Fault: NoPrevHash, Record: r.Tail()}))
		}
		if w.Whole, w.Last = w.Whole && (linked || i == 0), r; i == 0 {
			w.First = r
		}
		w.Read = append(w.Read, r.Tail())
	}
	if w.Valid.Grade != Skipped {
		w.Links.Worsen(Unchecked.With(UnreadableLink))
		return w
	}
	if w.Valid = Passed.With(ValidWalk{w}); len(texts) == 1 {
		w.Links.Worsen(Passed.With(NoLinks))
	}
	w.Links.Worsen(Passed.With(LinkedWalk{w}))
	return w
}

// Identity says whose a record is, or with Seq 0 a whole history.
type Identity struct {
	Desk    base.Address
	ChainID int64
	Seq     int64
	// At most one of these is set: what the reader expected instead.
	WantDesk *base.Address
	WantSeq  int64
}

// Expect compares an identity with every desk that the reader has named, and with a seq unless that is 0.
func Expect(is Identity, desks []base.Address, seq int64) Finding {
	for i := range desks {
		if desks[i] != is.Desk {
			is.WantDesk = &desks[i]
			return Failed.With(is)
		}
	}
	if seq != 0 && is.Seq != seq {
		is.WantSeq = seq
		return Failed.With(is)
	}
	return Passed.With(is)
}

// A FileState is how a snapshot or a mandate stands with the record that should name it.
type FileState uint8

// The states of a file.
const (
	NotNamed FileState = iota
	NotSupplied
	Unwanted // it is offered, but the record names none
	Malformed
	Different
	Same
)

var fileGrades = [...]Grade{NotNamed: Skipped, NotSupplied: Unchecked, Unwanted: Failed, Malformed: Failed, Different: Failed, Same: Passed}

// NamedFile is a record's snapshot or mandate.
type NamedFile struct {
	Step      Step // Snapshot or Mandate
	State     FileState
	Seq       int64
	Want, Got base.Hash
	Err       error
}

func (f *NamedFile) finding(named, supplied bool) Finding {
	switch {
	case !named && !supplied:
		f.State = NotNamed
	case !supplied:
		f.State = NotSupplied
	case !named:
		f.State = Unwanted
	case f.Err != nil:
		f.State = Malformed
	case f.Got != f.Want:
		f.State = Different
	default:
		f.State = Same
	}
	return fileGrades[f.State].With(f)
}

// compareSnapshot compares a snapshot, or nil, with the record that should name it.
func compareSnapshot(r *record.Record, data []byte) Finding {
	f := &NamedFile{Step: Snapshot, Seq: r.Seq, Want: r.Snapshot, Got: snapshot.Name(data)}
	found := f.finding(r.HasSnapshot, data != nil)
	if f.State == Different {
		f.Err = snapshot.Check(f.Want, data)
	}
	return found
}

// compareMandate does the same for a mandate, and gives its canonical bytes.
func compareMandate(r *record.Record, saved []byte) (found Finding, text []byte) {
	f, named := &NamedFile{Step: Mandate, Seq: r.Seq, Want: r.Mandate}, r.HasMandate
	if saved == nil {
		return f.finding(named, false), nil
	}
	if !r.HasEnvelope() {
		// That version has no such member, but allows any.
		hash, err := base.ParseHash(r.Value().Get("mandate").Get("fingerprint").Str())
		f.Want, named = hash, err == nil
	}
	if text, f.Err = canon.Decode(saved); f.Err == nil {
		text, f.Err = canon.Canonical(text)
	}
	f.Got = base.Keccak(text)
	return f.finding(named, true), text
}

// SnapshotAlone is a snapshot that is known only by its file's name.
type SnapshotAlone struct {
	Name base.Hash
	Size int
	Err  error // why it is not the snapshot of that name
}

// CompareName compares a snapshot's bytes with its name.
func CompareName(name base.Hash, data []byte) Finding {
	s := SnapshotAlone{name, len(data), snapshot.Check(name, data)}
	if s.Err != nil {
		return Failed.With(s)
	}
	return Passed.With(s)
}
