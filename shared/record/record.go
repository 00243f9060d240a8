// Package record validates records and gives their fingerprints.
//
// A record is a JSON object whose schemaVersion, 0 to [Latest], fixes its shape;
// the JSON Schemas in the repository's schema folder are made from the shapes
// here. Every number in it is an integer of at most 2^53-1 in size, judged by its
// exact value. Its fingerprint is the Keccak-256 of its RFC 8785 bytes, and only a
// valid record has one.
//
// A record is an envelope, which ties it to its desk, its neighbours and the chain, and
// a body. Up to version 3 the body is a trading decision. In version 4, which is for any
// agent, it is a title and files that are named by their hashes.
package record

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/shape"
)

// Latest is the newest version that this package knows.
const Latest = 4

// MaxBytes is the limit on a record's canonical bytes.
const MaxBytes = 1 << 20

var versions = [Latest + 1]*shape.Shape{v0, v1, v2, v3, v4}

// A Record is a valid record, with the members that tie it to its neighbours and to the chain.
type Record struct {
	Bytes       []byte // canonical
	Fingerprint base.Hash

	// The envelope.

	Version int
	ChainID int64
	Desk    base.Address
	Seq     int64
	Date    base.Time // decidedAt, or createdAt in version 0

	// HasPrevHash is false only for a version 0 record whose prevHash is absent or null.
	// That version allows any value there; one that is no hash gives a PrevHash of all ones.
	HasPrevHash bool
	PrevHash    base.Hash

	SeqBefore  int64 // from version 1
	HeadBefore base.Hash
	HasMandate bool
	Mandate    base.Hash // its fingerprint

	// The body.

	Mode, Outcome string // empty in version 4

	// The move: the candidate and its preview, or in version 4 the trade. A string is
	// empty if there is none. The amounts are in whole units, and set from version 1.
	Side             string
	Token            base.Address
	AmountIn, MinOut string

	HasSnapshot bool
	Snapshot    base.Hash // its SHA-256
}

// Parse reads a record however it was saved. It keeps no reference to data.
//
// Its error is a [*canon.Error] if data is not JSON or is over a limit, an
// [*InvalidError] if it breaks its version's shape, or a [*NewerError].
func Parse(data []byte) (*Record, error) {
	r := new(Record)
	if err := r.Read(data); err != nil {
		return nil, err
	}
	if &r.Bytes[0] == &data[0] {
		r.Bytes = append([]byte(nil), r.Bytes...)
	}
	return r, nil
}

// Value is the whole record, for its other members.
func (r *Record) Value() canon.Value {
	v, _ := canon.Parse(r.Bytes) // they have been read once
	return v
}
