package archive

import (
	"errors"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/shape"
)

// A Proof is all that is needed, beside an RPC, to check one record. It stays
// checkable after the site is gone. As a file it is
//
//	{"proof":1, "records":[…], "seal":{"txHash":"0x…","blockNumber":123}, "snapshot":"…", "mandate":{…}, "files":[…]}
//
// where seal, blockNumber, snapshot and mandate may each be null, and files may be absent.
type Proof struct {
	// Records run from the one in question to the one whose fingerprint is on
	// the chain, each as it was written.
	Records [][]byte
	// Seal is nil when nothing ties the records to the chain.
	Seal *Transaction
	// Snapshot and Mandate are the first record's, or nil.
	Snapshot, Mandate []byte
	// Files are those that the first record names, in its order, with nil for one that the proof lacks.
	Files []*ProofFile
	// Signature is the provider's, of the first record's answer, or nil. As a member it may be left out.
	Signature []byte
}

// A Transaction says where to look for a seal.
type Transaction struct {
	Hash        base.Hash
	BlockNumber uint64 // 0 when it is not given
}

// The records are left to package record, whose faults are a verdict.
var proofShape = shape.Object(
	"proof", shape.Ints(1),
	"records", shape.List(shape.AnyJSON),
	"[seal]", shape.Object("txHash", shape.Hash, "[blockNumber]", shape.From(0).OrNull()).OpenTo(shape.AnyJSON).OrNull(),
	"[snapshot]", shape.String.OrNull(),
	"[mandate]", shape.Object().OpenTo(shape.AnyJSON).OrNull(),
).OpenTo(shape.AnyJSON)

// maxWalk is more records than fit in a file. It bounds a list of tiny values.
const maxWalk = MaxFileSize / 128

// ParseProof reads a proof file, or a bare record as a proof with no seal,
// however it was saved. A proof of a later version gives ErrNewer.
func ParseProof(saved []byte) (*Proof, error) {
	v, err := parse(saved)
	if err != nil {
		return nil, err
	}
	// A version 0 record may have any other key, "proof" included.
	if !v.Has("proof") || v.Has("schemaVersion") && v.Has("kind") {
		if !v.Has("schemaVersion") && !v.Has("prevHash") && !v.Has("outcome") {
			return nil, errors.New(`it is neither a proof, which has "proof", nor a record, which has "schemaVersion"; a snapshot must be named <sha256>.json`)
		}
		return &Proof{Records: [][]byte{v.Raw()}}, nil
	}
	if version, _ := v.Get("proof").Int(); version > 1 {
		return nil, ErrNewer
	}
	if err := proofShape.Err(v); err != nil {
		return nil, errors.New("not a proof: " + err.Error())
	}
	p := new(Proof)
	for i, item := range v.Get("records").All {
		if i == maxWalk {
			return nil, errors.New("not a proof: it lists more records than fit in the limit of 64 MiB")
		}
		p.Records = append(p.Records, item.Raw())
	}
	if len(p.Records) == 0 {
		return nil, errors.New("not a proof: records is empty")
	}
	if seal := v.Get("seal"); !seal.IsNull() {
		hash, _ := base.ParseHash(seal.Get("txHash").Str())
		number, _ := seal.Get("blockNumber").Int()
		p.Seal = &Transaction{hash, uint64(number)}
	}
	if snapshot := v.Get("snapshot"); !snapshot.IsNull() {
		if p.Snapshot = append([]byte{}, snapshot.Str()...); len(p.Snapshot) > MaxSnapshotSize {
			return nil, errors.New("its snapshot is over the limit of 1 MiB")
		}
	}
	if mandate := v.Get("mandate"); !mandate.IsNull() {
		p.Mandate = mandate.Bytes()
	}
	if signature := v.Get("signature"); !signature.IsNull() {
		p.Signature = signature.Raw()
	}
	if p.Files, err = parseProofFiles(v); err != nil {
		return nil, errors.New("not a proof: " + err.Error())
	}
	return p, nil
}

// Encode writes the proof file. It fails if a record or the mandate is not JSON.
// It leaves out each of Files that would take it over the limit.
func (p *Proof) Encode() ([]byte, error) {
	// Raw keeps each number as written, so that saving cannot mend a bad record.
	records := make([]canon.Value, len(p.Records))
	for i, text := range p.Records {
		var err error
		if records[i], err = parse(text); err != nil {
			return nil, errors.New("a record of the proof cannot be read: " + err.Error())
		}
	}
	var seal, snapshot, mandate canon.Value
	if p.Seal != nil {
		if seal = canon.Object("txHash", p.Seal.Hash, "blockNumber", nil); p.Seal.BlockNumber != 0 {
			seal = seal.With("blockNumber", p.Seal.BlockNumber)
		}
	}
	if p.Snapshot != nil {
		snapshot = canon.Of(string(p.Snapshot))
	}
	if p.Mandate != nil {
		var err error
		if mandate, err = parse(p.Mandate); err != nil {
			return nil, errors.New("the mandate cannot be read: " + err.Error())
		}
	}
	v := canon.Object("proof", 1, "records", records, "seal", seal, "snapshot", snapshot, "mandate", mandate)
	v = withSignature(v, p.Signature)
	if len(p.Files) > 0 {
		v = v.With("files", proofFilesValue(p.Files, MaxFileSize-len(v.Raw())))
	}
	file := v.Raw()
	if len(file) >= MaxFileSize {
		return nil, errWalkTooLong
	}
	return append(file, '\n'), nil
}

// Shown holds the bytes that a page has drawn, so that a verdict can be about
// those very bytes. Each that is not nil stands in for what was published.
type Shown struct {
	Record, Snapshot, Mandate []byte
	// Files are the contents of those that a version 4 record names, in its order.
	Files [][]byte
}

// Show puts the shown bytes into the proof.
func (p *Proof) Show(shown Shown) {
	if shown.Record != nil {
		p.Records[0] = shown.Record
	}
	if shown.Snapshot != nil {
		p.Snapshot = shown.Snapshot
	}
	if shown.Mandate != nil {
		p.Mandate = shown.Mandate
	}
}
