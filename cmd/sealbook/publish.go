package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/shared/base"
)

func init() { register(exportCommand, serveCommand, publishCommand) }

func exportCommand() *cobra.Command {
	var job export.Job
	var watch bool
	var every time.Duration
	cmd := &cobra.Command{
		Use:     "export --out DIR",
		Short:   "Write the site and every published desk as static files",
		GroupID: groupPublish,
		Long: `Write the site and every published desk into DIR, for any static host. Only what
has changed is written. The export may be interrupted, and read while it runs; other
files in DIR, such as .git and CNAME, are left alone.

--exec runs a shell command after the export, with SEALBOOK_OUT set to DIR. With
--watch it runs after each change, and again later if it fails. It gets none of
Sealbook's keys, tokens or database URL from the environment.

If DIR has records that the database lacks, that desk's folder is left alone, nothing
is uploaded, and the exit code is 1.`,
		Example: `  sealbook export --out public
  sealbook export --out public --watch --exec 'rsync -a --delay-updates --delete-after public/ web:/srv/agent/'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if job.Dir == "" || every <= 0 {
				return exit(exitUsage, errors.New("--out must name a folder, and --every must be more than zero"))
			}
			if holdsConfig(cmd, job.Dir) {
				return exit(exitUsage, errors.New("--out holds the config, so an upload would publish the keys and the database beside it: export to a folder of its own"))
			}
			// A config that cannot be read may name secrets that the upload must not get.
			cfg, err := loadConfig(cmd)
			if err != nil && !errors.Is(err, fs.ErrNotExist) && job.Upload != "" {
				return err
			}
			db, err := openDBWith(cmd, pg.Check)
			if err != nil {
				return err
			}
			defer db.Close()
			publishSettings(cmd, db)
			warned := map[string]bool{}
			job.Output, job.Secrets = cmd.ErrOrStderr(), config.SecretVariables(cfg)
			job.Exported = func(r export.Report) {
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %s, %s, %d changed\n", base.PlainLine(job.Dir), counted(int64(r.Desks), "desk"), counted(r.Files, "file"), r.Changed)
				for _, warning := range r.Warnings {
					if !warned[warning] {
						warned[warning] = true
						cmd.PrintErrln("warning:", base.PlainLine(warning))
					}
				}
			}
			if !watch {
				return job.Once(cmd.Context(), db.Pool)
			}
			job.Watch(cmd.Context(), db.Pool, every, func(err error) { cmd.PrintErrln("sealbook: will try again:", base.PlainText(err.Error())) })
			return nil
		},
	}
	addDBFlags(cmd)
	cmd.Flags().StringVar(&job.Dir, "out", "", "the `folder` to write")
	cmd.Flags().BoolVar(&watch, "watch", false, "keep the folder current until interrupted")
	cmd.Flags().DurationVar(&every, "every", 2*time.Second, "how often --watch looks for a change")
	cmd.Flags().StringVar(&job.Upload, "exec", "", "a shell `command` that uploads the folder")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

func holdsConfig(cmd *cobra.Command, dir string) bool {
	dir, _ = filepath.Abs(dir)
	file, _ := filepath.Abs(configPath(cmd))
	within, _ := filepath.Rel(dir, file)
	_, err := os.Stat(file)
	return err == nil && filepath.IsLocal(within)
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// envOwnerToken names the token against which private parts are served.
const envOwnerToken = "SEALBOOK_OWNER_TOKEN"

func ownerToken() (string, error) {
	token := os.Getenv(envOwnerToken)
	if token != "" && len(token) < 16 {
		return "", exit(exitUsage, errors.New(envOwnerToken+" is short enough to guess: use at least 16 characters, such as from 'openssl rand -hex 16'"))
	}
	return token, nil
}

func serveCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Serve the site and every published desk, live",
		GroupID: groupPublish,
		Long: `Serve the same files as export writes, straight from the database, with /healthz
and /metrics. It only reads, so it can run on a read-only role.

With ` + envOwnerToken + ` set, /private/<desk>/<seq>.json gives a record's private
part to a request with the header "Authorization: Bearer <token>".`,
		Example: "  sealbook serve --listen 127.0.0.1:8080",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			token, err := ownerToken()
			if err != nil {
				return err
			}
			if _, _, err := net.SplitHostPort(address); err != nil {
				return exit(exitUsage, fmt.Errorf("--listen must be HOST:PORT, such as 127.0.0.1:8080: %w", err))
			}
			db, err := openDBWith(cmd, pg.Check)
			if err != nil {
				return err
			}
			defer db.Close()
			publishSettings(cmd, db)
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", address)
			if err != nil {
				return fmt.Errorf("%w; choose another address with --listen", err)
			}
			// What the server keeps is bounded. This stops garbage from doubling it.
			if os.Getenv("GOMEMLIMIT") == "" {
				debug.SetMemoryLimit(88 << 20)
			}
			fmt.Fprintln(cmd.OutOrStdout(), "site:", serve.URL(listener))
			return serve.Run(cmd.Context(), listener, db.Pool, serve.Options{Token: token, Log: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))})
		},
	}
	addDBFlags(cmd)
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:8080", "the `address` to listen on; port 0 picks a free one")
	return cmd
}

func publishCommand() *cobra.Command {
	var rpc string
	cmd := &cobra.Command{
		Use:     "publish [on|off] [--desk ADDR]",
		Short:   "Show or set which desks are published",
		GroupID: groupPublish,
		Long: `Turn a desk's publishing on or off, or name an RPC to offer its readers, and list
the desks. A desk is published unless it is turned off, which may be done before its
first record. One that is turned off leaves the server at once, and an export when
that next runs. If its config has a publish key, the agent sets this from that.

An offered RPC is published whole: never give one whose URL holds a key.`,
		Example: `  sealbook publish
  sealbook publish off --desk 0x1234567890123456789012345678901234567890`,
		ValidArgs: []string{"on", "off"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, offers := cmd.Context(), cmd.Flags().Changed("offer-rpc")
			desk, err := ledgerDesk(cmd)
			if err != nil && (len(args) > 0 || offers) {
				return err
			}
			if cfg, err := loadConfig(cmd); err == nil && len(args) > 0 {
				if d, err := cfg.Desk(desk.String()); err == nil && d.Publish != nil && *d.Publish != (args[0] == "on") {
					cmd.PrintErrf("warning: the agent will undo this when it starts, since the config says publish = %t\n", *d.Publish)
				}
			}
			db, err := openDB(cmd)
			if err != nil {
				return err
			}
			defer db.Close()
			l := ledger.New(db.Pool)
			if offers {
				if err := l.SetPublicRPC(ctx, desk, rpc); err != nil {
					return err
				}
			}
			if len(args) > 0 {
				if err := l.SetPublished(ctx, desk, args[0] == "on"); err != nil {
					return err
				}
			}
			desks, err := l.Desks(ctx)
			for _, d := range desks {
				line := fmt.Sprintf("%s  %-3s  %s, %s", d.Address, map[bool]string{true: "on", false: "off"}[d.Published], counted(d.Records, "record"), counted(d.Seals, "seal"))
				if d.PublicRPC != "" {
					line += ", offers " + base.PlainLine(d.PublicRPC)
				}
				fmt.Fprintln(cmd.OutOrStdout(), line)
			}
			return err
		},
	}
	addDBFlags(cmd)
	addLedgerDeskFlag(cmd)
	cmd.Flags().StringVar(&rpc, "offer-rpc", "", "a public RPC `URL` to offer the desk's readers; empty for none")
	return cmd
}
