package telegram

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
)

const help = `/status shows each desk, and the requests that wait for you.
/profit works each desk's return out from the chain.
/pause stops all trading. Only your terminal can start it again.

Put a desk's name after a command to mean that desk alone. This bot can never withdraw or resume.`

// handle acts on an update from the owner, once. To anyone else the bot says nothing.
func (b *Bot) handle(ctx context.Context, update *models.Update) error {
	user, text := privateSender(update)
	if user == 0 {
		return nil
	}
	command, argument, _ := strings.Cut(strings.TrimSpace(text), " ")
	command, _, _ = strings.Cut(strings.ToLower(command), "@")
	if argument = strings.TrimSpace(argument); update.Message != nil && (command == "/start" || argument == "") {
		code := command // sent by itself
		if command == "/start" {
			code = argument
		}
		if paired, err := b.pair(ctx, user, code); err != nil {
			return err
		} else if paired {
			b.Log.Info("the Telegram bot is paired", "user", user)
			_, err := b.isNew(ctx, update)
			// The command that waited for this ends now.
			lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), pollTime)
			defer cancel()
			return errors.Join(err, b.insist(lasting, "Paired. This bot now obeys you alone.\n\n"+help, nil))
		}
	}
	owner, err := b.Owner(ctx)
	if errors.Is(err, ErrNotPaired) || err == nil && user != owner {
		return nil
	} else if err != nil {
		return err
	}
	if isNew, err := b.isNew(ctx, update); err != nil || !isNew {
		return err
	}
	switch {
	case b.Agent == nil:
		err = errors.New("the agent is not running")
	case update.CallbackQuery != nil:
		err = b.pressed(ctx, update.CallbackQuery)
	default:
		err = b.obey(ctx, command, argument)
	}
	if err != nil {
		b.reply(ctx, "That did not work: "+err.Error(), nil)
	}
	return err
}

// privateSender is the user who wrote or pressed a button in their own chat with the bot, or 0.
func privateSender(update *models.Update) (user int64, text string) {
	var chat models.Chat
	switch message, press := update.Message, update.CallbackQuery; {
	case message != nil && message.From != nil && message.ForwardOrigin == nil:
		user, chat, text = message.From.ID, message.Chat, message.Text
	case press != nil && press.Message.Message != nil:
		user, chat = press.From.ID, press.Message.Message.Chat
	case press != nil && press.Message.InaccessibleMessage != nil:
		user, chat = press.From.ID, press.Message.InaccessibleMessage.Chat
	}
	if chat.Type != models.ChatTypePrivate || chat.ID != user {
		return 0, ""
	}
	return user, text
}

// isNew marks an update as acted on. After a restart, Telegram delivers its last ones again.
func (b *Bot) isNew(ctx context.Context, update *models.Update) (bool, error) {
	tag, err := b.db.Exec(ctx, `INSERT INTO telegram_updates (bot, update_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, b.api.ID(), update.ID)
	return tag.RowsAffected() > 0, err
}

func (b *Bot) obey(ctx context.Context, command, name string) error {
	run := map[string]func(context.Context, []Desk) error{"/status": b.status, "/profit": b.profit, "/pause": b.pause}[command]
	if run == nil {
		b.reply(ctx, help, nil)
		return nil
	}
	desks, err := b.allDesks(ctx)
	if err != nil {
		return err
	}
	if name != "" {
		desks = slices.DeleteFunc(desks, func(d Desk) bool {
			return !strings.EqualFold(d.Name, name) && !strings.EqualFold(d.Address.String(), name)
		})
	}
	if len(desks) == 0 {
		return fmt.Errorf("there is no desk %q; /status lists them", name)
	}
	return run(ctx, desks)
}

// report tells the owner what describe says of each desk, in as few messages as will hold it.
func (b *Bot) report(ctx context.Context, desks []Desk, describe func(context.Context, Desk) (string, error)) {
	var message string
	for _, d := range desks {
		text, err := describe(ctx, d)
		if err != nil {
			text = "That did not work: " + err.Error()
		}
		text = d.Name + "\n" + text
		if message != "" && 2*utf8.RuneCountInString(message+text) > longestMessage {
			b.reply(ctx, message, nil)
			message = ""
		}
		message += text + "\n\n"
	}
	b.reply(ctx, strings.TrimSpace(message), nil)
}

// inBackground is for slow work, during which the bot must still hear /pause.
func (b *Bot) inBackground(ctx context.Context, work func() error) {
	b.background.Go(func() {
		if err := work(); err != nil && ctx.Err() == nil {
			b.Log.Warn("telegram", "error", err)
		}
	})
}

func (b *Bot) status(ctx context.Context, desks []Desk) error {
	b.inBackground(ctx, func() error {
		b.report(ctx, desks, b.Agent.Status)
		return b.showRequests(ctx, desks)
	})
	return nil
}

func (b *Bot) showRequests(ctx context.Context, desks []Desk) error {
	for _, d := range desks {
		requests, err := b.Agent.Requests(ctx, d)
		if err != nil {
			return err
		}
		for _, r := range requests {
			b.reply(ctx, r.Text, buttons(d, r))
		}
	}
	return nil
}

func (b *Bot) profit(ctx context.Context, desks []Desk) error {
	if !b.working.CompareAndSwap(false, true) {
		b.reply(ctx, "The last /profit is still being worked out.", nil)
		return nil
	}
	b.reply(ctx, "Working it out. A long history takes a few minutes.", nil)
	b.background.Go(func() {
		defer b.working.Store(false)
		b.report(ctx, desks, b.Agent.Profit)
	})
	return nil
}

// pause stops every desk in the database first, since a transaction for one may be slow.
func (b *Bot) pause(ctx context.Context, desks []Desk) error {
	for _, d := range desks {
		if err := b.Agent.RequestPause(ctx, d); err != nil {
			return err
		}
	}
	b.reply(ctx, "The agent starts no further trade.", nil)
	b.background.Go(func() { b.report(ctx, desks, b.Agent.Pause) })
	return nil
}
