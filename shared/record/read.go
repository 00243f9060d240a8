package record

import (
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/jsontext"
	"github.com/sealbook/sealbook/shared/internal/shape"
)

// The members that fill a Record: the envelope's, and then the body's.
const (
	chainIDAt = iota
	deskAt
	seqAt
	decidedAt
	createdAt
	prevHashAt
	seqBeforeAt
	headBeforeAt
	mandateAt

	modeAt
	outcomeAt
	sideAt
	tokenAt
	amountInAt
	minOutAt
	snapshotAt
	memberCount
)

// paths say where in a record each member is.
type paths [memberCount]string

var (
	envelopePaths = paths{
		chainIDAt: "chainId", deskAt: "desk", seqAt: "seq", decidedAt: "decidedAt", createdAt: "createdAt", prevHashAt: "prevHash",
		seqBeforeAt: "chain.seqBefore", headBeforeAt: "chain.headBefore", mandateAt: "mandate.fingerprint",
	}
	decisionPaths = paths{
		modeAt: "mode", outcomeAt: "outcome", snapshotAt: "snapshot.sha256",
		sideAt: "candidate.side", tokenAt: "candidate.token", amountInAt: "preview.amountIn", minOutAt: "preview.minOut",
	}
	tradePaths = paths{sideAt: "trade.side", tokenAt: "trade.token", amountInAt: "trade.amountIn", minOutAt: "trade.minOut"}
	bodyPaths  = [Latest + 1]*paths{&decisionPaths, &decisionPaths, &decisionPaths, &decisionPaths, &tradePaths}
)

// members holds the text of each, without quotes; empty for one that is absent or null.
type members [memberCount]string

// A layout is a version's shape, set to capture those members that it declares.
// What an open object holds besides means nothing, and is not taken.
type layout struct {
	*shape.Shape
	declared paths
}

var layouts = func() (all [Latest + 1]layout) {
	for version, s := range versions {
		if version == 0 {
			s = s.With("[prevHash]", shape.Hash) // check deals with any other value there
		}
		for slot := range memberCount {
			path := envelopePaths[slot] + bodyPaths[version][slot]
			if capturing := s.Capture(path, slot); capturing != nil {
				s, all[version].declared[slot] = capturing, path
			}
		}
		all[version].Shape = s
	}
	return all
}()

// Read is [Parse] for a stream of records. It fills r, and r.Bytes may be data
// itself; nothing else in r refers to data. Canonical bytes are
// read in one pass. After an error, r holds nothing of use.
func (r *Record) Read(data []byte) error {
	if len(data) <= MaxBytes && r.match(data) {
		return nil
	}
	return r.check(data)
}

// match is the fast path. When it gives up, check decides.
func (r *Record) match(data []byte) bool {
	text := jsontext.View(data)
	for i := range layouts {
		// The last record's version is the likeliest, and for a first record a late one.
		version := (r.Version + len(layouts) - i) % len(layouts)
		if r.Seq == 0 {
			version = Latest - i
		}
		var spans [memberCount]shape.Span
		if !layouts[version].Match(text, spans[:]) {
			continue
		}
		var m members
		for slot, span := range spans {
			if m[slot] = text[span.From:span.To]; m[slot] != "" && m[slot][0] == '"' {
				m[slot] = text[span.From+1 : span.To-1]
			}
		}
		// Version 0 allows any text in these two, and check undoes escapes.
		if strings.Contains(m[modeAt], `\`) || strings.Contains(m[outcomeAt], `\`) {
			return false
		}
		r.fill(data, version, &m)
		return true
	}
	return false
}

// anyVersion is what must hold before a version can be looked up.
var anyVersion = shape.Object("schemaVersion", shape.From(0)).OpenTo(shape.AnyJSON)

func (r *Record) check(saved []byte) error {
	data, err := canon.Decode(saved)
	if err != nil {
		return err
	}
	if surelyTooLarge(data) {
		return errTooLarge()
	}
	v, err := canon.Parse(data)
	if err != nil {
		return err
	}
	canonical := v.Bytes()
	if len(canonical) > MaxBytes {
		return errTooLarge()
	}
	if faults := anyVersion.Check(v); faults != nil {
		return invalid(faults)
	}
	version, _ := v.Get("schemaVersion").Int()
	if version > Latest {
		return &NewerError{version}
	}
	// The numbers are judged as they were written, before any is rounded.
	if faults := versions[version].Check(v); faults != nil {
		return invalid(faults)
	}
	var m members
	for slot, path := range &layouts[version].declared {
		if path != "" {
			m[slot] = member(v, path)
		}
	}
	r.fill(canonical, int(version), &m)
	r.HasPrevHash = !v.Get("prevHash").IsNull()
	if _, err := base.ParseHash(m[prevHashAt]); err != nil && r.HasPrevHash {
		copy(r.PrevHash[:], strings.Repeat("\xff", len(r.PrevHash)))
	}
	return nil
}

func errTooLarge() error { return &canon.Error{Cause: "the record is larger than the limit of 1 MiB"} }

// surelyTooLarge spares reading a huge file. Indentation is not counted, and an
// escape is at most six bytes for one.
func surelyTooLarge(data []byte) bool {
	room := 6 * MaxBytes
	for i := 0; len(data)-i > room && room >= 0; i++ {
		if data[i] > ' ' {
			room--
		}
	}
	return room < 0
}

func member(v canon.Value, path string) string {
	for key := range strings.SplitSeq(path, ".") {
		v = v.Get(key)
	}
	if v.Kind() == canon.KindNumber {
		return string(v.Bytes())
	}
	return v.Str()
}

// fill sets r from members that have passed their shapes, so a parse fails only for one that is absent.
func (r *Record) fill(canonical []byte, version int, m *members) {
	*r = Record{
		Bytes: canonical, Fingerprint: base.Keccak(canonical), Version: version,
		Mode: word(m[modeAt], modes), Outcome: word(m[outcomeAt], outcomes), Side: word(m[sideAt], sides),
		AmountIn: strings.Clone(m[amountInAt]), MinOut: strings.Clone(m[minOutAt]),
		HasPrevHash: m[prevHashAt] != "", HasMandate: m[mandateAt] != "", HasSnapshot: m[snapshotAt] != "",
	}
	r.ChainID, _ = shape.ReadInt(m[chainIDAt])
	r.Seq, _ = shape.ReadInt(m[seqAt])
	r.SeqBefore, _ = shape.ReadInt(m[seqBeforeAt])
	r.Date, _ = base.ParseTime(m[decidedAt] + m[createdAt])
	r.Desk, _ = base.ParseAddress(m[deskAt])
	r.Token, _ = base.ParseAddress(m[tokenAt])
	r.PrevHash, _ = base.ParseHash(m[prevHashAt])
	r.HeadBefore, _ = base.ParseHash(m[headBeforeAt])
	r.Mandate, _ = base.ParseHash(m[mandateAt])
	if r.HasSnapshot {
		name := [66]byte{'0', 'x'}
		copy(name[2:], m[snapshotAt])
		r.Snapshot, _ = base.ParseHash(name[:])
	}
}

var (
	modes    = v3.Get("mode").Words
	outcomes = v3.Get("outcome").Words
	sides    = v3.Get("candidate").Get("side").Words
)

// word is text in memory that is not the caller's, at no cost when it is a known word.
func word(text string, known []string) string {
	for _, w := range known {
		if w == text {
			return w
		}
	}
	return strings.Clone(text)
}
