package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/telegram"
	"github.com/sealbook/sealbook/shared/base"
)

func init() { register(telegramCommand) }

func telegramCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "telegram", GroupID: groupAgent, Short: "Follow and steer the agent from a phone, through a Telegram bot"}
	addDBFlags(cmd)
	cmd.AddCommand(&cobra.Command{
		Use: "pair", Short: "Show a code, and make whoever sends it the bot's owner", Args: cobra.NoArgs,
		Long: `Shows a code that is good once, for ten minutes, and waits until it is sent to the bot whose
token is in $` + config.EnvTelegram + `. The bot then obeys that Telegram user alone, in place
of any earlier one. The agent may be running or not.`,
		RunE: func(cmd *cobra.Command, _ []string) error { return withBot(cmd, pairBot) },
	}, &cobra.Command{
		Use: "unpair", Short: "Make the bot obey nobody, as when the phone is lost", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withBot(cmd, func(cmd *cobra.Command, bot *telegram.Client) error {
				err := bot.Unpair(cmd.Context())
				if err == nil {
					fmt.Fprintln(cmd.OutOrStdout(), "The bot now obeys nobody, and sends nothing.")
				}
				return err
			})
		},
	})
	return cmd
}

func withBot(cmd *cobra.Command, work func(*cobra.Command, *telegram.Client) error) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	if config.TelegramToken() == "" {
		return exit(exitUsage, fmt.Errorf("there is no bot: ask @BotFather in Telegram for one, and put its token in %s", config.EnvTelegram))
	}
	db, err := openDB(cmd)
	if err != nil {
		return err
	}
	defer db.Close()
	bot, err := telegram.NewClient(db.Pool, config.TelegramToken(), cfg.TelegramAPI)
	if err != nil {
		return exit(exitUsage, err)
	}
	return work(cmd, bot)
}

func pairBot(cmd *cobra.Command, bot *telegram.Client) error {
	ctx := cmd.Context()
	name, err := bot.Username(ctx)
	if err != nil {
		return err
	}
	code, err := bot.NewCode(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), `Open this on your phone and press Start, or send the code to @%[1]s:
link: https://t.me/%[1]s?start=%[2]s
code: %[2]s
Whoever sends it first can approve trades. It is good once, for ten minutes. Waiting…
`, base.PlainLine(name), code)
	user, err := bot.AwaitPairing(ctx, code, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	if errors.Is(err, context.Canceled) {
		return errors.Join(errInterrupted, bot.WithdrawCode(context.WithoutCancel(ctx), code))
	} else if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Paired with Telegram user %d. If your phone did not say so too, run 'sealbook telegram unpair'.\n", user)
	}
	return err
}
