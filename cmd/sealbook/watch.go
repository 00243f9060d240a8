package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/tools/watch"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify"
)

func init() { register(watchCommand) }

func watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch TARGET --dir DIR",
		Short: "Keep a checked copy of a desk, and be told if it is rewritten",
		Long: `Keep a checked copy of a desk's history in DIR, and be told if a record is rewritten,
if the desk falls silent, or if its owner pauses it, replaces its operator or takes money out.

TARGET is anything that "sealbook audit" takes. DIR is laid out as a site, which can be audited
or hosted. Notices are printed, and posted to ` + config.EnvWebhook + ` if that is set.

With --once: ` + verdictsHelp,
		Example: `  sealbook watch 'https://agent.example/agent.html?desk=0x…' --dir copy`,
		GroupID: groupCheck,
		Args:    cobra.ExactArgs(1),
	}
	o := watch.Options{Transport: transport.Native{}, Files: transport.Native{}, Now: clock.Now}
	cmd.Flags().StringVar(&o.Dir, "dir", "", "keep the copy in this `folder`")
	cmd.Flags().StringArrayVar(&o.RPC, "rpc", nil, "ask the RPC at this `URL` in place of the built-in one; repeat it to require that several agree")
	desk := cmd.Flags().String("desk", "", "on a site with several desks, watch the one at this `address`")
	once := cmd.Flags().Bool("once", false, "do one round, and exit with its verdict's code")
	every := cmd.Flags().Duration("every", 5*time.Minute, "the `time` between two rounds")
	cobra.CheckErr(cmd.MarkFlagRequired("dir"))
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if o.Target, err = locate(args[0]); err != nil {
			return err
		}
		if err := finishWatchOptions(&o, *desk, *every); err != nil {
			return exit(exitUsage, err)
		}
		w, err := watch.Open(o)
		if err != nil {
			return noVerdict(err)
		}
		defer w.Close()
		if !*once {
			return keepWatch(cmd, w, *every)
		}
		round, err := watchRound(cmd, w, watch.Round{})
		if err == nil && round.Verdict != verify.Verified {
			return exit(verdictExits[round.Verdict], nil)
		}
		return noVerdict(err)
	}
	return cmd
}

func finishWatchOptions(o *watch.Options, desk string, every time.Duration) (err error) {
	if every <= 0 {
		return errors.New("--every must be more than zero, such as 5m")
	}
	if desk != "" {
		if o.Desk, err = base.ParseAddress(strings.ToLower(desk)); err != nil {
			return fmt.Errorf("--desk: %w", err)
		}
	}
	if dir, err := filepath.Abs(o.Dir); o.Dir == "" || err != nil {
		return errors.New("--dir must name a folder")
	} else if inside, _ := filepath.Rel(dir, o.Target); inside == "." || strings.HasPrefix(inside+string(filepath.Separator), "data"+string(filepath.Separator)) {
		return errors.New("the target is the copy itself: to check that, run 'sealbook audit' on it")
	}
	if webhook := strings.TrimSpace(os.Getenv(config.EnvWebhook)); config.IsURL(webhook) {
		o.Send = notify.Webhook(webhook).Send
	} else if webhook != "" {
		return errors.New(config.EnvWebhook + " must be a URL that starts with https:// or http://")
	}
	return nil
}

// keepWatch ends only for Ctrl-C, or for bad usage that the first round finds.
func keepWatch(cmd *cobra.Command, w *watch.Watch, every time.Duration) error {
	if w.Send == nil {
		cmd.PrintErrln("sealbook: " + config.EnvWebhook + " is not set, so notices are only printed.")
	}
	var last watch.Round
	for first := true; ; first = false {
		round, err := watchRound(cmd, w, last)
		_, badUsage := errors.AsType[*verify.InputError](err)
		switch {
		case errors.Is(err, context.Canceled):
			return nil
		case badUsage && first:
			return noVerdict(err)
		case err != nil:
			cmd.PrintErrln("sealbook:", base.PlainText(err.Error()))
		default:
			last = round
		}
		select {
		case <-cmd.Context().Done():
			return nil
		case <-time.After(every):
		}
	}
}

// watchRound does a round and prints it, without the notices that the one before had too.
func watchRound(cmd *cobra.Command, w *watch.Watch, before watch.Round) (watch.Round, error) {
	var progress verify.Options
	erase := showProgress(cmd, &progress)
	w.OnProgress = progress.OnProgress
	round, err := w.Round(cmd.Context())
	if erase(); err != nil {
		return round, err
	}
	lines := []string{fmt.Sprintf("%s %s: %s", clock.Time().UTC().Format(time.RFC3339), strings.ToUpper(string(round.Verdict)), round.Summary)}
	if round.Audit != nil && round.Audit.Verdict == round.Verdict {
		for _, caveat := range round.Audit.Caveats {
			lines = append(lines, "  ! "+caveat.Text)
		}
	}
	lines = append(lines, fmt.Sprintf("  Records in %s: %d, of which %d new.", w.Dir, round.Records, round.New))
	for _, n := range round.Notices {
		if n.Event != string(round.Verdict) && !slices.ContainsFunc(before.Notices, func(old notify.Notice) bool { return old.ID == n.ID }) {
			lines = append(lines, "  Notice ("+n.Event+"): "+n.Text)
		}
	}
	for _, line := range lines {
		fmt.Fprintln(cmd.OutOrStdout(), base.PlainLine(line))
	}
	for _, warning := range round.Warnings {
		cmd.PrintErrln("sealbook:", base.PlainLine(warning))
	}
	return round, nil
}
