package judge

import "github.com/sealbook/sealbook/shared/base"

// KeptRecord is the record whose fingerprint a reader kept from an earlier audit.
type KeptRecord struct {
	Fingerprint base.Hash
	Seq         int64 // 0 if no record has it
	// Whole says that this copy has every record up to the contract's newest action.
	Whole bool
}

// compareKept fails only a copy that is shown to be whole, since an older one would lack the record too.
func (h *History) compareKept() Finding {
	actions := int64(len(h.events()))
	kept := KeptRecord{*h.Kept, h.keptSeq, h.Actions != nil && h.valid == h.Head.Records && actions == h.due}
	switch {
	case kept.Seq != 0:
		return Passed.With(kept)
	case kept.Whole:
		return Failed.With(kept)
	}
	return Inconclusive.With(kept)
}
