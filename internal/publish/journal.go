package publish

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// journalFile has a short row for each record in file k of the records.
func (v *view) journalFile(ctx context.Context, k int64) ([]byte, error) {
	records, err := v.records(ctx, k)
	if len(records) == 0 {
		return nil, err
	}
	traded, err := v.traded(ctx, records)
	if err != nil {
		return nil, err
	}
	rows, offset := make([]canon.Value, len(records)), 0
	for i, r := range records {
		body := r.Value()
		candidate := body.Get("candidate")
		rows[i] = canon.Object(
			"seq", r.Seq, "at", r.Date, "fingerprint", r.Fingerprint, "snapshot", unless(!r.HasSnapshot, r.Snapshot.Digits()),
			"outcome", label(r.Outcome), "mode", label(r.Mode), "side", short(r.Side), "symbol", short(candidate.Get("symbol").Str()),
			"amountIn", figure(cmp.Or(r.AmountIn, candidate.Get("amountIn").Str())), "unit", short(candidate.Get("amountInUnit").Str()),
			"headline", headline(r.Outcome, body), "advisor", short(body.Get("serv").Get("mode").Str()),
			"valueUsdg", figure(body.Get("valuation").Get("totalUsdg").Str()), "pausedSince", short(body.Get("wake").Get("pausedSince").Str()),
			"traded", traded[r.Fingerprint], "offset", offset, "length", len(r.Bytes))
		offset += len(r.Bytes) + 1
	}
	return canon.Object("v", 1, "rows", rows).Bytes(), nil
}

// traded tells which records a trade or vault move carries. A seal of unknown
// kind, restored from published files, counts if its record says that it acted.
func (v *view) traded(ctx context.Context, records []*record.Record) (map[base.Hash]bool, error) {
	all, acted := make([][]byte, len(records)), map[base.Hash]bool{}
	for i, r := range records {
		all[i], acted[r.Fingerprint] = r.Fingerprint[:], r.Acted()
	}
	rows, _ := v.tx.Query(ctx, "SELECT decision_hash, kind FROM seals WHERE decision_hash = ANY($2) AND desk = $1", v.Desk[:], all)
	var hash []byte
	var kind uint8
	traded := map[base.Hash]bool{}
	_, err := pgx.ForEachRow(rows, []any{&hash, &kind}, func() error {
		if evm.EventKind(kind).Side() != "" || kind == 0 && acted[base.Hash(hash)] {
			traded[base.Hash(hash)] = true
		}
		return nil
	})
	return traded, err
}

// headline is the sentence of a record that best says why it ended as it did.
func headline(outcome string, body canon.Value) any {
	serv := body.Get("serv")
	reason := firstItem(body.Get("gate").Get("reasons"))
	stopped := cmp.Or(firstItem(body.Get("blockers")).Get("text").Str(), reason.Get("text").Str(), reason.Str())
	var foremost string
	switch outcome {
	case "BLOCKED_BY_LIMIT", "NOT_EXECUTED":
		foremost = stopped
	case "TARGET_SET":
		foremost = body.Get("target").Get("why").Str()
	}
	text := cmp.Or(foremost, serv.Get("decision").Get("headline").Str(), stopped, serv.Get("error").Str(),
		firstItem(serv.Get("decision").Get("reasons")).Get("text").Str(), body.Get("candidate").Get("why").Str())
	return unless(text == "", cut(text, 200))
}

func firstItem(list canon.Value) canon.Value {
	for _, item := range list.All {
		return item
	}
	return canon.Value{}
}

// A record's strings may be of any length, and a list must stay small.
const longestLabel = 64

func label(text string) string { return cut(text, longestLabel) }
func short(text string) any    { return unless(text == "", label(text)) }

// figure leaves out an amount that is too long, since a part of it would be another amount.
func figure(text string) any { return unless(text == "" || len(text) > 2*longestLabel, text) }

// cut keeps at most limit characters, the last an ellipsis if any were dropped.
func cut(text string, limit int) string {
	count, end := 0, 0
	for at := range text {
		if count++; count == limit {
			end = at
		} else if count > limit {
			return text[:end] + "…"
		}
	}
	return text
}
