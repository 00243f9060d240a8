package publish

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// The files that the pages need, beyond those of package archive.
const (
	summaryPath      = "summary.json"
	chartPath        = "chart.json"
	journalIndexPath = "journal/index.json"
)

func journalPath(file int64) string { return "journal/" + strconv.FormatInt(file, 10) + ".json" }
func findPath(prefix byte) string   { return "find/" + base.Hex([]byte{prefix})[2:] + ".json" }

// ResultsPath is the file, within a desk's folder, with the results for one file of records.
func ResultsPath(file int64) string { return "results/" + strconv.FormatInt(file, 10) + ".json" }

// A view is one desk at one moment.
type view struct {
	desk
	tx     pgx.Tx
	ledger *ledger.Ledger
	digest *digest

	page []*record.Record // the file of records that was read last
}

func newView(tx pgx.Tx, d desk, dg *digest) *view {
	return &view{desk: d, tx: tx, ledger: ledger.New(nil).In(tx), digest: dg}
}

// file gives the bytes at a path within the desk's folder, or fs.ErrNotExist.
func (v *view) file(ctx context.Context, name string) (body []byte, err error) {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	number, _ := strconv.ParseUint(stem, 10, 40)
	k := int64(number)
	prefix, _ := strconv.ParseUint(stem, 16, 8)
	hash, _ := base.ParseHash("0x" + strings.TrimPrefix(stem, "0x"))

	// Each name is made again from what was read, so a file has just one spelling.
	switch name {
	case archive.HeadPath:
		body = v.Head.Value().Bytes()
	case archive.RecordsPath(k):
		body, err = v.recordsFile(ctx, k)
	case archive.SealsPath(k):
		body, err = v.sealsFile(ctx, k)
	case archive.SnapshotPath(hash):
		body, err = v.ledger.Snapshot(ctx, v.Desk, hash)
	case archive.MandatePath(hash):
		body, err = v.ledger.Mandate(ctx, v.Desk, hash)
	case ResultsPath(k):
		body, err = v.resultsFile(ctx, k)
	case journalPath(k):
		body, err = v.journalFile(ctx, k)
	case findPath(byte(prefix)):
		body, err = v.findFile(ctx, byte(prefix))
	case journalIndexPath:
		body, err = v.digested(ctx, v.journalIndexFile)
	case chartPath:
		body, err = v.digested(ctx, v.chartFile)
	case summaryPath:
		body, err = v.digested(ctx, v.summaryFile)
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

func (v *view) records(ctx context.Context, k int64) (_ []*record.Record, err error) {
	if first, last := span(k); len(v.page) == 0 || v.page[0].Seq != first {
		v.page, err = v.ledger.Records(ctx, v.Desk, first, last)
	}
	return v.page, err
}

func (v *view) recordsFile(ctx context.Context, k int64) ([]byte, error) {
	records, err := v.records(ctx, k)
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

func (v *view) sealsFile(ctx context.Context, k int64) (body []byte, err error) {
	first, last := span(k)
	seals, err := v.ledger.Seals(ctx, v.Desk, first, last)
	for _, s := range seals {
		line := archive.Seal{ChainSeq: s.ChainSeq, DecisionHash: s.DecisionHash, TxHash: s.TxHash, BlockNumber: s.BlockNumber, RecordSeq: s.RecordSeq}
		body = append(append(body, line.Value().Bytes()...), '\n')
	}
	return body, err
}

// resultsFile joins the results as they were written, which keeps their numbers exact.
func (v *view) resultsFile(ctx context.Context, k int64) ([]byte, error) {
	first, last := span(k)
	rows, _ := v.tx.Query(ctx, "SELECT seq, body FROM results WHERE desk = $1 AND seq BETWEEN $2 AND $3 ORDER BY seq", v.Desk[:], first, last)
	var seq int64
	var result []byte
	var members []string
	_, err := pgx.ForEachRow(rows, []any{&seq, &result}, func() error {
		members = append(members, `"`+strconv.FormatInt(seq, 10)+`":`+string(result))
		return nil
	})
	if len(members) == 0 {
		return nil, err
	}
	return []byte(`{"results":{` + strings.Join(members, ",") + `},"v":1}`), err
}

// findFile leads from a fingerprint or a snapshot's name to its record, on a host that cannot search.
func (v *view) findFile(ctx context.Context, prefix byte) ([]byte, error) {
	low, high := []byte{prefix}, []byte(string([]byte{prefix})+strings.Repeat("\xff", 31))
	// OFFSET 0 keeps the planner from walking all of the desk's records instead.
	rows, _ := v.tx.Query(ctx, `
		SELECT encode(substr(hash, 1, 8), 'hex'), seq FROM (
			(SELECT desk, fingerprint AS hash, seq FROM records WHERE fingerprint BETWEEN $2 AND $3 OFFSET 0)
			UNION ALL
			SELECT desk, snapshot, seq FROM records WHERE desk = $1 AND snapshot BETWEEN $2 AND $3
		) found WHERE desk = $1 ORDER BY seq, hash`, v.Desk[:], low, high)
	var digits string
	var seq int64
	var found []canon.Value
	_, err := pgx.ForEachRow(rows, []any{&digits, &seq}, func() error {
		found = append(found, canon.Of([]canon.Value{canon.Of(digits), canon.Of(seq)}))
		return nil
	})
	if len(found) == 0 {
		return nil, err
	}
	return canon.Object("v", 1, "find", found).Bytes(), err
}
