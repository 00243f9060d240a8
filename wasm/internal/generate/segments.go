package main

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// mergeData gives a module whose data section is one segment, and which starts with the same
// memory. Go's linker cuts the data at every run of zeros, into tens of thousands of
// segments, and their addresses take far more room after compression than the zeros would.
// It lets edit change that memory in place.
func mergeData(module []byte, edit func(memory []byte) error) ([]byte, error) {
	const headerSize, dataSection = 8, 11
	r := &reader{rest: module}
	out := slices.Clone(r.take(headerSize))
	for len(r.rest) > 0 && r.err == nil {
		id := r.take(1)
		section := r.take(r.number())
		if id[0] == dataSection && r.err == nil {
			section, r.err = oneSegment(section, edit)
		}
		out = append(binary.AppendUvarint(append(out, id...), uint64(len(section))), section...)
	}
	return out, r.err
}

// A segment is these bytes, its address as a signed number, an end mark, and its length and content.
const (
	segmentStart = "\x00\x41" // in memory 0, at a constant address
	endMark      = 0x0b
)

func oneSegment(section []byte, edit func([]byte) error) ([]byte, error) {
	r := &reader{rest: section}
	var memory []byte
	lowest := math.MaxInt
	for range r.number() {
		start, address, end := r.take(len(segmentStart)), r.number(), r.take(1)
		content := r.take(r.number())
		if r.err != nil || string(start) != segmentStart || end[0] != endMark {
			return nil, errModule
		}
		memory = append(memory, make([]byte, max(0, address+len(content)-len(memory)))...)
		copy(memory[address:], content)
		lowest = min(lowest, address)
	}
	if memory == nil {
		return nil, errModule
	}
	if err := edit(memory); err != nil {
		return nil, err
	}
	out := binary.AppendUvarint([]byte("\x01"+segmentStart), uint64(lowest))
	if last := &out[len(out)-1]; *last&0x40 != 0 { // which would be read as a minus sign
		*last |= 0x80
		out = append(out, 0)
	}
	return append(binary.AppendUvarint(append(out, endMark), uint64(len(memory)-lowest)), memory[lowest:]...), nil
}

var errModule = errors.New("the wasm module is not laid out as this program expects of Go's linker")

type reader struct {
	rest []byte
	err  error
}

// take gives one zero after a failure, so that a caller may look at the first byte.
func (r *reader) take(n int) (taken []byte) {
	if n > len(r.rest) {
		r.err = errModule
		return []byte{0}
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *reader) number() int {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > math.MaxInt32 {
		r.err = errModule
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}
