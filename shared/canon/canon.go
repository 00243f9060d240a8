// Package canon reads JSON strictly and writes it in the canonical form of
// RFC 8785: no white space, keys in the order of their UTF-16 code units, the
// shortest escapes, and numbers as ECMAScript prints them.
//
// It refuses what two readers could understand differently: a repeated key, a
// lone surrogate, bad UTF-8, a number too large for a double. The canonical form
// of a number is that of the nearest double, so whoever needs exact integers
// must judge them first, with [Value.Int] or on [Value.Raw].
package canon

import (
	"strconv"

	"github.com/sealbook/sealbook/shared/internal/jsontext"
)

// Limits on what is read.
const (
	MaxBytes = 64 << 20 // of one JSON text
	MaxDepth = 64       // lists and objects inside one another
)

// An Error says why some bytes cannot be read as JSON, and where.
type Error struct {
	Cause        string
	Line, Column int    // from 1; 0 when the cause has no one place
	Path         string // of the value being read, such as evidence[2].id; empty at the top
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Cause
	}
	place := "line " + strconv.Itoa(e.Line) + ", column " + strconv.Itoa(e.Column)
	if e.Path != "" {
		place += ", at " + e.Path
	}
	return e.Cause + " (" + place + ")"
}

func errTooLarge() *Error { return &Error{Cause: "larger than the limit of 64 MiB"} }

// Canonical reads one JSON value in UTF-8 and gives its RFC 8785 bytes: data
// itself when it is canonical already. Its error is an [*Error].
func Canonical(data []byte) ([]byte, error) {
	if len(data) > MaxBytes {
		return nil, errTooLarge()
	}
	out, err := rewrite(jsontext.View(data), MaxDepth)
	switch {
	case err != nil:
		return nil, err
	case out == nil:
		return data, nil
	}
	return out, nil
}

// Parse reads one JSON value in UTF-8. It keeps no reference to data. Its error is an [*Error].
func Parse(data []byte) (Value, error) {
	out, err := Canonical(data)
	if err != nil {
		return Value{}, err
	}
	canonical := &out[0] == &data[0]
	text := jsontext.View(data)
	start, end := skipSpace(text, 0), len(text)
	for isSpace(text[end-1]) {
		end--
	}
	return newValue(string(data[start:end]), canonical), nil
}
