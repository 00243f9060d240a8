package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A tail is the end of a desk's history, as an append finds it under the lock and then extends it.
type tail struct {
	desk    base.Address
	chainID uint64 // the caller's

	// The last record.
	chain       uint64
	seq         int64
	fingerprint base.Hash
	version     int

	// The last seal.
	seals int64
	head  base.Hash
	// The last seal that no reorganisation is likely to take back.
	settled     int64
	settledHead base.Hash

	heads   map[int64]base.Hash      // the contract's head after so many actions, short of the last
	records map[int64]*record.Record // those just added, and earlier ones that a draft claims to be
	keys    map[string]Appended
	runs    map[base.Hash]int64 // the seq of each run's last record
}

func newTail(chainID uint64, desk base.Address) *tail {
	return &tail{
		desk: desk, chainID: chainID,
		heads: map[int64]base.Hash{}, records: map[int64]*record.Record{},
		keys: map[string]Appended{}, runs: map[base.Hash]int64{},
	}
}

func (t *tail) queueReads(batch *pgx.Batch, drafts []draft) {
	batch.Queue(`
		SELECT coalesce(chain_id, 0), coalesce(r.seq, 0), r.fingerprint, coalesce(r.version, 0), coalesce(s.chain_seq, 0), s.head,
			coalesce(settled.chain_seq, 0), settled.head FROM desks
		LEFT JOIN (SELECT seq, fingerprint, version FROM records WHERE desk = $1 ORDER BY seq DESC LIMIT 1) r ON true
		LEFT JOIN (SELECT chain_seq, head, block_time FROM seals WHERE desk = $1 ORDER BY chain_seq DESC LIMIT 1) s ON true
		LEFT JOIN LATERAL (SELECT chain_seq, head FROM seals WHERE desk = $1 AND block_time <= greatest(s.block_time - $2, 0)
			ORDER BY chain_seq DESC LIMIT 1) settled ON true
		WHERE desk = $1`, t.desk[:], int64(evm.FinalAfter)).Query(func(rows pgx.Rows) error {
		if !rows.Next() {
			return rows.Err()
		}
		return rows.Scan(&t.chain, &t.seq, fixed(t.fingerprint[:]), &t.version, &t.seals, fixed(t.head[:]),
			&t.settled, fixed(t.settledHead[:]))
	})
	for _, d := range drafts {
		t.queueRunRead(batch, d.Run)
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
		if _, asked := t.heads[n]; !asked && n > 0 && n < t.seals && n != t.settled {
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
func (t *tail) add(ctx context.Context, locked *Ledger, batch *pgx.Batch, d draft) (Appended, error) {
	if t.seq > 0 && t.chain != t.chainID {
		return Appended{}, conflict("desk %s is on chain %d, not %d", t.desk, t.chain, t.chainID)
	}
	if earlier, seen := t.keys[d.Key]; seen {
		return earlier, nil
	}
	seq, _ := d.body.Get("seq").Int()
	earlier := t.records[seq]
	r, err := t.build(d, earlier)
	if err != nil {
		return Appended{}, err
	}
	files := r.Files()
	if err := checkBodies(files, d.hashed); err != nil {
		return Appended{}, err
	}

	appended := Appended{Seq: r.Seq, Fingerprint: r.Fingerprint}
	if earlier == nil {
		if err := t.checkRoom(ctx, locked.tx, r); err != nil {
			return Appended{}, err
		}
		if d.Check != nil {
			if err := d.Check(ctx, locked); err != nil {
				return Appended{}, err
			}
		}
		queueRecord(batch, r, d)
		queueHashes(batch, r, files, d.body.Get("call").Get("id").Str())
		queueAwaited(batch, r, d.Awaited)
		t.queueRun(batch, d.Run, r.Seq)
		t.advance(r)
	}
	queueBodies(batch, r, d.hashed)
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

func (t *tail) advance(r *record.Record) {
	t.chain, t.seq, t.fingerprint, t.version, t.records[r.Seq] = t.chainID, r.Seq, r.Fingerprint, r.Version, r
}

func (t *tail) build(d draft, earlier *record.Record) (*record.Record, error) {
	r := new(record.Record)
	if err := r.Read(t.fill(d, earlier).Raw()); err != nil {
		return nil, err
	}
	return r, t.fits(r, earlier)
}

// fill gives a draft its place: the next one, or that of the earlier record that it
// claims to be, so that a line appended twice is filled in alike.
func (t *tail) fill(d draft, earlier *record.Record) canon.Value {
	body := d.body
	version, _ := body.Get("schemaVersion").Int()
	traits := record.TraitsOf(version)
	prevHash, seqBefore, headBefore := t.fingerprint, t.seals, t.head
	if earlier != nil {
		prevHash, seqBefore, headBefore = earlier.PrevHash, earlier.SeqBefore, earlier.HeadBefore
	} else if traits.Files {
		// Such a record quotes no block, so an action that was taken back would keep its history from being verified for good.
		seqBefore, headBefore = t.settled, t.settledHead
	}
	var pairs []any
	if body.Get("seq").IsNull() {
		pairs = append(pairs, "seq", t.seq+1)
	}
	if traits.Envelope && body.Get("prevHash").IsNull() {
		pairs = append(pairs, "prevHash", prevHash)
	}
	if traits.Envelope && body.Get("chain").IsNull() {
		pairs = append(pairs, "chain", canon.Object("seqBefore", seqBefore, "headBefore", headBefore))
	}
	if last := t.runs[d.Run]; last > 0 && earlier == nil && body.Get("follows").IsNull() {
		pairs = append(pairs, "follows", last)
	}
	if pairs == nil || body.Kind() != canon.KindObject {
		return body
	}
	// Made in one go, since each With would read the whole record again.
	filled := canon.Object(pairs...)
	for _, key := range body.Keys() {
		if !filled.Has(key) {
			pairs = append(pairs, key, body.Get(key))
		}
	}
	return canon.Object(pairs...)
}

// fits refuses a record that would make the desk's history fail its audit.
func (t *tail) fits(r, earlier *record.Record) error {
	// Of actions past the last seal that it holds, the ledger knows nothing.
	head := t.heads[r.SeqBefore]
	switch r.SeqBefore {
	case t.seals:
		head = t.head
	case t.settled:
		head = t.settledHead
	}
	last := record.Tail{ChainID: int64(t.chainID), Desk: t.desk, Seq: t.seq, Version: t.version, Fingerprint: t.fingerprint}
	faults := last.Check(r) | r.CheckHead(head, r.SeqBefore <= t.seals)
	followed, followsEarlier := r.Follows()
	switch {
	case faults.Has(record.OtherDesk):
		return conflict("the record's desk is %s, not %s", r.Desk, t.desk)
	case faults.Has(record.OtherChain) || r.ChainID < 0:
		return conflict("the record's chainId is %d, not %d", r.ChainID, t.chainID)
	case earlier != nil && earlier.Fingerprint != r.Fingerprint:
		return conflict("seq %d is taken by another record, %s", r.Seq, earlier.Fingerprint)
	case earlier != nil:
		return nil
	case faults.Has(record.WrongSeq):
		return conflict("the record's seq is %d, and the next is %d", r.Seq, t.seq+1)
	case faults.Has(record.WrongPrevHash):
		return conflict("the prevHash of record %d must be %s", r.Seq, t.fingerprint)
	case faults.Has(record.LowerVersion):
		return conflict("schemaVersion %d cannot follow version %d", r.Version, t.version)
	case faults.Has(record.NegativeSeqBefore):
		return conflict("chain.seqBefore is negative")
	case faults.Has(record.WrongHeadBefore):
		return conflict("chain.headBefore must be %s, the contract's head after %d actions", head, r.SeqBefore)
	case !followsEarlier:
		return conflict("it follows record %d, and the desk has only %d", followed, t.seq)
	}
	return nil
}

func conflict(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrConflict, fmt.Sprintf(format, args...))
}

const insertRecord = `
	INSERT INTO records (desk, seq, fingerprint, key, version, linked, paper, valued, advised, outcome, side, symbol, mandate, snapshot, body)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) RETURNING body`

func columns(r *record.Record, d draft) []any {
	return []any{
		r.Desk[:], r.Seq, r.Fingerprint[:], orNull(d.Key != "", []byte(d.Key)), r.Version, r.HasPrevHash, r.Mode == "paper",
		d.body.Get("valuation").Kind() == canon.KindObject, !d.body.Get("serv").IsNull(),
		[]byte(r.Label(d.body)), r.Side, []byte(d.body.Get("candidate").Get("symbol").Str()),
		orNull(r.HasMandate, r.Mandate[:]), orNull(r.HasSnapshot, r.Snapshot[:]), r.Bytes,
	}
}

func orNull(present bool, value []byte) []byte {
	if !present {
		return nil
	}
	return value
}

// queueRecord inserts a record, and compares what the database took in with it before it is committed.
func queueRecord(batch *pgx.Batch, r *record.Record, d draft) {
	batch.Queue(insertRecord, columns(r, d)...).Query(func(rows pgx.Rows) error {
		var stored pgtype.DriverBytes
		intact := false
		_, err := pgx.ForEachRow(rows, []any{&stored}, func() error {
			intact = bytes.Equal(stored, r.Bytes)
			return nil
		})
		if err == nil && !intact {
			err = errors.New("the database gave back other bytes than it was given, so nothing was appended")
		}
		return err
	})
}
