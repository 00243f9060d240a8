package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/shared/base"
)

const stoppingNote = "Nothing new is started, and what is in flight is finished first. A second Ctrl-C ends the agent at once."

func init() { register(agentCommand) }

func agentCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "agent", GroupID: groupAgent, Short: "Run the desks in the config file"}
	addDeskFlags(cmd)
	cmd.AddCommand(agentRunCommand(), agentOnceCommand(), agentResumeCommand(), agentNewKeyCommand())
	return cmd
}

// addDeskFlags gives the commands under cmd the flags that withDesks reads.
func addDeskFlags(cmd *cobra.Command) {
	addDBFlags(cmd)
	cmd.PersistentFlags().String("desk", "", "one desk, by its `name` or address")
}

// withDesks runs work on the database and the config, narrowed to the desk that
// --desk names. With one set, it has exactly one desk. Other agents' desks are left out.
func withDesks(cmd *cobra.Command, one bool, work func(*config.Config, *pg.DB) error) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	if name, _ := cmd.Flags().GetString("desk"); name != "" || one || len(cfg.Desks) == 0 {
		d, err := cfg.Desk(name)
		if err != nil {
			return exit(exitUsage, err)
		}
		cfg.Desks = []config.Desk{*d}
	}
	if cfg.Desks = slices.DeleteFunc(cfg.Desks, func(d config.Desk) bool { return d.OwnAgent }); len(cfg.Desks) == 0 {
		return exit(exitUsage, errors.New("a desk with own_agent = true is not run by Sealbook's agent: start `sealbook gateway` for it"))
	}
	db, err := openDB(cmd)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(cfg, db)
}

func newAgent(cmd *cobra.Command, cfg *config.Config, db *pg.DB, log *slog.Logger) (*agent.Agent, error) {
	outliveReaders()
	settings, err := agent.Configure(cfg, nil)
	if err != nil {
		return nil, err
	}
	settings.Log = log
	a, err := agent.New(cmd.Context(), db.Pool, settings)
	if err == nil {
		publishSettings(cmd, db)
	}
	return a, err
}

func agentRunCommand() *cobra.Command {
	var listen, logFormat string
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Look at each desk every five minutes, and serve the site",
		Long: `Looks at each desk now and then in every time slot, until Ctrl-C. It serves the site
and prints its URL. Several processes on one database share the desks between them.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if logFormat != "text" && logFormat != "json" {
				return exit(exitUsage, fmt.Errorf("--log-format is text or json, not %q", logFormat))
			}
			return withDesks(cmd, false, func(cfg *config.Config, db *pg.DB) error {
				var handler slog.Handler = slog.NewTextHandler(cmd.ErrOrStderr(), cfg.LogOptions(slog.LevelInfo))
				if logFormat == "json" {
					handler = slog.NewJSONHandler(cmd.ErrOrStderr(), cfg.LogOptions(slog.LevelInfo))
				}
				return runAgent(cmd, cfg, db, listen, slog.New(handler))
			})
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "", "the site's `address`; port 0 picks a free one (default the config's)")
	cmd.Flags().StringVar(&logFormat, "log-format", "text", "`text` or json")
	return cmd
}

func runAgent(cmd *cobra.Command, cfg *config.Config, db *pg.DB, listen string, log *slog.Logger) error {
	token, err := ownerToken()
	if err != nil {
		return err
	}
	site, err := listenNear(listen, cfg.Listen, log)
	if err != nil {
		return err
	}
	defer site.Close()
	cfg.SiteURL = cmp.Or(cfg.SiteURL, serve.URL(site))
	a, err := newAgent(cmd, cfg, db, log)
	if err != nil {
		return err
	}
	defer context.AfterFunc(cmd.Context(), func() { log.Info("stopping", "note", stoppingNote) })()
	group, ctx := errgroup.WithContext(cmd.Context())
	if err := serveMetrics(ctx, cmd, cfg, a.Metrics()); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "site: %s\n", serve.URL(site))
	group.Go(func() error { return serve.Run(ctx, site, db.Pool, serve.Options{Token: token, Log: log}) })
	group.Go(func() error { return a.Run(ctx) })
	return group.Wait()
}

// listenNear listens at the address that a flag gave. Without one it takes the
// usual address or, if that is in use, a free port on the same host.
func listenNear(flag, usual string, log *slog.Logger) (net.Listener, error) {
	if flag != "" {
		return net.Listen("tcp", flag)
	}
	listener, err := net.Listen("tcp", usual)
	if err == nil {
		return listener, nil
	}
	log.Warn("the site takes another port", "error", err)
	host, _, _ := net.SplitHostPort(usual)
	return net.Listen("tcp", net.JoinHostPort(host, "0"))
}

func agentOnceCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "once",
		Short: "Look at each desk now, print what was recorded, and end",
		Long:  "Looks at each desk now, and sends the daily seal if it is due. Exits 1 if a look fails or a desk is stopped.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withDesks(cmd, false, func(cfg *config.Config, db *pg.DB) error {
				log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), cfg.LogOptions(slog.LevelWarn)))
				a, err := newAgent(cmd, cfg, db, log)
				if err != nil {
					return err
				}
				defer context.AfterFunc(cmd.Context(), func() { fmt.Fprintln(cmd.ErrOrStderr(), "Stopping.", stoppingNote) })()
				var troubles []error
				for _, d := range cfg.Desks {
					report, err := a.Once(cmd.Context(), d.Address)
					if errors.Is(err, context.Canceled) {
						err = errInterrupted
					} else if err == nil && report.Stopped != "" {
						err = errors.New("stopped. " + report.Stopped)
					}
					if err != nil {
						troubles = append(troubles, fmt.Errorf("%s: %w", d.Name, err))
					} else if report.Withheld != "" {
						report.Records = append(report.Records, report.Withheld)
					} else if len(report.Records) == 0 && report.RetryAt != 0 {
						report.Records = []string{"the model's last answer failed; it is not asked again before " + report.RetryAt.String()}
					} else if len(report.Records) == 0 {
						report.Records = []string{"nothing new to record"}
					}
					for _, line := range report.Records {
						fmt.Fprintln(cmd.OutOrStdout(), base.PlainLine(d.Name+": "+line))
					}
					if errors.Is(err, errInterrupted) {
						break
					}
				}
				a.AwaitSignatures(cmd.Context())
				return errors.Join(troubles...)
			})
		},
	}
}

func agentResumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "resume",
		Short: "Let a desk trade again after its loss stop, a pause from Telegram, or an action that was not its own",
		Long: `Lifts the loss stop, which is then measured from the book's present value, and restarts a
desk that the cross-check with its contract has stopped. To unpause the contract itself,
use 'sealbook desk resume'.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withDesks(cmd, true, func(cfg *config.Config, db *pg.DB) error {
				owner := agent.Owner{DB: db.Pool, Desk: cfg.Desks[0].Address}
				paused, err := owner.EndPause(cmd.Context())
				if err != nil {
					return err
				} else if paused {
					// One stop at a time, so that a loss stop is lifted only by an owner who means to.
					fmt.Fprintln(cmd.OutOrStdout(), "The pause from Telegram has ended. If the contract is paused too, 'sealbook desk resume' ends that.")
					return nil
				}
				lossStop, crossCheck, err := owner.Resume(cmd.Context())
				if lossStop {
					fmt.Fprintln(cmd.OutOrStdout(), "The loss stop is lifted at the next look, whose record will say so.")
				}
				if crossCheck {
					fmt.Fprintln(cmd.OutOrStdout(), "The desk carries on at the next look. The actions that stopped it stay in its history, where an audit finds them.")
				}
				if err == nil && !lossStop && !crossCheck {
					fmt.Fprintln(cmd.OutOrStdout(), "There is no stop to lift. A paused contract needs 'sealbook desk resume'; for anything else, see 'sealbook doctor'.")
				}
				return err
			})
		},
	}
}

func agentNewKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new-key FILE",
		Short: "Make another operator's key, in a new keystore file",
		Long: `Makes a key as 'sealbook init' does, and prints the config's lines for it. Once they are in the
file, 'sealbook desk operator' hands the Desk to that key.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			key := keys.Operator(file)
			lines := fmt.Sprintf("keystore = %q\n", file)
			if os.Getenv(key.PassphraseEnv) == "" {
				key.PassphraseFile = strings.TrimSuffix(file, ".json") + ".passphrase"
				lines += fmt.Sprintf("passphrase_file = %q\n", key.PassphraseFile)
			}
			address, err := key.Create()
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "# The key of %s\n[operator]\n%s", address, lines)
			}
			return err
		},
	}
}
