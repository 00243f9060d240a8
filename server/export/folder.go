package export

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
)

// What an export keeps for itself in its folder. No reader needs any of it.
const (
	ownDir    = ".sealbook"
	statePath = ownDir + "/state.json"
)

// A state is how far the last export got. Losing it costs only time.
type state struct {
	Build string                  // the program that made the files
	Pages []string                // so that those which a later release drops can be removed
	Desks map[base.Address]cursor // published ones only
}

type cursor struct {
	Records, Revision int64
	Last              base.Hash // the fingerprint of the last record
	Tally             tally
	Mirrored          bool `json:",omitempty"`
}

// A tally stands for the names, sizes and times of a folder's files. If it is not
// what the last export left, that was interrupted or the files were touched since.
type tally struct {
	Files, Bytes int64
	Sum          uint64
}

// count adds a file, or with a sign of -1 takes it away.
func (t *tally) count(name string, info fs.FileInfo, sign int64) {
	hash := sha256.Sum256(fmt.Append(nil, name, " ", info.Size(), info.ModTime().UnixNano()))
	t.Files, t.Bytes = t.Files+sign, t.Bytes+sign*info.Size()
	t.Sum += uint64(sign) * binary.BigEndian.Uint64(hash[:])
}

// A folder is an export's destination, while the export holds its lock.
type folder struct {
	dir     string
	lock    *flock.Flock
	state   state
	tally   *tally // of the part being written
	durable bool   // wait for each file to reach the disk
	changed int
	largest string // a file written that is near a host's limit
}

func openFolder(ctx context.Context, dir string) (*folder, error) {
	f := &folder{dir: dir, tally: new(tally)}
	if err := os.MkdirAll(f.path(ownDir), 0o755); err != nil {
		return nil, err
	}
	f.lock = flock.New(f.path(ownDir+"/lock"), flock.SetPermissions(0o644))
	if _, err := f.lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, err
	}
	if saved, err := os.ReadFile(f.path(statePath)); err != nil || json.Unmarshal(saved, &f.state) != nil || f.state.Desks == nil {
		f.state = state{Desks: map[base.Address]cursor{}}
	}
	return f, nil
}

func (f *folder) close() { _ = f.lock.Unlock() }

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f *folder) has(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

func (f *folder) hasDesk(desk base.Address) bool {
	return f.has(archive.DeskPath(desk) + "/" + archive.HeadPath)
}

func (f *folder) saveState() error {
	saved, err := json.Marshal(f.state)
	if err != nil {
		return err
	}
	aside := folder{dir: f.dir, tally: new(tally)} // these are no change to the site
	return errors.Join(aside.put(ownDir+"/.gitignore", []byte("*\n")), aside.put(statePath, saved))
}

// put writes a file unless it is there already. A reader sees the old file or the new, whole.
func (f *folder) put(name string, body []byte) error {
	target := f.path(name)
	old, err := os.Lstat(target)
	if err == nil && old.Size() == int64(len(body)) {
		if there, err := os.ReadFile(target); err == nil && bytes.Equal(there, body) {
			return nil
		}
	}
	draft := f.path(ownDir + "/draft")
	file, err := os.Create(draft)
	if err != nil {
		return err
	}
	if _, err = file.Write(body); err == nil && f.durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.MkdirAll(filepath.Dir(target), 0o755)
	}
	if err == nil {
		err = os.Rename(draft, target)
	}
	if err != nil {
		_ = os.Remove(draft)
		return fmt.Errorf("writing %s: %w", target, err)
	}
	info, err := os.Lstat(target)
	if err != nil {
		return err
	}
	if old != nil {
		f.tally.count(name, old, -1)
	}
	f.tally.count(name, info, 1)
	f.changed++
	if len(body) > nearLimit(cloudflareFileSize) {
		f.largest = name
	}
	return nil
}

// remove deletes a file, if it is there.
func (f *folder) remove(name string) error {
	old, err := os.Lstat(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	f.tally.count(name, old, -1)
	f.changed++
	return os.Remove(f.path(name))
}

// survey adds the files under a folder to t, holding few names at a time.
func (f *folder) survey(name string, t *tally) error {
	dir, err := os.Open(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	for {
		infos, err := dir.Readdir(1024)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, info := range infos {
			if inner := path.Join(name, info.Name()); !info.IsDir() {
				t.count(inner, info, 1)
			} else if err := f.survey(inner, t); err != nil {
				return err
			}
		}
	}
}
