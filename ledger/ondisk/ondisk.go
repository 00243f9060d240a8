// Package ondisk reads a published site from a local folder, with no database.
package ondisk

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// Folder gives the files of a desk's folder on this machine.
func Folder(dir string) archive.Folder {
	return archive.Folder{Files: transport.Native{}, Location: filepath.ToSlash(dir)}
}

// Desks gives the desks that have a folder in a site's data folder, whatever its index lists.
func Desks(data string) (desks []base.Address, err error) {
	entries, err := list(data)
	for _, entry := range entries {
		if desk, err := base.ParseAddress(entry.Name()); err == nil && desk.String() == entry.Name() {
			desks = append(desks, desk)
		}
	}
	return desks, err
}

func list(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Newest gives the last valid record in a desk's folder, or nil, and the line before
// it in its file. It goes by the files, since head.json is written after them, and may be lost.
func Newest(dir string) (newest *record.Record, before []byte, err error) {
	entries, err := list(filepath.Join(dir, "records"))
	if err != nil {
		return nil, nil, err
	}
	var files []int64
	for _, entry := range entries {
		if k, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), ".jsonl"), 10, 64); err == nil && archive.RecordsPath(k) == "records/"+entry.Name() {
			files = append(files, k)
		}
	}
	slices.Sort(files)
	for _, k := range slices.Backward(files) {
		text, err := os.ReadFile(filepath.Join(dir, archive.RecordsPath(k)))
		if err != nil {
			return nil, nil, err
		}
		if decoded, err := canon.Decode(text); err == nil {
			text = decoded
		}
		lines := bytes.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' })
		for i, line := range slices.Backward(lines) {
			r, err := record.Parse(line)
			if _, newer := errors.AsType[*record.NewerError](err); newer {
				return nil, nil, &fs.PathError{Op: "read", Path: dir, Err: err}
			} else if err != nil {
				continue
			}
			if i > 0 {
				before = lines[i-1]
			}
			return r, before, nil
		}
	}
	return nil, nil, nil
}

// Extend raises a head's count to take in the linked records that follow in its folder. The head may be zero.
func Extend(ctx context.Context, folder archive.Folder, head archive.Head) archive.Head {
	var last base.Hash
	for seq := max(1, head.Records); ; {
		k := archive.FileOf(seq)
		lines, _ := archive.ReadLines(ctx, folder.Files, folder.Locate(archive.RecordsPath(k)), archive.LinesPerFile)
		for ; archive.FileOf(seq) == k; seq++ {
			at := int((seq - 1) % archive.LinesPerFile)
			if at >= len(lines) {
				return head
			}
			r, err := record.Parse(lines[at])
			if err != nil || r.Seq != seq || seq > head.Records && r.HasPrevHash && r.PrevHash != last {
				return head
			}
			if head.Records == 0 {
				head.ChainID, head.Desk = uint64(r.ChainID), r.Desk
			}
			head.Records, last = seq, r.Fingerprint
		}
	}
}
