package telegram

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
)

const (
	// A process that stops renewing its turn to poll loses it after this long.
	pollerTerm = 30 * time.Second
	renewEvery = pollerTerm / 3
	// Telegram keeps an update for a day. A desk that no process has run for as long is forgotten.
	forgetAfter = 48 * time.Hour
)

// A Desk is one that a process with this bot runs.
type Desk struct {
	Address    base.Address
	ChainID    uint64
	Name, Mode string
}

// A Request is a move that waits for the owner's answer.
type Request struct {
	Seq         uint64
	Fingerprint base.Hash // of the record that asks
	Text        string
}

// An Agent is all that the bot can do. It takes other processes' desks too.
// Its texts are whole sentences for the owner.
type Agent interface {
	Requests(ctx context.Context, d Desk) ([]Request, error)
	// Answer fails unless the request is still open.
	Answer(ctx context.Context, d Desk, seq uint64, approved bool) error
	// Status may take seconds, and Profit minutes.
	Status(ctx context.Context, d Desk) (string, error)
	Profit(ctx context.Context, d Desk) (string, error)
	// RequestPause stops the desk's next trade at once, and Pause then pauses its contract.
	RequestPause(ctx context.Context, d Desk) error
	Pause(ctx context.Context, d Desk) (string, error)
}

// A Bot answers the owner on behalf of every process that shares its database and its token.
type Bot struct {
	*Client
	Agent Agent  // nil while the bot only waits to be paired
	Desks []Desk // this process's, in the same order in every process, since their rows are locked in turn
	Log   *slog.Logger

	background sync.WaitGroup
	lastReply  atomic.Pointer[chan struct{}] // closed once that reply is sent, or given up
	working    atomic.Bool                   // on a /profit
	complained atomic.Int64                  // when a failed poll was last logged, in seconds since 1970
}

// Run serves the owner until ctx ends. Telegram allows a bot one poller, so of
// several processes one polls, and another takes over if it ends.
func (b *Bot) Run(ctx context.Context) {
	if _, err := b.Owner(ctx); b.Agent != nil && errors.Is(err, ErrNotPaired) {
		b.Log.Warn(err.Error())
	}
	poller := rand.Text()
	var stopPolling func()
	for ctx.Err() == nil {
		mine, err := b.takeTurn(ctx, poller)
		if err != nil && ctx.Err() == nil {
			b.Log.Warn("telegram", "error", err)
		}
		if mine && stopPolling == nil {
			stopPolling = b.startPolling(ctx)
		} else if !mine && stopPolling != nil {
			stopPolling()
			stopPolling = nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(renewEvery):
		}
	}
	if stopPolling != nil {
		stopPolling()
	}
	b.background.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callLimit)
	defer cancel()
	// If this fails, the turn runs out by itself.
	_, _ = b.db.Exec(ctx, `UPDATE telegram_bots SET poller = NULL WHERE bot = $1 AND poller = $2`, b.api.ID(), poller)
}

// takeTurn makes this process's desks known, and takes or renews the turn to poll.
func (b *Bot) takeTurn(ctx context.Context, poller string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	id := b.api.ID()
	var desks pgx.Batch
	for _, d := range b.Desks {
		desks.Queue(`
			INSERT INTO telegram_desks AS t (bot, desk, name, chain_id, mode) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (bot, desk) DO UPDATE SET name = $3, mode = $5, seen_at = now()
			WHERE (t.name, t.mode) <> ($3, $5) OR t.seen_at < now() - interval '1 minute'`, id, d.Address[:], d.Name, d.ChainID, d.Mode)
	}
	if err := b.db.SendBatch(ctx, &desks).Close(); err != nil {
		return false, err
	}
	tag, err := b.db.Exec(ctx, `
		WITH updates AS (DELETE FROM telegram_updates WHERE bot = $1 AND at < now() - $4::interval),
		     desks AS (DELETE FROM telegram_desks WHERE bot = $1 AND seen_at < now() - $4::interval)
		INSERT INTO telegram_bots AS t (bot, poller, poller_until) VALUES ($1, $2, now() + $3::interval)
		ON CONFLICT (bot) DO UPDATE SET poller = excluded.poller, poller_until = excluded.poller_until
		WHERE t.poller IS NULL OR t.poller = $2 OR t.poller_until < now()`, id, poller, pollerTerm, forgetAfter)
	return tag.RowsAffected() > 0, err
}

// allDesks are every process's, by name. A desk that was deployed has a new
// address under its old name, so one that has since been left out is passed over.
func (b *Bot) allDesks(ctx context.Context) ([]Desk, error) {
	rows, _ := b.db.Query(ctx, `
		SELECT desk, chain_id, name, mode FROM telegram_desks t WHERE bot = $1 AND NOT (mode = 'paper' AND EXISTS (
			SELECT FROM telegram_desks WHERE bot = $1 AND name = t.name AND seen_at > t.seen_at + interval '2 minutes'))
		ORDER BY name, desk`, b.api.ID())
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (d Desk, err error) {
		var address []byte
		err = row.Scan(&address, &d.ChainID, &d.Name, &d.Mode)
		copy(d.Address[:], address)
		return d, err
	})
}

func (b *Bot) startPolling(ctx context.Context) (stop func()) {
	// The options are fixed and the token has been checked, so this cannot fail.
	api, _ := b.connect(
		bot.WithNotAsyncHandlers(), bot.WithErrorsHandler(b.pollFailed),
		bot.WithAllowedUpdates(bot.AllowedUpdates{models.AllowedUpdateMessage, models.AllowedUpdateCallbackQuery}),
		bot.WithDefaultHandler(func(_ context.Context, _ *bot.Bot, update *models.Update) {
			if err := b.handle(ctx, update); err != nil && ctx.Err() == nil {
				b.Log.Warn("telegram", "error", err)
			}
		}))
	polling, cancel := context.WithCancel(ctx)
	var ended sync.WaitGroup
	ended.Go(func() { api.Start(polling) })
	return func() { cancel(); ended.Wait() }
}

// pollFailed logs at most once a minute, since the library tries again every few seconds.
func (b *Bot) pollFailed(err error) {
	if now := time.Now().Unix(); now-b.complained.Load() >= 60 {
		b.complained.Store(now)
		b.Log.Warn("telegram", "error", b.withoutToken(err))
	}
}
