package canon

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sealbook/sealbook/shared/internal/jsontext"
)

const bom = "\xef\xbb\xbf"

// Decode gives the plain UTF-8 of a file as an editor or a shell saved it: with
// no byte order mark, and converted if the mark says UTF-16. Its error is an [*Error].
func Decode(saved []byte) ([]byte, error) {
	if len(saved) > MaxBytes {
		return nil, errTooLarge()
	}
	if len(saved) == 0 || !mayBeMark(saved[0]) {
		return saved, nil
	}
	text, err := decoded(bufio.NewReader(bytes.NewReader(saved)))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(text)
}

func mayBeMark(first byte) bool { return first == 0 || first >= bom[0] }

// decoded takes off a byte order mark, and converts what follows to UTF-8.
func decoded(in *bufio.Reader) (*bufio.Reader, error) {
	// A pipe may be waiting for an answer to its first line, so look no further than needed.
	start, err := in.Peek(1)
	if err == nil && mayBeMark(start[0]) {
		start, err = in.Peek(4)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch mark := string(start) + "    "; {
	case mark[:4] == "\xff\xfe\x00\x00", mark[:4] == "\x00\x00\xfe\xff":
		return nil, &Error{Cause: "saved as UTF-32; save it as UTF-8"}
	case mark[:3] == bom:
		_, err := in.Discard(3)
		return in, err
	case mark[:2] == "\xff\xfe", mark[:2] == "\xfe\xff":
		_, err := in.Discard(2)
		return bufio.NewReader(&utf16Reader{in: in, bigEndian: mark[0] == 0xfe}), err
	}
	return in, nil
}

// A utf16Reader gives UTF-16 as UTF-8.
type utf16Reader struct {
	in        *bufio.Reader
	bigEndian bool
	ready     []byte // converted and not yet given
	buffer    [utf8.UTFMax]byte
}

func (u *utf16Reader) Read(out []byte) (n int, err error) {
	// Once there is something to give, do not wait for more.
	for n < len(out) && (n == 0 || len(u.ready) > 0 || u.in.Buffered() > 1) {
		if len(u.ready) == 0 {
			char, err := u.char()
			if err != nil {
				return n, err
			}
			u.ready = utf8.AppendRune(u.buffer[:0], char)
		}
		given := copy(out[n:], u.ready)
		n, u.ready = n+given, u.ready[given:]
	}
	return n, nil
}

func (u *utf16Reader) char() (rune, error) {
	char, err := u.unit()
	if err != nil || !utf16.IsSurrogate(char) {
		return char, err
	}
	low, err := u.unit()
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	if char = utf16.DecodeRune(char, low); char == utf8.RuneError {
		return 0, &Error{Cause: "bad Unicode: the UTF-16 text holds a lone surrogate"}
	}
	return char, nil
}

func (u *utf16Reader) unit() (rune, error) {
	a, err := u.in.ReadByte()
	if err != nil {
		return 0, err
	}
	b, err := u.in.ReadByte()
	if errors.Is(err, io.EOF) {
		err = &Error{Cause: "bad Unicode: the UTF-16 text ends in half a character"}
	}
	if u.bigEndian {
		a, b = b, a
	}
	return rune(b)<<8 | rune(a), err
}

// Lines reads JSON Lines as people save them: with or without a byte order
// mark, in UTF-8 or UTF-16, with CRLF, blank lines, or no final newline.
type Lines struct {
	in      *bufio.Reader
	started bool
	limit   int
	number  int
	long    []byte
}

// NewLines reads lines of at most limit bytes from r.
func NewLines(r io.Reader, limit int) *Lines {
	return &Lines{in: bufio.NewReaderSize(r, 64<<10), limit: limit}
}

// Next gives the next line that is not blank, in UTF-8 with no line ending, and
// its number in the file, from 1. The bytes are good until the next call. The
// error is io.EOF after the last line, an [*Error] for bad text, or the reader's own.
func (l *Lines) Next() (line []byte, number int, err error) {
	if !l.started {
		in, err := decoded(l.in)
		if err != nil {
			return nil, 1, err
		}
		l.in, l.started = in, true
	}
	for {
		l.number++
		if line, err = l.read(); err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
			return nil, l.number, err
		}
		// Files that were joined with cat keep their marks.
		line = bytes.TrimPrefix(bytes.TrimRight(line, "\r\n"), []byte(bom))
		if len(line) > l.limit {
			return nil, l.number, l.errTooLong()
		}
		if skipSpace(jsontext.View(line), 0) < len(line) {
			return line, l.number, nil
		}
	}
}

func (l *Lines) read() ([]byte, error) {
	line, err := l.in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	for l.long = append(l.long[:0], line...); errors.Is(err, bufio.ErrBufferFull); l.long = append(l.long, line...) {
		if len(l.long) > l.limit+len(bom+"\r") {
			return nil, l.errTooLong()
		}
		line, err = l.in.ReadSlice('\n')
	}
	return l.long, err
}

func (l *Lines) errTooLong() error {
	limit := strconv.Itoa(l.limit) + " bytes"
	if l.limit%(1<<20) == 0 {
		limit = strconv.Itoa(l.limit>>20) + " MiB"
	}
	return &Error{Cause: "the line is longer than the limit of " + limit}
}
