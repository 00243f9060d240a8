package record

import "github.com/sealbook/sealbook/shared/base"

// These are the rules by which a record follows the one before it and quotes its
// contract's head. The ledger refuses what breaks them, and the verifier reports it.

// A Tail is the end of a history, which the next record must follow. That of an
// empty history has only its ChainID and Desk.
type Tail struct {
	ChainID     int64
	Desk        base.Address
	Seq         int64
	Version     int
	Fingerprint base.Hash
}

// Tail is the tail of a history that ends in r.
func (r *Record) Tail() Tail { return Tail{r.ChainID, r.Desk, r.Seq, r.Version, r.Fingerprint} }

// Breaks is a set of broken rules.
type Breaks uint8

// The rules that a record can break.
const (
	OtherDesk Breaks = 1 << iota
	OtherChain
	LowerVersion
	WrongSeq
	WrongPrevHash
	NegativeSeqBefore
	WrongHeadBefore
)

// Has reports whether any of some breaks is in the set.
func (f Breaks) Has(some Breaks) bool { return f&some != 0 }

// Check gives the rules that r breaks as the record after t. A version 0 record
// with no prevHash breaks none by that, but commits to nothing before it.
func (t *Tail) Check(r *Record) (breaks Breaks) {
	if r.Desk != t.Desk {
		breaks |= OtherDesk
	}
	if r.ChainID != t.ChainID {
		breaks |= OtherChain
	}
	if r.Version < t.Version {
		breaks |= LowerVersion
	}
	if r.Seq != t.Seq+1 {
		breaks |= WrongSeq
	}
	if r.HasPrevHash && r.PrevHash != t.Fingerprint {
		breaks |= WrongPrevHash
	}
	return breaks
}

// CheckHead gives the rules that r's chain member breaks. head is the contract's
// head after r.SeqBefore actions, if that is known.
func (r *Record) CheckHead(head base.Hash, known bool) Breaks {
	switch {
	case !r.HasEnvelope():
	case r.SeqBefore < 0:
		return NegativeSeqBefore
	case known && r.HeadBefore != head:
		return WrongHeadBefore
	}
	return 0
}

// Follows gives the seq of the record that r says it follows up, or 0. ok is
// false unless that record comes before r, for only then does r commit to it.
func (r *Record) Follows() (seq int64, ok bool) {
	if r.HasFiles() {
		seq, _ = r.Value().Get("follows").Int()
	}
	return seq, seq < r.Seq
}

// SawAction reports whether r says that the contract's action with this seq had
// already been made. Such an action cannot carry r's fingerprint.
func (r *Record) SawAction(chainSeq uint64) bool {
	return r.HasEnvelope() && r.SeqBefore >= 0 && chainSeq <= uint64(r.SeqBefore)
}
