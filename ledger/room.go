package ledger

import (
	"context"
	"fmt"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// reserved is the room that each line of a published records file is sure of, so
// that a record of ordinary size is never refused and needs no look at the others.
const reserved = 64 << 10

func lineSize(r *record.Record) int64 { return int64(len(r.Bytes)) + 1 }

// checkRoom refuses a large record that would let its published file pass the
// limit: records are never removed, so no verifier could read that file again.
func (t *tail) checkRoom(ctx context.Context, q querier, r *record.Record) error {
	if lineSize(r) <= reserved {
		return nil
	}
	before := archive.FileOf(r.Seq) * archive.LinesPerFile
	var used, stored int64
	err := q.QueryRow(ctx, "SELECT coalesce(sum(octet_length(body) + 1), 0), coalesce(max(seq), $2) FROM records WHERE desk = $1 AND seq > $2",
		t.desk[:], before).Scan(&used, &stored)
	if err != nil {
		return err
	}
	for seq := stored + 1; seq < r.Seq; seq++ { // queued, and not sent yet
		used += lineSize(t.records[seq])
	}
	last := before + archive.LinesPerFile
	if room := max(archive.MaxFileSize-used-(last-r.Seq)*reserved, reserved); lineSize(r) > room {
		return &canon.Error{Cause: fmt.Sprintf("the record is %d bytes, and only %d fit: records %d to %d share one published file, whose limit is 64 MiB; keep large data in snapshots",
			len(r.Bytes), room-1, before+1, last)}
	}
	return nil
}
