package telegram

import (
	"context"
	"errors"
	"time"

	"github.com/go-telegram/bot/models"
)

// floodPatience is how long a reply waits for Telegram's flood control to end.
const floodPatience = 15 * time.Minute

// A floodError is Telegram's refusal of all messages for a while.
type floodError struct {
	error
	retryAfter time.Duration
}

// reply sends the owner a message after those before it. It does not wait, since the
// bot must still hear /pause while Telegram holds its replies back.
func (b *Bot) reply(ctx context.Context, text string, buttons models.ReplyMarkup) {
	sent := make(chan struct{})
	before := b.lastReply.Swap(&sent)
	b.inBackground(ctx, func() error {
		defer close(sent)
		if before != nil {
			<-*before
		}
		ctx, cancel := context.WithTimeout(ctx, floodPatience)
		defer cancel()
		return b.insist(ctx, text, buttons)
	})
}

// insist sends the owner a message, again and again for as long as flood control refuses it.
func (c *Client) insist(ctx context.Context, text string, buttons models.ReplyMarkup) error {
	for {
		err := c.tell(ctx, text, buttons)
		flood, ok := errors.AsType[floodError](err)
		if !ok {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(flood.retryAfter):
		}
	}
}
