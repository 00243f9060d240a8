package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/cmd/sealbook/printout"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/statement"
	"github.com/sealbook/sealbook/shared/verify"
)

func init() { register(statementCommand) }

func statementCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "statement TARGET",
		Short: "Work out a desk's value and return from the chain alone",
		Long: `Work out a desk's value and return from the chain alone. Nothing that the
operator publishes can move the figures.

TARGET is the desk's address, or anything that "sealbook audit" takes. An address
is looked up on the chain of --rpc, or else on Robinhood Chain.

Exit codes: 0 verified, 2 bad usage or unreadable input, 4 inconclusive.`,
		Example: `  sealbook statement 0x…
  sealbook statement 'https://agent.example/agent.html?desk=0x…' --csv trades.csv`,
		GroupID: groupCheck,
		Args:    cobra.ExactArgs(1),
	}
	f := addCheckFlags(cmd)
	cmd.Flags().Lookup("desk").Usage = "on a site with several desks, pick the one at this `address`"
	_ = cmd.Flags().MarkHidden("trust-key") // a statement reads no answer
	csv := cmd.Flags().String("csv", "", "also write every deposit, withdrawal and trade to this `file`")
	others := cmd.Flags().Bool("others", false, "also list the other Desks that were deployed by an address that has signed for this one")
	var o statement.Options
	cmd.Flags().StringVar(&o.CSVFor, "csv-for", "", "give the CSV the columns and dates of this tax `tool`: koinly or cointracker")
	cmd.Flags().StringArrayVar(&o.TrustFeeds, "trust-feed", nil, "accept the prices of the feed at this `address`, which is not built in; repeat it for more")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target, err := locateDesk(args[0])
		if err != nil {
			return err
		}
		o.CSVFor = strings.ToLower(strings.TrimSpace(o.CSVFor))
		if err := checkCSVFlags(*csv, o.CSVFor); err != nil {
			return exit(exitUsage, err)
		}
		erase := showProgress(cmd, &f.Options)
		o.Transport, o.Files, o.RPC, o.Desk = f.Transport, f.Files, f.RPC, f.Desk
		if f.OnProgress != nil {
			o.OnProgress = func(p statement.Progress) { f.OnProgress(verify.Progress(p)) }
		}
		s, err := statement.Read(cmd.Context(), target, o)
		if err == nil && *others {
			s.Others, err = statement.ReadOthers(cmd.Context(), target, o)
		}
		if erase(); err != nil {
			return noVerdict(err)
		}
		err = f.print(cmd, verify.Verdict(s.Verdict), s.JSON(), func(w io.Writer) error { return printout.Statement(w, s) })
		if *csv != "" && s.Verdict != statement.Verified {
			cmd.PrintErrf("sealbook: %s was not written, since there is no statement\n", *csv)
		} else if *csv != "" && err == nil {
			err = writeCSV(cmd.Context(), *csv, s, o)
			erase()
		}
		if err == nil && *others && s.Others.Verdict != statement.Verified {
			return exit(exitInconclusive, nil)
		}
		return err
	}
	return cmd
}

func writeCSV(ctx context.Context, path string, s *statement.Statement, o statement.Options) error {
	o.OfferedRPC = s.OfferedRPC
	table, err := statement.CSV(ctx, s.JSON(), o)
	if err == nil {
		err = os.WriteFile(path, table, 0o666) //nolint:gosec // all of it is on a public chain
	}
	if err != nil {
		return noVerdict(fmt.Errorf("%s was not written: %w", path, err))
	}
	return nil
}

// locateDesk is locate for a command that takes an address too.
func locateDesk(typed string) (string, error) {
	address := strings.ToLower(strings.TrimSpace(typed))
	_, notAddress := base.ParseAddress(address)
	if notAddress == nil {
		return address, nil
	}
	location, err := locate(typed)
	if err != nil && strings.HasPrefix(address, "0x") && !strings.ContainsAny(address, `/\.`) {
		return "", exit(exitUsage, fmt.Errorf("%s: %w", typed, notAddress))
	}
	return location, err
}

func checkCSVFlags(path, tool string) error {
	if err := statement.CheckCSVFor(tool); err != nil {
		return fmt.Errorf("--csv-for %s: %w", base.PlainLine(tool), err)
	}
	if tool != "" && path == "" {
		return errors.New("--csv-for needs --csv, which names the file to write")
	}
	if err := checkCSVPath(path); err != nil {
		return fmt.Errorf("--csv: %w", err)
	}
	return nil
}

// checkCSVPath refuses a path that is plainly wrong before minutes are spent on the chain.
func checkCSVPath(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return errors.New(path + " is a folder")
	}
	_, err := os.Stat(filepath.Dir(path))
	return err
}
