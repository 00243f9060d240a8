package backup

import (
	"archive/zip"
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/migrations"
	"github.com/sealbook/sealbook/shared/base"
)

// ErrOnlyCopy is for a backup that holds something which the database lacks.
var ErrOnlyCopy = errors.New("it may be the only copy")

// CheckReplace gives [ErrOnlyCopy] if replacing a file with a backup of the database
// would lose records, or private data that published files cannot bring back. A damaged
// backup is judged by what can still be read of it. Any other file may be replaced.
//
// Each desk's newest row stands for the rest: a record commits to those before it,
// and a database that was restored from an older copy lacks the newest rows first.
// That does not hold of withheld files, any of which may have been revealed and restored alone.
func CheckReplace(ctx context.Context, pool *pgxpool.Pool, name string) error {
	in, done, err := open(name)
	if errors.Is(err, zip.ErrFormat) || errors.Is(err, errNoManifest) {
		return nil
	} else if err != nil {
		return err
	}
	defer done() //nolint:errcheck // it was only read
	var m Manifest
	text, _ := readAll(in, manifestName)
	_ = json.Unmarshal(text, &m)
	version, err := migrations.Version(ctx, pool)
	if err != nil {
		return err
	}
	l, withheld := ledger.New(pool), map[base.Address][]int64{}
	for _, kind := range []struct {
		table, column, what string
		holds               func(row) (bool, error)
	}{
		{"records", "fingerprint", "record", func(r row) (bool, error) {
			held, err := l.Record(ctx, r.desk, r.seq)
			return err == nil && string(held.Fingerprint[:]) == string(r.value), err
		}},
		{"private_parts", "", "the private part of record", func(r row) (bool, error) {
			_, err := l.Private(ctx, r.desk, r.seq)
			return err == nil, err
		}},
		{"private_bodies", "salt_file", "the withheld files of record", func(r row) (_ bool, err error) {
			if _, read := withheld[r.desk]; !read {
				withheld[r.desk], err = l.Withheld(ctx, r.desk, math.MaxInt64)
			}
			if _, found := slices.BinarySearch(withheld[r.desk], r.seq); err != nil || found {
				return err == nil, err
			}
			_, err = l.Body(ctx, r.desk, base.SHA256(r.value))
			return err == nil, err
		}},
	} {
		rows := func(yield func(row) bool) { readRows(in, m, kind.table, kind.column, yield) }
		if kind.table != "private_bodies" {
			rows = newestOfEachDesk(rows)
		}
		for r := range rows {
			held := false
			if slices.Contains(migrations.TablesThrough(version), kind.table) {
				held, err = kind.holds(r)
			}
			if err != nil && !errors.Is(err, ledger.ErrNotFound) {
				return err
			} else if !held {
				return fmt.Errorf("%s has %s %d of desk %s, which the database lacks: %w", name, kind.what, r.seq, r.desk, ErrOnlyCopy)
			}
		}
	}
	return nil
}

type row struct {
	desk  base.Address
	seq   int64
	value []byte
}

func newestOfEachDesk(rows iter.Seq[row]) iter.Seq[row] {
	newest := map[base.Address]row{}
	for r := range rows {
		if r.seq > newest[r.desk].seq {
			newest[r.desk] = r
		}
	}
	return maps.Values(newest)
}

// readRows yields each row, with one of its columns, from a table in the binary
// format of COPY. It stops where the file is damaged.
func readRows(in fs.FS, m Manifest, name, column string, yield func(row) bool) {
	at := slices.IndexFunc(m.Tables, func(t table) bool { return t.Name == name })
	entry, err := in.Open(table{Name: name}.file())
	if at < 0 || err != nil {
		return
	}
	defer entry.Close()
	const headerSize, longestValue = 19, 1024
	text, columns := bufio.NewReader(entry), m.Tables[at].Columns
	_, _ = text.Discard(headerSize)
	for {
		var fields int16
		if binary.Read(text, binary.BigEndian, &fields) != nil || int(fields) != len(columns) {
			return
		}
		var r row
		for _, field := range columns {
			var size int32 // -1 for NULL
			if binary.Read(text, binary.BigEndian, &size) != nil {
				return
			}
			value, _ := text.Peek(min(max(0, int(size)), longestValue))
			switch field {
			case "desk":
				copy(r.desk[:], value)
			case "seq":
				_, _ = binary.Decode(value, binary.BigEndian, &r.seq)
			case column:
				r.value = slices.Clone(value)
			}
			if _, err := text.Discard(max(0, int(size))); err != nil {
				return
			}
		}
		if !yield(r) {
			return
		}
	}
}
