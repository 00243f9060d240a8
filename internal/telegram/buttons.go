package telegram

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/sealbook/sealbook/internal/notify"
)

const approve, reject = "approve", "reject"

// requestID fits the 64 bytes of a button's data. It names the record by its
// fingerprint, since after a restore another request may have the same number.
func requestID(d Desk, r Request) string {
	return base64.RawURLEncoding.EncodeToString(slices.Concat(d.Address[:], r.Fingerprint[:16]))
}

func buttons(d Desk, r Request) models.ReplyMarkup {
	return &models.InlineKeyboardMarkup{InlineKeyboard: [][]models.InlineKeyboardButton{{
		{Text: "Approve", CallbackData: approve + " " + requestID(d, r)},
		{Text: "Reject", CallbackData: reject + " " + requestID(d, r)},
	}}}
}

// Send tells the owner of a notice about one of this process's desks, with
// buttons if it is a request. With no owner there is nobody to wait for.
func (b *Bot) Send(ctx context.Context, n notify.Notice) error {
	var markup models.ReplyMarkup
	if i := slices.IndexFunc(b.Desks, func(d Desk) bool { return d.Address == n.Desk }); i >= 0 && n.Event == notify.NeedsApproval {
		requests, err := b.Agent.Requests(ctx, b.Desks[i])
		if err != nil {
			return err
		}
		for _, r := range requests {
			if int64(r.Seq) == n.Seq {
				n.Text, markup = r.Text, buttons(b.Desks[i], r)
			}
		}
	}
	if err := b.tell(ctx, strings.TrimSpace(n.Text+"\n"+n.URL), markup); !errors.Is(err, ErrNotPaired) {
		return err
	}
	return nil
}

func (b *Bot) pressed(ctx context.Context, press *models.CallbackQuery) error {
	said, err := b.answer(ctx, press.Data)
	if err != nil {
		return err
	}
	// These two only tidy the chat, and Telegram refuses them for an old press.
	tidying, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	_, _ = b.api.AnswerCallbackQuery(tidying, &bot.AnswerCallbackQueryParams{CallbackQueryID: press.ID})
	if message := press.Message.Message; message != nil {
		_, _ = b.api.EditMessageReplyMarkup(tidying, &bot.EditMessageReplyMarkupParams{ChatID: message.Chat.ID, MessageID: message.ID})
	}
	b.reply(ctx, said, nil)
	return nil
}

// answer gives a button's answer to its request, if that is still open, and says what came of it.
func (b *Bot) answer(ctx context.Context, data string) (string, error) {
	const closed = "That request is closed: it has been answered, has expired, or its mandate has changed. This press did nothing."
	verb, id, _ := strings.Cut(data, " ")
	named, _ := base64.RawURLEncoding.DecodeString(id)
	desks, err := b.allDesks(ctx)
	i := slices.IndexFunc(desks, func(d Desk) bool { return strings.HasPrefix(string(named), string(d.Address[:])) })
	if err != nil || i < 0 || verb != approve && verb != reject {
		return closed, err
	}
	requests, err := b.Agent.Requests(ctx, desks[i])
	j := slices.IndexFunc(requests, func(r Request) bool { return requestID(desks[i], r) == id })
	if err != nil || j < 0 {
		return closed, err
	}
	err = b.Agent.Answer(ctx, desks[i], requests[j].Seq, verb == approve)
	request, _, _ := strings.Cut(requests[j].Text, "\n")
	if verb == approve {
		return "Approved. " + request + "\nIt is sent only if the mandate, the limits and the quote still allow it.", err
	}
	return "Rejected. " + request, err
}
