package main

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The layout of the runtime's function table, from pcHeader and _func in Go's package runtime.
const (
	tableMagic = "\xf1\xff\xff\xff\x00\x00\x01\x08"

	funcCountAt, unitsAt, valuesAt, funcsAt = 8, 40, 56, 64 // in the header

	stackSizesAt, filesAt, linesAt, dataCountAt, unitAt, startLineAt, dataAt = 16, 20, 24, 28, 32, 36, 44 // in a function
)

// stripLines blanks the tables of file names and line numbers in a module's memory.
// They are a tenth of the download, and serve only a panic's trace, which still names
// its functions. The tables that the collector and the stack need stay as they are.
func stripLines(memory []byte) error {
	start := bytes.Index(memory, []byte(tableMagic))
	if start < 0 || bytes.Count(memory, []byte(tableMagic)) > 1 {
		return errModule
	}
	table := memory[start:]
	at := func(offset int) int { return int(binary.LittleEndian.Uint32(table[offset:])) }
	funcs, values := at(funcsAt), table[at(valuesAt):at(funcsAt)]
	before := slices.Clone(values)
	clear(table[at(unitsAt):funcs])

	// Functions share their tables of values, so those still wanted are put back.
	keep := func(offset int) {
		if offset != 0 {
			copy(values[offset:], before[offset:offset+valuesSize(before[offset:])])
		}
	}
	for i := range at(funcCountAt) {
		f := funcs + at(funcs+8*i+4)
		keep(at(f + stackSizesAt))
		for j := range at(f + dataCountAt) {
			keep(at(f + dataAt + 4*j))
		}
		for _, field := range []int{filesAt, linesAt, unitAt, startLineAt} {
			clear(table[f+field:][:4])
		}
	}
	return nil
}

// valuesSize is the length of a table of values: pairs of numbers, until a zero that is not the first.
func valuesSize(values []byte) int {
	size := 0
	for size == 0 || values[size] != 0 {
		for range 2 {
			_, n := binary.Uvarint(values[size:])
			size += n
		}
	}
	return size
}
