package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/telegram"
	"github.com/sealbook/sealbook/shared/base"
)

// sendTestNotice tries every channel that the owner has set up.
func sendTestNotice(cmd *cobra.Command, cfg *config.Config) error {
	var desk base.Address
	if len(cfg.Desks) > 0 {
		desk = cfg.Desks[0].Address
	}
	notice := notify.New("test", desk, clock.Now(), "This is a test from `sealbook doctor --notify`. Sealbook's notices reach you here.")
	notice.URL = cfg.SiteURL
	var results []error
	tried := func(channel string, err error) {
		if results = append(results, err); err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s took a test notice.\n", channel)
		}
	}
	if cfg.Webhook != "" {
		tried("The webhook", notify.Webhook(cfg.Webhook).Send(cmd.Context(), notice))
	}
	if config.TelegramToken() != "" {
		tried("Telegram", withBot(cmd, func(cmd *cobra.Command, bot *telegram.Client) error { return bot.Tell(cmd.Context(), notice.Text) }))
	}
	if len(results) == 0 {
		return fmt.Errorf("notices go nowhere: set %s or %s", config.EnvWebhook, config.EnvTelegram)
	}
	return errors.Join(results...)
}
