// Package publish turns the ledger into the published site: live, as an fs.FS
// for the server, or as a folder of static files.
//
// Both take each file of a desk from view.file, so they give the same bytes at the
// same paths. Nothing here reads a private part, except Serve for the owner's token.
package publish

import (
	"context"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/rules"
)

// Files beside the desks' folders.
const (
	sitePath    = "data/site.json"
	promptsPath = "data/prompts/"
)

// A desk is a desk's row and counts, at one moment.
type desk struct {
	archive.Head
	published         bool
	contract          *bool
	revision, rewound int64
}

// shown reports whether the desk has files. Until its first record it has no chain.
func (d desk) shown() bool { return d.published && d.Records > 0 }

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func readDesks(ctx context.Context, q querier, where string, args ...any) ([]desk, error) {
	rows, _ := q.Query(ctx, `
		SELECT desk, coalesce(chain_id, 0), public_rpc, published, contract, revision, rewound,
			(SELECT coalesce(max(seq), 0) FROM records WHERE desk = d.desk),
			(SELECT coalesce(max(chain_seq), 0) FROM seals WHERE desk = d.desk)
		FROM desks d `+where+" ORDER BY desk", args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (d desk, err error) {
		var address []byte
		err = row.Scan(&address, &d.ChainID, &d.RPC, &d.published, &d.contract, &d.revision, &d.rewound, &d.Records, &d.Seals)
		copy(d.Desk[:], address)
		return d, err
	})
}

// atOneMoment runs read on one snapshot of the database, so that the files agree with each other.
func atOneMoment(ctx context.Context, pool *pgxpool.Pool, read func(pgx.Tx) error) error {
	// Every query here has its index, but just after an import the planner has no statistics to tell it so.
	const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_seqscan = off; SET LOCAL jit = off"
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: begin}, read)
}

func indexFile(desks []desk) []byte {
	var list []canon.Value
	for _, d := range desks {
		if d.shown() {
			list = append(list, canon.Object("desk", d.Desk))
		}
	}
	return canon.Object("v", 1, "desks", list).Bytes()
}

// siteFile is the one file in which an export differs from the live site, whose time is 0.
func siteFile(exportedAt base.Time) []byte {
	return canon.Object("v", 1, "exportedAt", unless(exportedAt == 0, exportedAt)).Bytes()
}

func promptFiles() map[string][]byte {
	files := map[string][]byte{}
	for _, prompt := range rules.Prompts() {
		files[promptsPath+prompt.Version+".txt"] = []byte(prompt.Text)
	}
	return files
}

// splitDeskPath reads data/<desk>/<rest>.
func splitDeskPath(name string) (address base.Address, rest string, err error) {
	folder, rest, _ := strings.Cut(strings.TrimPrefix(name, "data/"), "/")
	if address, err = base.ParseAddress(folder); err != nil || name != archive.DeskPath(address)+"/"+rest {
		return address, "", fs.ErrNotExist
	}
	return address, rest, nil
}

// unless is value, or JSON's null when it does not apply.
func unless(absent bool, value any) any {
	if absent {
		return nil
	}
	return value
}
