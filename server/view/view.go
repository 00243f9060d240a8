// Package view makes the published files of a desk: those that a check reads, and
// the unhashed ones that only the pages need. It reads through a Source, and writes nothing.
package view

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// The files about a whole desk, within its folder.
const (
	SummaryPath      = "summary.json"
	ChartPath        = "chart.json"
	JournalIndexPath = "journal/index.json"
	FeedPath         = "feed.xml"
)

// JournalPath is the file with a row for each record in one file of records.
func JournalPath(file int64) string { return "journal/" + strconv.FormatInt(file, 10) + ".json" }

// FindPath is the file that finds a record by a hash that starts with this byte.
func FindPath(prefix byte) string { return "find/" + base.Hex([]byte{prefix})[2:] + ".json" }

// A View makes the files of one desk at one moment.
type View struct {
	desk   ledger.Desk
	source Source
	store  Store
	digest *Digest
	page   []*record.Record // the file of records that was read last
}

// File gives the bytes at a path within the desk's folder, or fs.ErrNotExist.
func (v *View) File(ctx context.Context, name string) (body []byte, err error) {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	number, _ := strconv.ParseUint(stem, 10, 40)
	k := int64(number)
	prefix, _ := strconv.ParseUint(stem, 16, 8)
	hash, _ := base.ParseHash("0x" + strings.TrimPrefix(stem, "0x"))
	if NeedsDigest(name) {
		if err := v.digest.catchUp(ctx, v.source, v.desk.Records); err != nil {
			return nil, err
		}
	}

	// Each name is made again from what was read, so a file has just one spelling.
	switch name {
	case archive.HeadPath:
		d := v.desk
		body = archive.Head{ChainID: d.ChainID, Desk: d.Address, Records: d.Records, Seals: d.Seals, RPC: d.PublicRPC, Signatures: d.Signatures}.Value().Bytes()
	case archive.RecordsPath(k):
		body, err = v.recordsFile(ctx, k)
	case archive.SealsPath(k):
		body, err = v.sealsFile(ctx, k)
	case archive.HeadersPath(k):
		body, err = v.headersFile(ctx, k)
	case archive.SnapshotPath(hash):
		body, err = v.store.Snapshot(ctx, v.desk.Address, hash)
	case archive.MandatePath(hash):
		body, err = v.store.Mandate(ctx, v.desk.Address, hash)
	case archive.BodyPath(hash):
		if body, err = v.store.Body(ctx, v.desk.Address, hash); body == nil {
			body = []byte{} // an empty body is a file too
		}
	case archive.SignaturePath(hash):
		body, err = v.store.Signature(ctx, v.desk.Address, hash)
	case archive.ResultsPath(k):
		body, err = v.resultsFile(ctx, k)
	case JournalPath(k):
		body, err = v.journalFile(ctx, k)
	case FindPath(byte(prefix)):
		body, err = v.findFile(ctx, byte(prefix))
	case FeedPath:
		body, err = v.feedFile(ctx)
	case SharePath:
		body, err = v.shareFile(ctx)
	case JournalIndexPath:
		body = v.digest.journalIndexFile()
	case ChartPath:
		body, err = v.chartFile(ctx)
	case SummaryPath:
		body, err = v.summaryFile(ctx)
	}
	if errors.Is(err, ledger.ErrNotFound) || err == nil && body == nil {
		return nil, fs.ErrNotExist
	}
	return body, err
}

// span gives the first and last seq that file k has room for.
func span(k int64) (first, last int64) {
	return k*archive.LinesPerFile + 1, (k + 1) * archive.LinesPerFile
}

// Records gives the records of file k.
func (v *View) Records(ctx context.Context, k int64) (_ []*record.Record, err error) {
	if first, last := span(k); len(v.page) == 0 || v.page[0].Seq != first {
		v.page, err = v.store.Records(ctx, v.desk.Address, first, last)
	}
	return v.page, err
}

func (v *View) recordsFile(ctx context.Context, k int64) ([]byte, error) {
	records, err := v.Records(ctx, k)
	if len(records) == 0 {
		return nil, err
	}
	size := len(records)
	for _, r := range records {
		size += len(r.Bytes)
	}
	body := make([]byte, 0, size)
	for _, r := range records {
		body = append(append(body, r.Bytes...), '\n')
	}
	return body, nil
}

func (v *View) sealsFile(ctx context.Context, k int64) (body []byte, err error) {
	first, last := span(k)
	seals, err := v.store.Seals(ctx, v.desk.Address, first, last)
	for _, s := range seals {
		line := archive.Seal{ChainSeq: s.ChainSeq, DecisionHash: s.DecisionHash, TxHash: s.TxHash, BlockNumber: s.BlockNumber, RecordSeq: s.RecordSeq}
		body = append(append(body, line.Value().Bytes()...), '\n')
	}
	return body, err
}

// resultsFile joins the results as they were written, which keeps their numbers exact.
func (v *View) resultsFile(ctx context.Context, k int64) ([]byte, error) {
	first, last := span(k)
	var members []string
	err := v.source.Results(ctx, first, last, func(seq int64, result []byte) {
		members = append(members, `"`+strconv.FormatInt(seq, 10)+`":`+string(result))
	})
	if len(members) == 0 {
		return nil, err
	}
	return []byte(`{"results":{` + strings.Join(members, ",") + `},"v":1}`), err
}

// Hashes are those by which a reader can find a record, apart from those of what has been revealed.
func Hashes(r *record.Record) []base.Hash {
	hashes := []base.Hash{r.Fingerprint}
	if r.HasSnapshot {
		hashes = append(hashes, r.Snapshot)
	}
	if !r.HasFiles() {
		return hashes
	}
	for _, file := range r.Files() {
		hashes = append(hashes, file.SHA256)
	}
	if id, err := base.ParseHash("0x" + r.Value().Get("call").Get("id").Str()); err == nil {
		hashes = append(hashes, id)
	}
	return hashes
}

// findFile leads from one of its Hashes to a record, on a host that cannot search.
func (v *View) findFile(ctx context.Context, prefix byte) ([]byte, error) {
	type match struct {
		digits string
		seq    int64
	}
	var matches []match
	err := v.source.Hashes(ctx, prefix, func(hash base.Hash, seq int64) { matches = append(matches, match{hash.Digits()[:16], seq}) })
	if len(matches) == 0 {
		return nil, err
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(cmp.Compare(a.seq, b.seq), cmp.Compare(a.digits, b.digits)) })
	matches = slices.Compact(matches)
	found := make([]canon.Value, len(matches))
	for i, m := range matches {
		found[i] = canon.Of([]canon.Value{canon.Of(m.digits), canon.Of(m.seq)})
	}
	return canon.Object("v", 1, "find", found).Bytes(), err
}
