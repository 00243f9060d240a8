// Package link holds the rules by which a record follows the one before it and
// quotes its contract's head. The ledger refuses what breaks them, and the
// verifier reports it. Like shared/, it opens no file or socket and reads no clock.
package link

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// A Tail is the end of a history, which the next record must follow. That of an
// empty history has only its ChainID and Desk.
type Tail struct {
	ChainID     int64
	Desk        base.Address
	Seq         int64
	Version     int
	Fingerprint base.Hash
}

// After is the tail of a history that ends in r.
func After(r *record.Record) Tail { return Tail{r.ChainID, r.Desk, r.Seq, r.Version, r.Fingerprint} }

// Faults is a set of broken rules.
type Faults uint8

// The rules that a record can break.
const (
	OtherDesk Faults = 1 << iota
	OtherChain
	LowerVersion
	WrongSeq
	WrongPrevHash
	NegativeSeqBefore
	WrongHeadBefore
)

// Has reports whether any of some faults is in the set.
func (f Faults) Has(some Faults) bool { return f&some != 0 }

// Check gives the rules that r breaks as the record after t. A version 0 record
// with no prevHash breaks none by that, but commits to nothing before it.
func (t *Tail) Check(r *record.Record) (faults Faults) {
	if r.Desk != t.Desk {
		faults |= OtherDesk
	}
	if r.ChainID != t.ChainID {
		faults |= OtherChain
	}
	if r.Version < t.Version {
		faults |= LowerVersion
	}
	if r.Seq != t.Seq+1 {
		faults |= WrongSeq
	}
	if r.HasPrevHash && r.PrevHash != t.Fingerprint {
		faults |= WrongPrevHash
	}
	return faults
}

// CheckHead gives the rules that r's chain member breaks. head is the contract's
// head after r.SeqBefore actions, if that is known.
func CheckHead(r *record.Record, head base.Hash, known bool) Faults {
	switch {
	case r.Version == 0:
	case r.SeqBefore < 0:
		return NegativeSeqBefore
	case known && r.HeadBefore != head:
		return WrongHeadBefore
	}
	return 0
}
