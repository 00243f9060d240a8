package canon

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
)

func inUTF16(order binary.AppendByteOrder, text string) (saved []byte) {
	for _, unit := range utf16.Encode([]rune(bom + text)) {
		saved = order.AppendUint16(saved, unit)
	}
	return saved
}

func savings(text string) [][]byte {
	return [][]byte{[]byte(text), []byte(bom + text), inUTF16(binary.LittleEndian, text), inUTF16(binary.BigEndian, text)}
}

func TestDecode(t *testing.T) {
	for _, text := range []string{"", "1", `"` + strings.Repeat("aé\u0a0d📈", 3000) + `"`} {
		for i, saved := range savings(text) {
			if got, err := Decode(saved); err != nil || string(got) != text {
				t.Errorf("form %d of %.10q: %v", i, text, err)
			}
		}
	}
	for saved, want := range map[string]string{
		"\xff\xfe1": "half a character", "\xff\xfe\x00\xd8": "lone surrogate", "\xfe\xff\xdc\x00\x00a": "lone surrogate",
		"\xff\xfe\x00\x001\x00\x00\x00": "UTF-32",
	} {
		if _, err := Decode([]byte(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", saved, err)
		}
	}
}

func readLines(r io.Reader, limit int) (all string, err error) {
	for lines := NewLines(r, limit); ; {
		line, number, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, fmt.Errorf("line %d: %w", number, err)
		}
		all += fmt.Sprintf("%d=%s;", number, line)
	}
}

func TestLines(t *testing.T) {
	long := strings.Repeat("é", 50_000)
	for i, saved := range savings("1\r\n\r\n \t\n" + long + "\r\n" + bom + "\"\u2028\"\n2") {
		for _, r := range []io.Reader{bytes.NewReader(saved), iotest.OneByteReader(bytes.NewReader(saved))} {
			if got, err := readLines(r, len(long)); err != nil || got != "1=1;4="+long+";5=\"\u2028\";6=2;" {
				t.Errorf("form %d: %.40q, %v", i, got, err)
			}
		}
		if got, err := readLines(bytes.NewReader(saved), len(long)-1); got != "1=1;" || !strings.HasPrefix(err.Error(), "line 4: the line is longer") {
			t.Errorf("form %d: %v", i, err)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("1", len(p))), nil }

func TestLinesStopAnEndlessLine(t *testing.T) {
	if _, err := readLines(endless{}, 1<<20); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Fatal(err)
	}
}

// A program at the other end of a pipe waits for the answer to each line.
func TestLinesDoNotReadAhead(t *testing.T) {
	for i, saved := range savings("1\n") {
		r := io.MultiReader(bytes.NewReader(saved), readFunc(func() { t.Errorf("form %d: it waits for more", i) }))
		if line, _, err := NewLines(r, 10).Next(); err != nil || string(line) != "1" {
			t.Errorf("form %d: %q, %v", i, line, err)
		}
	}
}

type readFunc func()

func (f readFunc) Read([]byte) (int, error) { f(); return 0, io.EOF }

func TestLinesKeepAReadError(t *testing.T) {
	for _, before := range []string{"", "\xef", "1\n2"} {
		// This reader fails once, and then says that the file has ended.
		r := io.MultiReader(strings.NewReader(before), &failsOnce{})
		if got, err := readLines(r, 10); !errors.Is(err, iotest.ErrTimeout) || strings.Contains(got, "=2") {
			t.Errorf("after %q: %q, %v", before, got, err)
		}
	}
}

type failsOnce struct{ failed bool }

func (f *failsOnce) Read([]byte) (int, error) {
	if f.failed {
		return 0, io.EOF
	}
	f.failed = true
	return 0, iotest.ErrTimeout
}
