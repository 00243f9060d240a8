package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// An Entry is a record to append, with what lies beside it.
type Entry struct {
	// Record is JSON. Its seq, and from version 1 its prevHash and chain, are filled
	// in where absent or null; where given they must agree with the ledger.
	Record []byte
	// Result and Private are JSON, or nil. Result is published; Private never is.
	Result, Private []byte
	// Key, if not empty, makes a retry safe: a key that the desk has seen gives
	// the earlier answer, whatever the record now says.
	Key string
}

// Appended is where an entry stands in its desk's history.
type Appended struct {
	Seq         int64
	Fingerprint base.Hash
	New         bool // false if it was there already
}

// Append adds a record to a desk, and returns once it is committed. A record that
// is there already is not added again, but gains a result or private part that it lacked.
//
// A refused entry gives the errors of [record.Parse], or [ErrConflict].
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
	t := &tail{desk: desk, chainID: chainID}
	err = l.write(ctx, desk, func(batch *pgx.Batch) { t.queueReads(batch, drafts) }, func(q querier) error {
		if err := t.readEarlier(ctx, q, drafts); err != nil {
			return err
		}
		batch, from := new(pgx.Batch), t.seq
		for _, d := range drafts {
			appended, err := t.add(batch, d)
			if err != nil {
				refusal = err
				break
			}
			done = append(done, appended)
		}
		if t.seq > from {
			if t.knownChain == nil {
				batch.Queue(`INSERT INTO desks (desk, chain_id) VALUES ($1, $2)
					ON CONFLICT (desk) DO UPDATE SET chain_id = $2`, desk[:], chainID)
			}
			t.queueReadBack(batch, from)
		}
		if batch.Len() == 0 {
			return nil
		}
		return q.SendBatch(ctx, batch).Close()
	})
	if err != nil {
		return nil, err
	}
	return done, refusal
}

// A draft is an entry that has been read, which is done before the lock is taken.
type draft struct {
	Entry
	body canon.Value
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
		if len(e.Key) > maxKey {
			return drafts, &canon.Error{Cause: fmt.Sprintf("the key is longer than the limit of %d bytes", maxKey)}
		}
		drafts = append(drafts, d)
	}
	return drafts, nil
}

// A tail is what an append knows of its desk while it holds the lock.
type tail struct {
	desk       base.Address
	chainID    uint64
	knownChain *uint64

	seq         int64 // the last record's
	fingerprint base.Hash
	version     int
	seals       int64

	heads   map[int64]base.Hash      // the contract's head after so many actions
	records map[int64]*record.Record // those just added, and earlier ones that a draft claims to be
	keys    map[string]Appended
}

func (t *tail) queueReads(batch *pgx.Batch, drafts []draft) {
	t.heads, t.records, t.keys = map[int64]base.Hash{0: {}}, map[int64]*record.Record{}, map[string]Appended{}
	batch.Queue(`
		SELECT chain_id, coalesce(r.seq, 0), r.fingerprint, coalesce(r.version, 0), coalesce(s.chain_seq, 0), s.head FROM desks
		LEFT JOIN (SELECT seq, fingerprint, version FROM records WHERE desk = $1 ORDER BY seq DESC LIMIT 1) r ON true
		LEFT JOIN (SELECT chain_seq, head FROM seals WHERE desk = $1 ORDER BY chain_seq DESC LIMIT 1) s ON true
		WHERE desk = $1`, t.desk[:]).Query(func(rows pgx.Rows) error {
		var head base.Hash
		_, err := pgx.ForEachRow(rows, []any{&t.knownChain, &t.seq, fixed(t.fingerprint[:]), &t.version, &t.seals, fixed(head[:])}, func() error {
			t.heads[t.seals] = head
			return nil
		})
		return err
	})
	for _, d := range drafts {
		if d.Key == "" {
			continue
		}
		batch.Queue("SELECT seq, fingerprint FROM records WHERE desk = $1 AND key = $2", t.desk[:], []byte(d.Key)).Query(func(rows pgx.Rows) error {
			var earlier Appended
			_, err := pgx.ForEachRow(rows, []any{&earlier.Seq, fixed(earlier.Fingerprint[:])}, func() error {
				t.keys[d.Key] = earlier
				return nil
			})
			return err
		})
	}
}

// readEarlier fetches the older records and heads that the drafts refer to.
// A new record as of the newest seal, which is the usual one, needs none.
func (t *tail) readEarlier(ctx context.Context, q querier, drafts []draft) error {
	batch := new(pgx.Batch)
	for _, d := range drafts {
		if seq, _ := d.body.Get("seq").Int(); seq >= 1 && seq <= t.seq {
			batch.Queue(selectRecord, t.desk[:], seq).QueryRow(func(row pgx.Row) (err error) {
				t.records[seq], err = scanRecord(row)
				return err
			})
		}
		n, _ := d.body.Get("chain").Get("seqBefore").Int()
		if _, asked := t.heads[n]; !asked && n > 0 && n < t.seals {
			t.heads[n] = base.Hash{}
			batch.Queue(selectHead, t.desk[:], n).QueryRow(func(row pgx.Row) error {
				var head base.Hash
				err := row.Scan(fixed(head[:]))
				t.heads[n] = head
				return err
			})
		}
	}
	if batch.Len() == 0 {
		return nil
	}
	return q.SendBatch(ctx, batch).Close()
}

// add queues the writes for one draft, or refuses it.
func (t *tail) add(batch *pgx.Batch, d draft) (Appended, error) {
	if t.knownChain != nil && *t.knownChain != t.chainID {
		return Appended{}, conflict("desk %s is on chain %d, not %d", t.desk, *t.knownChain, t.chainID)
	}
	if earlier, seen := t.keys[d.Key]; seen {
		return earlier, nil
	}
	seq, _ := d.body.Get("seq").Int()
	earlier := t.records[seq]
	r, err := record.Parse(t.fill(d.body, earlier).Raw())
	if err != nil {
		return Appended{}, err
	}
	if err := t.fits(r, earlier); err != nil {
		return Appended{}, err
	}

	appended := Appended{Seq: r.Seq, Fingerprint: r.Fingerprint}
	if earlier == nil {
		t.queueInsert(batch, r, d)
		t.seq, t.fingerprint, t.version, t.records[r.Seq] = r.Seq, r.Fingerprint, r.Version, r
	}
	if d.Result != nil {
		if earlier != nil {
			batch.Queue(nextRevision, t.desk[:])
		}
		batch.Queue(`INSERT INTO results (desk, seq, body, revision)
			VALUES ($1, $2, $3, coalesce((SELECT revision FROM desks WHERE desk = $1), 0))
			ON CONFLICT DO NOTHING`, t.desk[:], r.Seq, d.Result)
	}
	if d.Private != nil {
		batch.Queue("INSERT INTO private_parts (desk, seq, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", t.desk[:], r.Seq, d.Private)
	}
	if d.Key != "" {
		t.keys[d.Key] = appended
	}
	appended.New = earlier == nil
	return appended, nil
}

// fill gives body its place: the next one, or that of the earlier record that it
// claims to be, so that a line appended twice is filled in alike.
func (t *tail) fill(body canon.Value, earlier *record.Record) canon.Value {
	if body.Kind() != canon.KindObject {
		return body
	}
	if body.Get("seq").IsNull() {
		body = body.With("seq", t.seq+1)
	}
	if version, _ := body.Get("schemaVersion").Int(); version < 1 {
		return body
	}
	prevHash, seqBefore, headBefore := t.fingerprint, t.seals, t.heads[t.seals]
	if earlier != nil {
		prevHash, seqBefore, headBefore = earlier.PrevHash, earlier.SeqBefore, earlier.HeadBefore
	}
	if body.Get("prevHash").IsNull() {
		body = body.With("prevHash", prevHash)
	}
	if body.Get("chain").IsNull() {
		body = body.With("chain", canon.Object("seqBefore", seqBefore, "headBefore", headBefore))
	}
	return body
}

// fits refuses a record that would make the desk's history fail its audit.
func (t *tail) fits(r, earlier *record.Record) error {
	switch {
	case r.Desk != t.desk:
		return conflict("the record's desk is %s, not %s", r.Desk, t.desk)
	case r.ChainID < 0 || uint64(r.ChainID) != t.chainID:
		return conflict("the record's chainId is %d, not %d", r.ChainID, t.chainID)
	case earlier != nil && earlier.Fingerprint != r.Fingerprint:
		return conflict("seq %d is taken by another record, %s", r.Seq, earlier.Fingerprint)
	case earlier != nil:
		return nil
	case r.Seq != t.seq+1:
		return conflict("the record's seq is %d, and the next is %d", r.Seq, t.seq+1)
	case r.HasPrevHash && r.PrevHash != t.fingerprint:
		return conflict("the prevHash of record %d must be %s", r.Seq, t.fingerprint)
	case r.Version < t.version:
		return conflict("schemaVersion %d cannot follow version %d", r.Version, t.version)
	case r.SeqBefore < 0:
		return conflict("chain.seqBefore is negative")
	}
	// Of actions past the last seal that it holds, the ledger knows nothing.
	if head, known := t.heads[r.SeqBefore]; known && r.Version >= 1 && r.HeadBefore != head {
		return conflict("chain.headBefore must be %s, the contract's head after %d actions", head, r.SeqBefore)
	}
	return nil
}

func conflict(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrConflict, fmt.Sprintf(format, args...))
}

func (t *tail) queueInsert(batch *pgx.Batch, r *record.Record, d draft) {
	batch.Queue(`
		INSERT INTO records (desk, seq, fingerprint, key, version, linked, paper, valued, advised, outcome, side, symbol, mandate, snapshot, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		t.desk[:], r.Seq, r.Fingerprint[:], orNull(d.Key != "", []byte(d.Key)), r.Version, r.HasPrevHash, r.Mode == "paper",
		d.body.Get("valuation").Kind() == canon.KindObject, !d.body.Get("serv").IsNull(),
		[]byte(r.Outcome), r.Side, []byte(d.body.Get("candidate").Get("symbol").Str()),
		orNull(r.HasMandate, r.Mandate[:]), orNull(r.HasSnapshot, r.Snapshot[:]), r.Bytes)
}

func orNull(present bool, value []byte) []byte {
	if !present {
		return nil
	}
	return value
}

// queueReadBack hashes what the database now holds after seq from, before it is committed.
func (t *tail) queueReadBack(batch *pgx.Batch, from int64) {
	batch.Queue("SELECT seq, body FROM records WHERE desk = $1 AND seq > $2", t.desk[:], from).Query(func(rows pgx.Rows) error {
		var seq, intact int64
		var body []byte
		_, err := pgx.ForEachRow(rows, []any{&seq, &body}, func() error {
			if r := t.records[seq]; r != nil && base.Keccak(body) == r.Fingerprint {
				intact++
			}
			return nil
		})
		if err == nil && intact != t.seq-from {
			err = errors.New("the database gave back other bytes than it was given, so nothing was appended")
		}
		return err
	})
}
