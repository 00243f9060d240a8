package evidence

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// An EntryKind says what one entry of a scan is. A scan has an entry for each
// line, and then perhaps one for the file. All but EntryRecord come with a message.
type EntryKind byte

// The kinds of entry.
const (
	EntryRecord   EntryKind = iota
	EntryInvalid            // a line that is no valid record
	EntryNewer              // a record of a version that this verifier does not have
	EntryMissing            // the rest of the file could not be had
	EntryTooLarge           // the file is over its limit
	EntryDamaged            // this is not what Scan gave
)

// How much is kept of a record's own text, and of the list of its faults.
const LongestQuote, longestFault = 100, 2000

// Clip cuts text short, between two characters.
func Clip(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	for at := range text {
		if at >= longest {
			return text[:at] + "…"
		}
	}
	return text
}

// Classify gives the kind of entry, and its message, for the error of reading a record.
func Classify(err error) (EntryKind, string) {
	if _, newer := err.(*record.NewerError); newer { //nolint:errorlint // it is never wrapped, and errors.As needs reflection
		return EntryNewer, err.Error()
	}
	return EntryInvalid, Clip(err.Error(), longestFault)
}

// entrySize is a little more than most entries take.
const entrySize = 200

// Scan fetches one file of records, and validates and hashes its first lines.
// The result is bytes, so that it can cross from one thread to another.
func Scan(ctx context.Context, files archive.Fetcher, location string, lines int) []byte {
	read, err := archive.ReadLines(ctx, files, location, lines)
	return scanLines(read, err, nil)
}

// scanLines also leaves each valid record in kept, unless that is nil.
func scanLines(lines [][]byte, fileErr error, kept []*record.Record) []byte {
	out := make([]byte, 0, entrySize*len(lines))
	var r record.Record
	for i, line := range lines {
		if err := r.Read(line); err == nil {
			out = appendRecord(append(out, byte(EntryRecord)), &r)
			if kept != nil {
				whole := r
				kept[i] = &whole
			}
		} else {
			kind, message := Classify(err)
			out = appendText(append(out, byte(kind)), message)
		}
	}
	if errors.Is(fileErr, archive.ErrTooLarge) {
		out = appendText(append(out, byte(EntryTooLarge)), fileErr.Error())
	} else if fileErr != nil {
		out = appendText(append(out, byte(EntryMissing)), fileErr.Error())
	}
	return out
}

func appendRecord(out []byte, r *record.Record) []byte {
	linked := byte(0)
	if r.HasPrevHash {
		linked = 1
	}
	out = append(out, byte(r.Version), linked)
	out = append(append(append(out, r.Fingerprint[:]...), r.PrevHash[:]...), r.HeadBefore[:]...)
	out = append(out, r.Desk[:]...)
	out = appendInt(appendInt(appendInt(appendInt(out, r.ChainID), r.Seq), r.SeqBefore), int64(r.Date))
	if r.HasFiles() {
		follows, _ := r.Follows()
		out = appendInt(out, follows)
	}
	if out = appendText(appendText(out, Clip(r.Outcome, LongestQuote)), r.Side); r.Acted() {
		out = append(appendText(appendText(out, shortAmount(r.AmountIn)), shortAmount(r.MinOut)), r.Token[:]...)
	}
	return out
}

// shortAmount compares with every amount that an event can hold as text does.
// Scans wait in a queue, so they must not be as long as a record may make them.
func shortAmount(text string) string {
	if len(text) <= LongestQuote {
		return text
	}
	whole, fraction, _ := strings.Cut(text, ".")
	whole, fraction = "0"+strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")+"0"
	if len(fraction) > base.TokenDecimals+1 {
		fraction = fraction[:base.TokenDecimals] + "1"
	}
	return whole[:min(len(whole), LongestQuote)] + "." + fraction
}

// appendInt writes seven bits a byte, the lowest first.
func appendInt(out []byte, n int64) []byte {
	u := uint64(n)
	for ; u >= 0x80; u >>= 7 {
		out = append(out, byte(u)|0x80)
	}
	return append(out, byte(u))
}

func appendText(out []byte, text string) []byte {
	return append(appendInt(out, int64(len(text))), text...)
}

// A scanReader reads a scan. Its texts are parts of the one string, so reading
// allocates nothing.
type scanReader struct {
	rest    string
	damaged bool
}

// An Entry is one line of a records file, or the failure to read further.
type Entry struct {
	Kind    EntryKind
	Message string
	// Record has the envelope and the move, and no Bytes.
	Record  record.Record
	Follows int64 // the record that it follows up, or 0
}

// Entries gives those of a scan. It fills one Entry again and again.
func Entries(scan []byte) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		var e Entry
		for s := (scanReader{rest: string(scan)}); s.rest != ""; {
			if s.next(&e); s.damaged {
				e.Kind = EntryDamaged
			}
			if !yield(&e) {
				return
			}
		}
	}
}

func (s *scanReader) next(e *Entry) {
	if e.Kind = EntryKind(s.take(1)[0]); e.Kind != EntryRecord {
		e.Message = strings.Clone(s.text())
		return
	}
	r := &e.Record
	fixed := s.take(2 + 3*len(base.Hash{}) + len(base.Address{}))
	r.Version, r.HasPrevHash, fixed = int(fixed[0]), fixed[1] == 1, fixed[2:]
	fixed = fixed[copy(r.Fingerprint[:], fixed):]
	fixed = fixed[copy(r.PrevHash[:], fixed):]
	copy(r.Desk[:], fixed[copy(r.HeadBefore[:], fixed):])
	r.ChainID, r.Seq, r.SeqBefore, r.Date = s.int(), s.int(), s.int(), base.Time(s.int())
	e.Follows = 0
	if r.HasFiles() {
		e.Follows = s.int()
	}
	if r.Outcome, r.Side = s.text(), s.text(); r.Acted() {
		r.AmountIn, r.MinOut = s.text(), s.text()
		copy(r.Token[:], s.take(len(r.Token)))
	}
}

func (s *scanReader) take(n int) (part string) {
	if n > len(s.rest) {
		s.rest, s.damaged = "", true
		return strings.Repeat("\x00", n)
	}
	part, s.rest = s.rest[:n], s.rest[n:]
	return part
}

func (s *scanReader) int() int64 {
	var u uint64
	for shift := 0; ; shift += 7 {
		b := s.take(1)[0]
		if u |= uint64(b&0x7f) << shift; b < 0x80 {
			return int64(u)
		}
	}
}

func (s *scanReader) text() string { return s.take(int(min(uint64(s.int()), uint64(len(s.rest)+1)))) }
