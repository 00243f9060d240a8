package ledger_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

const chain = ledgertest.ChainID

var desk = ledgertest.Desk(1)

func draft(n int) canon.Value { return ledgertest.Draft(desk, n) }

func entry(v canon.Value) ledger.Entry { return ledger.Entry{Record: v.Raw()} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func version0(seq any) canon.Value {
	return canon.Object("schemaVersion", 0, "kind", "decision", "chainId", chain, "desk", desk, "seq", seq,
		"createdAt", "2026-01-01T00:00:00Z", "trigger", "t", "mode", "shadow", "outcome", "WAITED", "evidence", []canon.Value{})
}

func TestSixteenWritersMakeOneChain(t *testing.T) {
	db := pgtest.New(t)
	// At this level a read that shared the lock's snapshot would be stale.
	must(db.Pool.Exec(t.Context(), "ALTER DATABASE "+db.Pool.Config().ConnConfig.Database+" SET default_transaction_isolation = 'repeatable read'"))
	db.Pool.Reset()
	l := ledger.New(db.Pool)
	var writers errgroup.Group
	for w := range 16 {
		writers.Go(func() error {
			for n := range 10 {
				if _, err := l.Append(t.Context(), chain, desk, entry(draft(w*10+n))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	ok(t, writers.Wait())
	records := must(l.Records(t.Context(), desk, 1, 1000))
	if len(records) != 160 {
		t.Fatalf("%d records", len(records))
	}
	var prev base.Hash
	for i, r := range records {
		if r.Seq != int64(i+1) || r.PrevHash != prev {
			t.Fatalf("record %d has seq %d and prevHash %s", i+1, r.Seq, r.PrevHash)
		}
		prev = r.Fingerprint
	}
}

func TestAwkwardTextComesBackTheSame(t *testing.T) {
	l := ledger.New(pgtest.New(t).Pool)
	const text = "nul \x00 line \u2028 🦀 '); --"
	v := draft(10)
	v = v.With("candidate", v.Get("candidate").With("symbol", text))
	part := canon.Object("text", text).Bytes()
	got := must(l.Append(t.Context(), chain, desk, ledger.Entry{Record: v.Bytes(), Result: part, Private: part, Key: text}))
	r := must(l.Find(t.Context(), desk, got.Fingerprint))
	if base.Keccak(r.Bytes) != got.Fingerprint || r.Value().Get("candidate").Get("symbol").Str() != text {
		t.Errorf("came back as %s", r.Bytes)
	}
	if !bytes.Equal(must(l.Result(t.Context(), desk, 1)), part) || !bytes.Equal(must(l.Private(t.Context(), desk, 1)), part) {
		t.Error("the result or the private part changed")
	}
}

func TestRefusals(t *testing.T) {
	l := ledger.New(pgtest.New(t).Pool)
	ledgertest.Fill(t, l, desk, 10)
	ledgertest.Fill(t, l, desk, 10) // two seals
	other := base.Hash{1}
	conflict := func(err error) bool { return errors.Is(err, ledger.ErrConflict) }
	invalid := func(err error) bool { return errors.As(err, new(*record.InvalidError)) }
	unreadable := func(err error) bool { return errors.As(err, new(*canon.Error)) }
	at := func(n int, head base.Hash) ledger.Entry {
		return entry(draft(21).With("chain", canon.Object("seqBefore", n, "headBefore", head)))
	}
	for name, c := range map[string]struct {
		entry ledger.Entry
		is    func(error) bool
		says  string
	}{
		"another desk":       {entry(draft(21).With("desk", ledgertest.Desk(2))), conflict, "desk is"},
		"another chain":      {entry(draft(21).With("chainId", 1)), conflict, "chainId is 1"},
		"a gap":              {entry(draft(21).With("seq", 22)), conflict, "next is 21"},
		"a taken seq":        {entry(draft(21).With("seq", 3)), conflict, "seq 3 is taken"},
		"a fork":             {entry(draft(21).With("prevHash", other)), conflict, "prevHash"},
		"a false first head": {at(0, other), conflict, "headBefore"},
		"a false old head":   {at(1, other), conflict, "headBefore"},
		"a false last head":  {at(2, base.Hash{}), conflict, "headBefore"},
		"a lower version":    {entry(version0(nil)), conflict, "cannot follow"},
		"nearly an integer":  {ledger.Entry{Record: bytes.Replace(draft(21).Bytes(), []byte(`:1100`), []byte(`:1100.0000000000000000001`), 1)}, invalid, "targetBps"},
		"seq as text":        {entry(draft(21).With("seq", "21")), invalid, "seq"},
		"no object":          {ledger.Entry{Record: []byte("[]")}, invalid, "object"},
		"a repeated key":     {ledger.Entry{Record: []byte(`{"a":1,"a":2}`)}, unreadable, "a"},
		"a broken result":    {ledger.Entry{Record: draft(21).Bytes(), Result: []byte("{")}, unreadable, "result"},
		"a long key":         {ledger.Entry{Record: draft(21).Bytes(), Key: strings.Repeat("k", 256)}, unreadable, "255"},
	} {
		if _, err := l.Append(t.Context(), chain, desk, c.entry); !c.is(err) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := l.Append(t.Context(), 1, desk, entry(draft(21).With("chainId", 1))); !conflict(err) {
		t.Errorf("the same desk on a second chain: %v", err)
	}
	if last := must(l.Last(t.Context(), desk)); last.Seq != 20 {
		t.Fatalf("a refused record was stored: the last is %d", last.Seq)
	}
	// An older head that is true, and one that the ledger has yet to learn, both fit.
	must(l.Append(t.Context(), chain, desk, at(1, must(l.Seals(t.Context(), desk, 1, 1))[0].Head)))
	must(l.Append(t.Context(), chain, desk, at(7, other)))
}

func TestAppendAllKeepsWhatCameBeforeARefusal(t *testing.T) {
	l := ledger.New(pgtest.New(t).Pool)
	for i, bad := range []ledger.Entry{entry(draft(3).With("mode", "x")), {Record: []byte("{")}} {
		done, err := l.AppendAll(t.Context(), chain, desk, []ledger.Entry{entry(draft(1)), entry(draft(2)), bad, entry(draft(4))})
		if last := must(l.Last(t.Context(), desk)); err == nil || len(done) != 2 || last.Seq != int64(2*i+2) || last.Fingerprint != done[1].Fingerprint {
			t.Errorf("%v, %v, last %d", done, err, last.Seq)
		}
	}
}

func TestRepeatsAddNothing(t *testing.T) {
	l, ctx := ledger.New(pgtest.New(t).Pool), t.Context()
	keyed := func(n int) ledger.Entry { return ledger.Entry{Record: draft(n).Bytes(), Key: "k"} }
	first := must(l.AppendAll(ctx, chain, desk, []ledger.Entry{keyed(1), keyed(2), entry(draft(1).With("seq", 1))}))
	same := ledger.Appended{Seq: 1, Fingerprint: first[0].Fingerprint}
	if !first[0].New || first[1] != same || first[2] != same {
		t.Fatalf("within one transaction: %v", first)
	}
	// What would be filled in has moved on by the time that the line comes again.
	ledgertest.Seal(t, l, desk, evm.Checkpoint, same.Fingerprint)
	ledgertest.Fill(t, l, desk, 1)
	for _, again := range []ledger.Entry{
		keyed(3), {Record: must(l.Record(ctx, desk, 1)).Bytes},
		{Record: draft(1).With("seq", 1).Bytes(), Result: []byte(`{"wei": 123456789012345678901234567}`)},
		{Record: draft(1).With("seq", 1).Bytes(), Result: []byte(`"later"`)},
	} {
		if got := must(l.Append(ctx, chain, desk, again)); got != same {
			t.Errorf("got %v", got)
		}
	}
	if result := string(must(l.Result(ctx, desk, 1))); result != `{"wei": 123456789012345678901234567}` {
		t.Errorf("the result is %s", result)
	}
	if last := must(l.Last(ctx, desk)); last.Seq != 2 || last.SeqBefore != 1 || last.HeadBefore != evm.NextHead(base.Hash{}, 1, same.Fingerprint) {
		t.Errorf("the last record is %s", last.Bytes)
	}
	second := ledgertest.Desk(2)
	if got := must(l.Append(ctx, chain, second, ledger.Entry{Record: ledgertest.Draft(second, 1).Bytes(), Key: "k"})); !got.New {
		t.Error("a key of one desk counted for another")
	}
}

func TestVersion0GainsOnlyItsSeq(t *testing.T) {
	l := ledger.New(pgtest.New(t).Pool)
	got := must(l.Append(t.Context(), chain, desk, entry(version0(nil))))
	if want := base.Keccak(version0(1).Bytes()); got.Fingerprint != want {
		t.Errorf("got %s, want %s", got.Fingerprint, want)
	}
	if _, err := l.Append(t.Context(), chain, desk, entry(version0(2).With("prevHash", base.Hash{}))); !errors.Is(err, ledger.ErrConflict) {
		t.Errorf("a false prevHash: %v", err)
	}
}

func TestAppendSharesTheCallersFate(t *testing.T) {
	db, ctx := pgtest.New(t), t.Context()
	l := ledger.New(db.Pool)
	tx := must(db.Pool.Begin(ctx))
	must(l.In(tx).Append(ctx, chain, desk, entry(draft(1))))
	ok(t, tx.Rollback(ctx))
	if desks := must(l.Desks(ctx)); len(desks) != 0 {
		t.Fatalf("after a rollback: %v", desks)
	}
	tx = must(db.Pool.Begin(ctx))
	got := must(l.In(tx).Append(ctx, chain, desk, entry(draft(2))))
	ok(t, tx.Commit(ctx))
	if last := must(l.Last(ctx, desk)); last.Seq != 1 || last.Fingerprint != got.Fingerprint {
		t.Errorf("the last record is %s", last.Bytes)
	}
}

func TestBytesThatChangeOnTheWayAreNotCommitted(t *testing.T) {
	db, ctx := pgtest.New(t), t.Context()
	l := ledger.New(db.Pool)
	for n := range 2 { // after which it sends a record along with the read of the tail
		must(l.Append(ctx, chain, desk, entry(draft(n))))
	}
	must(db.Pool.Exec(ctx, `CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.body = NEW.body || ' '::bytea; RETURN NEW; END $$;
		CREATE TRIGGER spoil BEFORE INSERT ON records FOR EACH ROW EXECUTE FUNCTION spoil()`))
	for _, l := range []*ledger.Ledger{l, ledger.New(db.Pool)} {
		if _, err := l.Append(ctx, chain, desk, entry(draft(2))); err == nil || !strings.Contains(err.Error(), "other bytes") {
			t.Errorf("got %v", err)
		}
	}
	if last := must(l.Last(ctx, desk)); last.Seq != 2 {
		t.Errorf("record %d was committed", last.Seq)
	}
}

func TestAnAppendSeesWhatOthersDidMeanwhile(t *testing.T) {
	pool, ctx := pgtest.New(t).Pool, t.Context()
	mine, other := ledger.New(pool), ledger.New(pool)
	for n, meanwhile := range []func(){
		func() {},
		func() {},
		func() { ledgertest.Fill(t, other, desk, 1) },
		func() { ledgertest.Seal(t, other, desk, evm.Checkpoint, base.Hash{1}) },
		func() {},
		func() { ok(t, other.PutSeals(ctx, desk, ledger.Seal{ChainSeq: 1, DecisionHash: base.Hash{2}})) },
		func() { ok(t, other.DropSeals(ctx, desk, 0)) },
	} {
		must(mine.Append(ctx, chain, desk, entry(draft(n)))) // with no change since the last, so that the next is built on a guess
		meanwhile()
		r := must(other.Record(ctx, desk, must(mine.Append(ctx, chain, desk, entry(draft(n)))).Seq))
		if seal := must(other.LastSeal(ctx, desk)); r.SeqBefore != seal.ChainSeq || r.HeadBefore != seal.Head ||
			n > 0 && r.PrevHash != must(other.Record(ctx, desk, r.Seq-1)).Fingerprint {
			t.Errorf("after change %d: %s", n, r.Bytes)
		}
	}
}
