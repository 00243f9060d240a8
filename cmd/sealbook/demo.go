package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/tools/demo"
)

func init() { register(demoCommand) }

func demoCommand() *cobra.Command {
	var options demo.Options
	var listen, modelURL, modelName string
	cmd := &cobra.Command{
		Use:     "demo",
		GroupID: groupAgent,
		Short:   "Run everything on this machine, with four desks and days of history",
		Long: `Starts a local chain, Postgres, the agent and the site, prints their URLs, and runs until
Ctrl-C. Nothing in it is real money. The chain lives in memory, so each run starts afresh.

It uses $DATABASE_URL if that is set, and otherwise a private Postgres. The history is made with
the built-in advisor. Given a model, the agent asks that from then on, with the key in $` + config.EnvModelKey + `.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			modelURL, modelName = cmp.Or(modelURL, os.Getenv("SEALBOOK_MODEL_URL")), cmp.Or(modelName, os.Getenv("SEALBOOK_MODEL_NAME"))
			if (modelURL == "") != (modelName == "") {
				return exit(exitUsage, errors.New("a model needs both --model-url and --model"))
			}
			if modelURL != "" && !config.IsURL(modelURL) {
				return exit(exitUsage, errors.New("--model-url must start with https:// or http://"))
			}
			options.Model = config.Model{URL: modelURL, Name: modelName, KeyEnv: config.EnvModelKey}
			options.DatabaseURL, options.News = os.Getenv("DATABASE_URL"), cmd.ErrOrStderr()
			if options.Site, err = listenNear(listen, config.DefaultListen, slog.New(slog.DiscardHandler)); err != nil {
				return err
			}
			defer options.Site.Close()
			d, err := demo.Start(cmd.Context(), options)
			if err == nil {
				defer d.Close()
				fmt.Fprintf(cmd.OutOrStdout(), "site: %s\nrpc: %s\n", d.SiteURL, d.Chain.URL)
				fmt.Fprintf(cmd.ErrOrStderr(), "Open the site, choose a decision and press Check it. Ctrl-C stops everything.\nOther commands reach this demo with --config %s\n", d.ConfigPath())
				err = d.Run(cmd.Context())
			}
			if cmd.Context().Err() != nil {
				return nil // Ctrl-C is how a demo ends
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Dir, "dir", "", "the `folder` for its database and its demo.toml (default a temporary one)")
	flags.StringVar(&listen, "listen", "", "the site's `address`; port 0 picks a free one (default "+config.DefaultListen+")")
	flags.StringVar(&modelURL, "model-url", "", "an OpenAI-compatible base `URL` (default $SEALBOOK_MODEL_URL)")
	flags.StringVar(&modelName, "model", "", "the model's `name` (default $SEALBOOK_MODEL_NAME)")
	return cmd
}
