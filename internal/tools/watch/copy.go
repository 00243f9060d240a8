package watch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"github.com/sealbook/sealbook/ledger/ondisk"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// What a watch keeps for itself, under ownDir in the copy's folder.
const (
	ownDir      = ".sealbook/watch"
	stateFile   = "state.json"
	incomingDir = "incoming"
	cacheDir    = "rpc"
)

// A state is what one round hands to the next.
type state struct {
	Desk base.Address
	Head archive.Head // zero until the first records are kept
	// Files tells damage on this machine from a rewrite on the site. It has each records and seals file.
	Files map[string]digest
	// Adopted says that the folder was found without a state, and its records have yet to be proved.
	Adopted bool
	// Confirmed says that the kept seals lines have been compared with the chain.
	Confirmed bool
	// Checked is the newest record that checkRecords has come to, and Open those before it that did not pass.
	Checked int64
	Open    []int64
	// Private has a tally for each records file through Checked.
	Private map[int64]tally
	// Lapsed are the records of which the site has stopped serving a file that the copy has.
	Lapsed []int64
	// SignaturesSought is how many signatures the site counted when the copy last looked for all that it lacks.
	SignaturesSought int64 `json:",omitempty"`
	Notices          noticeState
}

// A digest stands for the start of a file, so that it still holds after a crash
// between the file's growing and the saving of the state.
type digest struct {
	Size   int
	SHA256 base.Hash
}

func digestOf(data []byte) digest { return digest{len(data), sha256.Sum256(data)} }

// A localCopy is the folder that a watch keeps.
type localCopy struct {
	state
	dir  string
	lock *flock.Flock
}

func openCopy(dir string) (*localCopy, error) {
	c := &localCopy{dir: dir}
	c.Files, c.Private, c.Notices.Raised = map[string]digest{}, map[int64]tally{}, map[string]string{}
	saved, err := os.ReadFile(c.own(stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = c.adopt()
	}
	if err == nil {
		err = os.MkdirAll(c.own(""), 0o755)
	}
	if err != nil {
		return nil, err
	}
	c.lock = flock.New(c.own("lock"))
	if free, err := c.lock.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, fmt.Errorf("another watch is using %s", dir)
	}
	if saved != nil {
		if err := json.Unmarshal(saved, &c.state); err != nil {
			return nil, errors.Join(fmt.Errorf("%s is damaged (%w): remove it, and the watch goes on from the records that it has kept", c.own(stateFile), err), c.lock.Unlock())
		}
	}
	return c, nil
}

// linesOf gives each records and seals file that a head counts, with its number of lines.
func linesOf(head archive.Head) map[string]int {
	files := map[string]int{}
	for k := int64(0); k*archive.LinesPerFile < head.Records; k++ {
		files[archive.RecordsPath(k)] = archive.LinesIn(k, head.Records)
	}
	for k := int64(0); k*archive.LinesPerFile < head.Seals; k++ {
		files[archive.SealsPath(k)] = archive.LinesIn(k, head.Seals)
	}
	return files
}

func joinLines(lines [][]byte) []byte { return append(bytes.Join(lines, []byte("\n")), '\n') }

func (c *localCopy) own(name string) string { return filepath.Join(c.dir, ownDir, name) }

// path is a file of the desk's folder.
func (c *localCopy) path(name string) string {
	return filepath.Join(c.dir, archive.DeskPath(c.Desk), name)
}

var errDamaged = errors.New("it is not as it was kept")

// read gives a records or seals file, or errDamaged.
func (c *localCopy) read(name string) ([]byte, error) {
	want := c.Files[name]
	data, err := os.ReadFile(c.path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(data) < want.Size || digestOf(data[:want.Size]) != want {
		return nil, errDamaged
	}
	return data[:want.Size], nil
}

// records gives the lines of a records file, which are none if the copy ends before it.
func (c *localCopy) records(k int64) ([][]byte, error) {
	if k*archive.LinesPerFile >= c.Head.Records {
		return nil, nil
	}
	data, err := c.read(archive.RecordsPath(k))
	return bytes.Split(bytes.TrimSuffix(data, []byte("\n")), []byte("\n")), err
}

// record gives a kept record.
func (c *localCopy) record(seq int64) (*record.Record, error) {
	lines, err := c.records(archive.FileOf(seq))
	if err != nil {
		return nil, err
	}
	return record.Parse(lines[(seq-1)%archive.LinesPerFile])
}

func (c *localCopy) saveState() error {
	saved, err := json.Marshal(c.state)
	if err != nil {
		return err
	}
	return writeFile(c.own(stateFile), saved)
}

// commit moves an update into the copy. head.json goes last, as on any site.
func (c *localCopy) commit(u update) error {
	// Without a state, files that a crash leaves here could not be told from another's.
	if c.Head.Desk.IsZero() {
		if err := c.saveState(); err != nil {
			return err
		}
	}
	for name, sum := range u.staged {
		if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o755); err != nil {
			return err
		}
		if err := os.Rename(u.path(name), c.path(name)); err != nil {
			return err
		}
		c.Files[name] = sum
	}
	c.Head = u.Head
	if err := c.saveState(); err != nil {
		return err
	}
	head := u.Value().Bytes()
	if there, _ := os.ReadFile(c.path(archive.HeadPath)); bytes.Equal(there, head) {
		return nil
	}
	return writeFile(c.path(archive.HeadPath), head)
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, 0o644)
}

// An update is the copy as it would be with what the site has added. As an
// archive.Fetcher it lets that be audited before any of it is kept.
type update struct {
	archive.Head
	copy   *localCopy
	staged map[string]digest
}

func (u update) addsNothing() bool { return len(u.staged) == 0 && u.Head == u.copy.Head }

func (u update) path(name string) string { return u.copy.own(filepath.Join(incomingDir, name)) }

func (u update) stage(name string, lines [][]byte) error {
	data := joinLines(lines)
	if _, err := u.copy.read(name); err == nil && u.copy.Files[name] == digestOf(data) {
		return nil
	}
	u.staged[name] = digestOf(data)
	return writeFile(u.path(name), data)
}

// Fetch reads a path from the site's root.
func (u update) Fetch(ctx context.Context, location string, limit int) ([]byte, error) {
	name := strings.TrimPrefix(location, archive.DeskPath(u.copy.Desk)+"/")
	if name == archive.HeadPath {
		return u.Value().Bytes(), nil
	}
	path := u.copy.path(name)
	if _, ok := u.staged[name]; ok {
		path = u.path(name)
	}
	return ondisk.Folder("").Files.Fetch(ctx, path, limit)
}
