package record

import (
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/internal/shape"
)

// A Fault is one way in which a record breaks its version's shape.
type Fault struct {
	Path    string // such as evidence[2].gapBps; empty for the whole record
	Problem string
}

func (f Fault) String() string { return shape.Fault(f).String() }

// An InvalidError lists the faults of a record.
type InvalidError struct{ Faults []Fault }

func (e *InvalidError) Error() string {
	texts := make([]string, len(e.Faults))
	for i, fault := range e.Faults {
		texts[i] = fault.String()
	}
	return "not a valid record: " + strings.Join(texts, "; ")
}

func invalid(faults []shape.Fault) error {
	e := &InvalidError{make([]Fault, len(faults))}
	for i, fault := range faults {
		e.Faults[i] = Fault(fault)
	}
	return e
}

// A NewerError is for a record of a version after [Latest], which may well be valid.
type NewerError struct{ Version int64 }

func (e *NewerError) Error() string {
	return "the record's schemaVersion is " + strconv.FormatInt(e.Version, 10) +
		", newer than this verifier, which knows 0 to " + strconv.Itoa(Latest) + ": get a newer Sealbook"
}
