package link

import "github.com/sealbook/sealbook/shared/record"

// Follows gives the seq of the record that r says it follows up, or 0. ok is
// false unless that record comes before r, for only then does r commit to it.
func Follows(r *record.Record) (seq int64, ok bool) {
	if r.Version >= 4 {
		seq, _ = r.Value().Get("follows").Int()
	}
	return seq, seq < r.Seq
}
