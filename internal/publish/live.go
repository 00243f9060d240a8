package publish

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common/lru"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/site"
)

// FS is the site as the database has it now, until ctx ends. It only reads, and
// the folders under data cannot be listed.
func FS(ctx context.Context, pool *pgxpool.Pool) fs.FS {
	return &live{
		ctx: ctx, pool: pool, prompts: promptFiles(),
		made: lru.NewSizeConstrainedCache[version, []byte](32 << 20), turns: make(chan struct{}, 4),
	}
}

type live struct {
	ctx     context.Context
	pool    *pgxpool.Pool
	prompts map[string][]byte
	digests sync.Map // of *digest, by address
	made    *lru.SizeConstrainedCache[version, []byte]
	// turns bounds the connections and the memory that readers can take from an agent in the same process.
	turns chan struct{}
}

// A version is a file as of one state of its desk.
type version struct {
	name              string
	records, revision int64
}

func (l *live) Open(name string) (fs.File, error) {
	if !strings.HasPrefix(name, "data/") {
		return site.FS().Open(name)
	}
	ctx, cancel := context.WithTimeout(l.ctx, time.Minute)
	defer cancel()
	body, err := l.read(ctx, name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &madeFile{bytes.NewReader(body), path.Base(name)}, nil
}

func (l *live) read(ctx context.Context, name string) (body []byte, err error) {
	if prompt, ok := l.prompts[name]; ok {
		return prompt, nil
	}
	if name == sitePath {
		return siteFile(0), nil
	}
	select {
	case l.turns <- struct{}{}:
		defer func() { <-l.turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if name == archive.IndexPath {
		desks, err := readDesks(ctx, l.pool, "")
		return indexFile(desks), err
	}
	address, rest, err := splitDeskPath(name)
	if err != nil {
		return nil, err
	}
	d, err := shownDesk(ctx, l.pool, address)
	if err != nil {
		return nil, err
	}
	if body, ok := l.made.Get(version{name, d.Records, d.revision}); ok {
		return body, nil
	}

	var shared *digest
	if rest == summaryPath || rest == chartPath || rest == journalIndexPath {
		// Locked before the moment is chosen, so that the digest is never ahead of it.
		found, _ := l.digests.LoadOrStore(address, new(digest))
		shared = found.(*digest)
		shared.Lock()
		defer shared.Unlock()
	}
	err = atOneMoment(ctx, l.pool, func(tx pgx.Tx) (err error) {
		if d, err = shownDesk(ctx, tx, address); err == nil {
			body, err = newView(tx, d, shared).file(ctx, rest)
		}
		return err
	})
	if err == nil {
		l.made.Add(version{name, d.Records, d.revision}, body)
	}
	return body, err
}

func shownDesk(ctx context.Context, q querier, address base.Address) (desk, error) {
	desks, err := readDesks(ctx, q, "WHERE desk = $1", address[:])
	if err != nil {
		return desk{}, err
	}
	if len(desks) == 0 || !desks[0].shown() {
		return desk{}, fs.ErrNotExist
	}
	return desks[0], nil
}

// A madeFile is an fs.File in memory, and its own fs.FileInfo.
type madeFile struct {
	*bytes.Reader
	name string
}

func (f *madeFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f *madeFile) Close() error               { return nil }
func (f *madeFile) Name() string               { return f.name }
func (f *madeFile) Mode() fs.FileMode          { return 0o444 }
func (f *madeFile) ModTime() time.Time         { return time.Time{} }
func (f *madeFile) IsDir() bool                { return false }
func (f *madeFile) Sys() any                   { return nil }
