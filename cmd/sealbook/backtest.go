package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sealbook/sealbook/agent/backtest"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify"
)

func init() { register(backtestCommand) }

type backtestFlags struct {
	backtest.Options
	desk, html     string
	askModel, json bool
}

func backtestCommand() *cobra.Command {
	var f backtestFlags
	cmd := &cobra.Command{
		Use:     "backtest",
		GroupID: groupAgent,
		Short:   "Simulate the config's mandate over past prices",
		Long: `Runs the config's mandate on paper, through the rules that trade, over the price feeds' past
answers. It needs no key, contract or database. The prices are cached beside the config.
Dates are in UTC, and both days are included.`,
		Example: "  sealbook backtest\n  sealbook backtest --from 2026-09-01 --to 2026-11-30 --html backtest.html",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	addConfigFlag(cmd)
	dateFlag(cmd, &f.From, "from", "the first `date` (default the first day that all the feeds cover)")
	dateFlag(cmd, &f.To, "to", "the last `date` (default the last whole day)")
	flags := cmd.Flags()
	flags.StringVar(&f.desk, "desk", "", "the desk's `name` or address (default the config's only one)")
	flags.BoolVar(&f.askModel, "ask-model", false, "put the questions to the config's model, in place of the built-in advisor")
	flags.BoolP("yes", "y", false, "with --ask-model, go on without asking")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	flags.StringVar(&f.html, "html", "", "also write the report, with a chart, to this `file`")
	return cmd
}

func dateFlag(cmd *cobra.Command, into *base.Time, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		day, err := time.Parse(time.DateOnly, strings.TrimSpace(text))
		if err != nil || day.Unix() <= 0 {
			return errors.New("want a date such as 2026-09-22")
		}
		*into = base.Time(day.UnixMilli())
		return nil
	})
}

func (f *backtestFlags) run(cmd *cobra.Command) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	desk, err := f.chooseDesk(cfg)
	if err != nil {
		return exit(exitUsage, err)
	}
	report, err := f.simulate(cmd, cfg, desk)
	if _, badPeriod := errors.AsType[backtest.PeriodError](err); badPeriod {
		return exit(exitUsage, err)
	} else if err != nil {
		return err
	}
	// The file comes first, since standard output may have no reader.
	if f.html != "" {
		page, err := report.HTML()
		if err == nil {
			err = os.WriteFile(f.html, page, 0o666) //nolint:gosec // it is made to be shown
		}
		if err != nil {
			return fmt.Errorf("--html: %w", err)
		}
	}
	if f.json {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
	}
	return report.Print(cmd.OutOrStdout())
}

func (f *backtestFlags) chooseDesk(cfg *config.Config) (*config.Desk, error) {
	desk, err := cfg.Desk(f.desk)
	switch {
	case err != nil:
		return nil, err
	case desk.OwnAgent:
		return nil, errors.New("a desk with own_agent = true has no mandate to simulate")
	case f.askModel && desk.Model.Name == "":
		return nil, fmt.Errorf("--ask-model needs a [model] in %s", cfg.Path)
	}
	if err := checkCSVPath(f.html); err != nil {
		return nil, fmt.Errorf("--html: %w", err)
	}
	return desk, nil
}

func (f *backtestFlags) simulate(cmd *cobra.Command, cfg *config.Config, desk *config.Desk) (*backtest.Report, error) {
	shown := verify.Options{OnProgress: func(verify.Progress) {}}
	erase := showProgress(cmd, &shown)
	defer erase()
	f.Progress = func(done, total int64) { shown.OnProgress(verify.Progress{Phase: "looks", Done: done, Total: total}) }
	f.Note = func(text string) {
		erase()
		cmd.PrintErrln(base.PlainLine(text))
	}
	b, err := backtest.Prepare(cmd.Context(), cfg, desk, f.Options)
	if err != nil {
		return nil, err
	}
	report, err := b.Run(cmd.Context())
	if err != nil || !f.askModel {
		return report, err
	}
	f.Note(fmt.Sprintf("That is about %d questions to %s, at your provider's price: as many as the built-in advisor was asked.",
		report.Questions, desk.Model.Name))
	f.Note(backtest.ModelMayKnow)
	if !isSet(cmd, "yes") && term.IsTerminal(int(os.Stdin.Fd())) && !askYes(cmd, "Ask them?") {
		return nil, errors.New("the model was not asked")
	}
	return b.AskModel(cmd.Context())
}
