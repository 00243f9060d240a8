package view

import (
	"context"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// A Source is one desk at one moment, in the ledger or in a folder that was published.
// Its methods are those of [ledger.View].
type Source interface {
	List(ctx context.Context, after int64, each func(ledger.Listing)) error
	Pick(ctx context.Context, seqs []int64, each func(*record.Record)) error
	Results(ctx context.Context, first, last int64, each func(seq int64, result []byte)) error
	Hashes(ctx context.Context, prefix byte, each func(hash base.Hash, seq int64)) error
	HasBodies(ctx context.Context, hashes []base.Hash) (map[base.Hash]bool, error)
	Sealed(ctx context.Context, each func(ledger.Sealed)) error
	Status(ctx context.Context) (ledger.StoredStatus, error)
}

// A Store has the methods of [ledger.Ledger] that a view reads at the same moment as its Source.
type Store interface {
	Records(ctx context.Context, desk base.Address, first, last int64) ([]*record.Record, error)
	Seals(ctx context.Context, desk base.Address, first, last int64) ([]ledger.Seal, error)
	SealsOf(ctx context.Context, desk base.Address, first, last int64) ([]ledger.Seal, error)
	Headers(ctx context.Context, desk base.Address, first, last int64) ([][]byte, error)
	Snapshot(ctx context.Context, desk base.Address, name base.Hash) ([]byte, error)
	Mandate(ctx context.Context, desk base.Address, fingerprint base.Hash) ([]byte, error)
	Body(ctx context.Context, desk base.Address, hash base.Hash) ([]byte, error)
	Signature(ctx context.Context, desk base.Address, fingerprint base.Hash) ([]byte, error)
}

// New gives the view of a desk. The digest may be nil unless a file [NeedsDigest].
func New(desk ledger.Desk, source Source, store Store, digest *Digest) *View {
	return &View{desk: desk, source: source, store: store, digest: digest}
}

// OfLedger is [New] for a desk in the ledger.
func OfLedger(v *ledger.View, digest *Digest) *View { return New(v.Desk, v, v.Ledger, digest) }
