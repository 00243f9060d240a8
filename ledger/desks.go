package ledger

import (
	"context"
	"errors"
	"net/url"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
)

// A Desk is what the ledger holds for one address.
type Desk struct {
	Address        base.Address
	ChainID        uint64 // 0 until its first record
	Records, Seals int64
	Signatures     int64 // that are published
	Published      bool
	PublicRPC      string
	HasContract    *bool  // nil until [Ledger.SetHasContract] has said
	Name, SiteURL  string // "" until [Ledger.SetSite] has said

	// Revision rises with each change that is not a new record. Rewound is the
	// revision that last dropped or replaced a seal.
	Revision, Rewound int64
}

const selectDesks = `
	SELECT desk, coalesce(chain_id, 0), published, public_rpc, contract, name, site_url, revision, rewound, signatures,
		(SELECT coalesce(max(seq), 0) FROM records WHERE desk = d.desk),
		(SELECT coalesce(max(chain_seq), 0) FROM seals WHERE desk = d.desk)
	FROM desks d `

// Desks lists every desk, published or not, by address.
func (l *Ledger) Desks(ctx context.Context) ([]Desk, error) {
	rows, _ := l.reader().Query(ctx, selectDesks+"ORDER BY desk")
	return pgx.CollectRows(rows, scanDesk)
}

// Desk gives one desk, or [ErrNotFound].
func (l *Ledger) Desk(ctx context.Context, desk base.Address) (Desk, error) {
	rows, _ := l.reader().Query(ctx, selectDesks+"WHERE desk = $1", desk[:])
	d, err := pgx.CollectOneRow(rows, scanDesk)
	return d, notFound(err)
}

func scanDesk(row pgx.CollectableRow) (d Desk, err error) {
	var name []byte
	err = row.Scan(fixed(d.Address[:]), &d.ChainID, &d.Published, &d.PublicRPC, &d.HasContract, &name, &d.SiteURL,
		&d.Revision, &d.Rewound, &d.Signatures, &d.Records, &d.Seals)
	d.Name = string(name)
	return d, err
}

// SetPublished says whether the server and the export show a desk, as they do
// unless told otherwise. It may come before the desk's first record.
func (l *Ledger) SetPublished(ctx context.Context, desk base.Address, published bool) error {
	return l.set(ctx, desk, "published", published)
}

// SetPublicRPC names an RPC that is offered to the desk's readers, or none for "".
// The URL is published whole, so it must hold no key.
func (l *Ledger) SetPublicRPC(ctx context.Context, desk base.Address, rpc string) error {
	if u, err := url.Parse(rpc); rpc != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "") {
		return errors.New("an RPC that is offered to readers is published: it must be an http or https URL with no user, password or query")
	}
	return l.set(ctx, desk, "public_rpc", rpc)
}

// SetHasContract says whether a contract is at the desk's address. The site
// labels a desk with none as never sealed.
func (l *Ledger) SetHasContract(ctx context.Context, desk base.Address, has bool) error {
	return l.set(ctx, desk, "contract", has)
}

// SetSite stores the name by which the site shows a desk that has no mandate, and the URL of
// the site's folder, which ends in a slash. Either may be "". It writes nothing unless that is news.
func (l *Ledger) SetSite(ctx context.Context, desk base.Address, name, siteURL string) error {
	args := []any{desk[:], append([]byte{}, name...), siteURL}
	return l.setUnless(ctx, desk, "name = $2 AND site_url = $3", "name = $2, site_url = $3", args)
}

func (l *Ledger) set(ctx context.Context, desk base.Address, column string, value any) error {
	return l.revise(ctx, desk, func(q querier, _ int64) error {
		_, err := q.Exec(ctx, "UPDATE desks SET "+column+" = $2 WHERE desk = $1", desk[:], value)
		return err
	})
}
