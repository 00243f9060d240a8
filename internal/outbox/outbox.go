// Package outbox keeps the owner's notices in Postgres until they are delivered.
// A notice is added in the transaction that commits its cause, so a crash loses
// none; a crash just after a delivery repeats one, with the same id.
package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
)

const (
	// An unanswered notice waits this long, and is out of date after a day.
	retryAfter = 30 * time.Second
	keepFor    = 24 * time.Hour
	// One that cannot be worded yet waits this long.
	reviewAfter = 2 * time.Second
	stopGrace   = 5 * time.Second
)

// A Channel is a way to reach the owner.
type Channel interface {
	Send(ctx context.Context, n notify.Notice) error
}

// What Review may say of a notice.
var (
	ErrOutOfDate = errors.New("the notice is out of date")
	ErrNotYet    = errors.New("the notice cannot be worded yet")
)

// An Outbox is safe for concurrent use, by any number of processes.
type Outbox struct {
	DB       *pgxpool.Pool
	Channels map[string]Channel // by a name that is stored
	Kinds    []string           // that the owner has chosen
	Log      *slog.Logger
	// Review brings a notice up to date just before it is sent.
	Review func(ctx context.Context, n *notify.Notice) error
}

// New gives an Outbox for the chosen kinds, or for all if they are nil. A webhook that is not "" is its first channel.
func New(db *pgxpool.Pool, kinds []string, webhook string, log *slog.Logger) *Outbox {
	o := &Outbox{DB: db, Channels: map[string]Channel{}, Kinds: kinds, Log: log}
	if kinds == nil {
		o.Kinds = notify.Kinds
	}
	if webhook != "" {
		o.Channels["webhook"] = notify.Webhook(webhook)
	}
	return o
}

// Wants reports whether a notice of this kind would go anywhere.
func (o *Outbox) Wants(kind string) bool {
	return len(o.Channels) > 0 && slices.Contains(o.Kinds, kind)
}

// Add queues a notice on every channel.
func (o *Outbox) Add(ctx context.Context, tx pgx.Tx, kind string, n notify.Notice) error {
	if !o.Wants(kind) {
		return nil
	}
	n.Text = strings.ToValidUTF8(n.Text, "\ufffd")
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO notices (desk, kind, body, channel) SELECT $1, $2, $3, unnest($4::text[])`,
		n.Desk[:], kind, body, slices.Collect(maps.Keys(o.Channels)))
	return err
}

// Replace is Add for a notice that outdates the desk's undelivered ones of its
// kind. With no event, it only drops those.
func (o *Outbox) Replace(ctx context.Context, tx pgx.Tx, kind string, n notify.Notice) error {
	if _, err := tx.Exec(ctx, `DELETE FROM notices WHERE desk = $1 AND kind = $2`, n.Desk[:], kind); err != nil || n.Event == "" {
		return err
	}
	return o.Add(ctx, tx, kind, n)
}

// SetAlarm notes whether the subject has a trouble of this kind. Only a change
// is announced, by Replace, so it may be called on every look.
func (o *Outbox) SetAlarm(ctx context.Context, tx pgx.Tx, kind string, subject base.Address, on bool, n notify.Notice) error {
	if !o.Wants(kind) {
		return nil
	}
	change := `DELETE FROM alarms WHERE subject = $1 AND kind = $2`
	if on {
		change = `INSERT INTO alarms VALUES ($1, $2) ON CONFLICT DO NOTHING`
	}
	tag, err := tx.Exec(ctx, change, subject[:], kind)
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	return o.Replace(ctx, tx, kind, n)
}

// Alarms lists the kinds of trouble that the subject has.
func (o *Outbox) Alarms(ctx context.Context, subject base.Address) ([]string, error) {
	rows, _ := o.DB.Query(ctx, `SELECT kind FROM alarms WHERE subject = $1 ORDER BY kind`, subject[:])
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// Deliver sends the desk's waiting notices, in order on each channel. What fails
// is logged and left for a later call.
func (o *Outbox) Deliver(ctx context.Context, desk base.Address) {
	// A call that is cut short may have been heard, and would be repeated.
	inFlight, cancel := transact.Outlast(ctx, stopGrace)
	defer cancel()
	for name, channel := range o.Channels {
		var err error
		for err == nil && ctx.Err() == nil {
			err = o.deliverOldest(inFlight, desk, name, channel)
		}
		if !errors.Is(err, pgx.ErrNoRows) && ctx.Err() == nil {
			o.Log.Warn("could not tell the owner", "desk", desk, "channel", name, "error", err)
		}
	}
}

func (o *Outbox) deliverOldest(ctx context.Context, desk base.Address, name string, channel Channel) error {
	var id int64
	var body []byte
	var old bool
	// Putting off its due time claims it, with no lock held during the call.
	err := o.DB.QueryRow(ctx, `
		UPDATE notices SET due_at = now() + $3::interval
		WHERE id = (SELECT min(id) FROM notices WHERE desk = $1 AND channel = $2) AND due_at <= now()
		RETURNING id, body, created_at < now() - $4::interval`, desk[:], name, retryAfter, keepFor).Scan(&id, &body, &old)
	if err != nil {
		return err
	}
	var n notify.Notice
	if !old && json.Unmarshal(body, &n) == nil {
		if err = o.Review(ctx, &n); err == nil {
			err = channel.Send(ctx, n)
		}
	}
	switch {
	case errors.Is(err, ErrNotYet):
		// A new id puts it last, where it holds up no other.
		_, err = o.DB.Exec(ctx, `UPDATE notices SET id = DEFAULT, due_at = now() + $2::interval WHERE id = $1`, id, reviewAfter)
	case err == nil || errors.Is(err, ErrOutOfDate):
		_, err = o.DB.Exec(ctx, `DELETE FROM notices WHERE id = $1`, id)
	}
	return err
}
