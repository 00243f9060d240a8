package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// journalFile has a short row for each record in file k of the records.
func (v *View) journalFile(ctx context.Context, k int64) ([]byte, error) {
	records, err := v.Records(ctx, k)
	if len(records) == 0 {
		return nil, err
	}
	entries, err := v.entries(ctx, records)
	if err != nil {
		return nil, err
	}
	var salted []base.Hash
	for _, r := range records {
		salted = append(salted, saltFiles(r)...)
	}
	revealed, err := v.source.HasBodies(ctx, salted)
	if err != nil {
		return nil, err
	}
	rows, offset := make([]canon.Value, len(entries)), 0
	for i, e := range entries {
		rows[i] = e.row(offset)
		if e.HasFiles() {
			rows[i] = e.withFiles(rows[i], revealed)
		}
		offset += len(e.Bytes) + 1
	}
	return canon.Object("v", 1, "rows", rows).Bytes(), nil
}

// withFiles adds to a row what only a call or an entry has.
func (e entry) withFiles(row canon.Value, revealed map[base.Hash]bool) canon.Value {
	call, private := e.body.Get("call"), saltFiles(e.Record)
	return row.
		With("model", short(call.Get("model").Str())).
		With("httpStatus", call.Get("status")).
		With("ending", short(call.Get("ending").Str())).
		With("follows", e.body.Get("follows")).
		With("withheld", slices.ContainsFunc(private, func(hash base.Hash) bool { return !revealed[hash] })).
		With("revealed", slices.ContainsFunc(private, func(hash base.Hash) bool { return revealed[hash] })).
		With("partlyPublic", 0 < len(private) && len(private) < len(e.Files()))
}

// saltFiles are the hashes by which a record names its private files.
func saltFiles(r *record.Record) (hashes []base.Hash) {
	for _, file := range r.Files() {
		if file.Salted {
			hashes = append(hashes, file.SHA256)
		}
	}
	return hashes
}

// row takes the place of the record's line in its file.
func (e entry) row(offset int) canon.Value {
	candidate, text := e.body.Get("candidate"), headline(e.Outcome, e.body)
	return canon.Object(
		"seq", e.Seq, "version", e.Version, "at", e.Date, "fingerprint", e.Fingerprint, "snapshot", unless(!e.HasSnapshot, e.Snapshot.Digits()),
		"outcome", label(e.outcome()), "mode", label(e.Mode), "side", short(e.Side), "symbol", short(candidate.Get("symbol").Str()),
		"amountIn", figure(cmp.Or(e.AmountIn, candidate.Get("amountIn").Str())), "unit", short(candidate.Get("amountInUnit").Str()),
		"headline", unless(text == "", text), "advisor", short(e.body.Get("serv").Get("mode").Str()),
		"valueUsdg", figure(e.body.Get("valuation").Get("totalUsdg").Str()), "flowUsdg", figure(e.flow()),
		"pausedSince", short(e.body.Get("wake").Get("pausedSince").Str()),
		"traded", e.trade != nil, "status", short(e.status()), "offset", offset, "length", len(e.Bytes))
}
