package archive

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/sealbook/sealbook/shared/canon"
)

// A FileError says why a published file could not be had in full. That is
// never evidence against the publisher: hosts cache, lag and lose files.
type FileError struct {
	Name  string
	Cause string
	err   error
}

func (e *FileError) Error() string { return e.Name + ": " + e.Cause }
func (e *FileError) Unwrap() error { return e.err }

// ReadFile fetches a file, which its errors call name. The page that many hosts
// send in place of a missing file counts as ErrMissing.
func ReadFile(ctx context.Context, files Fetcher, location, name string, limit int) ([]byte, error) {
	data, err := files.Fetch(ctx, location, limit)
	if err := fetchError(ctx, name, limit, data, err); err != nil {
		return nil, err
	}
	return data, nil
}

// fetchError says why what a Fetch gave is not the file, or gives nil.
func fetchError(ctx context.Context, name string, limit int, data []byte, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrTooLarge):
		return &FileError{name, "it is over the limit of " + strconv.Itoa(limit>>20) + " MiB", err}
	case err != nil:
		return &FileError{name, err.Error(), err}
	case IsHTML(data):
		return &FileError{name, "no such file: in its place is a web page (HTML)", ErrMissing}
	}
	return nil
}

// IsHTML reports whether a file that should be JSON is a web page.
func IsHTML(saved []byte) bool {
	for _, b := range saved {
		// Passing over NUL and the bytes of a byte order mark covers UTF-16 too.
		if b > ' ' && b < 0xbb {
			return b == '<'
		}
	}
	return false
}

// ReadLines gives the first count lines of a JSON Lines file, however it was
// saved. With a *FileError it still gives the whole lines that are there.
func ReadLines(ctx context.Context, files Fetcher, location string, count int) ([][]byte, error) {
	name := lastParts(location, 2)
	data, err := ReadConfirmed(ctx, files, location, name, MaxFileSize, func(saved []byte) bool {
		data, _ := canon.Decode(saved)
		return !IsHTML(saved) && mayBeOurs(data)
	})
	if err != nil {
		return nil, err
	}
	if data, err = canon.Decode(data); err != nil {
		return nil, &FileError{name, err.Error(), ErrMissing}
	}
	lines, objects := make([][]byte, 0, min(count, LinesPerFile)), false
	for len(data) > 0 && len(lines) < count {
		line, rest, ended := bytes.Cut(data, []byte{'\n'})
		line, data = trimSpace(bytes.TrimPrefix(line, []byte("\xef\xbb\xbf"))), rest
		if len(line) == 0 {
			continue
		}
		if !ended && isCutOff(line) {
			return lines, &FileError{name, "it is cut off in its last line", ErrMissing}
		}
		lines, objects = append(lines, line), objects || line[0] == '{' || line[len(line)-1] == '}'
	}
	switch {
	case len(lines) > 0 && !objects:
		return nil, &FileError{name, "no such file: in its place is something that is not JSON Lines", ErrMissing}
	case len(lines) > 0 && len(lines) < count && !slices.ContainsFunc(lines, mayBeOurs):
		return nil, &FileError{name, "no such file: in its place is some other JSON", ErrMissing}
	case len(lines) < count:
		return lines, &FileError{name, "it has " + strconv.Itoa(len(lines)) + " lines where head.json counts " + strconv.Itoa(count), ErrMissing}
	}
	return lines, nil
}

// mayBeOurs reports whether text has a member of a record or of a seals line.
func mayBeOurs(line []byte) bool {
	return bytes.Contains(line, []byte(`"schemaVersion"`)) || bytes.Contains(line, []byte(`"seq"`)) || bytes.Contains(line, []byte(`"chainSeq"`))
}

// LinesIn is how many of a total of records or seals belong in a file.
func LinesIn(file, total int64) int { return int(min(total-file*LinesPerFile, LinesPerFile)) }

func trimSpace(line []byte) []byte {
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t' || line[0] == '\r') {
		line = line[1:]
	}
	for end := len(line) - 1; end >= 0 && (line[end] == ' ' || line[end] == '\t' || line[end] == '\r'); end-- {
		line = line[:end]
	}
	return line
}

// isCutOff reports whether text is empty, or opens an object and never closes it.
func isCutOff(text []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && c == '{':
			depth++
		case !quoted && c == '}':
			depth--
		}
	}
	return len(text) == 0 || text[0] == '{' && depth > 0
}

// A Folder is a desk's published files.
type Folder struct {
	Files Fetcher
	// Location is the URL or path of data/<desk>, with no final slash.
	Location string
}

// Locate is the location of a file in the folder.
func (f Folder) Locate(path string) string { return f.Location + "/" + path }

// read is [ReadConfirmed] for one of the folder's files. A wrong one that is cut off counts as ErrMissing.
func (f Folder) read(ctx context.Context, path string, limit int, isRight func([]byte) bool) ([]byte, error) {
	data, err := ReadConfirmed(ctx, f.Files, f.Locate(path), path, limit, isRight)
	if err == nil && isCutOff(data) && !isRight(data) {
		return nil, &FileError{path, "it is cut off", ErrMissing}
	}
	return data, err
}

// Head reads head.json. An error that is no *FileError is about its content.
func (f Folder) Head(ctx context.Context) (Head, error) {
	data, err := f.read(ctx, HeadPath, MaxFileSize, func(saved []byte) bool {
		_, err := ParseHead(saved)
		return err == nil
	})
	if err != nil {
		return Head{}, err
	}
	head, err := ParseHead(data)
	if errors.Is(err, ErrNewer) {
		return Head{}, &FileError{HeadPath, err.Error(), err}
	} else if err != nil {
		return Head{}, errors.New(HeadPath + ": " + err.Error())
	}
	return head, nil
}

// Seals reads one seals file of a desk that has total seals. With a *FileError
// it still gives the lines that could be read.
func (f Folder) Seals(ctx context.Context, file, total int64) ([]Seal, error) {
	lines, err := ReadLines(ctx, f.Files, f.Locate(SealsPath(file)), LinesIn(file, total))
	seals := make([]Seal, 0, len(lines))
	for i, line := range lines {
		seal, bad := parseSeal(line)
		if bad == nil {
			seals = append(seals, seal)
			if want := file*LinesPerFile + int64(i) + 1; seal.ChainSeq != want {
				bad = errors.New("it is action " + strconv.FormatInt(seal.ChainSeq, 10) + ", where " + strconv.FormatInt(want, 10) + " belongs")
			}
		}
		if bad != nil && err == nil {
			err = &FileError{SealsPath(file), "line " + strconv.Itoa(i+1) + ": " + bad.Error(), bad}
		}
	}
	return seals, err
}
