package link

import "github.com/sealbook/sealbook/shared/record"

// SawAction reports whether r says that the contract's action with this seq had
// already been made. Such an action cannot carry r's fingerprint.
func SawAction(r *record.Record, chainSeq uint64) bool {
	return r.Version > 0 && r.SeqBefore >= 0 && chainSeq <= uint64(r.SeqBefore)
}
