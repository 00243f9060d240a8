package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
)

// What is on its way to readers may take this much memory, and then this much of the temporary folder.
const (
	sendingMemory = 4 << 20
	sendingDisk   = 4 << 30
	// A connection's own buffers are larger than this, so it is not worth sharing.
	smallFile = 4 << 10
)

// sending has one copy of each content that is being sent, however many are reading it.
type sending struct {
	mu           sync.Mutex
	contents     map[string]*content // by ETag
	memory, disk int64
}

// A content is in memory, or else in a temporary file.
type content struct {
	owner   *sending // nil for a small file
	tag     string
	size    int64
	readers int
	body    []byte
	file    *os.File
}

// hold gives the shared copy of a body. Release it.
func (s *sending) hold(tag string, body []byte) (*content, error) {
	size := int64(len(body))
	if size <= smallFile {
		return &content{body: body}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.contents[tag]
	switch {
	case c != nil:
	case s.memory == 0 || s.memory+size <= sendingMemory: // a lone reader never needs a disk
		c = &content{owner: s, tag: tag, size: size, body: body}
		s.memory += size
	case s.disk+size <= sendingDisk:
		file, err := spool(body)
		if err != nil {
			// Not wrapped: a temporary folder that does not exist must not pass for a missing file.
			return nil, fmt.Errorf("cannot set a file aside for a slow reader: %s", err.Error())
		}
		c = &content{owner: s, tag: tag, size: size, file: file}
		s.disk += size
	default:
		return nil, errors.New("too many large files are being sent at once")
	}
	c.readers++
	s.contents[tag] = c
	return c, nil
}

func spool(body []byte) (*os.File, error) {
	file, err := os.CreateTemp("", "sealbook-serve-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // so that a crash leaves nothing; Windows allows it only after Close
	if _, err := file.Write(body); err != nil {
		discard(file)
		return nil, err
	}
	return file, nil
}

func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

func (c *content) reader() io.ReadSeeker {
	if c.file != nil {
		return io.NewSectionReader(c.file, 0, c.size)
	}
	return bytes.NewReader(c.body)
}

func (c *content) release() {
	s := c.owner
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.readers--; c.readers > 0 {
		return
	}
	delete(s.contents, c.tag)
	if c.file == nil {
		s.memory -= c.size
		return
	}
	s.disk -= c.size
	discard(c.file)
}

// A leanWriter does without the 32 KB buffer that io.Copy would give each slow reader.
type leanWriter struct {
	http.ResponseWriter
	body []byte // the content, if it is in memory
}

func (w leanWriter) ReadFrom(r io.Reader) (int64, error) {
	if part, ok := r.(*io.LimitedReader); ok {
		if whole, ok := part.R.(*bytes.Reader); ok {
			n, err := w.Write(w.body[len(w.body)-whole.Len():][:part.N])
			return int64(n), err
		}
	}
	return io.CopyBuffer(w.ResponseWriter, r, make([]byte, 4<<10))
}
