package ledger

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// PutSnapshot stores the canonical bytes of a JSON object, and gives their SHA-256.
// Show the model those bytes: they are what is published under that name.
// Input that cannot be read gives a [*canon.Error].
func (l *Ledger) PutSnapshot(ctx context.Context, desk base.Address, snapshot []byte) (base.Hash, error) {
	return l.putNamed(ctx, desk, "snapshot", snapshot, func(body []byte) base.Hash { return sha256.Sum256(body) })
}

// PutMandate stores the canonical bytes of a JSON object, and gives their Keccak-256.
// Input that cannot be read gives a [*canon.Error].
func (l *Ledger) PutMandate(ctx context.Context, desk base.Address, mandate []byte) (base.Hash, error) {
	return l.putNamed(ctx, desk, "mandate", mandate, func(body []byte) base.Hash { return base.Keccak(body) })
}

func (l *Ledger) putNamed(ctx context.Context, desk base.Address, kind string, saved []byte, hash func([]byte) base.Hash) (base.Hash, error) {
	v, err := parseSaved(saved)
	if err != nil {
		return base.Hash{}, err
	}
	if v.Kind() != canon.KindObject {
		return base.Hash{}, &canon.Error{Cause: "a " + kind + " is a JSON object"}
	}
	body := v.Bytes()
	if len(body) > record.MaxBytes {
		return base.Hash{}, tooLarge(kind)
	}
	name := hash(body)
	return name, l.revise(ctx, desk, func(q querier, revision int64) error {
		_, err := q.Exec(ctx, "INSERT INTO "+kind+"s (desk, hash, revision, body) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
			desk[:], name[:], revision, body)
		return err
	})
}

// Snapshot gives the snapshot with this SHA-256, or [ErrNotFound].
func (l *Ledger) Snapshot(ctx context.Context, desk base.Address, name base.Hash) ([]byte, error) {
	return l.one(ctx, "SELECT body FROM snapshots WHERE desk = $1 AND hash = $2", desk[:], name[:])
}

// Mandate gives the mandate with this fingerprint, or [ErrNotFound].
func (l *Ledger) Mandate(ctx context.Context, desk base.Address, fingerprint base.Hash) ([]byte, error) {
	return l.one(ctx, "SELECT body FROM mandates WHERE desk = $1 AND hash = $2", desk[:], fingerprint[:])
}

// SetResult stores or replaces what came of a record: any JSON, published but not hashed.
func (l *Ledger) SetResult(ctx context.Context, desk base.Address, seq int64, result []byte) error {
	return l.setPart(ctx, desk, seq, "result", result, `
		INSERT INTO results (desk, seq, body, revision)
		SELECT desk, seq, $3, revision FROM records JOIN desks USING (desk) WHERE desk = $1 AND seq = $2
		ON CONFLICT (desk, seq) DO UPDATE SET body = $3, revision = excluded.revision`)
}

// SetPrivate stores or replaces what only the owner may see of a record: any JSON.
func (l *Ledger) SetPrivate(ctx context.Context, desk base.Address, seq int64, private []byte) error {
	return l.setPart(ctx, desk, seq, "private", private, `
		INSERT INTO private_parts (desk, seq, body) SELECT desk, seq, $3 FROM records WHERE desk = $1 AND seq = $2
		ON CONFLICT (desk, seq) DO UPDATE SET body = $3`)
}

func (l *Ledger) setPart(ctx context.Context, desk base.Address, seq int64, name string, saved []byte, upsert string) error {
	body, err := sidePart(name, saved)
	if err != nil {
		return err
	}
	if body == nil {
		body = []byte("null")
	}
	return l.revise(ctx, desk, func(q querier, _ int64) error {
		tag, err := q.Exec(ctx, upsert, desk[:], seq, body)
		if err == nil && tag.RowsAffected() == 0 {
			err = fmt.Errorf("record %d: %w", seq, ErrNotFound)
		}
		return err
	})
}

// Result gives a record's result, or [ErrNotFound].
func (l *Ledger) Result(ctx context.Context, desk base.Address, seq int64) ([]byte, error) {
	return l.one(ctx, "SELECT body FROM results WHERE desk = $1 AND seq = $2", desk[:], seq)
}

// Private gives a record's private part, or [ErrNotFound].
func (l *Ledger) Private(ctx context.Context, desk base.Address, seq int64) ([]byte, error) {
	return l.one(ctx, "SELECT body FROM private_parts WHERE desk = $1 AND seq = $2", desk[:], seq)
}

// sidePart reads a result or a private part; nil is for none. It is kept as it
// was written, since the canonical form would round an amount in wei.
func sidePart(name string, saved []byte) ([]byte, error) {
	if len(saved) == 0 {
		return nil, nil
	}
	v, err := parseSaved(saved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if v.IsNull() {
		return nil, nil
	}
	body := v.Raw()
	if len(body) > record.MaxBytes {
		return nil, tooLarge(name)
	}
	return body, nil
}

func parseSaved(saved []byte) (canon.Value, error) {
	data, err := canon.Decode(saved)
	if err != nil {
		return canon.Value{}, err
	}
	return canon.Parse(data)
}

func tooLarge(name string) error {
	return &canon.Error{Cause: "the " + name + " is over the limit of 1 MiB"}
}
