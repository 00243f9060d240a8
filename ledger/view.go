package ledger

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// A View is one desk at one moment, with the reads that publishing it takes. None
// of its own methods gives anything private. A callback must not use the view.
type View struct {
	Desk   Desk
	Ledger *Ledger // reads at the same moment, and cannot write
}

// View calls read with a desk as it is now, or gives [ErrNotFound].
func (l *Ledger) View(ctx context.Context, desk base.Address, read func(*View) error) error {
	// Every query here has its index, but just after an import the planner has no statistics to tell it so.
	const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_seqscan = off; SET LOCAL jit = off"
	return pgx.BeginTxFunc(ctx, l.pool, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) (err error) {
		v := &View{Ledger: l.In(tx)}
		if v.Desk, err = v.Ledger.Desk(ctx, desk); err != nil {
			return err
		}
		return read(v)
	})
}

// query runs a statement whose first parameter is the desk. Its error comes with the rows.
func (v *View) query(ctx context.Context, sql string, args ...any) pgx.Rows {
	rows, _ := v.Ledger.tx.Query(ctx, sql, append([]any{v.Desk.Address[:]}, args...)...)
	return rows
}

// A Listing is what lists and charts need of a record. It is far quicker to read than the record.
type Listing struct {
	Seq                   int64
	Linked                bool // it has a prevHash
	Paper                 bool
	Valued                bool      // it has a valuation
	Advised               bool      // it has serv
	Outcome, Side, Symbol string    // for version 4, Outcome is the record's kind
	Mandate               base.Hash // zero if it names none
	Follows               int64     // the record that it follows up, or 0
	Forecast              bool      // it is an entry with a public question
}

var versionsWithFiles = func() (versions []int64) {
	for version := range int64(record.Latest + 1) {
		if record.TraitsOf(version).Files {
			versions = append(versions, version)
		}
	}
	return versions
}()

// List gives a Listing of each record after a seq, in order.
func (v *View) List(ctx context.Context, after int64, each func(Listing)) error {
	// In slices, so that the database never has a whole history to sort.
	const slice = 16384
	for ; after < v.Desk.Records; after += slice {
		var r Listing
		var outcome, symbol []byte
		// Only an entry or a call is read for this. In canonical JSON, no string can hold those bare quotes.
		rows := v.query(ctx, `SELECT seq, linked, paper, valued, advised, outcome, side, symbol, mandate,
			coalesce(CASE WHEN version = ANY($4) THEN substring(encode(body, 'escape') FROM ',"follows":([0-9]+),')::bigint END, 0),
			outcome = 'entry' AND position($5 IN body) > 0
			FROM records WHERE desk = $1 AND seq > $2 AND seq <= $3 ORDER BY seq`, after, after+slice, versionsWithFiles, []byte(namesQuestion))
		_, err := pgx.ForEachRow(rows, []any{&r.Seq, &r.Linked, &r.Paper, &r.Valued, &r.Advised, &outcome, &r.Side, &symbol, fixed(r.Mandate[:]), &r.Follows, &r.Forecast}, func() error {
			r.Outcome, r.Symbol = string(outcome), string(symbol)
			each(r)
			r.Mandate = base.Hash{}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Pick gives the records with these seqs, once each and in order. It passes over a seq that is no record's.
func (v *View) Pick(ctx context.Context, seqs []int64, each func(*record.Record)) error {
	rows := v.query(ctx, `SELECT fingerprint, body FROM (SELECT DISTINCT unnest($2::bigint[]) AS wanted ORDER BY 1) w,
		LATERAL (SELECT fingerprint, body FROM records WHERE desk = $1 AND seq = wanted OFFSET 0) r ORDER BY wanted`, seqs)
	defer rows.Close()
	for rows.Next() {
		r, err := scanRecord(rows)
		if err != nil {
			return err
		}
		each(r)
	}
	return rows.Err()
}

// A Sealed is a seal that carries a record's fingerprint, with what the record's [Listing] says it set out to do.
type Sealed struct {
	Seal
	Outcome, Side string
	Result        []byte // given only where the seal's Kind is unknown
}

// Sealed gives every seal that carries a record's fingerprint, in the order of their records.
func (v *View) Sealed(ctx context.Context, each func(Sealed)) error {
	rows := v.query(ctx, `
		SELECT chain_seq, decision_hash, tx_hash, block_number, kind, block_time, seq, outcome, side,
			CASE WHEN kind = 0 THEN (SELECT body FROM results WHERE desk = $1 AND seq = r.seq) END
		FROM seals, LATERAL (SELECT desk AS whose, seq, outcome, side FROM records WHERE fingerprint = decision_hash OFFSET 0) r
		WHERE desk = $1 AND whose = $1 ORDER BY seq, chain_seq`)
	var s Sealed
	var outcome []byte
	_, err := pgx.ForEachRow(rows, []any{&s.ChainSeq, fixed(s.DecisionHash[:]), fixed(s.TxHash[:]), &s.BlockNumber,
		(*uint8)(&s.Kind), (*int64)(&s.At), &s.RecordSeq, &outcome, &s.Side, &s.Result}, func() error {
		s.Outcome = string(outcome)
		each(s)
		return nil
	})
	return err
}

// Results gives the results of the records from seq first to last, both included, in order.
func (v *View) Results(ctx context.Context, first, last int64, each func(seq int64, result []byte)) error {
	var seq int64
	var result []byte
	rows := v.query(ctx, "SELECT seq, body FROM results WHERE desk = $1 AND seq BETWEEN $2 AND $3 ORDER BY seq", first, last)
	_, err := pgx.ForEachRow(rows, []any{&seq, &result}, func() error { each(seq, result); return nil })
	return err
}

// Hashes gives each hash that starts with a byte and leads to a record: the record's
// fingerprint, the name of its snapshot, its call's id, and the hashes of its files and of what
// has been revealed of them. They come in the order of their records.
func (v *View) Hashes(ctx context.Context, prefix byte, each func(hash base.Hash, seq int64)) error {
	low, high := []byte{prefix}, append([]byte{prefix}, strings.Repeat("\xff", 31)...)
	// OFFSET 0 keeps the planner from walking all of the desk's records instead.
	rows := v.query(ctx, `
		SELECT hash, seq FROM (
			(SELECT desk, fingerprint AS hash, seq FROM records WHERE fingerprint BETWEEN $2 AND $3 OFFSET 0)
			UNION ALL
			SELECT desk, snapshot, seq FROM records WHERE desk = $1 AND snapshot BETWEEN $2 AND $3
			UNION ALL
			SELECT desk, hash, seq FROM record_hashes WHERE desk = $1 AND hash BETWEEN $2 AND $3
		) found WHERE desk = $1 ORDER BY seq, hash`, low, high)
	var hash base.Hash
	var seq int64
	_, err := pgx.ForEachRow(rows, []any{fixed(hash[:]), &seq}, func() error { each(hash, seq); return nil })
	return err
}

// Files streams the files that are named by a hash and were not there when the desk
// had so many records and that revision; with 0 and -1, all of them. A path is one of package archive.
func (v *View) Files(ctx context.Context, records, revision int64, each func(path string, body []byte) error) error {
	type shelf struct {
		table string
		path  func(base.Hash) string
	}
	shelves := []shelf{{"snapshots", archive.SnapshotPath}, {"mandates", archive.MandatePath}, {"bodies", archive.BodyPath}}
	// A publisher's role needs no right to this table until a desk has signatures.
	if v.Desk.Signatures > 0 {
		shelves = append(shelves, shelf{"signatures", archive.SignaturePath})
	}
	for _, kind := range shelves {
		var hash base.Hash
		var body []byte
		rows := v.query(ctx, "SELECT hash, body FROM "+kind.table+" WHERE desk = $1 AND revision > $2", revision)
		_, err := pgx.ForEachRow(rows, []any{fixed(hash[:]), &body}, func() error {
			if kind.table == "bodies" && base.SHA256(body) != hash {
				return damagedBody(hash)
			}
			return each(kind.path(hash), body)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// HasBodies tells which of these hashes are those of published bodies.
func (v *View) HasBodies(ctx context.Context, hashes []base.Hash) (map[base.Hash]bool, error) {
	wanted := make([][]byte, len(hashes))
	for i := range hashes {
		wanted[i] = hashes[i][:]
	}
	var hash base.Hash
	has := map[base.Hash]bool{}
	rows := v.query(ctx, "SELECT hash FROM bodies WHERE desk = $1 AND hash = ANY($2)", wanted)
	_, err := pgx.ForEachRow(rows, []any{fixed(hash[:])}, func() error { has[hash] = true; return nil })
	return has, err
}

// Changes say which published files are out of date. A file has the number that [archive.FileOf] gives it.
type Changes struct {
	Results []int64 // with a record whose result is new or has changed
	Records []int64 // with a record whose seal is new or has changed, or whose bodies were revealed
	Seals   []int64 // with a seal that is new, has changed, or has found its record
	// Prefixes are those for which [View.Hashes] has gained the hash of a revealed body.
	Prefixes []byte
}

// Changed says what is different, apart from new records, since the desk had so many records and that revision.
func (v *View) Changed(ctx context.Context, records, revision int64) (c Changes, err error) {
	for _, kind := range []struct {
		files *[]int64
		seqs  string
	}{
		{&c.Results, "SELECT seq FROM results WHERE desk = $1 AND revision > $2 AND seq <= $3"},
		{&c.Records, `SELECT (SELECT seq FROM records WHERE fingerprint = decision_hash AND desk = $1 AND $3::bigint > 0)
			FROM seals WHERE desk = $1 AND revision > $2
			UNION ALL SELECT seq FROM record_hashes WHERE desk = $1 AND revision > $2 AND seq <= $3`},
		{&c.Seals, `SELECT chain_seq FROM seals WHERE desk = $1 AND revision > $2 UNION ALL
			SELECT chain_seq FROM records r, LATERAL (SELECT chain_seq FROM seals WHERE decision_hash = r.fingerprint AND desk = $1 OFFSET 0) s
			WHERE r.desk = $1 AND r.seq > $3 AND $3 > 0`},
	} {
		rows := v.query(ctx, "SELECT DISTINCT (seq - 1) / $4 FROM ("+kind.seqs+") c (seq) WHERE seq IS NOT NULL ORDER BY 1", revision, records, archive.LinesPerFile)
		if *kind.files, err = pgx.CollectRows(rows, pgx.RowTo[int64]); err != nil {
			return c, err
		}
	}
	rows := v.query(ctx, "SELECT DISTINCT get_byte(hash, 0) FROM record_hashes WHERE desk = $1 AND revision > $2 ORDER BY 1", revision)
	c.Prefixes, err = pgx.CollectRows(rows, pgx.RowTo[byte])
	return c, err
}
