package outbox

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/shared/base"
)

type channel struct {
	down  bool
	tried []string // each notice's id
}

func (c *channel) Send(_ context.Context, n notify.Notice) error {
	if c.tried = append(c.tried, n.ID); c.down {
		return errors.New("down")
	}
	return nil
}

func TestEachChannelHearsItsNoticesInOrder(t *testing.T) {
	ctx, db, desk := t.Context(), pgtest.New(t).Pool, base.Address{1}
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	webhook, phone := &channel{down: true}, &channel{}
	o := &Outbox{
		DB: db, Channels: map[string]Channel{"webhook": webhook, "phone": phone}, Kinds: notify.Kinds, Log: slog.New(slog.DiscardHandler),
		Review: func(_ context.Context, n *notify.Notice) error {
			return map[string]error{"pending": ErrNotYet, "answered": ErrOutOfDate}[n.ID]
		},
	}
	// As release 1 left them: one of two days ago, and one of today.
	for id, age := range map[string]string{"old": "2 days", "release 1": "0"} {
		body := `{"at":"2026-09-22T15:00:00.000Z","desk":"` + desk.String() + `","event":"stopped","id":"` + id + `","seq":null,"text":"why"}`
		must(db.Exec(ctx, `INSERT INTO notices (desk, body, created_at) VALUES ($1, $2, now() - $3::interval)`, desk[:], []byte(body), age))
	}
	for _, id := range []string{"pending", "first", "answered", "second"} {
		must(nil, pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
			return o.Add(ctx, tx, notify.Trade, notify.Notice{ID: id, Desk: desk, Text: "\x00"})
		}))
	}
	o.Deliver(ctx, desk)
	webhook.down = false
	must(db.Exec(ctx, `UPDATE notices SET due_at = now()`))
	o.Deliver(ctx, desk)
	if !slices.Equal(webhook.tried, []string{"release 1", "release 1", "first", "second"}) || !slices.Equal(phone.tried, []string{"first", "second"}) {
		t.Errorf("the webhook was sent %q, and the phone %q", webhook.tried, phone.tried)
	}
}
