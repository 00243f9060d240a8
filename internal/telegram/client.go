// Package telegram lets an owner follow and steer the agent from a phone, through
// a Telegram bot. The bot polls, so it needs no public address.
//
// Anyone can write to a bot. This one obeys a single user, who paired with a code
// from the terminal, and only in a private chat. It can answer requests and pause;
// nothing here can withdraw or resume.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/notify"
)

const (
	publicAPI = "https://api.telegram.org"
	// Telegram holds a poll open for a second less than this.
	pollTime  = 30 * time.Second
	callLimit = 10 * time.Second
	// Telegram refuses a longer message.
	longestMessage = 4096
)

var tokenForm = regexp.MustCompile(`^[0-9]{1,18}:[A-Za-z0-9_-]+$`)

// A redirect would tell another host the token, which is in every URL.
var httpClient = &http.Client{
	Timeout:       pollTime + callLimit,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A Client is one bot: its calls to Telegram, and what the database knows of it.
// No error of its methods holds the token.
type Client struct {
	db         *pgxpool.Pool
	token, url string
	api        *bot.Bot
}

// NewClient makes no call yet. An empty url means Telegram's own Bot API.
func NewClient(db *pgxpool.Pool, token, url string) (*Client, error) {
	if !tokenForm.MatchString(token) {
		return nil, errors.New("the Telegram token is not as @BotFather gives it: digits, a colon, and then letters and digits")
	}
	c := &Client{db: db, token: token, url: strings.TrimRight(cmp.Or(url, publicAPI), "/")}
	var err error
	c.api, err = c.connect(bot.WithErrorsHandler(func(error) {}))
	return c, err
}

func (c *Client) connect(options ...bot.Option) (*bot.Bot, error) {
	api, err := bot.New(c.token, append(options, bot.WithSkipGetMe(), bot.WithServerURL(c.url), bot.WithHTTPClient(pollTime, httpClient))...)
	return api, c.withoutToken(err)
}

// withoutToken also covers a proxy's error page, which the library quotes and which may quote the URL.
func (c *Client) withoutToken(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, bot.ErrorUnauthorized):
		return errors.New("the token was refused by Telegram; @BotFather shows the bot's present one")
	case errors.Is(err, bot.ErrorConflict):
		return errors.New("another program is polling this Telegram bot, or the bot has a webhook; give the agent a bot of its own")
	}
	_, secret, _ := strings.Cut(c.token, ":")
	return errors.New("calling Telegram: " + notify.Shorten(strings.ReplaceAll(err.Error(), secret, "…"), 300))
}

// Username is the bot's, without the "@". Asking for it tries the token.
func (c *Client) Username(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	me, err := c.api.GetMe(ctx)
	if err != nil {
		return "", c.withoutToken(err)
	}
	return me.Username, nil
}

// ErrNotPaired says that the bot has no owner to write to.
var ErrNotPaired = errors.New("the Telegram bot is not paired: run `sealbook telegram pair`")

// Tell sends the owner a message.
func (c *Client) Tell(ctx context.Context, text string) error { return c.tell(ctx, text, nil) }

func (c *Client) tell(ctx context.Context, text string, buttons models.ReplyMarkup) error {
	owner, err := c.Owner(ctx)
	if err != nil {
		return err
	}
	return c.send(ctx, owner, text, buttons)
}

// send names no parse mode, so the text stays plain whatever a model wrote in it.
func (c *Client) send(ctx context.Context, chat int64, text string, buttons models.ReplyMarkup) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	_, err := c.api.SendMessage(ctx, &bot.SendMessageParams{
		ChatID: chat, Text: notify.Shorten(strings.ToValidUTF8(text, "\ufffd"), longestMessage), ReplyMarkup: buttons,
		LinkPreviewOptions: &models.LinkPreviewOptions{IsDisabled: bot.True()},
	})
	if flood, ok := errors.AsType[*bot.TooManyRequestsError](err); ok {
		return floodError{c.withoutToken(err), time.Duration(max(flood.RetryAfter, 1)) * time.Second}
	}
	return c.withoutToken(err)
}
