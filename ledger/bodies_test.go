package ledger_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

func TestABodyIsWithheldUntilItIsRevealed(t *testing.T) {
	db, ctx := pgtest.New(t), t.Context()
	l := ledger.New(db.Pool)
	public, private := ledgertest.Entry(desk, "open", false), ledgertest.Entry(desk, "yes", true)
	must(l.AppendAll(ctx, chain, desk, []ledger.Entry{public, private, ledgertest.Entry(desk, "no", true), ledgertest.Entry(desk, "", false)}))
	content, salt := base.SHA256([]byte("yes")), base.SHA256(private.Bodies[0].SaltFile)
	published := func() (bodies []string, found bool) {
		ok(t, l.View(ctx, desk, func(v *ledger.View) error {
			return errors.Join(
				v.Files(ctx, 0, -1, func(_ string, body []byte) error { bodies = append(bodies, string(body)); return nil }),
				v.Hashes(ctx, content[0], func(hash base.Hash, seq int64) { found = found || hash == content && seq == 2 }))
		}))
		slices.Sort(bodies)
		return bodies, found
	}
	if bodies, found := published(); !slices.Equal(bodies, []string{"", "open"}) || found {
		t.Errorf("before: %q, found %v", bodies, found)
	}
	date := must(l.Last(ctx, desk)).Date
	if early, late := must(l.Withheld(ctx, desk, date)), must(l.Withheld(ctx, desk, date+1)); len(early) != 0 || !slices.Equal(late, []int64{2, 3}) {
		t.Errorf("withheld: %v and %v", early, late)
	}

	was := must(l.Desk(ctx, desk))
	if first, again := must(l.Reveal(ctx, desk, 2)), must(l.Reveal(ctx, desk, 2)); first != 1 || again != 0 {
		t.Errorf("revealed %d, and then %d", first, again)
	}
	if bodies, found := published(); !slices.Equal(bodies, []string{"", "open", "yes", string(must(l.Body(ctx, desk, salt)))}) || !found {
		t.Errorf("after: %q, found %v", bodies, found)
	}
	ok(t, l.View(ctx, desk, func(v *ledger.View) error {
		if c := must(v.Changed(ctx, was.Records, was.Revision)); !slices.Equal(c.Records, []int64{0}) || !slices.Equal(c.Prefixes, content[:1]) {
			t.Errorf("changes: %+v", c)
		}
		return nil
	}))

	must(db.Pool.Exec(ctx, "UPDATE private_bodies SET body = 'yes'"))
	if _, err := l.Reveal(ctx, desk, 3); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("a damaged body: %v", err)
	}
	if _, err := l.Reveal(ctx, desk, 9); !errors.Is(err, ledger.ErrNotFound) {
		t.Errorf("no such record: %v", err)
	}

	unsalted, ahead := private, public
	unsalted.Bodies = []ledger.Body{{Content: private.Bodies[0].SaltFile}}
	ahead.Record = must(canon.Parse(public.Record)).With("follows", 5).Bytes()
	for says, e := range map[string]ledger.Entry{
		"names no file":    unsalted,
		"does not hold":    {Record: private.Record, Bodies: []ledger.Body{{Content: []byte("no"), SaltFile: private.Bodies[0].SaltFile}}},
		"follows record 5": ahead,
	} {
		if _, err := l.Append(ctx, chain, desk, e); !errors.Is(err, ledger.ErrConflict) || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: %v", says, err)
		}
	}
}
