package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"unique"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/view"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// A copiedDesk is a desk's folder as a [view.Source] and a [view.Store]. It holds an index of the records, not the records.
type copiedDesk struct {
	folder   archive.Folder
	head     archive.Head
	listings []ledger.Listing
	hashes   [256][]hashOf // by first byte
	seals    []ledger.Seal
}

type hashOf struct {
	hash base.Hash
	seq  int64
}

// openCopy reads every record and seal that a folder's head counts.
func openCopy(ctx context.Context, folder archive.Folder, head archive.Head) (*copiedDesk, error) {
	d := &copiedDesk{folder: folder, head: head}
	carrying := map[base.Hash][]int{}
	for k := int64(0); k*archive.LinesPerFile < head.Seals; k++ {
		seals, err := folder.Seals(ctx, k, head.Seals)
		if err != nil {
			return nil, err
		}
		for _, s := range seals {
			carrying[s.DecisionHash] = append(carrying[s.DecisionHash], len(d.seals))
			d.seals = append(d.seals, ledger.Seal{ChainSeq: s.ChainSeq, DecisionHash: s.DecisionHash, TxHash: s.TxHash, BlockNumber: s.BlockNumber})
		}
	}
	for first := int64(1); first <= head.Records; first += archive.LinesPerFile {
		records, err := d.Records(ctx, head.Desk, first, first+archive.LinesPerFile-1)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			listed := view.ListingOf(r)
			// These are parts of the record's text, all of which they would keep in memory.
			for _, text := range []*string{&listed.Outcome, &listed.Side, &listed.Symbol} {
				*text = unique.Make(*text).Value()
			}
			d.listings = append(d.listings, listed)
			for _, hash := range d.HashesOf(r) {
				d.hashes[hash[0]] = append(d.hashes[hash[0]], hashOf{hash, r.Seq})
			}
			for _, i := range carrying[r.Fingerprint] {
				d.seals[i].RecordSeq = r.Seq
			}
		}
	}
	return d, nil
}

// HashesOf is [view.Hashes], and those of the record's private files that the folder has the salt files for.
func (d *copiedDesk) HashesOf(r *record.Record) []base.Hash {
	hashes := view.Hashes(r)
	for _, file := range r.Files() {
		if file.Salted {
			text, _ := d.read(archive.BodyPath(file.SHA256))
			if content, ok := archive.SaltedContent(text); ok {
				hashes = append(hashes, content)
			}
		}
	}
	return hashes
}

// View makes the files that only the pages read.
func (d *copiedDesk) View() *view.View {
	h := d.head
	desk := ledger.Desk{Address: h.Desk, ChainID: h.ChainID, Records: h.Records, Seals: h.Seals, Published: true, PublicRPC: h.RPC}
	return view.New(desk, d, d, new(view.Digest))
}

// Status is unknown: a copy holds only what can be checked.
func (d *copiedDesk) Status(context.Context) (ledger.StoredStatus, error) {
	return ledger.StoredStatus{}, nil
}

// Records is [ledger.Ledger.Records].
func (d *copiedDesk) Records(ctx context.Context, _ base.Address, first, last int64) (records []*record.Record, err error) {
	var seqs []int64
	for seq := first; seq <= min(last, d.head.Records); seq++ {
		seqs = append(seqs, seq)
	}
	err = d.Pick(ctx, seqs, func(r *record.Record) { records = append(records, r) })
	return records, err
}

// Pick is [ledger.View.Pick].
func (d *copiedDesk) Pick(ctx context.Context, seqs []int64, each func(*record.Record)) (err error) {
	var lines [][]byte
	file := int64(-1)
	for _, seq := range slices.Compact(slices.Sorted(slices.Values(seqs))) {
		if seq == 0 {
			continue
		}
		if k := archive.FileOf(seq); k != file {
			if lines, err = archive.ReadLines(ctx, d.folder.Files, d.folder.Locate(archive.RecordsPath(k)), archive.LinesIn(k, d.head.Records)); err != nil {
				return err
			}
			file = k
		}
		r, err := record.Parse(lines[(seq-1)%archive.LinesPerFile])
		if err != nil {
			return fmt.Errorf("record %d: %w", seq, err)
		} else if r.Seq != seq {
			return fmt.Errorf("record %d stands where %d belongs", r.Seq, seq)
		}
		each(r)
	}
	return nil
}

// List is [ledger.View.List].
func (d *copiedDesk) List(_ context.Context, after int64, each func(ledger.Listing)) error {
	for _, o := range d.listings[after:] {
		each(o)
	}
	return nil
}

// Hashes is [ledger.View.Hashes].
func (d *copiedDesk) Hashes(_ context.Context, prefix byte, each func(base.Hash, int64)) error {
	for _, h := range d.hashes[prefix] {
		each(h.hash, h.seq)
	}
	return nil
}

// Results is [ledger.View.Results]. They are the operator's word, so a file that cannot be read counts as none.
func (d *copiedDesk) Results(_ context.Context, first, last int64, each func(seq int64, result []byte)) error {
	for k := archive.FileOf(first); k <= archive.FileOf(last); k++ {
		results := d.results(k)
		for seq := max(first, k*archive.LinesPerFile+1); seq <= min(last, (k+1)*archive.LinesPerFile); seq++ {
			if result := results.Get(strconv.FormatInt(seq, 10)); !result.IsNull() {
				each(seq, result.Raw())
			}
		}
	}
	return nil
}

func (d *copiedDesk) results(k int64) canon.Value {
	text, _ := d.read(archive.ResultsPath(k))
	file, _ := canon.Parse(text)
	return file.Get("results")
}

// Seals is [ledger.Ledger.Seals].
func (d *copiedDesk) Seals(_ context.Context, _ base.Address, first, last int64) ([]ledger.Seal, error) {
	return d.seals[min(first-1, d.head.Seals):min(last, d.head.Seals)], nil
}

// SealsOf is [ledger.Ledger.SealsOf].
func (d *copiedDesk) SealsOf(_ context.Context, _ base.Address, first, last int64) (seals []ledger.Seal, _ error) {
	for _, s := range d.seals {
		if first <= s.RecordSeq && s.RecordSeq <= last {
			seals = append(seals, s)
		}
	}
	slices.SortStableFunc(seals, func(a, b ledger.Seal) int { return cmp.Compare(a.RecordSeq, b.RecordSeq) })
	return seals, nil
}

// Sealed is [ledger.View.Sealed].
func (d *copiedDesk) Sealed(ctx context.Context, each func(ledger.Sealed)) error {
	seals, err := d.SealsOf(ctx, d.head.Desk, 1, d.head.Records)
	var results canon.Value
	file := int64(-1)
	for _, s := range seals {
		if k := archive.FileOf(s.RecordSeq); k != file {
			results, file = d.results(k), k
		}
		listed := d.listings[s.RecordSeq-1]
		each(ledger.Sealed{Seal: s, Outcome: listed.Outcome, Side: listed.Side, Result: results.Get(strconv.FormatInt(s.RecordSeq, 10)).Raw()})
	}
	return err
}

// Headers gives none: a copy holds only what a check needs.
func (d *copiedDesk) Headers(context.Context, base.Address, int64, int64) ([][]byte, error) {
	return nil, nil
}

// Snapshot is [ledger.Ledger.Snapshot].
func (d *copiedDesk) Snapshot(_ context.Context, _ base.Address, name base.Hash) ([]byte, error) {
	return d.read(archive.SnapshotPath(name))
}

// Mandate is [ledger.Ledger.Mandate].
func (d *copiedDesk) Mandate(_ context.Context, _ base.Address, fingerprint base.Hash) ([]byte, error) {
	return d.read(archive.MandatePath(fingerprint))
}

// Body is [ledger.Ledger.Body].
func (d *copiedDesk) Body(_ context.Context, _ base.Address, hash base.Hash) ([]byte, error) {
	return d.read(archive.BodyPath(hash))
}

// Signature is [ledger.Ledger.Signature].
func (d *copiedDesk) Signature(_ context.Context, _ base.Address, fingerprint base.Hash) ([]byte, error) {
	return d.read(archive.SignaturePath(fingerprint))
}

// HasBodies is [ledger.View.HasBodies].
func (d *copiedDesk) HasBodies(_ context.Context, hashes []base.Hash) (map[base.Hash]bool, error) {
	has := map[base.Hash]bool{}
	for _, hash := range hashes {
		_, err := os.Stat(d.folder.Locate(archive.BodyPath(hash)))
		has[hash] = err == nil
	}
	return has, nil
}

func (d *copiedDesk) read(name string) ([]byte, error) {
	body, err := os.ReadFile(d.folder.Locate(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ledger.ErrNotFound
	}
	return body, err
}
