package main

import (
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
		Long: `Work out a desk's value and return from the chain alone. No record is read, so
nothing that the operator publishes can move the figures.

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
	csv := cmd.Flags().String("csv", "", "also write every deposit, withdrawal and trade to this `file`, with the gas paid")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target, err := locateDesk(args[0])
		if err != nil {
			return err
		}
		if err := checkCSVPath(*csv); err != nil {
			return exit(exitUsage, fmt.Errorf("--csv: %w", err))
		}
		erase := showProgress(cmd, &f.Options)
		o := statement.Options{Transport: f.Transport, Files: f.Files, RPC: f.RPC, Desk: f.Desk}
		if f.OnProgress != nil {
			o.OnProgress = func(p statement.Progress) { f.OnProgress(verify.Progress(p)) }
		}
		s, err := statement.Read(cmd.Context(), target, o)
		if erase(); err != nil {
			return noVerdict(err)
		}
		err = f.print(cmd, verify.Verdict(s.Verdict), s.JSON(), func(w io.Writer) error { return printout.Statement(w, s) })
		if *csv != "" && s.Verdict != statement.Verified {
			cmd.PrintErrf("sealbook: %s was not written, since there is no statement\n", *csv)
		}
		if err != nil || *csv == "" {
			return err
		}
		o.OfferedRPC = s.OfferedRPC
		table, err := statement.CSV(cmd.Context(), s.JSON(), o)
		if erase(); err == nil {
			err = os.WriteFile(*csv, table, 0o666) //nolint:gosec // all of it is on a public chain
		}
		if err != nil {
			return noVerdict(fmt.Errorf("%s was not written: %w", *csv, err))
		}
		return nil
	}
	return cmd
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

// checkCSVPath refuses a path that is plainly wrong before minutes are spent on the chain.
func checkCSVPath(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return errors.New(path + " is a folder")
	}
	_, err := os.Stat(filepath.Dir(path))
	return err
}
