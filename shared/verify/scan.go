package verify

import (
	"context"
	"errors"
	"strings"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// A scan is a run of entries, one for each line, and then perhaps one for the
// file. Each starts with its kind. All but the first kind go on with a message.
const (
	entryRecord byte = iota
	entryFault
	entryNewer
	entryMissing
	entryTooLarge
)

// entrySize is a little more than most entries take.
const entrySize = 200

// Scan does the part of an audit that needs no other file: it fetches one file
// of records, and validates and hashes its first lines. Its result, failures
// included, is only for [Options.Scan] in the same build of this package. It
// keeps nothing of the file.
func Scan(ctx context.Context, files archive.Fetcher, location string, lines int) []byte {
	return scanLines(archive.ReadLines(ctx, files, location, lines))
}

func scanLines(lines [][]byte, fileErr error) []byte {
	out := make([]byte, 0, entrySize*len(lines))
	var r record.Record
	for _, line := range lines {
		switch err := r.Read(line); {
		case err == nil:
			out = appendRecord(append(out, entryRecord), &r)
		case readFault(err) == stuck:
			out = appendText(append(out, entryNewer), err.Error())
		default:
			out = appendText(append(out, entryFault), clip(err.Error(), longestFault))
		}
	}
	if errors.Is(fileErr, archive.ErrTooLarge) {
		out = appendText(append(out, entryTooLarge), fileErr.Error())
	} else if fileErr != nil {
		out = appendText(append(out, entryMissing), fileErr.Error())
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
	if out = appendText(out, clip(r.Outcome, longestQuote)); r.Acted() {
		out = append(appendText(appendText(appendText(out, r.Side), shortAmount(r.AmountIn)), shortAmount(r.MinOut)), r.Token[:]...)
	}
	return out
}

// shortAmount compares with every amount that an event can hold as text does.
// Scans wait in a queue, so they must not be as long as a record may make them.
func shortAmount(text string) string {
	if len(text) <= longestQuote {
		return text
	}
	whole, fraction, _ := strings.Cut(text, ".")
	whole, fraction = "0"+strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")+"0"
	if len(fraction) > base.TokenDecimals+1 {
		fraction = fraction[:base.TokenDecimals] + "1"
	}
	return whole[:min(len(whole), longestQuote)] + "." + fraction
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

// next reads one entry, into r if it is a record.
func (s *scanReader) next(r *record.Record) (kind byte, message string) {
	if kind = s.take(1)[0]; kind != entryRecord {
		return kind, strings.Clone(s.text())
	}
	fixed := s.take(2 + 3*len(base.Hash{}) + len(base.Address{}))
	r.Version, r.HasPrevHash, fixed = int(fixed[0]), fixed[1] == 1, fixed[2:]
	fixed = fixed[copy(r.Fingerprint[:], fixed):]
	fixed = fixed[copy(r.PrevHash[:], fixed):]
	copy(r.Desk[:], fixed[copy(r.HeadBefore[:], fixed):])
	r.ChainID, r.Seq, r.SeqBefore, r.Date = s.int(), s.int(), s.int(), base.Time(s.int())
	if r.Outcome = s.text(); r.Acted() {
		r.Side, r.AmountIn, r.MinOut = s.text(), s.text(), s.text()
		copy(r.Token[:], s.take(len(r.Token)))
	}
	return kind, ""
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

// A scanned is one file's scan, and for a deep audit its lines too.
type scanned struct {
	scan  []byte
	lines [][]byte
	err   error
}

// scanAhead scans the desk's files, several at once, and gives them in order.
// It stays a bounded way ahead of its reader, which keeps memory flat.
func (a *auditor) scanAhead(ctx context.Context) <-chan chan scanned {
	parallel, ahead := a.Parallel, 64
	if parallel < 1 {
		parallel = 4
	}
	if a.Deep {
		ahead = 1
	}
	queue, slots := make(chan chan scanned, ahead), make(chan struct{}, parallel)
	total := a.head.Records
	go func() {
		defer close(queue)
		for file := int64(0); file*archive.LinesPerFile < total; file++ {
			result := make(chan scanned, 1)
			select {
			case queue <- result:
			case <-ctx.Done():
				return
			}
			slots <- struct{}{}
			go func() {
				result <- a.scanFile(ctx, a.folder.Locate(archive.RecordsPath(file)), archive.LinesIn(file, total))
				<-slots
			}()
		}
	}()
	return queue
}

func (a *auditor) scanFile(ctx context.Context, location string, count int) (s scanned) {
	switch {
	case a.Deep:
		lines, err := archive.ReadLines(ctx, a.Files, location, count)
		s.scan, s.lines = scanLines(lines, err), lines
	case a.Scan != nil:
		s.scan, s.err = a.Scan(ctx, location, count)
	default:
		s.scan = Scan(ctx, a.Files, location, count)
	}
	return s
}
