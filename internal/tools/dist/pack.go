package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"strings"
	"time"
)

// stamped is every file's time, so that the bytes repeat.
var stamped = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func mode(path string) fs.FileMode {
	if path == "sealbook" || path == "sealbook.exe" {
		return 0o755
	}
	return 0o644
}

// pack puts the files under the folder top, in the format that name's ending asks for.
func (t tree) pack(name, top string) ([]byte, error) {
	if strings.HasSuffix(name, ".zip") {
		return t.zip(top)
	}
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipper)
	for _, path := range t.paths() {
		header := tar.Header{Name: top + "/" + path, Size: int64(len(t[path])), Mode: int64(mode(path)), ModTime: stamped}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(t[path]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipper.Close())
	return out.Bytes(), err
}

func (t tree) zip(top string) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, path := range t.paths() {
		header := zip.FileHeader{Name: top + "/" + path, Method: zip.Deflate, Modified: stamped}
		header.SetMode(mode(path))
		file, err := archive.CreateHeader(&header)
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(t[path]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
