package backup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

func readJSON(ctx context.Context, files archive.Fetcher, location, name string, limit int) (canon.Value, error) {
	data, err := archive.ReadFile(ctx, files, location, name, limit)
	if err != nil {
		return canon.Value{}, err
	}
	var v canon.Value
	if data, err = canon.Decode(data); err == nil {
		v, err = canon.Parse(data)
	}
	if err != nil {
		return v, fmt.Errorf("%s: %w", name, err)
	}
	return v, nil
}

// Rebuilt says what Rebuild took in.
type Rebuilt struct {
	archive.Head
	New     int64    // records that the ledger did not have
	Lacking []string // files that records name, and that are missing or are not what their names say
}

// Rebuild takes a desk's published files into the ledger, which may hold the start
// of the same history already. The records and seals go in all or not at all, since
// a false record could never be taken out. It does not ask the chain.
func Rebuild(ctx context.Context, pool *pgxpool.Pool, folder archive.Folder) (Rebuilt, error) {
	head, err := readHead(ctx, folder)
	if err != nil {
		return Rebuilt{}, err
	}
	r := &rebuild{Rebuilt: Rebuilt{Head: head}, folder: folder}
	l := ledger.New(pool)
	// As in an append of the ledger's own, no plan made while the tables were empty may scan them.
	begin := pgx.TxOptions{BeginQuery: "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL enable_seqscan = off"}
	err = pgx.BeginTxFunc(ctx, pool, begin, func(tx pgx.Tx) error {
		if err := r.takeRecords(ctx, l.In(tx)); err != nil {
			return err
		}
		return r.takeSeals(ctx, l.In(tx))
	})
	if err != nil {
		return r.Rebuilt, fmt.Errorf("nothing was restored: %w", err)
	}
	if err := r.takeNamed(ctx, l); err != nil {
		return r.Rebuilt, fmt.Errorf("the records are restored, but not every file that they name, so run this again: %w", err)
	}
	if head.RPC != "" && r.New == head.Records {
		_ = l.SetPublicRPC(ctx, head.Desk, head.RPC) // one that it would not publish is dropped
	}
	return r.Rebuilt, nil
}

type rebuild struct {
	Rebuilt
	folder archive.Folder
	mu     sync.Mutex // for Lacking
}

func (r *rebuild) takeRecords(ctx context.Context, l *ledger.Ledger) error {
	for k := int64(0); k*archive.LinesPerFile < r.Records; k++ {
		lines, err := archive.ReadLines(ctx, r.folder.Files, r.folder.Locate(archive.RecordsPath(k)), archive.LinesIn(k, r.Records))
		if err != nil {
			return err
		}
		name := archive.ResultsPath(k)
		results, err := readJSON(ctx, r.folder.Files, r.folder.Locate(name), name, archive.MaxFileSize)
		if err != nil && !errors.Is(err, archive.ErrMissing) {
			return err
		}
		first := k*archive.LinesPerFile + 1
		entries := make([]ledger.Entry, len(lines))
		for i, line := range lines {
			// A published record is whole: the ledger must have nothing to fill in.
			if parsed, err := record.Parse(line); err != nil {
				return fmt.Errorf("%s, line %d: %w", archive.RecordsPath(k), i+1, err)
			} else if parsed.Seq != first+int64(i) {
				return fmt.Errorf("%s, line %d: it is record %d, where %d belongs", archive.RecordsPath(k), i+1, parsed.Seq, first+int64(i))
			}
			entries[i] = ledger.Entry{Record: line, Result: results.Get("results").Get(strconv.FormatInt(first+int64(i), 10)).Raw()}
		}
		done, err := l.AppendAll(ctx, r.ChainID, r.Desk, entries)
		if err != nil {
			return fmt.Errorf("%s, line %d: %w", archive.RecordsPath(k), len(done)+1, err)
		}
		for _, appended := range done {
			if appended.New {
				r.New++
			}
		}
	}
	return nil
}

// takeSeals adds the seals that the ledger lacks. Its own stay, since they say more.
func (r *rebuild) takeSeals(ctx context.Context, l *ledger.Ledger) error {
	for k := int64(0); k*archive.LinesPerFile < r.Seals; k++ {
		published, err := r.folder.Seals(ctx, k, r.Seals)
		if err != nil {
			return err
		}
		first, last := published[0].ChainSeq, published[len(published)-1].ChainSeq
		held, err := l.Seals(ctx, r.Desk, first, last)
		if err != nil {
			return err
		}
		var added []ledger.Seal
		for _, s := range published[len(held):] {
			added = append(added, ledger.Seal{ChainSeq: s.ChainSeq, DecisionHash: s.DecisionHash, TxHash: s.TxHash, BlockNumber: s.BlockNumber})
		}
		if err := l.PutSeals(ctx, r.Desk, added...); err != nil {
			return err
		}
		if held, err = l.Seals(ctx, r.Desk, first, last); err != nil {
			return err
		}
		for i, s := range published {
			if held[i].DecisionHash != s.DecisionHash {
				return fmt.Errorf("%s: action %d is not the one that the ledger has: run 'sealbook sync', or restore into a new database", archive.SealsPath(k), s.ChainSeq)
			}
			if s.RecordSeq != 0 && s.RecordSeq <= r.Records && held[i].RecordSeq != s.RecordSeq {
				return fmt.Errorf("%s: record %d is not the one that action %d sealed", archive.SealsPath(k), s.RecordSeq, s.ChainSeq)
			}
		}
	}
	return nil
}

// A shelf is the snapshots, or the mandates.
type shelf struct {
	path func(base.Hash) string
	hash func([]byte) base.Hash
	get  func(context.Context, base.Address, base.Hash) ([]byte, error)
	put  func(context.Context, base.Address, []byte) (base.Hash, error)
}

// takeNamed fetches the files that the records name, and any other snapshots and mandates in a local folder.
func (r *rebuild) takeNamed(ctx context.Context, l *ledger.Ledger) error {
	snapshots := shelf{archive.SnapshotPath, func(b []byte) base.Hash { return sha256.Sum256(b) }, l.Snapshot, l.PutSnapshot}
	mandates := shelf{archive.MandatePath, func(b []byte) base.Hash { return base.Keccak(b) }, l.Mandate, l.PutMandate}
	fetches, fetching := errgroup.WithContext(ctx)
	fetches.SetLimit(8)
	take := func(s shelf, hash base.Hash) { fetches.Go(func() error { return r.take(fetching, s, hash) }) }

	var mandate base.Hash
	for first := int64(1); first <= r.Records; first += archive.LinesPerFile {
		records, err := l.Records(fetching, r.Desk, first, min(r.Records, first+archive.LinesPerFile-1))
		if err != nil {
			return cmp.Or(fetches.Wait(), err)
		}
		for _, each := range records {
			if each.HasSnapshot {
				take(snapshots, each.Snapshot)
			}
			if each.HasFiles() {
				fetches.Go(func() error { return r.takeBodies(fetching, l, each) })
			}
			if r.Signatures > 0 {
				fetches.Go(func() error { return r.takeSignature(fetching, l, each) })
			}
			if each.HasMandate && each.Mandate != mandate {
				mandate = each.Mandate
				take(mandates, mandate)
			}
		}
	}
	for _, s := range []shelf{snapshots, mandates} {
		for hash := range r.listed(path.Dir(s.path(base.Hash{}))) {
			take(s, hash)
		}
	}
	err := fetches.Wait()
	slices.Sort(r.Lacking)
	r.Lacking = slices.Compact(r.Lacking)
	return err
}

// listed yields the hashes that name a local folder's files. A host cannot list its own.
func (r *rebuild) listed(folder string) iter.Seq[base.Hash] {
	return func(yield func(base.Hash) bool) {
		dir, err := os.Open(r.folder.Locate(folder))
		if err != nil {
			return
		}
		defer dir.Close()
		for err == nil {
			var names []string
			names, err = dir.Readdirnames(1024)
			for _, name := range names {
				hash, bad := base.ParseHash("0x" + strings.TrimPrefix(strings.TrimSuffix(name, ".json"), "0x"))
				if bad == nil && !yield(hash) {
					return
				}
			}
		}
	}
}

func (r *rebuild) take(ctx context.Context, s shelf, hash base.Hash) error {
	if _, err := s.get(ctx, r.Desk, hash); !errors.Is(err, ledger.ErrNotFound) {
		return err
	}
	name := s.path(hash)
	v, err := readJSON(ctx, r.folder.Files, r.folder.Locate(name), name, 4*archive.MaxSnapshotSize)
	if err != nil && !errors.Is(err, archive.ErrMissing) && !errors.Is(err, archive.ErrTooLarge) && !errors.As(err, new(*canon.Error)) {
		return err
	}
	if body := v.Bytes(); err == nil && s.hash(body) == hash {
		_, err := s.put(ctx, r.Desk, body)
		return err
	}
	r.lacks(name)
	return nil
}

func (r *rebuild) lacks(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Lacking = append(r.Lacking, name)
}

// takeBodies publishes those of a version 4 record's files that the folder does.
// A private one with no salt file is withheld, and only a backup has it.
func (r *rebuild) takeBodies(ctx context.Context, l *ledger.Ledger, of *record.Record) error {
	entry := ledger.Entry{Record: of.Bytes}
	var revealed []string
	for _, file := range of.Files() {
		if _, err := l.Body(ctx, r.Desk, file.SHA256); err == nil {
			continue
		} else if !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
		var body ledger.Body
		hash := file.SHA256
		content, found, err := r.fetchBody(ctx, hash)
		if err == nil && file.Salted {
			if hash, found = archive.SaltedContent(content); !found {
				continue
			}
			body.SaltFile = content
			content, found, err = r.fetchBody(ctx, hash)
		}
		if err != nil {
			return err
		} else if !found {
			r.lacks(archive.BodyPath(hash))
			continue
		}
		body.Content = content
		entry.Bodies = append(entry.Bodies, body)
		if file.Salted {
			revealed = append(revealed, file.Name)
		}
	}
	if entry.Bodies == nil {
		return nil
	}
	_, err := l.Append(ctx, r.ChainID, r.Desk, entry)
	if err == nil && revealed != nil {
		_, err = l.Reveal(ctx, r.Desk, of.Seq, revealed...)
	}
	return err
}

// fetchBody takes a file with other bytes for one that is not there, as many hosts answer with their home page.
func (r *rebuild) fetchBody(ctx context.Context, hash base.Hash) (body []byte, found bool, err error) {
	body, err = r.folder.Files.Fetch(ctx, r.folder.Locate(archive.BodyPath(hash)), archive.MaxBodySize)
	if errors.Is(err, archive.ErrMissing) || errors.Is(err, archive.ErrTooLarge) || err == nil && base.SHA256(body) != hash {
		return nil, false, nil
	}
	return body, err == nil, err
}
