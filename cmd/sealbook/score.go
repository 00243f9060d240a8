package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/cmd/sealbook/printout"
	"github.com/sealbook/sealbook/shared/verify"
)

func init() { register(scoreCommand) }

func scoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score TARGET",
		Short: "Score an agent's sealed forecasts by the chain's price feeds",
		Long: `Audit a desk's history, and then score every sealed forecast in it by the chain's
own price feeds. None can be left out, and a hidden one counts as the worst miss.

TARGET is anything that "sealbook audit" takes.

` + verdictsHelp,
		Example: `  sealbook score 'https://agent.example/agent.html?desk=0x…' --csv forecasts.csv`,
		GroupID: groupCheck,
		Args:    cobra.ExactArgs(1),
	}
	f := addCheckFlags(cmd)
	csv := cmd.Flags().String("csv", "", "also write every forecast to this `file`, with its two prices")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		location, err := locate(args[0])
		if err != nil {
			return err
		}
		if err := checkCSVPath(*csv); err != nil {
			return exit(exitUsage, fmt.Errorf("--csv: %w", err))
		}
		erase := showProgress(cmd, &f.Options)
		report, err := verify.Score(cmd.Context(), location, f.Options)
		erase()
		if err != nil {
			return noVerdict(err)
		}
		err = f.print(cmd, report.Verdict, report.JSON(), func(w io.Writer) error { return printout.Score(w, report) })
		if *csv != "" && report.Score == nil {
			cmd.PrintErrf("sealbook: %s was not written, since there is no score\n", *csv)
		}
		if err != nil || *csv == "" {
			return err
		}
		var table bytes.Buffer
		if err := cmp.Or(printout.ScoreCSV(&table, report), os.WriteFile(*csv, table.Bytes(), 0o666)); err != nil {
			return noVerdict(fmt.Errorf("%s was not written: %w", *csv, err))
		}
		return nil
	}
	return cmd
}
