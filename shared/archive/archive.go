// Package archive is the format of the published files, and of a proof drawn
// from them. A desk's folder is data/<desk>, with the address in lower case:
//
//	head.json                    the counts; written last, and lines past them are ignored
//	records/<k>.jsonl            records 256k+1 to 256k+256, canonical, one a line
//	seals/<k>.jsonl              likewise, one line for each action of the contract
//	snapshots/<sha256>.json      the exact bytes that the model received
//	mandates/<fingerprint>.json  each mandate that was in force
//	signatures/<fingerprint>.json  a provider's signature of that record's answer
//
// Readers ignore members that they do not know, except inside a record.
// Nothing that this package reads is trusted: package verify judges it.
package archive

import (
	"context"
	"errors"
	"strconv"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

const (
	// LinesPerFile is how many records or seals a full file holds.
	LinesPerFile = 256
	// MaxFileSize is the limit of any file that is not a record or a snapshot.
	MaxFileSize = 64 << 20
	// MaxSnapshotSize is the limit of a snapshot.
	MaxSnapshotSize = 1 << 20
)

// A Fetcher reads published files. It must be safe for concurrent use.
type Fetcher interface {
	// Fetch gives the exact bytes at a URL or a path, never from a stale cache.
	// Its error is ErrMissing when there is no such file, and ErrTooLarge as
	// soon as it has seen more than limit bytes.
	Fetch(ctx context.Context, location string, limit int) ([]byte, error)
}

// Errors to test for with errors.Is.
var (
	ErrMissing  = errors.New("no such file")
	ErrTooLarge = errors.New("over the size limit")
	ErrNewer    = errors.New("its version is newer than this verifier")
)

// IndexPath is the list of desks, from the site's root.
const IndexPath = "data/index.json"

// DeskPath is a desk's folder, from the site's root. The other paths start there.
func DeskPath(desk base.Address) string { return "data/" + desk.String() }

// HeadPath is the file with a desk's counts.
const HeadPath = "head.json"

// FileOf is the number of the file that holds a record's seq or a seal's chainSeq.
func FileOf(seq int64) int64 { return (seq - 1) / LinesPerFile }

// RecordsPath is the file of records with this number.
func RecordsPath(file int64) string { return "records/" + strconv.FormatInt(file, 10) + ".jsonl" }

// SealsPath is the file of seals with this number.
func SealsPath(file int64) string { return "seals/" + strconv.FormatInt(file, 10) + ".jsonl" }

// ResultsPath is the file with the results for one file of records.
func ResultsPath(file int64) string { return "results/" + strconv.FormatInt(file, 10) + ".json" }

// SnapshotPath is the snapshot with this SHA-256.
func SnapshotPath(sha256 base.Hash) string { return "snapshots/" + sha256.Digits() + ".json" }

// MandatePath is the mandate with this fingerprint.
func MandatePath(fingerprint base.Hash) string { return "mandates/" + fingerprint.String() + ".json" }

// A Head is the content of head.json.
type Head struct {
	ChainID uint64
	Desk    base.Address
	Records int64
	Seals   int64
	// Signatures is how many signature files there are. With 0, a reader looks for none.
	Signatures int64
	// RPC is a public RPC that the publisher offers, or "". It is asked beside
	// a chain's built-in RPC, never in its place.
	RPC string
}

// Value is the head as JSON.
func (h Head) Value() canon.Value {
	v := canon.Object("v", 1, "chainId", h.ChainID, "desk", h.Desk, "records", h.Records, "seals", h.Seals)
	if h.Signatures > 0 {
		v = v.With("signatures", h.Signatures)
	}
	if h.RPC != "" {
		v = v.With("rpc", h.RPC)
	}
	return v
}

// ParseHead reads head.json.
func ParseHead(data []byte) (Head, error) {
	v, err := parse(data)
	if err != nil {
		return Head{}, err
	}
	m := members{of: v}
	if m.count("v", 1) > 1 {
		return Head{}, ErrNewer
	}
	h := Head{ChainID: uint64(m.count("chainId", 0)), Records: m.count("records", 0), Seals: m.count("seals", 0), RPC: v.Get("rpc").Str()}
	h.Signatures, _ = v.Get("signatures").Int()
	h.Desk, err = base.ParseAddress(v.Get("desk").Str())
	m.want(err == nil, "desk", "an address")
	return h, m.err
}

// A Seal is one line of a seals file: one action of the contract.
type Seal struct {
	ChainSeq     int64
	DecisionHash base.Hash
	// The transaction and block are hints, which a reorganisation may change.
	// Each is zero when it is not given.
	TxHash      base.Hash
	BlockNumber uint64
	// RecordSeq is the record with that fingerprint, or 0 for none.
	RecordSeq int64
}

// Value is the seal as JSON.
func (s Seal) Value() canon.Value {
	v := canon.Object("chainSeq", s.ChainSeq, "decisionHash", s.DecisionHash, "txHash", s.TxHash, "blockNumber", s.BlockNumber, "recordSeq", nil)
	if s.RecordSeq > 0 {
		v = v.With("recordSeq", s.RecordSeq)
	}
	return v
}

// parseSeal reads one line of a seals file.
func parseSeal(line []byte) (Seal, error) {
	v, err := canon.Parse(line)
	if err != nil {
		return Seal{}, err
	}
	m := members{of: v}
	s := Seal{ChainSeq: m.count("chainSeq", 1), DecisionHash: m.hash("decisionHash")}
	if !v.Get("recordSeq").IsNull() {
		s.RecordSeq = m.count("recordSeq", 1)
	}
	s.TxHash, _ = base.ParseHash(v.Get("txHash").Str())
	block, _ := v.Get("blockNumber").Int()
	s.BlockNumber = uint64(max(block, 0))
	return s, m.err
}

// parse reads a whole file, however it was saved.
func parse(saved []byte) (canon.Value, error) {
	data, err := canon.Decode(saved)
	if err != nil {
		return canon.Value{}, err
	}
	return canon.Parse(data)
}

// members reads an object's members, and keeps the first complaint.
type members struct {
	of  canon.Value
	err error
}

func (m *members) want(ok bool, key, what string) {
	if !ok && m.err == nil {
		m.err = errors.New(`"` + key + `" must be ` + what)
	}
}

func (m *members) count(key string, least int64) int64 {
	n, ok := m.of.Get(key).Int()
	m.want(ok && n >= least, key, "a whole number from "+strconv.FormatInt(least, 10))
	return n
}

func (m *members) hash(key string) base.Hash {
	h, err := base.ParseHash(m.of.Get(key).Str())
	m.want(err == nil, key, "0x and 64 hex digits")
	return h
}
