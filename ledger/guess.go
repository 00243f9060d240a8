package ledger

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
)

// A guess is a desk's tail as this process's last append left it.
type guess struct {
	tail tail
	// trusted is whether that append found the tail as the one before had left it.
	// Where others write too, a guess would mostly cost a rollback.
	trusted bool
}

// remember keeps a tail after its commit. found is what it was when the append began.
func (l *Ledger) remember(found, left *tail) {
	if l.guesses == nil || left.seq == 0 {
		return
	}
	next := guess{tail: left.copy()}
	if last, ok := l.guesses.Load(left.desk); ok {
		next.trusted = last.(guess).tail.fingerprint == found.fingerprint
	}
	l.guesses.Store(left.desk, next)
}

// copy has t's end and runs, and none of its records, keys or older heads.
func (t tail) copy() tail {
	fresh := newTail(t.chainID, t.desk)
	t.heads, t.records, t.keys, t.runs = fresh.heads, fresh.records, fresh.keys, maps.Clone(t.runs)
	return t
}

// guessFor gives the tail that one draft is likely to find, if it needs nothing else from the database.
func (l *Ledger) guessFor(chainID uint64, desk base.Address, drafts []draft) (t tail, ok bool) {
	if l.guesses == nil || len(drafts) != 1 {
		return t, false
	}
	last, ok := l.guesses.Load(desk)
	if !ok {
		return t, false
	}
	d, g := drafts[0], last.(guess)
	_, knowsRun := g.tail.runs[d.Run]
	isPlain := d.Check == nil && d.body.Get("seq").IsNull() && d.body.Get("chain").IsNull() && len(d.Record) < reserved/8
	return g.tail.copy(), g.trusted && g.tail.chainID == chainID && isPlain && (knowsRun || d.Run == base.Hash{})
}

// appendOnGuess saves a round trip: it builds the record on a guessed tail, and sends it
// behind the lock and the read of the true one. It commits only if the two are the same,
// and the record has been read back. Otherwise it leaves nothing, and ok is false.
func (l *Ledger) appendOnGuess(ctx context.Context, guessed tail, d draft) (appended Appended, ok bool, err error) {
	t, writes := guessed.copy(), new(pgx.Batch)
	if appended, err = t.add(ctx, &Ledger{tx: l.pool}, writes, d); err != nil {
		return appended, false, nil //nolint:nilerr // only the true tail can refuse it
	}
	found := newTail(t.chainID, t.desk)
	isRight := func() bool {
		return found.fingerprint == guessed.fingerprint && found.seq == guessed.seq && found.chain == guessed.chain &&
			found.seals == guessed.seals && found.head == guessed.head &&
			len(found.keys) == 0 && found.runs[d.Run] == guessed.runs[d.Run]
	}
	err = l.write(ctx, t.desk, func(batch *pgx.Batch) {
		found.queueReads(batch, []draft{d})
		batch.QueuedQueries = append(batch.QueuedQueries, writes.QueuedQueries...)
	}, func(querier) error {
		if !isRight() {
			return ErrConflict // which rolls it back
		}
		return nil
	})
	if !isRight() {
		return appended, false, nil
	}
	if err == nil {
		l.remember(found, &t)
	}
	return appended, true, err
}
