package telegram

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"
)

// codeLife is how long a pairing code is good for.
const codeLife = 10 * time.Minute

// NewCode offers a pairing code of 128 bits, in place of any earlier one. Whoever
// first sends it to the bot becomes its owner. Only its hash is stored.
func (c *Client) NewCode(ctx context.Context) (string, error) {
	var random [16]byte
	_, _ = rand.Read(random[:])
	code := hex.EncodeToString(random[:])
	_, err := c.db.Exec(ctx, `
		INSERT INTO telegram_bots (bot, code_sha256, code_expires) VALUES ($1, $2, now() + $3::interval)
		ON CONFLICT (bot) DO UPDATE SET code_sha256 = excluded.code_sha256, code_expires = excluded.code_expires`,
		c.api.ID(), hashCode(code), codeLife)
	return code, err
}

// hashCode ignores case, since a phone's keyboard adds a capital.
func hashCode(code string) []byte {
	hash := sha256.Sum256([]byte(strings.ToLower(code)))
	return hash[:]
}

// pair uses the code up and makes the user the owner, if it is the one on offer.
func (c *Client) pair(ctx context.Context, user int64, code string) (bool, error) {
	tag, err := c.db.Exec(ctx, `
		UPDATE telegram_bots SET owner = $2, code_sha256 = NULL, code_expires = NULL
		WHERE bot = $1 AND code_sha256 = $3 AND code_expires > now()`, c.api.ID(), user, hashCode(code))
	return tag.RowsAffected() > 0, err
}

// AwaitPairing returns once someone has sent the code, and gives their user id.
// It polls Telegram itself unless a running agent does.
func (c *Client) AwaitPairing(ctx context.Context, code string, log *slog.Logger) (user int64, err error) {
	polling, stop := context.WithCancel(ctx)
	var ended sync.WaitGroup
	ended.Go(func() { (&Bot{Client: c, Log: log}).Run(polling) })
	defer func() { stop(); ended.Wait() }()
	for {
		var onOffer, gone bool
		err := c.db.QueryRow(ctx, `
			SELECT coalesce(code_sha256 = $2 AND code_expires > now(), false), code_sha256 IS NULL, coalesce(owner, 0)
			FROM telegram_bots WHERE bot = $1`, c.api.ID(), hashCode(code)).Scan(&onOffer, &gone, &user)
		switch {
		case err != nil:
			return 0, err
		case gone && user != 0:
			return user, nil
		case !onOffer:
			return 0, errors.New("the code has expired or was replaced before anyone sent it; run the command again for a new one")
		}
		time.Sleep(250 * time.Millisecond)
	}
}

// Unpair leaves the bot with no owner, and no code on offer.
func (c *Client) Unpair(ctx context.Context) error {
	_, err := c.db.Exec(ctx, `UPDATE telegram_bots SET owner = NULL, code_sha256 = NULL, code_expires = NULL WHERE bot = $1`, c.api.ID())
	return err
}

// Owner is the id of the user whom the bot obeys. Its error may be ErrNotPaired.
func (c *Client) Owner(ctx context.Context) (user int64, err error) {
	err = c.db.QueryRow(ctx, `SELECT coalesce(max(owner), 0) FROM telegram_bots WHERE bot = $1`, c.api.ID()).Scan(&user)
	if err == nil && user == 0 {
		return 0, ErrNotPaired
	}
	return user, err
}

// WithdrawCode makes a code worthless before its time.
func (c *Client) WithdrawCode(ctx context.Context, code string) error {
	_, err := c.db.Exec(ctx, `UPDATE telegram_bots SET code_expires = now() WHERE bot = $1 AND code_sha256 = $2`, c.api.ID(), hashCode(code))
	return err
}
