package archive

import (
	"bytes"
	"context"
	"strings"
)

// Some hosts send their errors with status 200, and those must not pass for a changed file.

// impossibleName is no file's number, and no hash that anything is known to have.
const impossibleName = "0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f"

// ReadConfirmed is [ReadFile] for a file whose content can be tested. It gives content that
// fails the test only if the host keeps sending it, and sends something else for a name that
// cannot exist. Otherwise the file counts as ErrMissing.
func ReadConfirmed(ctx context.Context, files Fetcher, location, name string, limit int, isRight func([]byte) bool) ([]byte, error) {
	var last []byte
	var steady bool
	var hostsOwn error
	for try := range tries {
		data, err := files.Fetch(ctx, location, limit)
		if err == nil && isRight(data) {
			return data, nil
		}
		if err := fetchError(ctx, name, limit, data, err); err != nil {
			return nil, err
		}
		// The other name is asked for between two reads, so that an outage which spoils both spoils that too.
		if steady = try > 0 && bytes.Equal(data, last); !steady {
			last, hostsOwn = data, hostError(ctx, files, location, name, data)
		} else if hostsOwn != nil {
			return nil, hostsOwn
		}
	}
	if !steady {
		return nil, &FileError{name, "no such file: the host sends other bytes each time", ErrMissing}
	}
	return last, nil
}

// HostError gives a *FileError if data, which came from a path, is what the host sends for any file that it lacks.
func (f Folder) HostError(ctx context.Context, path string, data []byte) error {
	return hostError(ctx, f.Files, f.Locate(path), path, data)
}

func hostError(ctx context.Context, files Fetcher, location, name string, data []byte) error {
	// An error is short, and a reader may have little memory.
	const limit = 1 << 20
	path, query := location, ""
	if at := strings.IndexAny(location, "?#"); at >= 0 && IsURL(location) {
		path, query = location[:at], location[at:]
	}
	file := lastParts(path, 1)
	stem, _, _ := strings.Cut(file, ".")
	answer, err := files.Fetch(ctx, path[:len(path)-len(file)]+impossibleName+file[len(stem):]+query, limit)
	if err != nil {
		return ctx.Err()
	}
	if !bytes.Equal(wording(answer, stem), wording(data, stem)) {
		return nil
	}
	return &FileError{name, "no such file: in its place is what the host sends for any name that it lacks", ErrMissing}
}

// wording leaves out of an error what differs from one to the next: the
// file's name, and each word with a digit, such as a time or a request's id.
func wording(text []byte, stem string) (out []byte) {
	start, hasDigit := 0, false
	for i := 0; i <= len(text); i++ {
		if i < len(text) && isInWord(text[i]) {
			hasDigit = hasDigit || text[i]-'0' <= 9
			continue
		}
		if word := text[start:i]; !hasDigit && string(word) != stem {
			out = append(out, word...)
		}
		out = append(out, text[i:min(i+1, len(text))]...)
		start, hasDigit = i+1, false
	}
	return out
}

func isInWord(c byte) bool {
	return c-'0' <= 9 || c|0x20-'a' < 26 || strings.IndexByte("-_+/=", c) >= 0
}
