package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

const callLimit = 5 * time.Second

// A redirect would tell another host the secret URL, as the Referer.
var client = &http.Client{
	Timeout:       callLimit,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A Webhook is a URL that takes notices. It is a secret, so no error quotes it.
type Webhook string

// Send posts the notice once.
func (w Webhook) Send(ctx context.Context, n Notice) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(w), bytes.NewReader(n.Body()))
	if err != nil {
		return errors.New("the webhook's URL is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "sealbook")
	response, err := client.Do(request)
	var timedOut net.Error
	var unreachable *net.OpError
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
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
