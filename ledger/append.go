package ledger

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// An Entry is a record to append, with what lies beside it.
type Entry struct {
	// Record is JSON. Its seq, and from version 1 its prevHash and chain, are filled
	// in where absent or null; where given they must agree with the ledger.
	Record []byte
	// Result and Private are JSON, or nil. Result is published; Private never is.
	Result, Private []byte
	// Bodies are the contents of any of the files that a version 4 record names.
	Bodies []Body
	// Awaited, if not nil, notes that a new record's answer has a signature to be fetched.
	Awaited *Awaited
	// Key, if not empty, makes a retry safe: a key that the desk has seen gives
	// the earlier answer, whatever the record now says.
	Key string
	// Run, if not zero, groups version 4 records: one whose follows is null is made to follow
	// the last that had the same Run. It may be the hash of any name, and is never published.
	Run base.Hash
	// Check, if not nil, may refuse a new record. It is called under the desk's lock,
	// with the ledger as it stood before this call of Append or AppendAll.
	Check func(context.Context, *Ledger) error
}

// Appended is where an entry stands in its desk's history.
type Appended struct {
	Seq         int64
	Fingerprint base.Hash
	New         bool // false if it was there already
}

// Append adds a record to a desk, and returns once it is committed. A record that
// is there already is not added again, but gains a result, private part or body that it lacked.
//
// A refused entry gives the errors of [record.Parse], or [ErrConflict]. A record over
// 64 KiB is over a limit when too many like it share its published file.
func (l *Ledger) Append(ctx context.Context, chainID uint64, desk base.Address, entry Entry) (Appended, error) {
	done, err := l.AppendAll(ctx, chainID, desk, []Entry{entry})
	if err != nil {
		return Appended{}, err
	}
	return done[0], nil
}

// AppendAll is Append for several entries in one transaction, which is far quicker.
// It stops at the first that is refused: those before it are committed and returned,
// and the error is about entries[len(done)].
func (l *Ledger) AppendAll(ctx context.Context, chainID uint64, desk base.Address, entries []Entry) (done []Appended, err error) {
	drafts, refusal := readDrafts(entries)
	if len(drafts) == 0 {
		return nil, refusal
	}
	if guessed, ok := l.guessFor(chainID, desk, drafts); ok {
		if appended, ok, err := l.appendOnGuess(ctx, guessed, drafts[0]); err != nil {
			return nil, err
		} else if ok {
			return []Appended{appended}, refusal
		}
	}
	t := newTail(chainID, desk)
	var found tail
	err = l.write(ctx, desk, func(batch *pgx.Batch) { t.queueReads(batch, drafts) }, func(q querier) error {
		if err := t.readEarlier(ctx, q, drafts); err != nil {
			return err
		}
		found = *t
		batch := new(pgx.Batch)
		for _, d := range drafts {
			appended, err := t.add(ctx, &Ledger{pool: l.pool, tx: q}, batch, d)
			if err != nil {
				refusal = err
				break
			}
			done = append(done, appended)
		}
		if found.seq == 0 && t.seq > 0 {
			batch.Queue(`INSERT INTO desks (desk, chain_id) VALUES ($1, $2)
				ON CONFLICT (desk) DO UPDATE SET chain_id = $2`, desk[:], chainID)
		}
		if batch.Len() == 0 {
			return nil
		}
		return q.SendBatch(ctx, batch).Close()
	})
	if err != nil {
		return nil, err
	}
	l.remember(&found, t)
	return done, refusal
}

// A draft is an entry that has been read, which is done before the lock is taken.
type draft struct {
	Entry
	body   canon.Value
	hashed []hashedBody
}

// maxKey is the longest key, in bytes.
const maxKey = 255

func readDrafts(entries []Entry) ([]draft, error) {
	drafts := make([]draft, 0, len(entries))
	for _, e := range entries {
		d := draft{Entry: e}
		var err error
		if d.body, err = parseSaved(e.Record); err != nil {
			return drafts, err
		}
		if d.Result, err = sidePart("result", e.Result); err != nil {
			return drafts, err
		}
		if d.Private, err = sidePart("private", e.Private); err != nil {
			return drafts, err
		}
		if d.hashed, err = hashBodies(e.Bodies); err != nil {
			return drafts, err
		}
		if len(e.Key) > maxKey {
			return drafts, &canon.Error{Cause: fmt.Sprintf("the key is longer than the limit of %d bytes", maxKey)}
		}
		drafts = append(drafts, d)
	}
	return drafts, nil
}
