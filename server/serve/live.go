package serve

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common/lru"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/view"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/site"
)

// FS is the site as the database has it now, until ctx ends. It only reads, and
// the folders under data cannot be listed.
func FS(ctx context.Context, pool *pgxpool.Pool) fs.FS {
	return &live{
		ctx: ctx, ledger: ledger.New(pool), prompts: view.PromptFiles(),
		made: lru.NewSizeConstrainedCache[version, []byte](8 << 20),
	}
}

type live struct {
	ctx     context.Context
	ledger  *ledger.Ledger
	prompts map[string][]byte
	digests sync.Map // of *view.Digest, by address
	made    *lru.SizeConstrainedCache[version, []byte]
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
	return &madeFile{bytes.NewReader(body), body, path.Base(name)}, nil
}

func (l *live) read(ctx context.Context, name string) (body []byte, err error) {
	if prompt, ok := l.prompts[name]; ok {
		return prompt, nil
	}
	if name == view.SitePath {
		return view.SiteFile(0), nil
	}
	if name == archive.IndexPath {
		return l.index(ctx)
	}
	desk, rest, err := view.SplitPath(name)
	if err != nil {
		return nil, err
	}
	d, err := l.ledger.Desk(ctx, desk)
	if errors.Is(err, ledger.ErrNotFound) || err == nil && !view.Shown(d) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	if body, ok := l.made.Get(version{name, d.Records, d.Revision}); ok {
		return body, nil
	}

	var digest *view.Digest
	if view.NeedsDigest(rest) {
		// Locked before the moment is chosen, so that the digest is never ahead of it.
		found, _ := l.digests.LoadOrStore(desk, new(view.Digest))
		digest = found.(*view.Digest)
		digest.Lock()
		defer digest.Unlock()
	}
	err = l.ledger.View(ctx, desk, func(r *ledger.View) (err error) {
		if d = r.Desk; !view.Shown(d) {
			return fs.ErrNotExist
		}
		body, err = view.OfLedger(r, digest).File(ctx, rest)
		return err
	})
	if err == nil {
		l.made.Add(version{name, d.Records, d.Revision}, body)
	}
	return body, err
}

func (l *live) index(ctx context.Context) ([]byte, error) {
	desks, err := l.ledger.Desks(ctx)
	var shown []base.Address
	for _, d := range desks {
		if view.Shown(d) {
			shown = append(shown, d.Address)
		}
	}
	return view.IndexFile(shown), err
}

// A madeFile is an fs.File in memory, and its own fs.FileInfo.
type madeFile struct {
	*bytes.Reader
	body []byte
	name string
}

// Bytes spares the server a copy.
func (f *madeFile) Bytes() []byte { return f.body }

func (f *madeFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f *madeFile) Close() error               { return nil }
func (f *madeFile) Name() string               { return f.name }
func (f *madeFile) Mode() fs.FileMode          { return 0o444 }
func (f *madeFile) ModTime() time.Time         { return time.Time{} }
func (f *madeFile) IsDir() bool                { return false }
func (f *madeFile) Sys() any                   { return nil }
