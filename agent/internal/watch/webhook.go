package watch

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

const (
	callLimit = 5 * time.Second
	// An unanswered notice waits this long, and is given up after a day.
	retryAfter = 30 * time.Second
	giveUp     = 24 * time.Hour
)

// A redirect would tell another host the secret URL, as the Referer.
var client = &http.Client{
	Timeout:       callLimit,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// notice is a webhook's body. A call may be repeated; its id is then the same.
func notice(event string, desk base.Address, seq int64, text string) []byte {
	body := canon.Object("id", rand.Text(), "event", event, "desk", desk, "text", text, "seq", nil,
		"at", base.Time(time.Now().UnixMilli()))
	if seq != 0 {
		body = body.With("seq", seq)
	}
	return body.Bytes()
}

// deliver posts the desk's waiting notices in order, unless err has come first.
func (w *Watch) deliver(ctx context.Context, desk base.Address, err error) {
	for more := w.webhook != ""; more && err == nil; {
		more, err = w.deliverOldest(ctx, desk)
	}
	if err != nil && ctx.Err() == nil {
		w.log.Warn("could not tell the owner", "desk", desk, "error", err)
	}
}

func (w *Watch) deliverOldest(ctx context.Context, desk base.Address) (more bool, err error) {
	var id int64
	var body []byte
	var stale bool
	// Putting off its due time claims it, with no lock held during the call.
	err = w.pool.QueryRow(ctx, `
		UPDATE notices SET due_at = now() + $2::interval
		WHERE id = (SELECT min(id) FROM notices WHERE desk = $1) AND due_at <= now()
		RETURNING id, body, created_at < now() - $3::interval`, desk[:], retryAfter, giveUp).Scan(&id, &body, &stale)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if err := w.post(ctx, body); err != nil && !stale {
		return false, err
	}
	_, err = w.pool.Exec(ctx, `DELETE FROM notices WHERE id = $1`, id)
	return true, err
}

// post words its own errors, since those of net/http quote the URL.
func (w *Watch) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.webhook, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	var timedOut net.Error
	var unreachable *net.OpError
	switch {
	case errors.As(err, &timedOut) && timedOut.Timeout():
		return fmt.Errorf("the webhook did not answer within %s", callLimit)
	case errors.As(err, &unreachable):
		return errors.New("the webhook's host could not be reached")
	case err != nil:
		return errors.New("the webhook gave no HTTP answer; check its URL and its certificate")
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered with status %d", response.StatusCode)
	}
	return nil
}
