package gateway

import (
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// An unpacker undoes one Content-Encoding.
type unpacker func(packed io.Reader) (io.ReadCloser, error)

var unpackers = map[string]unpacker{
	"gzip":    unpackGzip,
	"x-gzip":  unpackGzip,
	"deflate": zlib.NewReader,
	"br":      func(packed io.Reader) (io.ReadCloser, error) { return io.NopCloser(brotli.NewReader(packed)), nil },
	"zstd":    unpackZstd,
}

func unpackGzip(packed io.Reader) (io.ReadCloser, error) { return gzip.NewReader(packed) }

func unpackZstd(packed io.Reader) (io.ReadCloser, error) {
	// A frame says how much memory its reader must set aside, and may ask for gigabytes.
	decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(32<<20))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

var errEncoding = errors.New("its Content-Encoding is not one of gzip, deflate, br and zstd")

// unpackerOf is nil for a body that is not packed. Otherwise it removes the
// fields that describe the packed bytes, since the body is passed on unpacked.
func unpackerOf(header http.Header) (unpacker, error) {
	var found unpacker
	for name := range strings.SplitSeq(strings.ToLower(strings.Join(header.Values("Content-Encoding"), ",")), ",") {
		switch name = strings.TrimSpace(name); {
		case name == "" || name == "identity":
		case found != nil || unpackers[name] == nil:
			return nil, errEncoding
		default:
			found = unpackers[name]
		}
	}
	if found != nil {
		for _, name := range []string{"Content-Encoding", "Content-Length", "Content-MD5", "Content-Digest", "Repr-Digest", "Digest"} {
			header.Del(name)
		}
	}
	return found, nil
}
