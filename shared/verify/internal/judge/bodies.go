package judge

import (
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
)

// A BodyState is how a file stands with the version 4 record that names it.
type BodyState uint8

// The states of a file, from the least grave.
const (
	BodyMatched     BodyState = iota
	BodyWithheld              // it is private, and has not been revealed
	BodyNotSupplied           // there was no folder to look in
	BodyMissing
	BodyChanged
)

var bodyGrades = [...]Grade{BodyMatched: Passed, BodyWithheld: Unchecked, BodyNotSupplied: Unchecked, BodyMissing: Inconclusive, BodyChanged: Failed}

// A ComparedBody is one of the files of record Seq.
type ComparedBody struct {
	*evidence.Body
	State BodyState
	Seq   int64
}

// CompareBodies takes in the files that record seq names. Its finding is about the gravest.
func (f *ComparedFiles) CompareBodies(seq int64, bodies []evidence.Body) {
	for i := range bodies {
		compared := ComparedBody{&bodies[i], bodyState(&bodies[i]), seq}
		f.Bodies = append(f.Bodies, compared)
		f.BodyFiles.Worsen(bodyGrades[compared.State].With(compared))
	}
}

// UnnamedFile is one that a proof holds, and that record Seq does not name in that place.
type UnnamedFile struct {
	Seq  int64
	Name string
}

// CompareGiven fails a proof with a file that nothing would check, or that goes by another's name.
func CompareGiven(r *record.Record, given []*archive.ProofFile) Finding {
	named := r.Files()
	for i, file := range given {
		if file != nil && (i >= len(named) || named[i].Name != file.Name) {
			return Failed.With(UnnamedFile{r.Seq, file.Name})
		}
	}
	return Finding{}
}

func bodyState(b *evidence.Body) BodyState {
	switch {
	case b.Found && b.Got == b.Want:
		return BodyMatched
	case b.Found:
		return BodyChanged
	// A page or a proof that shows a private file claims that it is revealed.
	case b.Shown:
		return BodyMissing
	case b.IsWithheld():
		return BodyWithheld
	case b.Err == nil:
		return BodyNotSupplied
	}
	return BodyMissing
}

// CountBodies is how many of the record's files are in a state.
func (f *ComparedFiles) CountBodies(state BodyState) (n int64) {
	for _, b := range f.Bodies {
		if b.State == state {
			n++
		}
	}
	return n
}
